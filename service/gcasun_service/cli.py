"""The `gcasun-serve` command."""

import ctypes
import logging
import platform
import socket
import sys

from pydantic import ValidationError
from pythonjsonlogger.json import JsonFormatter

from gcasun import Counter, GcasunError
from gcasun.imaging.limits import quiet_decoders
from gcasun_service.errors import WorkError
from gcasun_service.server import Server
from gcasun_service.service import Service
from gcasun_service.settings import MEGABYTE, Settings


def main() -> None:
    try:
        settings = Settings(_cli_parse_args=True)
    except ValidationError as error:
        first = error.errors()[0]
        sys.exit(f"Error: the setting {first['loc'][0]} is not valid. {first['msg']}.")
    _log_as_json()
    _return_large_blocks()
    quiet_decoders()
    try:
        counter = Counter.load(
            settings.weights,
            device=settings.device,
            precision=settings.precision,
            limits=settings.limits,
            max_windows=settings.max_windows,
            threads=settings.threads,
            compiled=settings.compile,
        )
        service = Service(counter, settings)
    except (GcasunError, WorkError) as error:
        sys.exit(f"Error: {error}")
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        sys.exit(f"Error: cannot listen on {settings.host}:{settings.port}. {error.strerror}.")
    # Connections inherit this. Without it a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    Server(service).listen(listener)


def _return_large_blocks() -> None:
    """Left alone, glibc keeps freed images in each thread's arena: gigabytes, past any budget."""
    if platform.libc_ver()[0] == "glibc":
        m_mmap_threshold = -3
        ctypes.CDLL(None).mallopt(m_mmap_threshold, MEGABYTE)


def _log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonFormatter(
            ["levelname", "message"], rename_fields={"levelname": "level"}, timestamp=True
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("gcasun_service").setLevel(logging.INFO)
    logging.captureWarnings(True)
