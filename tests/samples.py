"""Training samples with chosen objects."""

import numpy as np
import torch

from gcasun.network.queries import APPEARANCE_PX, footprints
from gcasun.synthesis.scene import things_at
from gcasun.training.samples import Sample, blob_sigmas

_OBJECTS = 80


def sample_of(picture, centres, sides):
    """One view, whose first object is marked. Fields that have no geometry are zeros."""
    sides = np.broadcast_to(sides, centres.shape)
    cells = picture.width // APPEARANCE_PX
    marks = np.stack([footprints(centres[:1, axis], sides[:1, axis], cells) for axis in (0, 1)])

    def padded(rows, filling):
        return np.concatenate([rows, np.full((_OBJECTS - len(rows), rows.shape[1]), filling)])

    fields = dict.fromkeys(Sample._fields, np.zeros(1)) | {
        "points": padded(centres, 0),
        "sigmas": padded(blob_sigmas(things_at(centres, sides), stretched=True), 1),
        "boxes": padded(np.hstack([centres, sides]), 1),
        "masses": padded(np.ones((len(centres), 2)), 0).T,
        "marks": marks,
        "probes": marks,
    }
    tensors = {name: torch.tensor(one[None], dtype=torch.float32) for name, one in fields.items()}
    return Sample(**tensors | {"pixels": torch.tensor(np.asarray(picture))[None]})
