# nginx in front of two replicas, and Prometheus. See docs/deployment.md.
name: gcasun

x-replica: &replica
  build: { context: ., target: cpu }
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 160s # the grace period, the longest upload and the deadline
  volumes: ["./weights:/weights:ro"]
  environment:
    GCASUN_WEIGHTS: ${GCASUN_WEIGHTS:-}
    GCASUN_API_KEYS: ${GCASUN_API_KEYS:-}
    GCASUN_THREADS: ${GCASUN_THREADS:-}

services:
  # The addresses are fixed because nginx looks names up only when it starts.
  replica-1:
    <<: *replica
    networks: { default: { ipv4_address: 172.29.84.11 } }
  replica-2:
    <<: *replica
    networks: { default: { ipv4_address: 172.29.84.12 } }

  nginx:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports: ["${GCASUN_PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["./deploy/nginx/nginx.conf:/etc/nginx/nginx.conf:ro"]
    tmpfs: ["/tmp:size=4g"] # uploads wait here, so that none reaches a disk
    depends_on:
      replica-1: { condition: service_healthy }
      replica-2: { condition: service_healthy }

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "metrics:/prometheus"]

networks:
  default:
    ipam: { config: [{ subnet: 172.29.84.0/24, ip_range: 172.29.84.128/25 }] }

volumes:
  metrics:
