"""One safetensors file: the weights, and under the metadata key `gcasun` what they need to run."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import safetensors.torch
import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from torch import Tensor

from gcasun.atomic import write_atomically
from gcasun.errors import CheckpointError
from gcasun.network.presets import WINDOW_PX, NetworkConfig

if TYPE_CHECKING:
    from gcasun.network.unet import GCASUN

FORMAT_VERSION = 1


class Preprocessing(BaseModel):
    """How an image becomes windows, and how their densities become one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_squeeze: float = Field(1.5, ge=1)
    """How far a side may be squeezed, to save a window."""
    stride_px: int = Field(320, gt=0, le=WINDOW_PX)
    """Windows start at most this far apart."""
    side_multiple_px: int = Field(4, gt=0, multiple_of=4)
    blending: Literal["taper", "halves"] = "taper"
    extra_blur_px: float = Field(0, ge=0)
    """Blurs a density whose peaks are sharp whatever the object's size, before it is read."""
    round_peaks: bool = True
    """Whether each peak's mass is drawn towards a whole number of objects."""


class TrainingRun(BaseModel):
    """One of the runs that made the weights."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    recipe: dict[str, Any]
    data: tuple[str, ...]
    steps: int
    images: int
    minutes: float


class Metadata(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    network: NetworkConfig
    preprocessing: Preprocessing = Preprocessing()
    training: tuple[TrainingRun, ...] = ()

    @property
    def name(self) -> str:
        return f"gcasun-{self.network.preset}"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    metadata: Metadata
    sha256: str
    """Of the file."""
    _tensors: dict[str, Tensor] = field(repr=False)

    @cached_property
    def network(self) -> "GCASUN":
        """In float32, on the CPU. It is built on first use, which an engine's cache may spare."""
        from gcasun.network.builder import build_network  # noqa: PLC0415

        network = build_network(self.metadata.network)
        shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
        check_shapes(shapes, self._tensors, self.path)
        network.load_state_dict(self._tensors)
        return network.eval()

    @property
    def model_id(self) -> str:
        return f"{self.metadata.name}@{self.sha256[:8]}"


def save_checkpoint(
    path: Path, network: "GCASUN", metadata: Metadata, dtype: torch.dtype = torch.float16
) -> None:
    tensors = {name: t.to("cpu", dtype).contiguous() for name, t in network.state_dict().items()}
    header = {"format_version": FORMAT_VERSION, "crc32": _crc32(tensors)}
    described = json.dumps(header | metadata.model_dump(mode="json"))
    write_atomically(path, safetensors.torch.save(tensors, {"gcasun": described}))


def load_checkpoint(path: Path) -> Checkpoint:
    """Needs no network access and runs no pickle."""
    try:
        with path.open("rb") as raw:
            sha256 = hashlib.file_digest(raw, "sha256").hexdigest()
        with safetensors.safe_open(path, "pt") as file:
            described = (file.metadata() or {}).get("gcasun")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise CheckpointError(f"Cannot read the checkpoint {path}: {error.strerror}.") from None
    except safetensors.SafetensorError as error:
        raise CheckpointError(
            f"The checkpoint {path} is damaged, or is not a safetensors file ({error})."
        ) from None
    if described is None:
        raise CheckpointError(f"{path} is a safetensors file, but not a gcasun checkpoint.")
    try:
        fields = json.loads(described)
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise CheckpointError(f"The checkpoint {path} has format {version}. Upgrade gcasun.")
        if fields.pop("crc32") != _crc32(tensors):
            raise CheckpointError(f"The checkpoint {path} is damaged: its checksum is wrong.")
        metadata = Metadata.model_validate(fields)
    except (json.JSONDecodeError, KeyError, ValidationError) as error:
        raise CheckpointError(f"The checkpoint {path} has damaged metadata: {error}") from None
    return Checkpoint(path, metadata, sha256, tensors)


def check_shapes(
    shapes: Mapping[str, torch.Size], tensors: Mapping[str, Tensor], path: Path
) -> None:
    """Name the first tensor that does not fit."""
    for name in sorted(shapes.keys() | tensors.keys()):
        if name not in tensors:
            fault = "is missing"
        elif name not in shapes:
            fault = "does not belong to this network"
        elif tensors[name].shape != shapes[name]:
            fault = f"has shape {tuple(tensors[name].shape)}, not {tuple(shapes[name])}"
        elif not tensors[name].isfinite().all():
            fault = "holds NaN or infinity"
        else:
            continue
        raise CheckpointError(f"In the checkpoint {path}, the tensor {name} {fault}.")


def _crc32(tensors: Mapping[str, Tensor]) -> int:
    """Safetensors has no checksum, and weights with a flipped bit would still give counts."""
    crc = 0
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, crc)
    return crc
