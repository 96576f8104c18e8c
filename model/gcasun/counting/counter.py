"""The Python API."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.checkpoints.metadata import Metadata
from gcasun.counting.guide import Guide
from gcasun.counting.options import CountOptions
from gcasun.counting.pipeline import DEFAULT_MAX_WINDOWS, Pipeline
from gcasun.counting.report import Part
from gcasun.counting.result import Result
from gcasun.engines.devices import resolve_device, usable_cores
from gcasun.engines.engine import Precision, StagedEngine
from gcasun.engines.loading import load_engine
from gcasun.imaging.limits import Limits
from gcasun.imaging.photo import Photo, Source

Marks = Sequence[Sequence[float]]
Area = Sequence[float] | Sequence[Sequence[float]]


@dataclass(frozen=True)
class Counter:
    """Counts the dominant repeated object in images. Threads may share one."""

    pipeline: Pipeline
    limits: Limits
    engine: StagedEngine
    metadata: Metadata
    sha256: str
    """Of the checkpoint file."""

    @classmethod
    def load(
        cls,
        weights: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        precision: Precision = "auto",
        limits: Limits = Limits(),
        max_windows: int = DEFAULT_MAX_WINDOWS,
        threads: int | None = None,
        compiled: bool = False,
    ) -> Counter:
        """`weights` is a checkpoint file, "authors", or None for the bundled model.

        `threads` are the CPU's, by default one for each usable core. `compiled` spends a longer
        start on faster GPU kernels, or on the CPU does at the start all that a count might.
        """
        target = resolve_device(device)
        checkpoint = load_checkpoint(locate_weights(weights))
        metadata = checkpoint.metadata
        engine = load_engine(
            checkpoint, target, precision, threads or usable_cores(), compiled=compiled
        )
        pipeline = Pipeline(engine, metadata, checkpoint.model_id, max_windows)
        return cls(pipeline, limits, engine, metadata, checkpoint.sha256)

    def count(
        self,
        image: Source,
        *,
        examples: Marks | Mapping[str, Marks] | None = None,
        ignore: Marks | None = None,
        like: Source | None = None,
        within: Area | None = None,
        include: Collection[Part] | None = None,
        zoom: float | Literal["auto"] = "auto",
        crop: Sequence[float] | None = None,
        regions: Mapping[str, Area] | None = None,
        frame: int | None = None,
        channel: int | None = None,
    ) -> Result:
        """Count a path, a file's bytes, an open binary file, a Pillow image or an RGB array.

        A mark is a point (x, y) or a box (left, top, right, bottom). Marks lie on `like` if it is
        given. An area is a box, a circle (x, y, radius) or a list of corners. `crop` is a box.
        All are in pixels of the upright image.
        """
        options = CountOptions.parse(
            {
                "examples": examples,
                "ignore": ignore,
                "within": within,
                "include": include,
                "zoom": zoom,
                "crop": crop,
                "regions": regions,
                "frame": frame,
                "channel": channel,
            }
        )
        guide = None if like is None else self.study(like, options)
        return self.count_with(image, options, guide)

    def study(self, like: Source, options: CountOptions) -> Guide:
        """Reads the options' marks on `like` once, for any number of calls to `count_with`."""
        return self.pipeline.study(Photo(like, self.limits, channel=options.channel), options)

    def count_with(
        self, image: Source, options: CountOptions, guide: Guide | None = None
    ) -> Result:
        photo = Photo(image, self.limits, options.frame, options.channel)
        return self.pipeline.count(photo, options, guide)
