"""Probes and metrics, which need no API key."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from gcasun_service.problems import ServiceError
from gcasun_service.service import CurrentService

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def healthz(service: CurrentService) -> dict[str, str]:
    """Fails if the process should be restarted.

    `curl localhost:8000/healthz`
    """
    if fault := service.worker.batcher.fault:
        raise ServiceError(503, "engine_down", fault)
    return {"status": "ok"}


@router.get("/readyz")
async def readyz(service: CurrentService) -> dict[str, str]:
    """Fails if new requests should go to another replica.

    `curl localhost:8000/readyz`
    """
    if service.draining:
        raise ServiceError(503, "draining", "The server is shutting down.")
    return await healthz(service)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(service: CurrentService) -> Response:
    """For Prometheus.

    `curl localhost:8000/metrics`
    """
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
