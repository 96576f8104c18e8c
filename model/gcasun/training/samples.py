"""The endless, repeatable stream of training samples, as arrays of fixed shapes."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import KDTree
from torch import Tensor
from torch.utils.data import Dataset

from gcasun.counting.peaks import SIGMA_PER_SIZE, SIGMA_RANGE_PX
from gcasun.network import queries
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.scene import Scene, Things, sizes_px
from gcasun.training.data import TrainingData
from gcasun.training.questions import MOST_MARKS, Question, ask
from gcasun.training.recipe import Recipe
from gcasun.training.views import Views

_MOST_OBJECTS = 2048  # of more, a random choice stands for all
_MOST_PROBES = 32
_LEAST_PROBED_PX = 8
_WIDEST_SIGMA_PX = 20
# Which of the third level and the prior the decoder is given, and how often. Without the prior,
# so that it can be skipped; without the level, so that the prior has to be understood.
_SOURCES = {(1.0, 1.0): 0.67, (1.0, 0.0): 0.25, (0.0, 1.0): 0.08}


class Sample(NamedTuple):
    """Each tensor has a row for each view: (views, ...), and (samples, views, ...) in a batch."""

    pixels: Tensor
    """uint8 RGB, (side, side, 3)."""
    points: Tensor
    sigmas: Tensor
    """Of each object's blob, (objects, 2)."""
    boxes: Tensor
    """(objects, 4): the centre's x and y, the width and the height."""
    boxed: Tensor
    masses: Tensor
    """(2, objects): what each adds to the count with no example, and with the marks."""
    certain: Tensor
    """(2,): whether each of those counts has one right answer."""
    sources: Tensor
    """(2,): the factors of the third level and of the prior."""
    marks: Tensor
    """(2, marks, cells): their footprints along x and y."""
    notes: Tensor
    marks_on_other: Tensor
    """Whether the marks lie on the other view."""
    probes: Tensor
    """As `marks`, of the objects whose kinds are compared."""
    probe_ids: Tensor
    """(probes, 2): sort and kind, both -1 in the padding."""


class Samples(Dataset[Sample]):
    """Sample number n is always the same. A guided network gets two views, and others one."""

    def __init__(self, data: TrainingData, recipe: Recipe, side_px: int, *, guided: bool) -> None:
        self._views = Views(data, recipe.augmentation, side_px)
        self._seed = recipe.seed
        self._guided = guided

    def __getitem__(self, index: int) -> Sample:
        chance = Chance(f"{self._seed}/{index}")
        views = self._views.draw(chance, paired=self._guided)
        sources, rows = chance.weighted(_SOURCES), []
        for view, other in zip(views, views[::-1], strict=True):
            marked = other if chance.hit(0.4) else view
            question = ask(chance, marked, view) if self._guided else None
            fields = self._objects(chance, view, question) | _marks(view, question)
            fields |= _probes(chance, view) | {"pixels": view.pixels}
            fields["sources"] = np.array(sources, np.float32)
            fields["marks_on_other"] = np.array(marked is not view)
            rows.append(fields)
        return Sample(*(torch.from_numpy(np.stack([r[f] for r in rows])) for f in Sample._fields))

    def _objects(
        self, chance: Chance, view: Scene, question: Question | None
    ) -> dict[str, NDArray[np.generic]]:
        things = view.things
        wanted = question.wanted if question else np.zeros(len(things), bool)
        masses = things["mass"] * np.stack([things["counted"] & view.settled, wanted])
        used = np.flatnonzero(masses.any(0))
        sigmas = blob_sigmas(things[used], stretched=self._guided)
        kept = chance.arrays.permutation(len(used))[:_MOST_OBJECTS]
        things, masses = things[used[kept]], masses[:, used[kept]] * len(used) / max(len(kept), 1)
        return {
            "points": _padded(things["point"], _MOST_OBJECTS),
            "sigmas": _padded(sigmas[kept], _MOST_OBJECTS, 1),
            "boxes": _padded(
                np.hstack([things["centre"], things["sides"].clip(1)]), _MOST_OBJECTS, 1
            ),
            "boxed": _padded(things["boxed"], _MOST_OBJECTS),
            "masses": _padded(masses.T, _MOST_OBJECTS).T,
            "certain": np.array([view.settled, question is not None], np.float32),
        }


def blob_sigmas(things: Things, *, stretched: bool) -> Array:
    """The deviations in x and y of each object's Gaussian, which stays clear of its neighbours'.

    The paper blurs every point by one pixel. Here the blur grows with the object, since nobody
    can place the centre of a large one to a pixel. It is `stretched` along the box, or else round,
    so that a network that gives only a density shows in it how large its objects are.
    """
    sides = things["sides"] if stretched else sizes_px(things)[:, None].repeat(2, 1)
    room = np.ones(len(things))
    for level in (things["other_level"], ~things["other_level"]):
        if (points := things["point"][level]).size > 2:
            near = KDTree(points).query(points, range(2, min(len(points), 6) + 1))[1]
            apart = np.linalg.norm((points[near] - points[:, None]) / sides[level, None], axis=2)
            room[level] = np.minimum(1.5 * apart.min(1), 1)
    widest_px = _WIDEST_SIGMA_PX if stretched else SIGMA_RANGE_PX[1]
    sigmas = SIGMA_PER_SIZE * sides * room[:, None]
    return np.asarray(sigmas.clip(SIGMA_RANGE_PX[0], widest_px), np.float32)


def _marks(view: Scene, question: Question | None) -> dict[str, NDArray[np.generic]]:
    none = np.zeros((0, 2), np.float32)
    centres, sides = (question.centres, question.sides) if question else (none, none)
    notes: Array = np.zeros((0, queries.NOTES_WIDTH), np.float32)
    if question:
        notes = queries.notes(question.roles, question.sizes_px)
    return {
        "marks": _footprints(view, centres, sides, MOST_MARKS),
        "notes": _padded(notes, MOST_MARKS),
    }


def _probes(chance: Chance, view: Scene) -> dict[str, NDArray[np.generic]]:
    things = view.things
    usable = (things["mass"] > 0.99) & (sizes_px(things) >= _LEAST_PROBED_PX) & things["counted"]
    things = things[chance.arrays.permutation(np.flatnonzero(usable & view.askable))[:_MOST_PROBES]]
    return {
        "probes": _footprints(view, things["centre"], things["sides"], _MOST_PROBES),
        "probe_ids": _padded(np.column_stack([things["sort"], things["kind"]]), _MOST_PROBES, -1),
    }


def _footprints(view: Scene, centres: Array, sides: Array, length: int) -> Array:
    cells = len(view.pixels) // queries.APPEARANCE_PX
    along = [queries.footprints(centres[:, axis], sides[:, axis], cells) for axis in (0, 1)]
    return np.stack([_padded(one, length) for one in along])


def _padded(rows: NDArray[np.generic], length: int, filling: float = 0) -> Array:
    padded = np.full((length, *rows.shape[1:]), filling, np.float32)
    padded[: len(rows)] = rows
    return padded
