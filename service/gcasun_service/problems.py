"""Errors as RFC 9457 problem details."""

from http import HTTPStatus

from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from gcasun import GcasunError, ImageError, ImageTooLargeError, OptionError, UnsupportedImageError

MEDIA_TYPE = "application/problem+json"

# The first class that fits decides. Any other error of the library is the server's fault.
_LIBRARY_ERRORS = (
    (ImageTooLargeError, 413, "image_too_large"),
    (UnsupportedImageError, 415, "unsupported_format"),
    (ImageError, 422, "bad_image"),
    (OptionError, 422, "bad_option"),
    (GcasunError, 500, "inference_failed"),
)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy.")
    code: str = Field(description="The cause, for programs.")

    def response(self) -> JSONResponse:
        return JSONResponse(self.model_dump(), self.status, _HEADERS.get(self.status), MEDIA_TYPE)


class ServiceError(Exception):
    """Ends a request with a problem."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        title = "Client Closed Request" if status == 499 else HTTPStatus(status).phrase
        self.problem = Problem(title=title, status=status, detail=detail, code=code)


def problem_of(error: ServiceError | GcasunError) -> Problem:
    if isinstance(error, ServiceError):
        return error.problem
    status, code = next((s, code) for kind, s, code in _LIBRARY_ERRORS if isinstance(error, kind))
    return ServiceError(status, code, str(error)).problem


def overloaded(what: str) -> ServiceError:
    return ServiceError(503, "overloaded", f"The server has too many {what}. Try again shortly.")


def client_left() -> ServiceError:
    return ServiceError(499, "client_left", "The client closed the connection.")
