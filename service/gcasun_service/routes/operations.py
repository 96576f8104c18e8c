"""Probes and metrics, which need no API key."""

from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from gcasun_service import problems
from gcasun_service.problems import ServiceError
from gcasun_service.service import service_of

router = APIRouter(tags=["operations"])
_MAY_FAIL: dict[int | str, dict[str, Any]] = {503: problems.RESPONSES["5XX"]}


@router.get("/healthz", responses=_MAY_FAIL)
async def healthz(request: Request) -> dict[str, str]:
    """Fails if the process should be restarted.

    `curl localhost:8000/healthz`
    """
    if fault := service_of(request).worker.batcher.fault:
        raise ServiceError(503, "engine_down", fault)
    return {"status": "ok"}


@router.get("/readyz", responses=_MAY_FAIL)
async def readyz(request: Request) -> dict[str, str]:
    """Fails if new requests should go to another replica.

    `curl localhost:8000/readyz`
    """
    if service_of(request).draining:
        raise ServiceError(503, "draining", "The server is shutting down.")
    return await healthz(request)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """For Prometheus.

    `curl localhost:8000/metrics`
    """
    return Response(
        generate_latest(service_of(request).metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4
    )
