# docker compose -f docker-compose.yml -f deploy/docker-compose.gpu.yml up --build
x-gpu: &gpu
  build: { target: cuda }
  tmpfs: ["/kernels:exec,mode=1777"] # nothing can be run from /tmp
  environment: { TORCHINDUCTOR_CACHE_DIR: /kernels, TRITON_CACHE_DIR: /kernels/triton }
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

services:
  replica-1: *gpu
  replica-2: *gpu
