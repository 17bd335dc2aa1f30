global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: facespace
    authorization:
      credentials_file: /run/facespace/metrics.key
    static_configs:
      - targets: ["replica-a:8080", "replica-b:8080"]
