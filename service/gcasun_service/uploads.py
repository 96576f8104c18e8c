"""Reads a request's images and options, within the limits and without touching the disk."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from gcasun_service.capacity import Budget
from gcasun_service.problems import ServiceError, client_left
from gcasun_service.settings import MEGABYTE, Settings


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes


@dataclass(frozen=True)
class Body:
    uploads: list[Upload]
    options: list[tuple[str, str]]
    """From the query, then from the form."""


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # to SpooledTemporaryFile this means never to move to disk


@asynccontextmanager
async def received(
    request: Request, field: str, settings: Settings, budget: Budget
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

    async def chunks() -> AsyncGenerator[bytes, None]:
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
    request: Request, chunks: AsyncGenerator[bytes, None], field: str, max_files: int
) -> Body:
    options = request.query_params.multi_items()
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return Body([Upload("", b"".join([chunk async for chunk in chunks]))], options)
    try:
        form = await _InMemoryParser(
            request.headers, chunks, max_files=max_files, max_fields=32
        ).parse()
    except MultiPartException as error:
        if error.message.startswith("Too many files"):
            detail = f"The request has more than {max_files} files. Send them in several requests."
            raise ServiceError(413, "too_many_files", detail) from None
        raise ServiceError(
            400, "bad_form", f"The multipart form is malformed. {error.message}"
        ) from None
    uploads = []
    remedy = f"Send the image as a file in the field '{field}', as in curl -F {field}=@photo.jpg."
    try:
        for name, value in form.multi_items():
            if not isinstance(value, UploadFile):
                if name == field:
                    raise ServiceError(422, "bad_form", f"The field '{field}' holds text. {remedy}")
                options.append((name, value))
            elif name == field:
                uploads.append(Upload(value.filename or "", await value.read()))
            else:
                raise ServiceError(422, "bad_form", f"A file came in the field {name!r}. {remedy}")
    finally:
        await form.close()
    if not uploads:
        raise ServiceError(422, "bad_form", f"The form has no complete file. {remedy}")
    return Body(uploads, options)
