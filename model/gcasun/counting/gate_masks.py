"""Makes GCAM's masks visible, as the paper's Fig. 3 does."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from gcasun.checkpoints.format import Checkpoint
from gcasun.counting.looks import Frame, View
from gcasun.counting.windows import Plan
from gcasun.engines.engine import Task
from gcasun.engines.torch_engine import TorchEngine
from gcasun.errors import CheckpointError
from gcasun.imaging import overlay
from gcasun.imaging.photo import Photo
from gcasun.network.gates import GCAM
from gcasun.network.presets import CELL_PX, WINDOW_PX

_PANEL_PX = 640


def gate_masks(checkpoint: Checkpoint, frame: Frame) -> list[NDArray[np.float32]]:
    """M of eq. 3 for each level, over the frame's cells."""
    gates = [module.gate for module in checkpoint.network.modules() if isinstance(module, GCAM)]
    if not gates:
        raise CheckpointError(f"{checkpoint.model_id} has no live GCAM, so it has no mask to draw.")
    masks: dict[object, list[Tensor]] = {gate: [] for gate in gates}
    hooks = [g.register_forward_hook(lambda gate, _, mask: masks[gate].append(mask)) for g in gates]
    corners = frame.plan.corners
    engine = TorchEngine(checkpoint.network, checkpoint.metadata.network, "cpu", "float32")
    engine([Task(frame.window(corner), prior=False) for corner in corners])
    for hook in hooks:
        hook.remove()
    levels = (torch.cat(windows).permute(0, 3, 1, 2) for windows in masks.values())
    cells = (F.interpolate(level, WINDOW_PX // CELL_PX)[:, 0].numpy() for level in levels)
    return [frame.plan.stitch(dict(zip(corners, one, strict=True))) for one in cells]


def draw_gate_masks(checkpoint: Checkpoint, photo: Photo) -> Image.Image:
    """The image, then M of eq. 3 over it for each level, stretched over the range in its label."""
    plan = Plan.of(photo.width, photo.height, 1, checkpoint.metadata.preprocessing)
    masks = gate_masks(checkpoint, View(photo, (0, 0, photo.width, photo.height)).at(plan))
    scale = _PANEL_PX / max(photo.width, photo.height)
    picture = photo.view((round(photo.width * scale), round(photo.height * scale)))
    sheet = Image.new("RGB", (picture.width * (1 + len(masks)), picture.height))
    sheet.paste(picture)
    for level, mask in enumerate(masks, 1):
        panel = overlay.with_heat(picture, (mask - mask.min()) / (np.ptp(mask) or 1), 0.75)
        overlay.draw_caption(panel, f"Level {level}: {mask.min():.2f} to {mask.max():.2f}")
        sheet.paste(panel, (level * picture.width, 0))
    return sheet
