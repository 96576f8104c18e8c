"""Keeps converted networks between starts."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from gcasun.atomic import write_atomically
from gcasun.checkpoints.locate import cache_folder

_GRAPHS_KEPT = 4


def graph_path(checkpoint_sha256: str, runtime_version: str) -> Path:
    """Named after everything that the graph depends on, our own code included."""
    digest = hashlib.sha256(checkpoint_sha256.encode())
    digest.update(f"{runtime_version} {version('torch')} {version('timm')}".encode())
    package = Path(__file__).parents[1]
    for source in sorted([*package.glob("network/*.py"), *package.glob("engines/*.py")]):
        digest.update(source.read_bytes())
    return cache_folder() / "graphs" / f"{digest.hexdigest()[:32]}.zip"


def keep_graph(path: Path, data: memoryview) -> None:
    """Where the cache cannot be written, as in a read-only container, each start converts."""
    with suppress(OSError):
        write_atomically(path, data)
        by_age = sorted(path.parent.glob("*.zip"), key=lambda graph: -graph.stat().st_mtime)
        for graph in by_age[_GRAPHS_KEPT:]:
            graph.unlink()
