from pathlib import Path

from gcasun.evaluation.scores import Prediction, Scores
from gcasun.labels.labelled import Labelled

TEN = Labelled(Path("ten.jpg"), "things", None, 10)


def test_missed_and_false_objects_cancel_in_the_count_but_not_as_mistakes():
    scores = Scores.of([Prediction(TEN, 10.0, points=10, matches=7)])
    assert (scores.mae, scores.mistakes) == (0, 6)


def test_without_points_the_mistakes_are_the_error_of_the_count():
    assert Scores.of([Prediction(TEN, 12.5, points=12, matches=None)]).mistakes == 2.5
