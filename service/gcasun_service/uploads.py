"""Reads a request's images and options, within the limits and without touching the disk."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, WithJsonSchema
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from gcasun_service.capacity import Budget
from gcasun_service.problems import ServiceError, client_left
from gcasun_service.settings import MEGABYTE, Settings

FileField = Literal["file", "files"]
_MAX_FIELDS = 32  # twice as many as there are options
_BINARY = {"type": "string", "format": "binary"}
# With no example, /docs sends the word "string" for a row that has no file.
_File = Annotated[bytes, WithJsonSchema(_BINARY | {"example": ""})]
_LIKE = "The picture that the marks lie on. With no marks, all of it is the example."


class OneFile(BaseModel):
    file: _File
    like: _File = Field(default_factory=bytes, description=_LIKE)


class SeveralFiles(BaseModel):
    files: list[_File]
    like: _File = Field(default_factory=bytes, description=_LIKE)


def openapi_body(field: FileField) -> dict[str, Any]:
    """FastAPI would read a form of its own to disk, before any key or limit had been checked."""
    form = OneFile if field == "file" else SeveralFiles
    content = {
        "multipart/form-data": {"schema": form.model_json_schema()},
        "application/octet-stream": {"schema": _BINARY},
    }
    return {"requestBody": {"required": True, "content": content}}


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


@dataclass(frozen=True)
class Body:
    uploads: list[Upload]
    like: bytes | None
    options: list[tuple[str, str]]
    """From the form."""


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # to SpooledTemporaryFile this means never to move to disk


@asynccontextmanager
async def received(
    request: Request, field: FileField, settings: Settings, budget: Budget
) -> AsyncIterator[Body]:
    """The files in the multipart `field`; any other body is one image.

    Bytes are taken from the budget as they arrive, so a slow upload holds only what it has sent.
    """
    held = 0

    def check_size(size: int) -> None:
        if size > settings.max_upload_bytes:
            limit = f"{settings.max_upload_bytes / MEGABYTE:.4g} MB"
            detail = f"The request is past the limit of {limit}. Send fewer or smaller files."
            raise ServiceError(413, "upload_too_large", detail)

    async def chunks() -> AsyncGenerator[bytes]:
        nonlocal held
        stream = request.stream()
        while chunk := await asyncio.wait_for(anext(stream), settings.upload_stall_s):
            check_size(held + len(chunk))
            budget.take(len(chunk))
            held += len(chunk)
            yield chunk

    declared = int(request.headers.get("content-length", 0))
    check_size(declared)
    budget.check(declared)
    try:
        try:
            async with asyncio.timeout(settings.upload_timeout_s):
                body = await _parse(request, chunks(), field, settings.max_files)
        except TimeoutError:
            raise ServiceError(
                408, "slow_upload", "The upload was too slow. Send it again."
            ) from None
        except ClientDisconnect:
            raise client_left() from None
        yield body
    finally:
        budget.give_back(held)


async def _parse(
    request: Request, chunks: AsyncGenerator[bytes], field: FileField, max_files: int
) -> Body:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return Body([Upload("", b"".join([chunk async for chunk in chunks]))], None, [])
    parser = _InMemoryParser(
        request.headers,
        chunks,
        max_files=max_files + 1,  # and `like`
        max_fields=_MAX_FIELDS,
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        if error.message.startswith("Too many files"):
            raise _too_many_files(max_files) from None
        raise ServiceError(
            400, "bad_form", f"The multipart form is malformed. {error.message}"
        ) from None
    try:
        body = await _sort(form, field)
    finally:
        await form.close()
    if len(body.uploads) > max_files:
        raise _too_many_files(max_files)
    if field == "file" and len(body.uploads) > 1:
        raise ServiceError(422, "bad_form", "Several files came. Send them to /count/batch.")
    return body


async def _sort(form: FormData, field: FileField) -> Body:
    uploads, likes, options = [], [], []
    remedy = f"Send the image as a file in the field '{field}', as in curl -F {field}=@photo.jpg."
    for name, value in form.multi_items():
        if name in (field, "like") and _is_unfilled(value):
            continue
        if isinstance(value, str):
            if name == field:
                raise ServiceError(422, "bad_form", f"The field '{field}' holds text. {remedy}")
            options.append((name, value))
        elif name == field:
            uploads.append(Upload(value.filename or "", await value.read()))
        elif name == "like":
            likes.append(await value.read())
        else:
            raise ServiceError(422, "bad_form", f"A file came in the field {name!r}. {remedy}")
    if not uploads:
        raise ServiceError(422, "bad_form", f"The form has no complete file. {remedy}")
    if len(likes) > 1:
        raise ServiceError(422, "bad_form", "Several files came in the field 'like'. Send one.")
    return Body(uploads, likes[0] if likes else None, options)


def _is_unfilled(value: str | UploadFile) -> bool:
    """Whether it is what a browser's form, or /docs, sends for a row with no file chosen."""
    return value == "" if isinstance(value, str) else not value.filename and not value.size


def _too_many_files(max_files: int) -> ServiceError:
    detail = f"The request has more than {max_files} files. Send them in several requests."
    return ServiceError(413, "too_many_files", detail)
