groups:
  - name: facespace
    rules:
      - alert: ReplicaDown
        expr: up{job="facespace"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is stopped, or cannot reach the database."
      - alert: ServiceDown
        expr: max(up{job="facespace"}) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No replica answers. Check PostgreSQL first.
      - alert: StoreFailing
        # A series is created by its first failure, which increase() would miss. The first term
        # compares a counter with its last sample before the window, even across missed scrapes. The
        # second finds a series that a successful scrape in the window lacked, as after a restart.
        expr: >-
          (last_over_time(facespace_calls_total{result=~"DISK_FULL|STORAGE_FAILED"}[5m])
          unless last_over_time(facespace_calls_total{result=~"DISK_FULL|STORAGE_FAILED"}[5m])
          == last_over_time(facespace_calls_total{result=~"DISK_FULL|STORAGE_FAILED"}[1w] offset 5m))
          or (facespace_calls_total{result=~"DISK_FULL|STORAGE_FAILED"}
          and count_over_time(facespace_calls_total{result=~"DISK_FULL|STORAGE_FAILED"}[5m])
          < on (job, instance) group_left sum_over_time(up[5m]))
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.method }} fails with {{ $labels.result }}."
      - alert: Overloaded
        expr: >-
          sum(rate(facespace_calls_total{result=~"OVERLOADED|DEADLINE_PASSED"}[5m]))
          / sum(rate(facespace_calls_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of calls are shed. Add a replica, or cores.
      - alert: IdentifySlow
        expr: >-
          histogram_quantile(0.99,
          sum by (le) (rate(facespace_call_seconds_bucket{method="Identify"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One Identify in a hundred takes over a second.
      - alert: KeysRefused
        expr: sum(rate(facespace_calls_total{result="KEY_INVALID"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Something keeps calling with a wrong or revoked key.
