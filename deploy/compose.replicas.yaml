# nginx with TLS in front of two replicas on PostgreSQL, with monitoring. Run make-secrets.sh first.
# See docs/deploying.md.
name: facespace-replicas

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  logging:
    driver: local

x-replica: &replica
  <<: *confined
  image: facespace
  pull_policy: never
  environment:
    FACESPACE_DATABASE_FILE: /run/secrets/database.url
    FACESPACE_ADMIN_KEY_FILE: /run/secrets/admin.key
    FACESPACE_ALLOW_PLAINTEXT: "true"
    FACESPACE_DRAIN_SECONDS: "4"
  secrets: [database.url, admin.key]
  stop_grace_period: 15s
  depends_on:
    postgres: {condition: service_healthy}

services:
  gateway:
    <<: *confined
    image: nginx:1.28
    user: nginx
    entrypoint: [nginx, -g, daemon off;]
    ports:
      - 8443:8443
    volumes:
      - ./gateway/nginx.conf:/etc/nginx/nginx.conf:ro
    tmpfs: [/tmp]
    secrets: [tls.crt, tls.key]
    networks: [outside, inside]
    depends_on:
      replica-a: {condition: service_healthy}
      replica-b: {condition: service_healthy}

  # nginx resolves host names only at startup, so the replicas have fixed addresses.
  replica-a:
    <<: *replica
    build: ..
    networks:
      inside:
        ipv4_address: ${FACESPACE_NETWORK:-10.213.77}.11
  replica-b:
    <<: *replica
    networks:
      inside:
        ipv4_address: ${FACESPACE_NETWORK:-10.213.77}.12

  postgres:
    <<: *confined
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: facespace
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres.password
    secrets: [postgres.password]
    volumes:
      - database:/var/lib/postgresql/data
    tmpfs: ["/tmp", "/var/run/postgresql:mode=1777"]
    networks: [inside]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=facespace]
      interval: 2s
      start_period: 60s

  # Gives Prometheus a key of the lowest role, once.
  metrics-key:
    <<: *confined
    image: facespace
    pull_policy: never
    restart: on-failure
    entrypoint:
      - sh
      - -c
      - >-
        test -s /data/metrics.key ||
        facespace --server replica-a:50051 --plaintext --key-file /run/secrets/admin.key
        key create prometheus --role recognise >/data/metrics.key
    healthcheck: {disable: true}
    secrets: [admin.key]
    volumes:
      - metrics-key:/data
    networks: [inside]
    depends_on:
      replica-a: {condition: service_healthy}

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics-key:/run/facespace:ro
      - prometheus:/prometheus
    networks: [outside, inside]
    depends_on:
      metrics-key: {condition: service_completed_successfully}

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana.password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    secrets: [grafana.password]
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./monitoring/grafana/source.yml:/etc/grafana/provisioning/datasources/source.yml:ro
      - ./monitoring/grafana/boards.yml:/etc/grafana/provisioning/dashboards/boards.yml:ro
      - ./monitoring/grafana/facespace.json:/etc/grafana/boards/facespace.json:ro
      - grafana:/var/lib/grafana
    tmpfs: [/tmp]
    networks: [outside]

networks:
  outside:
  inside:
    internal: true
    ipam:
      config:
        - subnet: ${FACESPACE_NETWORK:-10.213.77}.0/24
          ip_range: ${FACESPACE_NETWORK:-10.213.77}.128/25

volumes:
  database:
  grafana:
  metrics-key:
  prometheus:

secrets:
  admin.key: {file: secrets/admin.key}
  database.url: {file: secrets/database.url}
  grafana.password: {file: secrets/grafana.password}
  postgres.password: {file: secrets/postgres.password}
  tls.crt: {file: secrets/tls.crt}
  tls.key: {file: secrets/tls.key}
