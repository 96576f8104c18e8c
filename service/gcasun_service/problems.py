"""Errors as RFC 9457 problem details."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from gcasun import (
    GcasunError,
    ImageError,
    ImageTooLargeError,
    OptionError,
    TooMuchWorkError,
    UnsupportedImageError,
)
from gcasun_service.errors import DeadlineError, DeviceMemoryError, EngineDownError, OverloadedError

_log = logging.getLogger(__name__)
_MEDIA_TYPE = "application/problem+json"

# The first class that fits decides.
_CAUSES = (
    (ImageTooLargeError, 413, "image_too_large"),
    (UnsupportedImageError, 415, "unsupported_format"),
    (ImageError, 422, "bad_image"),
    (TooMuchWorkError, 422, "too_much_work"),
    (OptionError, 422, "bad_option"),
    (GcasunError, 500, "inference_failed"),
    (OverloadedError, 503, "overloaded"),
    (DeviceMemoryError, 503, "out_of_memory"),
    (EngineDownError, 503, "engine_down"),
    (DeadlineError, 504, "deadline"),
)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}

# FastAPI's own `model` would describe these as application/json.
_CONTENT = {_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request is at fault.", "content": _CONTENT},
    "5XX": {"description": "The server is. After a 503, try again.", "content": _CONTENT},
}
"""For OpenAPI."""


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy.")
    code: str = Field(description="The cause, for programs.")

    def response(self) -> JSONResponse:
        return JSONResponse(self.model_dump(), self.status, _HEADERS.get(self.status), _MEDIA_TYPE)


class ServiceError(Exception):
    """Ends a request with a problem."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        title = "Client Closed Request" if status == 499 else HTTPStatus(status).phrase
        self.problem = Problem(title=title, status=status, detail=detail, code=code)


def problem_of(error: Exception, request_id: str) -> Problem:
    """An error that we did not expect is logged, and the client is told only where."""
    if isinstance(error, ServiceError):
        return error.problem
    for kind, status, code in _CAUSES:
        if isinstance(error, kind):
            return ServiceError(status, code, str(error)).problem
    _log.error("Unexpected error", exc_info=error, extra={"request_id": request_id})
    detail = f"An unexpected error. The server's log has it under the id {request_id}."
    return ServiceError(500, "internal", detail).problem


def client_left() -> ServiceError:
    return ServiceError(499, "client_left", "The client closed the connection.")
