"""Makes GCAM's masks visible, as the paper's Fig. 3 does."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from gcasun.checkpoints.format import Checkpoint
from gcasun.counting.windows import Plan
from gcasun.engines.torch_engine import TorchEngine
from gcasun.errors import CheckpointError
from gcasun.imaging import overlay
from gcasun.imaging.photo import Photo
from gcasun.network.gates import GCAM
from gcasun.network.presets import CELL_PX, WINDOW_PX

_PANEL_PX = 640


def draw_gate_masks(checkpoint: Checkpoint, photo: Photo) -> Image.Image:
    """The image, then M of eq. 3 over it for each level, stretched over the range in its label."""
    gates = [module.gate for module in checkpoint.network.modules() if isinstance(module, GCAM)]
    if not gates:
        raise CheckpointError(f"{checkpoint.model_id} has no live GCAM, so it has no mask to draw.")
    masks: dict[object, list[Tensor]] = {gate: [] for gate in gates}
    hooks = [g.register_forward_hook(lambda gate, _, mask: masks[gate].append(mask)) for g in gates]
    plan = Plan.of(photo.width, photo.height, 1, checkpoint.metadata.preprocessing)
    windows = plan.cut(np.asarray(photo.view((plan.width, plan.height))), plan.corners)
    TorchEngine(checkpoint.network, torch.device("cpu"), "float32")(windows)
    for hook in hooks:
        hook.remove()

    scale = _PANEL_PX / max(photo.width, photo.height)
    picture = photo.view((round(photo.width * scale), round(photo.height * scale)))
    sheet = Image.new("RGB", (picture.width * (1 + len(gates)), picture.height))
    sheet.paste(picture)
    for level, batches in enumerate(masks.values(), 1):
        cells = F.interpolate(torch.cat(batches).permute(0, 3, 1, 2), WINDOW_PX // CELL_PX)
        mask = plan.stitch(cells[:, 0].numpy(), plan.corners)
        panel = overlay.with_heat(picture, (mask - mask.min()) / (np.ptp(mask) or 1), 0.75)
        overlay.draw_caption(panel, f"Level {level}: {mask.min():.2f} to {mask.max():.2f}")
        sheet.paste(panel, (level * picture.width, 0))
    return sheet
