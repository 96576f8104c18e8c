# docker compose -f docker-compose.yml -f deploy/docker-compose.gpu.yml up --build
x-gpu: &gpu
  build: { target: cuda }
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

services:
  replica-1: *gpu
  replica-2: *gpu
