"""The density that the network should give for a scene."""

import numpy as np
import torch
from torch import Tensor

from gcasun.counting.peaks import SIGMA_PER_SIZE, SIGMA_RANGE_PX
from gcasun.counting.points import spacings_px
from gcasun.network.presets import CELL_PX
from gcasun.synthesis.scene import Scene


def target_density(scene: Scene) -> Tensor:
    """A Gaussian of unit mass on each object, as (rows, columns) of cells.

    The paper blurs every point by one pixel. Here the blur grows with the object, since nobody
    can place the centre of a large one to a pixel. It also lets a density show how large its
    objects are, which decides the zoom.
    """
    sizes_px = np.minimum(scene.sizes_px, 1.5 * spacings_px(scene.points))
    sigmas = torch.from_numpy(np.clip(SIGMA_PER_SIZE * sizes_px, *SIGMA_RANGE_PX))[:, None]
    points = torch.from_numpy(scene.points)

    def profiles(axis: int) -> Tensor:
        centres = (torch.arange(scene.pixels.shape[1 - axis] // CELL_PX) + 0.5) * CELL_PX
        logits = -0.5 * ((centres - points[:, axis, None]) / sigmas) ** 2
        return logits.clamp(min=-30).softmax(1)  # the floor avoids slow denormal numbers

    return profiles(1).T @ profiles(0)
