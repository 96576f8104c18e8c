"""The process: listening, draining on SIGTERM, and ending when the engine has."""

import gc
import logging
import os
import signal
import socket
import time
from types import FrameType

import uvicorn

from gcasun_service.app import create_app
from gcasun_service.service import Service

_log = logging.getLogger(__name__)
_KEEP_ALIVE_S = 75  # longer than load balancers keep an idle connection, so that they close first
_FAULT_SHOWN_S = 2


class Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        settings = service.settings
        config = uvicorn.Config(
            create_app(service),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_S,
            timeout_graceful_shutdown=round(settings.upload_timeout_s + settings.deadline_s),
        )
        super().__init__(config)
        self._service = service
        self._stop_at = self._abort_at = float("inf")

    def listen(self, listener: socket.socket) -> None:
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        listener.listen(self.config.backlog)
        _log.info("ready", extra={"url": url, "model": self._service.model.model_dump()})
        gc.freeze()  # or each full collection walks all of torch, and stalls requests for 200 ms
        self.run([listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """The first SIGTERM starts the grace period. Ctrl-C, or a second signal, skips it."""
        if sig == signal.SIGTERM and not self._service.draining:
            self._stop_at = time.monotonic() + self._service.settings.shutdown_grace_s
        else:
            self.force_exit = self.should_exit
            self.should_exit = True
        self._service.draining = True

    async def on_tick(self, counter: int) -> bool:
        now = time.monotonic()
        if fault := self._service.worker.batcher.fault:
            # Waiting requests get their 503 meanwhile. A hung engine would block a normal exit.
            self._abort_at = min(self._abort_at, now + _FAULT_SHOWN_S)
            if now > self._abort_at:
                _log.critical("Exiting, to be restarted", extra={"fault": fault})
                os._exit(1)
        return await super().on_tick(counter) or now > self._stop_at
