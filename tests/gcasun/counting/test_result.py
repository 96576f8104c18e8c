import io
import pickle

import numpy as np
import pytest

from gcasun import Counter, OptionError
from tests.pictures import discs, encoded
from tests.results import result_of
from tests.small_weights import PLAIN


def test_the_report_has_each_objects_box_score_and_kind():
    result = result_of(
        discs(1)[0], [(10, 20), (50, 20)], side=8, kinds=[1, 1], kind_names=["red", "blue"]
    )
    report = result.report(["points"]).model_dump(exclude_none=True)
    assert report["points"][0] == {
        "x": 10,
        "y": 20,
        "box": [6, 16, 14, 24],
        "score": 0.99,
        "kind": "blue",
    }
    assert report["kinds"] == {"red": {"count": 0}, "blue": {"count": 2}}
    assert (report["range"], report["confidence"]) == ({"low": 1, "high": 4}, 0.86)
    assert (result.kinds, result.kind_counts) == (["blue", "blue"], {"red": 0, "blue": 2})


def test_what_the_weights_cannot_give_is_left_out():
    report = result_of(discs(1)[0], [(10, 20)]).report(["points"]).model_dump(exclude_none=True)
    assert report["points"] == [{"x": 10, "y": 20}]
    assert not {"range", "confidence", "kinds"} & set(report)


def test_a_regions_count_is_its_points():
    regions = {"left": [0, 0, 50, 384], "right": [50, 0, 384, 384], "dish": [12, 20, 5]}
    result = result_of(discs(1)[0], [(10, 20), (50, 20), (90, 20)], regions=regions)
    assert [region.count for region in result.regions.values()] == [1, 2, 1]


def test_within_counts_only_in_its_area(counter):
    picture, centres = discs(80)
    result = counter.count(picture, within=(192, 192, 150))
    assert (np.hypot(*(result.points - 192).T) < 150).all()
    assert result.count == pytest.approx((np.hypot(*(centres - 192).T) < 150).sum(), abs=4)
    assert result.density.sum() == pytest.approx(result.estimate, rel=1e-3)


def test_a_result_pickles_and_still_draws(counter):
    result = counter.count(io.BytesIO(encoded(discs(12)[0])), regions={"a": (99, 99, 80)})
    copy = pickle.loads(pickle.dumps(result))
    assert copy.report(["points", "density"]) == result.report(["points", "density"])
    assert copy.overlay(style="numbers") == result.overlay(style="numbers")


def test_weights_that_give_only_a_density_say_which_can_do_more():
    counter, picture = Counter.load(PLAIN), discs(9)[0]
    marks = [(5, 5)]
    for asked in {"examples": marks}, {"ignore": marks}, {"like": picture}, {"include": ["kinds"]}:
        with pytest.raises(OptionError, match="bundled model"):
            counter.count(picture, **asked)
