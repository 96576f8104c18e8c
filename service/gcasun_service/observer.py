"""Gives each request an id, a log line and its metrics."""

import logging
import re
import time
import uuid

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gcasun_service.problems import problem_of
from gcasun_service.service import Service

_log = logging.getLogger("gcasun_service.access")
_USABLE_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)
_QUIET_ROUTES = {"/healthz", "/readyz", "/metrics"}


class Observer:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _USABLE_ID.fullmatch(given) else uuid.uuid4().hex
        scope["request_id"] = request_id
        began, status = time.monotonic(), 0

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-ID"] = request_id
                headers["X-Content-Type-Options"] = "nosniff"
                # So that no client keeps a connection that is about to close under it.
                if self._service.draining or status == 408:
                    headers["Connection"] = "close"
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        except Exception as error:
            problem = problem_of(error, request_id)
            scope["error_code"] = problem.code
            if not status:
                await problem.response()(scope, receive, send_marked)
        self._record(scope, request_id, status, time.monotonic() - began)

    def _record(self, scope: Scope, request_id: str, status: int, seconds: float) -> None:
        route, code = getattr(scope.get("route"), "path", "other"), scope.get("error_code")
        metrics = self._service.metrics
        metrics.requests.labels(route, status).inc()
        metrics.request_seconds.labels(route).observe(seconds)
        if code:
            metrics.errors.labels(code).inc()
        if code or route not in _QUIET_ROUTES:
            fields = {"request_id": request_id, "method": scope["method"], "route": route}
            fields |= {"status": status, "duration_ms": round(1000 * seconds, 1), "error": code}
            _log.info("request", extra=fields)
