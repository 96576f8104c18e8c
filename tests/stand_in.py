"""A guided engine with no network, which reads the discs of `pictures.py` without a mistake."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint
from gcasun.counting.pipeline import Pipeline
from gcasun.engines.engine import Features, Reading
from gcasun.imaging.limits import Limits
from gcasun.network.queries import APPEARANCE_WIDTH, BOX_UNIT_PX, LEAST_OFFSET_UNIT_PX, Role
from tests.small_weights import GUIDED

_PLACES = (np.indices((96, 96))[::-1].transpose(1, 2, 0) + 0.5) * 4


class Perfect:
    """Orange and blue are two kinds of one sort, and the first two channels of an appearance."""

    def __init__(self, error=0.01):
        self.error = error
        """That it says it expects of each object."""
        self.tasks = []

    @property
    def encoded(self):
        return sum(task.features is None for task in self.tasks)

    def __call__(self, tasks):
        self.tasks += tasks
        return [self._read(task) for task in tasks]

    def _read(self, task):
        centres, sides, colours = _discs_in(task.pixels)
        wanted = _wanted_colours(task.queries)[colours] & (centres[:, 0] > 0)
        density = np.histogram2d(*centres[wanted].T[::-1], 96, [(0, 384)] * 2)[0]
        density = ndimage.gaussian_filter(density, 0.4)
        distances, nearest = KDTree(centres).query(_PLACES)
        near = distances < sides[nearest].max(-1) / 2 + 8
        offsets = (centres[nearest] - _PLACES) / np.maximum(sides[nearest], LEAST_OFFSET_UNIT_PX)
        looks = np.eye(2, APPEARANCE_WIDTH)[colours[nearest[::2, ::2]]] * near[::2, ::2, None]
        maps = {
            "density": density,
            "boxes": np.dstack([offsets, np.log(sides[nearest] / BOX_UNIT_PX)]) * near[..., None],
            "small": np.full((96, 96), -9),
            "error": self.error * density,
            "kinds": 5 * looks[..., :16],
        }
        if task.ending == "describe":
            maps = {"appearance": looks}
        maps = {name: cells.astype(np.float32) for name, cells in maps.items()}
        return Reading(maps, Features((), ()) if task.keep else None)


def _discs_in(pixels):
    """With one more, far outside, so that every cell has a nearest."""
    labels, _ = ndimage.label(pixels.max(2) > 150)
    spans = [[(axis.start, axis.stop) for axis in one] for one in ndimage.find_objects(labels)]
    edges = np.array([*spans, [(-999, -990)] * 2], float)[:, ::-1]
    blueness = np.bincount(labels.ravel(), (pixels[..., 2] - 1.0 * pixels[..., 0]).ravel())[1:]
    return edges.mean(2), np.ptp(edges, axis=2), np.append(blueness > 0, 0).astype(int)


def _wanted_colours(queries):
    if queries is None:
        return np.ones(2, bool)
    roles = queries[:, APPEARANCE_WIDTH:][:, : len(Role)].argmax(1)
    shown = {role: (queries[roles == role, :2] > 0.5).any(0) for role in Role}
    anything = shown[Role.SORT].any() or (roles == Role.AGAINST).all()
    return (shown[Role.KIND] | anything) & ~shown[Role.AGAINST]


def counter_with(engine, **settings):
    """With the small guided checkpoint's metadata, but no calibration."""
    metadata = load_checkpoint(GUIDED).metadata.model_copy(update={"calibration": None})
    pipeline = Pipeline(engine, metadata, "stand-in", **settings)
    return Counter(pipeline, Limits(), engine, metadata, "")


def codes(result):
    return [warning.code for warning in result.warnings]
