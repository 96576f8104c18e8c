"""The routes that need an API key, where the server has any."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from gcasun import Result
from gcasun.counting.report import Report
from gcasun_service import problems
from gcasun_service.access import check_key
from gcasun_service.problems import Problem, problem_of
from gcasun_service.queries import Pairs, QueryPairs, RequestOptions, parse_options
from gcasun_service.service import ModelInfo, service_of
from gcasun_service.ticket import Ticket
from gcasun_service.uploads import FileField, openapi_body, received
from gcasun_service.waiting import wait_for
from gcasun_service.worker import Order

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]

OVERLAY_HEADERS = {
    "X-Count": ("integer", "The count."),
    "X-Range": ("string", "Holds the true count 9 times in 10, as in `22-27`."),
    "X-Confidence": ("number", "The chance that the count is within 10 %, or one object."),
    "X-Warnings": ("string", "The warnings' codes, separated by commas."),
}
_PICTURE: dict[str, Any] = {
    "description": "The picture, in the format that was asked for.",
    # The last is for generators of clients, some of which know no image type.
    "content": {
        media_type: {"schema": {"type": "string", "format": "binary"}}
        for media_type in ("image/png", "image/jpeg", "image/webp", "application/octet-stream")
    },
    "headers": {
        name: {"description": meaning, "schema": {"type": kind}}
        for name, (kind, meaning) in OVERLAY_HEADERS.items()
    },
}


class BatchItem(BaseModel):
    file: str
    result: Report | None = None
    error: Problem | None = None


class Batch(BaseModel):
    results: list[BatchItem]


async def _authorise(request: Request, bearer: _Bearer) -> None:
    check_key(bearer.credentials if bearer else None, service_of(request).settings.api_keys)


router = APIRouter(
    dependencies=[Depends(_authorise)], responses=problems.RESPONSES, tags=["counting"]
)


@router.post("/count", response_model=Report, openapi_extra=openapi_body("file"))
async def count(request: Request, query: QueryPairs) -> Response:
    """Count the dominant repeated object in an image, or the things that `examples` point at.

    `curl -F file=@photo.jpg 'localhost:8000/count?include=points'`
    """
    return _only(await _count_all(request, query, "file", lambda *both: _json(_report(*both))))


@router.post(
    "/count/overlay",
    response_class=Response,
    responses={200: _PICTURE},
    openapi_extra=openapi_body("file"),
)
async def count_overlay(request: Request, query: QueryPairs) -> Response:
    """Count, and answer with the image marked up.

    `curl -F file=@photo.jpg 'localhost:8000/count/overlay?style=numbers' -o counted.png`
    """
    return _only(await _count_all(request, query, "file", _picture, always_draws=True))


@router.post("/count/batch", response_model=Batch, openapi_extra=openapi_body("files"))
async def count_batch(request: Request, query: QueryPairs) -> Response:
    """Count several images. Each gets a result or an error, in order.

    `curl -F files=@one.jpg -F files=@two.jpg localhost:8000/count/batch`
    """
    items = []
    for name, outcome in await _count_all(request, query, "files", _report):
        if isinstance(outcome, Exception):
            problem = problem_of(outcome, request.scope["request_id"])
            service_of(request).metrics.errors.labels(problem.code).inc()
            items.append(BatchItem(file=name, error=problem))
        else:
            items.append(BatchItem(file=name, result=outcome))
    return _json(Batch(results=items))


@router.get("/model")
async def model(request: Request) -> ModelInfo:
    """The loaded checkpoint.

    `curl localhost:8000/model`
    """
    return service_of(request).model


def _report(result: Result, options: RequestOptions) -> Report:
    return result.report(options.include, options)


def _json(answer: BaseModel) -> Response:
    return Response(answer.model_dump_json(exclude_none=True), media_type="application/json")


def _picture(result: Result, options: RequestOptions) -> Response:
    headers = {"X-Count": str(result.count)}
    if result.range:
        headers["X-Range"] = f"{result.range.low}-{result.range.high}"
    if result.confidence is not None:
        headers["X-Confidence"] = f"{result.confidence:.3f}"
    if result.warnings:
        headers["X-Warnings"] = ", ".join(warning.code for warning in result.warnings)
    return Response(result.overlay_file(options), 200, headers, f"image/{options.format}")


def _only[T](outcomes: list[tuple[str, T | Exception]]) -> T:
    [(_, outcome)] = outcomes
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


async def _count_all[T](
    request: Request,
    query: Pairs,
    field: FileField,
    encode: Callable[[Result, RequestOptions], T],
    *,
    always_draws: bool = False,
) -> list[tuple[str, T | Exception]]:
    """Each file's name and its outcome."""
    service = service_of(request)
    service.worker.requests.check(1)  # before the body is read
    async with received(request, field, service.settings, service.upload_bytes) as body:
        options = parse_options(query + body.options)
        order = Order(
            images=[upload.data for upload in body.uploads],
            like=body.like,
            options=options,
            encode=lambda result: encode(result, options),
            overlay_px=options.size if always_draws or "overlay" in options.include else 0,
            ticket=Ticket(service.settings.deadline_s),
        )
        await wait_for(service.worker.submit(order), order.ticket, request)
        names = (upload.name for upload in body.uploads)
        return list(zip(names, order.outcomes(), strict=True))
