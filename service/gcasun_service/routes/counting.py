"""The routes that need an API key, where the server has any."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from gcasun import GcasunError, Result
from gcasun.counting.report import Report
from gcasun_service.access import check_key
from gcasun_service.problems import MEDIA_TYPE, Problem, ServiceError, problem_of
from gcasun_service.queries import CountQuery, OverlayQuery, Query, openapi_for, parse_query
from gcasun_service.service import CurrentService, ModelInfo, Service
from gcasun_service.uploads import received

T = TypeVar("T")
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
_PROBLEM = {"content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
_PICTURE: dict[str, Any] = {
    "content": {f"image/{name}": {} for name in ("png", "jpeg", "webp")},
    "headers": {"X-Count": {"description": "The count.", "schema": {"type": "integer"}}},
}


class BatchItem(BaseModel):
    file: str
    result: Report | None = None
    error: Problem | None = None


class Batch(BaseModel):
    results: list[BatchItem]


async def _authorise(service: CurrentService, bearer: _Bearer) -> None:
    check_key(bearer.credentials if bearer else None, service.settings.api_keys)


router = APIRouter(
    dependencies=[Depends(_authorise)],
    responses={"4XX": _PROBLEM, "5XX": _PROBLEM},
    tags=["counting"],
)


@router.post("/count", response_model=Report, openapi_extra=openapi_for(CountQuery, "file"))
async def count(request: Request, service: CurrentService) -> Response:
    """Count the dominant repeated object in an image.

    `curl -F file=@photo.jpg 'localhost:8000/count?include=points'`
    """

    def encode(result: Result, query: CountQuery) -> Response:
        return _json(result.report(query.include, query))

    return await _count_one(request, service, CountQuery, encode)


@router.post(
    "/count/overlay",
    response_class=Response,
    responses={200: _PICTURE},
    openapi_extra=openapi_for(OverlayQuery, "file"),
)
async def count_overlay(request: Request, service: CurrentService) -> Response:
    """Count, and answer with the image marked up.

    `curl -F file=@photo.jpg 'localhost:8000/count/overlay?style=numbers' -o counted.png`
    """

    def encode(result: Result, query: OverlayQuery) -> Response:
        headers = {"X-Count": str(result.count)}
        if result.warnings:
            headers["X-Warnings"] = ", ".join(warning.code for warning in result.warnings)
        return Response(result.overlay_file(query), 200, headers, f"image/{query.format}")

    return await _count_one(request, service, OverlayQuery, encode)


@router.post("/count/batch", response_model=Batch, openapi_extra=openapi_for(CountQuery, "files"))
async def count_batch(request: Request, service: CurrentService) -> Response:
    """Count several images. Each gets a result or an error, in order.

    `curl -F files=@one.jpg -F files=@two.jpg localhost:8000/count/batch`
    """

    def encode(result: Result, query: CountQuery) -> Report:
        return result.report(query.include, query)

    items = []
    for name, outcome in await _count_all(request, service, "files", CountQuery, encode):
        if isinstance(outcome, GcasunError):
            problem = problem_of(outcome)
            service.metrics.errors.labels(problem.code).inc()
            items.append(BatchItem(file=name, error=problem))
        else:
            items.append(BatchItem(file=name, result=outcome))
    return _json(Batch(results=items))


@router.get("/model")
async def model(service: CurrentService) -> ModelInfo:
    """The loaded checkpoint.

    `curl localhost:8000/model`
    """
    return service.model


def _json(answer: BaseModel) -> Response:
    return Response(answer.model_dump_json(exclude_none=True), media_type="application/json")


async def _count_one(
    request: Request, service: Service, model: type[Query], encode: Callable[[Result, Query], T]
) -> T:
    [(_, outcome)] = await _count_all(request, service, "file", model, encode)
    if isinstance(outcome, GcasunError):
        raise outcome
    return outcome


async def _count_all(
    request: Request,
    service: Service,
    field: str,
    model: type[Query],
    encode: Callable[[Result, Query], T],
) -> list[tuple[str, T | GcasunError]]:
    service.worker.requests.check(1)  # before the body is read
    async with received(request, field, service.settings, service.upload_bytes) as body:
        if field == "file" and len(body.uploads) > 1:
            raise ServiceError(422, "bad_form", "Several files came. Send them to /count/batch.")
        query = parse_query(model, body.options)
        outcomes = await service.worker.count(
            request, body.uploads, query, lambda result: encode(result, query)
        )
        return [(upload.name, one) for upload, one in zip(body.uploads, outcomes, strict=True)]
