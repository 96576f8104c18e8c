from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gcasun.counting.options import CountOptions
from gcasun.evaluation import matching
from gcasun.evaluation.predictions import Prediction, drawn_examples
from gcasun.evaluation.scores import Scores
from gcasun.labels.labelled import Labelled
from tests.pictures import boxes_round, discs
from tests.results import result_of

TEN = Labelled(Path("ten.jpg"), "things", None, 10)
POINTS = np.float32([[50 * n + 25, 100] for n in range(6)])
SIX = Labelled(Path("six.jpg"), "things", None, 6, POINTS, boxes_round(POINTS), tuple("aaaabb"))


def predicted(estimate, points, matches):
    return Prediction(TEN, CountOptions(), estimate, points, matches, signs={}, lost=False)


def test_missed_and_false_objects_cancel_in_the_count_but_not_as_mistakes():
    scores = Scores.of([predicted(10.0, points=10, matches=7)])
    assert (scores.mae, scores.mistakes, scores.point_f1) == (0, 6, 0.7)


def test_without_points_the_mistakes_are_the_error_of_the_count():
    assert Scores.of([predicted(12.5, points=12, matches=None)]).mistakes == 2.5


@pytest.mark.parametrize(
    ("boxes", "off_px", "matches"),
    [(None, 25, 1), (None, 35, 0), (boxes_round(POINTS[:1], 100), 45, 1), (SIX.boxes[:1], 15, 0)],
)
def test_a_lone_object_is_matched_only_from_nearby(boxes, off_px, matches):
    reach_px = matching.lone_reach_px(boxes, 400, 300)
    found = POINTS[:1] + np.array([off_px, 0])
    assert matching.count_matches(found, POINTS[:1], reach_px) == matches


def test_nothing_found_or_nothing_labelled_makes_no_match():
    assert matching.count_matches(POINTS[:0], POINTS, 30) == 0
    assert matching.count_matches(POINTS, POINTS[:0], 30) == 0


def test_each_label_fits_one_box_the_surest_and_precision_is_interpolated():
    # A second box on the first label, an overlap of 0.41, and two overlaps of 0.6.
    found = SIX.boxes[[0, 0, 1, 2, 3]] + np.outer([0, 1, 10, 6, 6], [1, 0, 1, 0])
    scores = np.array([0.8, 0.9, 0.7, 0.6, 0.5])
    fits = matching.fitting_boxes(found, scores, SIX.boxes)
    assert fits.tolist() == [False, True, False, True, True]
    precision = matching.average_precision(np.column_stack([scores, fits]), 6)
    assert precision == pytest.approx((1 + 3 / 5 + 3 / 5) / 6)


@pytest.mark.parametrize(
    ("kinds", "names", "named", "errors"),
    [
        ([0, 0, 0, 1, 1, 1], "ab", True, 2),
        ([0, 0, 0, 0, 1, 1], "ba", True, 4),
        ([1, 1, 1, 1, 0, 0], "12", False, 0),
        ([0, 0, 0, 0, 0, 0], "1", False, 4),
        ([0, 0, 0, 2, 1, 1], "123", False, 2),
    ],
)
def test_kinds_are_scored_by_name_or_else_by_where_they_lie(kinds, names, named, errors):
    result = result_of(discs(0)[0], POINTS, kinds=kinds, kind_names=names)
    assert matching.kind_errors(result, SIX, named=named) == errors


def test_examples_are_drawn_from_each_class_and_repeat():
    examples = drawn_examples(SIX, 3, clicks=False)
    assert examples == drawn_examples(SIX, 3, clicks=False)
    assert len(examples["a"]) == 3
    assert all(box in SIX.boxes[:4].tolist() for box in examples["a"])
    assert sorted(examples["b"]) == SIX.boxes[4:].tolist()
    assert drawn_examples(SIX, 1, clicks=True)["b"][0] in POINTS[4:].tolist()


def test_a_labelled_box_under_a_pixel_is_marked_by_its_point():
    slipped = replace(SIX, boxes=boxes_round(POINTS, 0.4), classes=())
    options = CountOptions.parse({"examples": drawn_examples(slipped, 6, clicks=False)})
    assert sorted(map(list, options.marks)) == POINTS.tolist()
