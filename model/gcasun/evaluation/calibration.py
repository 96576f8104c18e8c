"""Fits how far off a checkpoint's counts are, and checks the fit on sets that were left out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.optimize import minimize

from gcasun.checkpoints.metadata import Calibration
from gcasun.counting.certainty import Certainty, certainty_of, log_error, tolerance
from gcasun.errors import DataError
from gcasun.evaluation.predictions import Prediction

FEWEST_PHOTOS = 20
"""With fewer, the worst count in ten is anyone's guess."""
_FOLDS = 5  # where there are fewer sets than this, photos are left out and not sets
_QUANTILES = 51
_PULL_PHOTOS = 6  # the weights are drawn towards 0 as if by this many photos
_LEAST_ERROR = 0.15  # objects: an exact count must not be taken for proof of an infinite precision
_LEAST_CONFIDENCE_RANGE = (0.4, 0.75)  # so that the warning means much the same on any data


class Check(BaseModel):
    """Each figure is of photos that the calibration was not fitted to."""

    photos: int
    in_range: float
    median_width: float
    """Of the range, relative to the count."""
    badly_wrong: int
    badly_wrong_flagged: int
    right: int
    """Within 10 %, or one object."""
    right_flagged: int
    mean_confidence: float

    def __str__(self) -> str:
        return (
            f"of {self.photos} photos left out of the fit, the range held {self.in_range:.1%}, "
            f"at a median width of {self.median_width:.0%} of the count. Called uncertain: "
            f"{self.badly_wrong_flagged} of {self.badly_wrong} that were badly wrong, and "
            f"{self.right_flagged} of {self.right} that were right. "
            f"The mean confidence was {self.mean_confidence:.2f}."
        )


def check_enough(photos: int) -> None:
    if photos < FEWEST_PHOTOS:
        raise DataError(
            f"Calibrating needs {FEWEST_PHOTOS} photos outside any train split, and got {photos}."
        )


def fit(predictions: Sequence[Prediction]) -> Calibration:
    """The error of the count's logarithm is taken as Laplace, with a scale that the signs set."""
    names = sorted(predictions[0].signs)
    signs = np.array([[one.signs[name] for name in names] for one in predictions])
    errors = np.array([log_error(one.points, one.labelled.count) for one in predictions])
    floors = np.array([log_error(one.points, one.points + _LEAST_ERROR) for one in predictions])
    weights, offset = _regression(signs, np.maximum(np.abs(errors), floors))
    scaled = errors / np.exp(np.minimum(signs @ weights + offset, 0))
    quantiles = np.quantile(scaled, np.linspace(0, 1, _QUANTILES))
    draft = Calibration(
        weights=dict(zip(names, weights.round(4).tolist(), strict=True)),
        offset=round(offset, 4),
        quantiles=tuple((quantiles + np.linspace(-1e-3, 1e-3, _QUANTILES)).round(5).tolist()),
        least_confidence=0,
        photos=len(predictions),
    )
    return draft.model_copy(update={"least_confidence": _threshold(predictions, draft)})


def left_out(predictions: Sequence[Prediction]) -> list[Certainty]:
    """For each prediction, what a calibration fitted without its set says of it."""
    folds: list[object] = [one.labelled.kind for one in predictions]
    if len(set(folds)) < _FOLDS:
        paths = sorted({one.labelled.path for one in predictions})
        folds = [paths.index(one.labelled.path) % _FOLDS for one in predictions]
    pairs = list(zip(folds, predictions, strict=True))
    fits = {fold: fit([one for other, one in pairs if other != fold]) for fold in set(folds)}
    return [_certainty(one, fits[fold]) for fold, one in pairs]


def check(predictions: Sequence[Prediction], certainties: Sequence[Certainty]) -> Check:
    pairs = list(zip(predictions, certainties, strict=True))
    wrong = [said.uncertain for one, said in pairs if one.badly_wrong]
    right = [said.uncertain for one, said in pairs if _is_right(one)]
    held = [said.range.low <= one.labelled.count <= said.range.high for one, said in pairs]
    widths = [(said.range.high - said.range.low) / max(one.points, 1) for one, said in pairs]
    return Check(
        photos=len(pairs),
        in_range=float(np.mean(held)),
        median_width=float(np.median(widths)),
        badly_wrong=len(wrong),
        badly_wrong_flagged=sum(wrong),
        right=len(right),
        right_flagged=sum(right),
        mean_confidence=float(np.mean([said.confidence for said in certainties])),
    )


def _regression(
    signs: NDArray[np.float64], errors: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    means, spreads = signs.mean(0), np.maximum(signs.std(0), 0.1)
    inputs = np.column_stack([(signs - means) / spreads, np.ones(len(signs))])
    pull = np.append(np.full(len(means), _PULL_PHOTOS), 0)

    def cost(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_scales = inputs @ weights
        ratios = errors * np.exp(-log_scales)
        total = (log_scales + ratios).sum() + pull @ weights**2
        return float(total), inputs.T @ (1 - ratios) + 2 * pull * weights

    start = np.append(np.zeros(len(means)), np.log(errors.mean()))
    *weights, offset = minimize(cost, start, jac=True, method="L-BFGS-B").x
    return weights / spreads, float(offset - (weights / spreads) @ means)


def _threshold(predictions: Sequence[Prediction], calibration: Calibration) -> float:
    """The confidence at which as many bad counts go unflagged as good ones are flagged."""
    confidences = np.array([_certainty(one, calibration).confidence for one in predictions])
    wrong = confidences[[one.badly_wrong for one in predictions]]
    right = confidences[[_is_right(one) for one in predictions]]
    candidates = np.linspace(*_LEAST_CONFIDENCE_RANGE, 36)[:, None]
    missed = (wrong >= candidates).sum(1) / max(len(wrong), 1)
    needless = (right < candidates).sum(1) / max(len(right), 1)
    return round(float(candidates[np.maximum(missed, needless).argmin(), 0]), 2)


def _certainty(one: Prediction, calibration: Calibration) -> Certainty:
    return certainty_of(one.points, one.signs, calibration, lost=one.lost)


def _is_right(one: Prediction) -> bool:
    return abs(one.points - one.labelled.count) <= tolerance(one.labelled.count)
