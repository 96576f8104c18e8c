"""Results with chosen objects, made without a network."""

import numpy as np

from gcasun import Result
from gcasun.counting.density import Density
from gcasun.counting.objects import Objects
from gcasun.counting.options import CountOptions
from gcasun.counting.report import Range
from gcasun.imaging.photo import Photo


def result_of(picture, points, *, side=None, kinds=None, kind_names=(), warnings=(), **options):
    """With `side`, objects have square boxes and scores, and the count has a range."""
    photo, points = Photo(picture), np.array(points, np.float64).reshape(-1, 2)
    grid = max(photo.height // 4, 1), max(photo.width // 4, 1)
    cells = np.histogram2d(*points.T[::-1], grid, [(0, photo.height), (0, photo.width)])[0]
    return Result(
        estimate=float(len(points)),
        objects=Objects(
            points,
            boxes=np.hstack([points - side / 2, points + side / 2]) if side else None,
            scores=np.linspace(0.99, 0.5, len(points)) if side else None,
            kinds=None if kinds is None else np.array(kinds, int),
            kind_names=tuple(kind_names),
        ),
        zoom=1.0,
        warnings=tuple(warnings),
        model="made-up",
        range=Range(low=max(len(points) - 1, 0), high=len(points) + 2) if side else None,
        confidence=0.86 if side else None,
        _photo=photo,
        _options=CountOptions.parse(options),
        _density=Density(cells.astype(np.float32), (0, 0, photo.width, photo.height)),
    )
