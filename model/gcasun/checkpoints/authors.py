"""Converts the authors' released `gcasunet.pth`."""

import argparse
import pickle
import re
from pathlib import Path

import torch
from torch import Tensor

from gcasun.checkpoints.format import check_shapes, save_checkpoint
from gcasun.checkpoints.metadata import Metadata, Preprocessing
from gcasun.errors import CheckpointError
from gcasun.network.builder import build_network
from gcasun.network.presets import PRESETS

METADATA = Metadata(
    network=PRESETS["authors"],
    preprocessing=Preprocessing(
        max_squeeze=1,
        stride_px=128,
        side_multiple_px=16,
        blending="halves",
        extra_blur_px=4,
        round_peaks=False,
    ),
)

# Buffers, which are recomputed, and the parameters that feed the two constant gates.
_WITHOUT_EFFECT = re.compile(
    r".*\.(attn_mask|relative_position_index)"
    r"|fems\.[123]\.spatial_gate\.(norm\.weight|(proj\.fc[12]|proj_back)\.(weight|bias))"
    r"|skip_fusion\.[123]\.proj\.(weight|bias)"
)


def _prefixes() -> dict[str, str]:
    """Our names to theirs. Where several fit, the longest holds."""
    prefixes = {
        "embed.patches": "patch_embed",
        "bottleneck.attention.blocks": "bottleneck",
        "bottleneck.norm.": "norm.",
        "bottleneck.": "bottleneck_",
        "head.norm": "norm_up",
        "head.units.": "decode_head",
        "head.out": "decode_head3.3",
    }
    for i in range(3):
        up = f"layers_up.{i}.upsample" if i else "layers_up.0"
        prefixes |= {
            f"encoder.{i}.to_skip": f"fems.{3 - i}",
            f"encoder.{i}.to_skip.gate_logit": f"fems.{3 - i}.spatial_gate.norm.bias",
            f"encoder.{i}.from_skip.blocks": f"layers.{i}.blocks",
            f"encoder.{i}.from_skip.down": f"layers.{i}.downsample",
            f"decoder.{i}.expand.linear": f"{up}.expand",
            f"decoder.{i}.expand.norm": f"{up}.norm",
            f"decoder.{i}.skip_gate": f"skip_fusion.{i + 1}",
            f"decoder.{i}.fuse": f"concat_back_dim.{i + 1}",
            f"decoder.{i}.blocks": f"layers_up.{i + 1}.blocks",
        }
    return prefixes


def import_authors(source: Path, out: Path) -> None:
    """Reads a bare state dict or a training snapshot, and keeps float32 so that it is exact."""
    tensors = _read(source)
    network = build_network(METADATA.network)
    prefixes = _prefixes()
    ours = {}
    for name, tensor in network.state_dict().items():
        prefix = max(filter(name.startswith, prefixes), key=len)
        ours[prefixes[prefix] + name.removeprefix(prefix)] = tensor
    shapes = {name: tuple(tensor.shape) for name, tensor in ours.items()}
    check_shapes(shapes, {n: t.float().numpy(force=True) for n, t in tensors.items()}, source)
    for name, tensor in ours.items():
        tensor.copy_(tensors[name])
    save_checkpoint(out, network, METADATA, "float32")


def _read(source: Path) -> dict[str, Tensor]:
    try:
        with torch.serialization.safe_globals([argparse.Namespace]):
            saved = torch.load(source, "cpu", weights_only=True, mmap=True)
    except FileNotFoundError:
        raise CheckpointError(f"There is no file {source}.") from None
    except pickle.UnpicklingError:
        raise CheckpointError(
            f"{source} holds more than tensors and settings. Loading it could run code."
        ) from None
    except OSError, RuntimeError:
        raise CheckpointError(f"{source} is damaged, or was not written by torch.save.") from None
    state = saved.get("model", saved) if isinstance(saved, dict) else None
    if not isinstance(state, dict) or not all(isinstance(t, Tensor) for t in state.values()):
        raise CheckpointError(f"{source} holds neither a state dict nor one under 'model'.")
    named = {re.sub(r"^(module\.)?swin_unet\.", "", name): t for name, t in state.items()}
    return {name: t for name, t in named.items() if not _WITHOUT_EFFECT.fullmatch(name)}
