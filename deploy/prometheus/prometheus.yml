global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: gcasun
    static_configs:
      - targets: ["replica-1:8000", "replica-2:8000"]
