# docker build -t gcasun .                        the CPU image
# docker build -t gcasun:cuda --target cuda .     the CUDA image
ARG BASE=python:3.14-slim-bookworm

FROM ${BASE} AS wheel
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY model model
COPY service service
COPY weights weights
RUN python3 -m venv /builder && /builder/bin/pip wheel --no-cache-dir --no-deps --wheel-dir /wheel .

FROM ${BASE} AS environment
COPY deploy/constraints.txt /constraints.txt
ENV PIP_CONSTRAINT=/constraints.txt PIP_NO_CACHE_DIR=1
RUN python3 -m venv /opt/gcasun

FROM environment AS environment-cpu
# PyPI's torch for Linux brings several GB of CUDA libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN /opt/gcasun/bin/pip install --no-deps --index-url "${TORCH_INDEX}" torch torchvision
COPY --from=wheel /wheel /wheel
RUN /opt/gcasun/bin/pip install /wheel/*.whl

FROM environment AS environment-cuda
COPY --from=wheel /wheel /wheel
RUN /opt/gcasun/bin/pip install /wheel/*.whl

FROM ${BASE} AS runtime
RUN useradd --uid 10001 --create-home gcasun
USER 10001
ENV PATH=/opt/gcasun/bin:$PATH GCASUN_HOST=0.0.0.0 GCASUN_PORT=8000 GCASUN_CACHE_DIR=/tmp/gcasun
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=600s CMD ["python3", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['GCASUN_PORT'])); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["gcasun-serve"]

FROM runtime AS cuda
# Triton builds a launcher for each compiled kernel.
USER 0
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
USER 10001
COPY --from=environment-cuda /opt/gcasun /opt/gcasun
# GKE mounts the driver here, and does not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# With the device named, a missing driver stops start-up, and the CPU is not used instead.
ENV GCASUN_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    TORCHINDUCTOR_CACHE_DIR=/tmp/kernels TRITON_CACHE_DIR=/tmp/kernels/triton

FROM runtime AS cpu
COPY --from=environment-cpu /opt/gcasun /opt/gcasun
ENV GCASUN_DEVICE=cpu
