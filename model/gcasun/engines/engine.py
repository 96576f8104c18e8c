"""What the counting pipeline needs of a network, and the part that every engine shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gcasun.network.presets import WINDOW_PX, NetworkConfig
from gcasun.network.queries import MAX_QUERIES, QUERY_WIDTH

Precision = Literal["auto", "float32", "bfloat16", "float16"]
Stage = Literal["encode", "prior", "describe", "read"]
Row = tuple[Any, ...]
"""One window's inputs or outputs of a stage: arrays, or whatever the device keeps them as."""
OUTPUTS: Mapping[Stage, tuple[str, ...]] = {
    "describe": ("appearance",),
    "read": ("density", "boxes", "small", "error", "kinds"),
}
"""Of the stages that end a task: see `network/guided.py`. A plain network gives only a density."""

_NO_QUERIES = np.zeros((MAX_QUERIES, QUERY_WIDTH), np.float32)
_PRIOR_PX = 16  # the side of one of its tokens


@dataclass(frozen=True, eq=False)
class Features:
    """What has been computed of a window. It stays on the device, and only its engine reads it."""

    encoded: Row | None
    prior: Row | None


@dataclass(frozen=True, eq=False)
class Task:
    """One window to read. A plain network heeds only the pixels."""

    pixels: NDArray[np.uint8]
    """RGB, (384, 384, 3)."""
    prior: bool = True
    queries: NDArray[np.float32] | None = None
    """(at most `MAX_QUERIES`, `QUERY_WIDTH`)."""
    keep: bool = False
    """Whether the reading is to hold the features."""
    features: Features | None = None
    """From an earlier reading of these pixels, which are then not encoded again."""
    ending: Literal["describe", "read"] = "read"
    """To describe it, for pooling over marks, takes none of the decoder's arithmetic."""


@dataclass(frozen=True, eq=False)
class Reading:
    maps: Mapping[str, NDArray[np.floating]]
    """By the names in `OUTPUTS`: (rows, columns[, channels])."""
    features: Features | None = None


Engine = Callable[[Sequence[Task]], list[Reading]]
"""Takes any number of tasks, from any thread. Raises MemoryError if fewer might fit."""


class StagedEngine(ABC):
    """An `Engine` that runs only the stages that each task still needs."""

    device: str
    precision: Precision
    best_batch: int
    """The number of windows past which a larger batch only adds latency and memory."""
    _at_once = 1

    def __init__(self, config: NetworkConfig) -> None:
        self._guided = config.guided
        side = WINDOW_PX // _PRIOR_PX
        self._no_prior: Any = np.zeros((side, side, config.encoder_widths[-1]), np.float32)
        self._no_queries: Any = _NO_QUERIES

    def __call__(self, tasks: Sequence[Task]) -> list[Reading]:
        starts = range(0, len(tasks), self._at_once)
        return [one for i in starts for one in self._read(tasks[i : i + self._at_once])]

    @abstractmethod
    def _run(self, stage: Stage, rows: Sequence[Row]) -> list[Row]:
        """At least one row, and at most `_at_once`."""

    def _to_device(self, arrays: Sequence[NDArray[Any]]) -> Sequence[Any]:
        return arrays

    def _to_host(self, outputs: Sequence[Any]) -> Sequence[NDArray[np.floating]]:
        return outputs

    def _read(self, tasks: Sequence[Task]) -> list[Reading]:
        pixels = [(one,) for one in self._to_device([task.pixels for task in tasks])]
        if not self._guided:
            densities = self._to_host([row[0] for row in self._run("read", pixels)])
            return [Reading({"density": density}) for density in densities]
        held = [task.features or Features(None, None) for task in tasks]
        encoded = self._completed(
            "encode", [one.encoded for one in held], pixels, [True] * len(held)
        )
        priors = self._completed(
            "prior", [one.prior for one in held], pixels, [task.prior for task in tasks]
        )
        sources = [
            (*levels, prior[0] if task.prior else self._no_prior)
            for task, levels, prior in zip(tasks, encoded, priors, strict=True)
        ]
        maps = self._ended("describe", tasks, sources) | self._ended("read", tasks, sources)
        return [
            Reading(maps[i], Features(encoded[i], priors[i]) if task.keep else None)
            for i, task in enumerate(tasks)
        ]

    def _ended(
        self, stage: Stage, tasks: Sequence[Task], sources: Sequence[Row]
    ) -> dict[int, dict[str, NDArray[np.floating]]]:
        """The maps of the tasks that end in this stage, by their places."""
        rows = {
            i: (*sources[i], self._queries(task)) if stage == "read" else sources[i]
            for i, task in enumerate(tasks)
            if task.ending == stage
        }
        outputs = self._run(stage, list(rows.values())) if rows else []
        columns = map(self._to_host, zip(*outputs, strict=True))
        return {
            i: dict(zip(OUTPUTS[stage], maps, strict=True))
            for i, *maps in zip(rows, *columns, strict=True)
        }

    def _completed(
        self, stage: Stage, known: Sequence[Any], pixels: Sequence[Row], wanted: Sequence[bool]
    ) -> list[Any]:
        missing = [i for i, row in enumerate(known) if row is None and wanted[i]]
        made = self._run(stage, [pixels[i] for i in missing]) if missing else []
        by_index = dict(zip(missing, made, strict=True))
        return [by_index.get(i, row) for i, row in enumerate(known)]

    def _queries(self, task: Task) -> Any:
        if task.queries is None:
            return self._no_queries
        padded = np.concatenate([task.queries, _NO_QUERIES[len(task.queries) :]])
        return self._to_device([padded])[0]
