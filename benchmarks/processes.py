"""Starts servers on loopback, talks to them cheaply, and watches their memory."""

import asyncio
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def multipart(field: str, files: Sequence[bytes]) -> bytes:
    head = f'--cut\r\nContent-Disposition: form-data; name="{field}"; filename="f"\r\n\r\n'.encode()
    return b"".join(head + file + b"\r\n" for file in files) + b"--cut--\r\n"


async def request(port: int, route: str, body: bytes | None = None) -> tuple[int, bytes]:
    """The status, 0 for a broken connection, and the body.

    Bare sockets, since the client shares the cores with the server that it measures.
    """
    method = "GET" if body is None else "POST"
    head = (
        f"{method} {route} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body or b'')}\r\n"
        "Content-Type: multipart/form-data; boundary=cut\r\n\r\n"
    )
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            writer.write(head.encode() + (body or b""))
            headers = (await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 120)).lower()
            length = int(headers.partition(b"content-length:")[2].split()[0])
            return int(headers.split()[1]), await reader.readexactly(length)
        finally:
            writer.transport.abort()
    except OSError, asyncio.IncompleteReadError:
        return 0, b""


class Process:
    """A server. `start_s` is how long it took to answer 200 on `ready`."""

    def __init__(self, command: Sequence[object], port: int, ready: str = "/readyz") -> None:
        self.port, self._command, self._ready = port, [str(part) for part in command], ready

    @classmethod
    def gcasun(cls, *arguments: object) -> Process:
        port = free_port()
        return cls([BIN / "gcasun-serve", "--port", port, *arguments], port)

    @classmethod
    def peer(cls, workers: int) -> Process:
        port = free_port()
        return cls([sys.executable, "-m", "benchmarks.peer", port, workers], port, "/health")

    def __enter__(self) -> Process:
        began = time.monotonic()
        self.process = psutil.Popen(
            self._command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while asyncio.run(request(self.port, self._ready))[0] != 200:
            if self.process.poll() is not None or time.monotonic() > began + 600:
                raise RuntimeError(f"{' '.join(self._command)} did not start.")
            time.sleep(0.1)
        self.start_s = time.monotonic() - began
        return self

    def __exit__(self, *error: object) -> None:
        for process in [*self.process.children(recursive=True), self.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


def resident_mb(process: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        return sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]) / 1e6
    return 0


@contextmanager
def memory_samples(process: psutil.Process) -> Iterator[list[float]]:
    """Resident megabytes, ten times a second."""
    samples, done = [resident_mb(process)], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            samples.append(resident_mb(process))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()
