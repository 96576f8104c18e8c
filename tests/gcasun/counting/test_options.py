import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gcasun import OptionError
from gcasun.counting import areas
from gcasun.counting.checks import box_to_count, check_marks
from gcasun.counting.options import CountOptions
from gcasun.imaging.photo import Photo

PHOTO = Photo(Image.new("RGB", (400, 300)))


@pytest.mark.parametrize(
    ("name", "forms", "expected"),
    [
        ("examples", ["[[1, 2]]", "1,2", "[1, 2]", [(1, 2)], np.array([[1, 2]])], [(1, 2)]),
        ("ignore", ["[[1, 2], [1, 2, 3, 4]]", [(1, 2), np.arange(1, 5)]], [(1, 2), (1, 2, 3, 4)]),
        (
            "examples",
            ['{"赤\u3000丸": [[1, 2]]}', {"赤\u3000丸": (1, 2)}],
            {"赤\u3000丸": [(1, 2)]},
        ),
        ("within", ["1,2,5,6", "[[1,2],[5,2],[5,6],[1,6]]"], [(1, 2), (5, 2), (5, 6), (1, 6)]),
        ("crop", ["1,2,5,6", "(1, 2, 5, 6)", "[1, 2, 5.2, 6]", (1, 2, 5, 6)], (1, 2, 5, 6)),
        ("include", ["points,kinds", "kinds points", ["kinds", "points"]], {"points", "kinds"}),
    ],
)
def test_text_and_values_mean_the_same(name, forms, expected):
    for form in forms:
        assert getattr(CountOptions.parse({name: form}), name) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examples": "[]"}, "list is empty"),
        ({"ignore": []}, "list is empty"),
        ({"examples": "{}"}, "names no kind"),
        ({"examples": {"red": []}}, "list for 'red' is empty"),
        ({"examples": {"": [[1, 1]]}}, "printable"),
        ({"examples": {"a\nb": [[1, 1]]}}, "printable"),
        ({"examples": [[1, 1]] * 65}, "at most 64 marks"),
        ({"examples": {"a": [[1, 1]] * 60}, "ignore": [[2, 2]] * 5}, "64 marks in all, not 65"),
        ({"examples": {n: [[1, 1]] for n in range(17)}}, "at most 16 kinds"),
        ({"examples": [[1, 2, 3]]}, "a mark is a point"),
        ({"examples": [[9, 9, 1, 1]]}, "left < right"),
        ({"examples": "[[NaN, 1]]"}, "a mark is a point"),
        ({"examples": [[0.1, 0.1, 0.3, 0.3]]}, "smaller than a pixel"),
        ({"examples": "coins"}, "JSON list of marks"),
        ({"examples": "[" * 9999}, "JSON list of marks"),
        ({"ignore": {"a": [[1, 1]]}}, "JSON list of marks"),
        ({"examples": [[401, 10]]}, r"mark \[401, 10\] lies outside the image, which is 400x300"),
        ({"ignore": [[10, 290, 30, 350]]}, "outside the image"),
        ({"crop": "0.1,0.1,0.4,0.4"}, "smaller than a pixel"),
        ({"within": [5, 5, 0]}, "circle"),
        ({"within": [0.5, 0.5, 0.4]}, "pixel or smaller"),
        ({"within": [-40, -40, 50]}, "within lies outside the image"),
        ({"within": [300, 200, 20], "crop": [0, 0, 99, 99]}, "outside the crop"),
        ({"include": "boxes"}, "choose from"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, message):
    def check():
        parsed = CountOptions.parse(options)
        check_marks(PHOTO, parsed)
        box_to_count(PHOTO, parsed)

    with pytest.raises(OptionError, match=message):
        check()


def test_what_is_counted_is_in_the_image_the_crop_and_round_the_area():
    options = CountOptions.parse({"within": [50, 250, 80.5], "crop": [-9, 0, 100, 999]})
    assert box_to_count(PHOTO, options) == (0, 169, 100, 300)


def test_a_circle_holds_what_is_nearer_than_its_radius():
    points = np.random.default_rng(0).uniform(0, 300, (5000, 2))
    distances = np.hypot(*(points - (150, 140)).T)
    held = areas.inside(CountOptions.parse({"within": "150,140,100"}).within, points)
    assert held[distances < 99.8].all()
    assert not held[distances > 100].any()


@given(st.integers(1, 29), st.integers(1, 19))
def test_areas_that_tile_the_image_share_its_points_even_on_their_sides(x, y):
    points = np.indices((30, 20)).reshape(2, -1).T
    corners = areas.of_box(0, 0, 30, 20)
    triangles = [[corners[i - 1], corners[i], (x, y)] for i in range(4)]
    boxes = [areas.of_box(*box) for box in [(0, 0, x, 20), (x, 0, 30, y), (x, y, 30, 20)]]
    for tiles in triangles, boxes:
        assert (sum(areas.inside(tile, points) for tile in tiles) == 1).all()
