"""A checkpoint's stages in OpenVINO's form, kept between starts."""

import hashlib
import os
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from gcasun.atomic import write_atomically
from gcasun.checkpoints.format import Checkpoint
from gcasun.checkpoints.locate import cache_folder
from gcasun.engines.engine import Stage
from gcasun.errors import CheckpointError, DeviceError

BAD_CHECKPOINT = 3
"""The conversion's exit status when it has printed what is wrong with the checkpoint."""
_GRAPHS_KEPT = 4


def graphs_of(checkpoint: Checkpoint) -> dict[str, bytes]:
    """STAGE.xml and STAGE.bin for each stage: from the cache, or converted anew."""
    path = _path(checkpoint)
    with suppress(OSError):
        os.utime(path)  # the graphs that are kept are those used last
    with suppress(Exception):  # a damaged zip file raises errors of many types
        return _unzipped(path, checkpoint)
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, "graphs.zip")
        command = [sys.executable, "-P", "-m", "gcasun.engines.conversion"]
        done = subprocess.run([*command, checkpoint.path, made], capture_output=True, text=True)
        if done.returncode == BAD_CHECKPOINT:
            raise CheckpointError(done.stdout.strip())
        if done.returncode:
            raise DeviceError(
                f"Converting the network for the CPU failed with status {done.returncode}. "
                f"It takes about 2 GB of memory. {done.stderr[-500:]}"
            )
        _keep(path, made)
        return _unzipped(made, checkpoint)


def _unzipped(path: Path, checkpoint: Checkpoint) -> dict[str, bytes]:
    stages = get_args(Stage) if checkpoint.metadata.network.guided else ["read"]
    names = [f"{stage}.{suffix}" for stage in stages for suffix in ("xml", "bin")]
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in names}


def _path(checkpoint: Checkpoint) -> Path:
    """Named after everything that the graphs depend on, our own code included."""
    digest = hashlib.sha256(checkpoint.sha256.encode())
    digest.update(" ".join(map(version, ["openvino", "torch", "timm"])).encode())
    package = Path(__file__).parents[1]
    ours = [package / "engines" / f"{name}.py" for name in ("conversion", "rewrites", "stages")]
    for source in sorted([*package.glob("network/*.py"), *ours]):
        digest.update(source.read_bytes())
    return cache_folder() / "graphs" / f"{digest.hexdigest()[:32]}.zip"


def _keep(path: Path, made: Path) -> None:
    """Where the cache cannot be written, as in a read-only container, each start converts."""
    with suppress(OSError):
        write_atomically(path, made.read_bytes())
        by_age = sorted(path.parent.glob("*.zip"), key=lambda graph: -graph.stat().st_mtime)
        for graph in by_age[_GRAPHS_KEPT:]:
            graph.unlink()
