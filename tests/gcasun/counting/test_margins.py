import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from gcasun.evaluation.matching import count_matches
from tests.pictures import discs
from tests.stand_in import Perfect, counter_with

PICTURE, CENTRES = discs(30, (600, 450), 36)


@pytest.mark.parametrize("border", [(300, 225, 300, 225), (0, 90, 0, 90), (0, 0, 200, 0)])
def test_a_picture_is_counted_without_its_margins_and_reported_with_them(border):
    engine, file = Perfect(), io.BytesIO()
    ImageOps.expand(PICTURE, border, "black").save(file, "jpeg", quality=90)
    result = counter_with(engine).count(file.getvalue())
    assert count_matches(result.points, CENTRES + border[:2], 0) == result.count == 30
    assert (engine.tasks[-1].pixels.max(2) < 20).mean() < 0.03
    rows, columns = result.density.shape
    assert columns / rows == pytest.approx(result.width / result.height, rel=0.02)
    assert result.density.sum() == pytest.approx(result.estimate, rel=1e-3)


def lone_card():
    picture = Image.new("RGB", (600, 600))
    ImageDraw.Draw(picture).rectangle((200, 150, 400, 450), "orange")
    return picture


@pytest.mark.parametrize(
    ("picture", "options"),
    [
        (ImageOps.expand(PICTURE, 150, PICTURE.getpixel((0, 0))), {}),
        (lone_card(), {}),
        (ImageOps.expand(PICTURE, 150), {"zoom": 1}),
        (ImageOps.expand(PICTURE, 150), {"ignore": [(5, 5)]}),
    ],
    ids=["loose objects", "a lone card", "a fixed zoom", "a mark in the margin"],
)
def test_nothing_is_cut_off(picture, options):
    engine = Perfect()
    counter_with(engine).count(picture, **options)
    assert all(np.array_equal(task.pixels, engine.tasks[0].pixels) for task in engine.tasks)
