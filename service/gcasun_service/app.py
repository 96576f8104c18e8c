"""Puts the FastAPI app together."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from gcasun import GcasunError
from gcasun_service.errors import WorkError
from gcasun_service.observer import Observer
from gcasun_service.problems import ServiceError, problem_of
from gcasun_service.queries import RequestOptions
from gcasun_service.routes import counting, operations
from gcasun_service.service import Service

_STATIC = Path(__file__).parent / "static"
_PAGE_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(
        title="gcasun",
        summary="Counts the repeated objects in a photo.",
        version=version("gcasun"),
        redoc_url=None,
    )
    app.state.service = service
    app.include_router(counting.router)
    app.include_router(operations.router)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(
            _STATIC / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY}
        )

    @app.exception_handler(ServiceError)
    @app.exception_handler(WorkError)
    @app.exception_handler(GcasunError)
    async def answer_problem(request: Request, error: Exception) -> Response:
        problem = problem_of(error, request.scope["request_id"])
        request.scope["error_code"] = problem.code
        error.__traceback__ = None  # its frames and it hold each other, and the upload with them
        return problem.response()

    @app.exception_handler(RequestValidationError)
    async def answer_bad_query(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        _query, *place = first["loc"]
        return await answer_problem(request, RequestOptions.explain(first | {"loc": place}))

    @app.exception_handler(HTTPException)
    async def answer_no_route(request: Request, error: HTTPException) -> Response:
        detail = f"{error.detail}. POST an image to /count; /docs lists the routes."
        response = await answer_problem(
            request, ServiceError(error.status_code, "no_route", detail)
        )
        response.headers.update(error.headers or {})
        return response

    app.add_middleware(Observer, service)
    if service.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=service.settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=[*counting.OVERLAY_HEADERS, "X-Request-ID", "Retry-After"],
        )
    return app
