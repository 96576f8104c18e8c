"""What the bundled model makes of examples and kinds, on pictures that leave no doubt."""

import numpy as np
import pytest
from PIL import ImageDraw

from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.counting.gate_masks import gate_masks
from gcasun.counting.looks import View
from gcasun.counting.windows import Plan
from gcasun.evaluation.matching import count_matches, fitting_boxes
from gcasun.imaging.photo import Photo
from tests.pictures import boxes_round, discs, two_kinds
from tests.stand_in import codes

PICTURE, ORANGE, BLUE = two_kinds(20, 12, diameter=30)


def test_a_clear_picture_gets_boxes_and_a_narrow_range(counter):
    picture, centres = discs(30, diameter=30)
    result = counter.count(picture)
    assert fitting_boxes(result.boxes, result.scores, boxes_round(centres, 30)).sum() >= 29
    assert 24 <= result.range.low <= 30 <= result.range.high <= 37
    assert (result.confidence > 0.7, codes(result)) == (True, [])


@pytest.mark.parametrize("as_boxes", [False, True])
def test_an_example_chooses_between_discs_and_crosses(counter, as_boxes):
    picture, centres = discs(32, diameter=30)
    draw = ImageDraw.Draw(picture)
    for x, y in centres[20:]:
        draw.rectangle([x - 16, y - 16, x + 16, y + 16], (40, 60, 80))
        draw.line([x - 13, y - 13, x + 13, y + 13], "white", 5)
        draw.line([x - 13, y + 13, x + 13, y - 13], "white", 5)
    for wanted in centres[:20], centres[20:]:
        marks = boxes_round(wanted[:1], 30) if as_boxes else wanted[:1]
        result = counter.count(picture, examples=marks)
        assert result.count == pytest.approx(len(wanted), abs=1)
        assert count_matches(result.points, wanted, 0) >= len(wanted) - 1


def test_an_example_counts_its_sort_in_any_colour(counter):
    assert counter.count(PICTURE, examples=BLUE[:1]).count == pytest.approx(32, abs=1)


def test_an_ignored_colour_does_not_count(counter):
    result = counter.count(PICTURE, examples=ORANGE[:1], ignore=BLUE[:1])
    assert result.count == pytest.approx(20, abs=1)


def test_colours_are_kinds_by_name_by_themselves_and_from_another_photo(counter):
    named = {"orange": ORANGE[:1], "blue": BLUE[:1]}
    other = two_kinds(6, 15, diameter=34, seed=1)[0]
    for result, expected in (
        (counter.count(PICTURE, examples=named), {"orange": 20, "blue": 12}),
        (counter.count(PICTURE, include=["kinds"]), {"1": 20, "2": 12}),
        (counter.count(other, examples=named, like=PICTURE), {"orange": 6, "blue": 15}),
    ):
        assert result.kind_counts == pytest.approx(expected, abs=1)


def test_a_tray_of_one_kind_gives_one(counter):
    assert list(counter.count(discs(30)[0], include=["kinds"]).kind_counts) == ["1"]


def test_a_mark_on_bare_ground_is_no_confident_count(counter):
    picture = np.array(PICTURE)
    picture[:, 270:] = 40, 60, 80
    result = counter.count(picture, examples=[(340, 190)])
    assert {"example_not_found", "uncertain"} <= set(codes(result))
    assert result.confidence < 0.6


def test_gcams_masks_pick_out_the_objects():
    checkpoint, photo = load_checkpoint(locate_weights(None)), Photo(discs(12, diameter=48)[0])
    frame = View(photo, (0, 0, 384, 384)).at(Plan(1, 384, 384, checkpoint.metadata.preprocessing))
    on_discs = frame.pixels[2::4, 2::4, 0] > 150
    for mask in gate_masks(checkpoint, frame):
        assert mask[on_discs].mean() > mask[~on_discs].mean() + 0.05
