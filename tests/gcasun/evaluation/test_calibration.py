from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gcasun.counting.certainty import certainty_of
from gcasun.counting.options import CountOptions
from gcasun.evaluation import calibration
from gcasun.evaluation.predictions import Prediction
from gcasun.labels.labelled import Labelled
from tests.pictures import discs
from tests.stand_in import Perfect, codes, counter_with


def made_up(photos, seed=0):
    """The sign `doubt` is the logarithm of the error's scale, and `noise` says nothing."""
    rng, predictions = np.random.default_rng(seed), []
    for number in range(photos):
        count, doubt = int(rng.integers(20, 300)), rng.uniform(-4.5, -0.7)
        true = max(0, round(count * np.exp(rng.laplace(0, np.exp(doubt)))))
        labelled = Labelled(Path(f"{number}.jpg"), f"set {number % 6}", None, true)
        signs = {"doubt": doubt, "noise": rng.normal()}
        predictions.append(Prediction(labelled, CountOptions(), count, count, None, signs, False))
    return predictions


@pytest.fixture(scope="module")
def fitted():
    return calibration.fit(made_up(600))


def test_a_fit_finds_the_sign_that_matters_and_holds_for_new_photos(fitted):
    assert fitted.weights == pytest.approx({"doubt": 1, "noise": 0}, abs=0.12)
    new = made_up(1000, seed=1)
    check = calibration.check(new, [certainty_of(one.points, one.signs, fitted) for one in new])
    assert 0.89 < check.in_range < 0.96
    assert check.mean_confidence == pytest.approx(check.right / 1000, abs=0.04)
    assert check.badly_wrong_flagged > 0.75 * check.badly_wrong
    assert check.right_flagged < 0.25 * check.right


def test_a_set_is_checked_by_a_fit_that_never_saw_it():
    predictions = made_up(120)
    before = calibration.left_out(predictions)
    predictions[::6] = [
        replace(one, labelled=replace(one.labelled, count=3 * one.points))
        for one in predictions[::6]
    ]
    after = calibration.left_out(predictions)
    assert after[::6] == before[::6]
    assert after[1::6] != before[1::6]


@pytest.mark.parametrize("count", [0, 1, 7, 5000])
def test_doubt_widens_the_range_which_always_holds_the_count(fitted, count):
    sure, unsure, wild = (certainty_of(count, {"doubt": n}, fitted) for n in (-5, -0.5, 999))
    assert 0 <= wild.range.low <= unsure.range.low <= sure.range.low <= count
    assert count <= sure.range.high < unsure.range.high <= wild.range.high
    assert 1 > sure.confidence > unsure.confidence >= wild.confidence >= 0
    assert not sure.uncertain
    assert certainty_of(count, {"doubt": -5}, fitted, lost=True).uncertain


def test_nothing_found_in_a_busy_picture_is_uncertain_and_in_a_bare_one_is_not(fitted):
    counter = counter_with(Perfect())
    sure = fitted.model_copy(update={"offset": -5})
    metadata = counter.metadata.model_copy(update={"calibration": sure})
    counter = replace(counter, pipeline=replace(counter.pipeline, metadata=metadata))
    busy = np.random.default_rng(0).integers(0, 140, (32, 32, 3), np.uint8)
    assert codes(counter.count(busy.repeat(12, 0).repeat(12, 1))) == ["uncertain"]
    assert codes(counter.count(discs(0)[0])) == codes(counter.count(discs(1)[0])) == []
