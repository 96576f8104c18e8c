"""Waits for the worker on behalf of a request."""

import asyncio
from concurrent.futures import Future
from typing import Any

from starlette.requests import Request

from gcasun_service.problems import client_left
from gcasun_service.ticket import Ticket


async def wait_for(running: Future[None], ticket: Ticket, request: Request) -> None:
    """Until the work ends or its deadline passes. Raises what it raised, or that the client left.

    The ticket has lapsed afterwards, so whatever work remains is dropped.
    """
    work = asyncio.wrap_future(running)
    left = asyncio.ensure_future(request.receive())  # after the body, only a disconnect can come
    try:
        either: list[asyncio.Future[Any]] = [work, left]
        await asyncio.wait(either, timeout=ticket.deadline_s, return_when="FIRST_COMPLETED")
        if work.done():
            work.result()
        elif left.done():
            raise client_left()
    finally:
        ticket.abandoned = True
        left.cancel()
        work.cancel()
