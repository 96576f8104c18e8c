"""Weights that give only a density."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint
from gcasun.counting.options import CountOptions
from gcasun.counting.pipeline import Pipeline
from gcasun.engines.engine import Reading
from gcasun.imaging.photo import Photo
from tests.pictures import coins, discs
from tests.small_weights import PLAIN


@pytest.mark.parametrize(
    ("picture", "zoom", "estimate", "middle"),
    [
        (coins(), "auto", 25.743, (206.67, 135.63)),
        (discs(60, (900, 500), 30)[0], "auto", 41.298, (445.23, 243.06)),
        (discs(60, (900, 500), 30)[0], 2, 115.194, (425.74, 245.28)),
    ],
)
def test_a_format_1_file_counts_as_it_did_when_it_was_saved(picture, zoom, estimate, middle):
    result = Counter.load(PLAIN, device="cpu", precision="float32").count(picture, zoom=zoom)
    assert result.estimate == pytest.approx(estimate, abs=0.005)
    assert result.points.mean(0) == pytest.approx(middle, abs=0.05)
    assert (result.range, result.warnings) == (None, ())


def test_a_close_up_counts_nothing_far_from_the_objects():
    picture = Image.new("RGB", (2000, 1500), (40, 60, 80))
    picture.paste(discs(150, (700, 700), 34)[0])

    def sees_gravel_up_close(tasks):
        readings = []
        for task in tasks:
            labels, found = ndimage.label(task.pixels[..., 0] > 170)
            centres = ndimage.center_of_mass(labels > 0, labels, range(1, found + 1))
            density = np.histogram2d(*np.reshape(centres, (-1, 2)).T, 96, [(0, 384)] * 2)[0]
            bare = (task.pixels == (40, 60, 80)).all(2)[::4, ::4] & (np.arange(96) % 32 == 16)
            gravel = 0.3 * bare * (len(tasks) > 1)
            readings.append(Reading({"density": ndimage.gaussian_filter(density, 0.5) + gravel}))
        return readings

    pipeline = Pipeline(sees_gravel_up_close, load_checkpoint(PLAIN).metadata, "")
    result = pipeline.count(Photo(picture), CountOptions())
    assert result.zoom > 1
    assert result.count >= 135
    assert (result.points < 1000).all()
