"""The Python API."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from gcasun.checkpoints.format import Metadata, load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.counting.options import CountOptions
from gcasun.counting.pipeline import DEFAULT_MAX_WINDOWS, Pipeline
from gcasun.counting.result import Result
from gcasun.engines.devices import Precision, resolve_device
from gcasun.engines.loading import DeviceEngine, load_engine
from gcasun.imaging.limits import Limits
from gcasun.imaging.photo import Photo, Source


@dataclass(frozen=True)
class Counter:
    """Counts the dominant repeated object in images. Threads may share one."""

    pipeline: Pipeline
    limits: Limits
    engine: DeviceEngine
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
        compiled: bool = False,
    ) -> "Counter":
        """`weights` is a checkpoint file, "authors", or None for the bundled model.

        `compiled` spends a longer start on faster GPU kernels. The CPU's are always compiled.
        """
        target = resolve_device(device)
        checkpoint = load_checkpoint(locate_weights(weights))
        metadata = checkpoint.metadata
        engine = load_engine(checkpoint, target, precision, compiled=compiled)
        pipeline = Pipeline(engine, metadata.preprocessing, checkpoint.model_id, max_windows)
        return cls(pipeline, limits, engine, metadata, checkpoint.sha256)

    def count(
        self,
        image: Source,
        *,
        zoom: float | Literal["auto"] = "auto",
        crop: Sequence[float] | None = None,
        regions: Mapping[str, Sequence[float] | Sequence[Sequence[float]]] | None = None,
        frame: int | None = None,
        channel: int | None = None,
    ) -> Result:
        """Count a path, a file's bytes, a Pillow image or an RGB array.

        `crop` is left, top, right, bottom. A region is such a box, or a list of x, y corners.
        Both are in pixels of the upright image.
        """
        asked = {"zoom": zoom, "crop": crop, "regions": regions, "frame": frame, "channel": channel}
        return self.count_with(image, CountOptions.parse(asked))

    def count_with(self, image: Source, options: CountOptions) -> Result:
        photo = Photo(image, self.limits, options.frame, options.channel)
        return self.pipeline.count(photo, options)
