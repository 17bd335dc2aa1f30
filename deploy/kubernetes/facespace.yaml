# Two replicas with TLS, on a PostgreSQL of your own. They need the secret `facespace`, which
# docs/deploying.md shows how to make.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: facespace
spec:
  replicas: 2
  selector:
    matchLabels: {app: facespace}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: facespace}
    spec:
      automountServiceAccountToken: false
      # Service links would inject FACESPACE_ environment variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: facespace}
      containers:
        - name: facespace
          image: facespace:0.1.0
          env:
            - {name: FACESPACE_DATABASE_FILE, value: /secrets/database.url}
            - {name: FACESPACE_ADMIN_KEY_FILE, value: /secrets/admin.key}
            - {name: FACESPACE_TLS_CERT, value: /secrets/tls.crt}
            - {name: FACESPACE_TLS_KEY, value: /secrets/tls.key}
            - {name: FACESPACE_DRAIN_SECONDS, value: "4"}
            - name: FACESPACE_THREADS
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8080}
          # For a million faces, with room for a change of model. See docs/scale.md.
          resources:
            requests: {cpu: "2", memory: 3Gi}
            limits: {cpu: "2", memory: 3Gi}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # Lets endpoint removal propagate to every node.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: scratch, mountPath: /data}
      volumes:
        - name: secrets
          secret: {secretName: facespace, defaultMode: 0440}
        # Temporary storage for a backup during transfer.
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: facespace
spec:
  selector: {app: facespace}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: facespace
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: facespace}
