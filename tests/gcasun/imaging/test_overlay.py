import numpy as np
import pytest
from PIL import Image, ImageColor

from gcasun import OptionError
from gcasun.imaging import lettering, overlay
from tests.pictures import discs
from tests.results import result_of

ORANGE = (240, 150, 40)


def changed(result, picture, **options):
    return (np.asarray(result.overlay(**options)) != np.asarray(picture)).any(2)


def has(picture, colour):
    return (np.asarray(picture) == ImageColor.getrgb(colour)).all(2)


@pytest.mark.parametrize("style", ["heat", "dots", "numbers"])
def test_an_overlay_marks_the_objects_and_leaves_the_rest(counter, style):
    picture = discs(12, diameter=36)[0]
    result = counter.count(picture)
    x, y = result.points.astype(int).T
    assert changed(result, picture, style=style)[y, x].all()
    assert changed(result, picture, style=style).mean() < 0.25
    assert not changed(result, picture, style=style, opacity=0)[y, x].any()
    assert result.overlay(style=style, size=100).size == (100, 100)


@pytest.mark.parametrize("seed", range(4))
def test_boxes_badges_and_the_legend_cover_no_object(seed):
    picture, centres = discs(40, (640, 480), 30, seed)
    options = {"kinds": np.arange(40) % 2, "kind_names": "ab", "regions": {"r": [0, 0, 320, 480]}}
    result = result_of(picture, centres, side=30, **options)
    on_objects = (np.asarray(picture) == ORANGE).all(2)
    on_objects[:, :3] = on_objects[:, 317:324] = on_objects[:3] = on_objects[-3:] = False  # outline
    assert has(result.overlay(style="boxes"), overlay.INK).sum() > 3000
    assert not (changed(result, picture, style="boxes") & on_objects).any()


@pytest.mark.parametrize(
    ("size", "diameter", "count"), [(100, 9, 20), (384, 24, 100), (900, 90, 9)]
)
@pytest.mark.parametrize("style", ["dots", "numbers"])
def test_most_of_each_object_still_shows(style, size, diameter, count):
    picture, centres = discs(count, (size, size), diameter)
    drawn = result_of(picture, centres, side=diameter).overlay(style=style)
    for centre in centres:
        box = *(centre - diameter / 2), *(centre + diameter / 2)
        before, after = ((np.asarray(p.crop(box)) == ORANGE).all(2).sum() for p in (picture, drawn))
        assert after > 0.4 * before


def test_numbers_on_a_thumbnail_are_readable_and_apart():
    picture, centres = discs(20, (100, 100), 9)
    marks = overlay.Marks(centres, np.hstack([centres - 4.5, centres + 4.5]), ["red"] * 20)
    boxes = overlay.draw_numbers(picture, marks).astype(int)
    covers = np.zeros((100, 100), int)
    for left, top, right, bottom in boxes:
        covers[top:bottom, left:right] += 1
    assert len(boxes) >= 12
    assert (boxes[:, 3] - boxes[:, 1] >= 11).all()
    assert covers.max() == 1


@pytest.mark.parametrize("style", ["heat", "dots", "numbers", "boxes"])
def test_each_kind_has_its_colour_and_a_line_in_the_legend(style):
    picture = Image.new("RGB", (600, 400), "grey")
    result = result_of(picture, [(200, 300), (500, 300)], side=50, kinds=[0, 2], kind_names="abc")
    drawn = result.overlay(style=style)
    found = [has(drawn, colour) for colour in overlay.KIND_COLOURS[:3]]
    assert [one[250:, 150:250].any() for one in found] == [True, False, False]
    assert [one[250:, 450:550].any() for one in found] == [False, False, True]
    assert all(one[:200].any() for one in found)


def test_within_is_outlined_and_the_style_none_draws_nothing():
    picture = Image.new("RGB", (400, 400), "grey")
    result = result_of(picture, [(200, 200)], within=(200, 200, 100))
    assert has(result.overlay(style="dots"), "white")[195:205, 297:303].any()
    assert not changed(result, picture, style="none").any()


def test_the_style_boxes_needs_weights_that_give_them():
    with pytest.raises(OptionError, match="no boxes"):
        result_of(discs(1)[0], [(9, 9)]).overlay(style="boxes")


@pytest.mark.parametrize("size", [(1, 1), (3, 90), (2000, 64)])
@pytest.mark.parametrize("style", ["heat", "numbers", "boxes"])
def test_a_picture_with_no_room_keeps_its_size(size, style):
    names = [f"{n} " * 30 for n in range(20)]
    regions = {"far": [[-9e6, -9e6], [9e6, 0], [0, 9e6]], "speck": [0, 0, 0.1, 0.1]}
    picture = Image.new("RGB", size)
    result = result_of(picture, [(0, 0)], side=0.1, kinds=[19], kind_names=names, regions=regions)
    assert result.overlay(style=style).size == size


@pytest.mark.parametrize("name", ["Гайки", "βίδες", "ốc vít", "Łódź"])
def test_these_alphabets_need_no_installed_font(name):
    assert lettering.legible(name, 20) == (name, lettering.font(20))


@pytest.mark.parametrize("name", ["螺丝", "ナット", "나사", "पेंच", "สกรู", "ברגים", "nut 🔩"])
def test_no_name_is_drawn_as_empty_boxes(name):
    text, font = lettering.legible(name, 20)
    assert text.strip()
    assert bytes(font.getmask("\uffff")) not in {bytes(font.getmask(letter)) for letter in text}
