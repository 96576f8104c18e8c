"""One safetensors file: the weights, and under the metadata key `gcasun` what they need to run.

Reading one does not import torch, which an engine with a cached graph has no use for.
"""

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ValidationError

from gcasun.atomic import write_atomically
from gcasun.checkpoints.metadata import Metadata
from gcasun.errors import CheckpointError
from gcasun.network.presets import PRESETS

if TYPE_CHECKING:
    from gcasun.network.unet import GCASUN

FORMAT_VERSION = 2
Arrays = Mapping[str, NDArray[Any]]
_IN_8_BITS = "prior.vit.blocks."
_SCALES = ".row_scales"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    metadata: Metadata
    sha256: str
    """Of the file."""
    _stored: Arrays = field(repr=False)

    @cached_property
    def network(self) -> GCASUN:
        """In float32, on the CPU. It is built on first use, which an engine's cache may spare."""
        import torch  # noqa: PLC0415

        from gcasun.network.builder import build_network  # noqa: PLC0415

        network, weights = build_network(self.metadata.network), _unpacked(self._stored)
        shapes = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
        check_shapes(shapes, weights, self.path)
        network.load_state_dict({name: torch.from_numpy(one) for name, one in weights.items()})
        return network.eval()

    @property
    def model_id(self) -> str:
        return f"{self.metadata.name}@{self.sha256[:8]}"

    def save_as(self, path: Path, metadata: Metadata) -> None:
        """The very same weights, with other metadata."""
        _write(path, self._stored, metadata)


def save_checkpoint(
    path: Path, network: GCASUN, metadata: Metadata, dtype: str = "float16"
) -> None:
    stored: dict[str, NDArray[Any]] = {}
    for name, tensor in network.state_dict().items():
        weights = tensor.float().numpy(force=True)
        if name.startswith(_IN_8_BITS) and weights.ndim == 2:
            stored[name], stored[name + _SCALES] = _in_8_bits(weights)
        else:
            stored[name] = np.ascontiguousarray(weights, dtype)
    _write(path, stored, metadata)


def load_checkpoint(path: Path) -> Checkpoint:
    """Needs no network access and runs no pickle."""
    try:
        with path.open("rb") as raw:
            sha256 = hashlib.file_digest(raw, "sha256").hexdigest()
        with safetensors.safe_open(path, "np") as file:
            described = (file.metadata() or {}).get("gcasun")
            if described is None:
                raise CheckpointError(f"{path} is a safetensors file, but not a gcasun checkpoint.")
            stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise CheckpointError(f"Cannot read the checkpoint {path}: {error.strerror}.") from None
    except safetensors.SafetensorError as error:
        raise CheckpointError(
            f"The checkpoint {path} is damaged, or is not a safetensors file ({error})."
        ) from None
    try:
        fields = json.loads(described)
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise CheckpointError(f"The checkpoint {path} has format {version}. Upgrade gcasun.")
        # Format 1 has a checksum of its tensors alone.
        if fields.pop("crc32") != _crc32(stored, fields if version > 1 else None):
            raise CheckpointError(f"The checkpoint {path} is damaged: its checksum is wrong.")
        metadata = Metadata.model_validate(fields if version > 1 else _from_format_1(fields))
    except (json.JSONDecodeError, KeyError, TypeError, ValidationError) as error:
        raise CheckpointError(f"The checkpoint {path} has damaged metadata: {error}") from None
    return Checkpoint(path, metadata, sha256, stored)


def check_shapes(shapes: Mapping[str, tuple[int, ...]], weights: Arrays, path: Path) -> None:
    """Name the first tensor that does not fit."""
    for name in sorted(shapes.keys() | weights.keys()):
        if name not in weights:
            fault = "is missing"
        elif name not in shapes:
            fault = "does not belong to this network"
        elif weights[name].shape != shapes[name]:
            fault = f"has shape {weights[name].shape}, not {shapes[name]}"
        elif not np.isfinite(weights[name]).all():
            fault = "holds NaN or infinity"
        else:
            continue
        raise CheckpointError(f"In the checkpoint {path}, the tensor {name} {fault}.")


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 told the authors' network from ours by the preset's name alone."""
    if fields["network"]["preset"] != "authors":
        return fields
    return fields | {"network": PRESETS["authors"].model_dump() | fields["network"]}


def _in_8_bits(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Rounds up or down by chance, or a run's updates of under half a step would all be lost."""
    scales = np.maximum(np.abs(matrix).max(1, keepdims=True), 1e-12) / np.float32(127)
    dither = np.random.default_rng(0).uniform(-0.499, 0.499, matrix.shape)
    return np.rint(matrix / scales + dither).astype(np.int8), scales.astype(np.float32)


def _unpacked(stored: Arrays) -> Arrays:
    return {
        name: one * stored[name + _SCALES] if name + _SCALES in stored else one
        for name, one in stored.items()
        if not name.endswith(_SCALES)
    }


def _write(path: Path, stored: Arrays, metadata: Metadata) -> None:
    fields = metadata.model_dump(mode="json")
    header = {"format_version": FORMAT_VERSION, "crc32": _crc32(stored, fields)}
    described = {"gcasun": json.dumps(header | fields)}
    write_atomically(path, safetensors.numpy.save(dict(stored), described))


def _crc32(stored: Arrays, fields: dict[str, Any] | None) -> int:
    """Safetensors has no checksum, and a file with a flipped bit would still give counts."""
    crc = 0 if fields is None else zlib.crc32(json.dumps(fields, sort_keys=True).encode())
    for name in sorted(stored):
        crc = zlib.crc32(stored[name].data, crc)
    return crc
