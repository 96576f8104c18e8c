"""What the pipeline makes of marks and areas, given a network that makes no mistake."""

import numpy as np
import pytest
from PIL import Image

from gcasun import Counter
from gcasun.counting.options import CountOptions
from gcasun.evaluation.matching import count_matches
from gcasun.network.queries import APPEARANCE_WIDTH, Role
from tests.pictures import boxes_round, coins, discs, two_kinds
from tests.small_weights import GUIDED
from tests.stand_in import Perfect, codes, counter_with

PICTURE, ORANGE, BLUE = two_kinds(25, 15, (900, 384))
NAMED = {"orange": ORANGE[:1], "blue": boxes_round(BLUE[:2])}
BARE = (895, 380)


@pytest.fixture
def engine():
    return Perfect()


@pytest.fixture
def perfect(engine):
    return counter_with(engine)


def test_named_examples_give_each_object_its_kind_for_one_encoding(perfect, engine):
    result = perfect.count(PICTURE, examples=NAMED)
    assert (result.count, result.kind_counts) == (40, {"orange": 25, "blue": 15})
    assert count_matches(result.points[np.equal(result.kinds, "blue")], BLUE, 0) == 15
    assert (engine.encoded, codes(result)) == (2, [])


def test_each_mark_becomes_a_query_of_its_role_and_size(perfect, engine):
    perfect.count(PICTURE, examples=boxes_round(ORANGE[:1]), ignore=BLUE[:1])
    example, ignored = engine.tasks[-1].queries
    assert (example[:2].round().tolist(), ignored[:2].round().tolist()) == ([1, 0], [0, 1])
    assert example[APPEARANCE_WIDTH + Role.SORT] == ignored[APPEARANCE_WIDTH + Role.AGAINST] == 1
    assert 32 * np.exp(example[-1]) == pytest.approx(24 * (704 / 900) ** 0.5)
    assert (example[-2], ignored[-2]) == (1, 0)


@pytest.mark.parametrize("examples", [None, ORANGE[:1]])
def test_what_is_ignored_does_not_count_and_is_not_missed(perfect, examples):
    result = perfect.count(PICTURE, examples=examples, ignore=BLUE[:1])
    assert (result.count, count_matches(result.points, ORANGE, 0), codes(result)) == (25, 25, [])


def test_kinds_without_examples_are_numbered_from_the_commonest(perfect):
    assert perfect.count(PICTURE, include=["kinds"]).kind_counts == {"1": 25, "2": 15}
    assert perfect.count(discs(30)[0], include=["kinds"]).kind_counts == {"1": 30}
    assert perfect.count(PICTURE).kinds is None


def test_a_mark_on_bare_ground_is_told(perfect):
    assert codes(perfect.count(PICTURE, examples=[ORANGE[0], BARE])) == ["example_not_found"]
    assert codes(perfect.count(discs(9)[0], like=PICTURE, examples=[BARE])) == ["example_not_found"]


def test_an_empty_picture_has_none_of_each_kind(perfect):
    empty = discs(0)[0]
    assert perfect.count(empty, include=["kinds"]).kind_counts == {}
    assert perfect.count(empty, examples={"a": [(9, 9)]}).kind_counts == {"a": 0}
    result = perfect.count(empty, like=PICTURE, examples=NAMED)
    assert (result.kind_counts, codes(result)) == ({"orange": 0, "blue": 0}, [])


def test_like_is_encoded_once_for_any_number_of_counts(perfect, engine):
    options = CountOptions.parse({"examples": NAMED})
    guide = perfect.study(PICTURE, options)
    assert engine.encoded == 2
    for blues in (3, 0, 20):
        result = perfect.count_with(two_kinds(7, blues, seed=1)[0], options, guide)
        assert result.kind_counts == {"orange": 7, "blue": blues}
    assert engine.encoded == 2 + 3
    assert not engine.tasks[-1].queries[:, -2:].any()  # a size holds only in its own photo


def test_like_with_no_marks_is_one_example(perfect, engine):
    one = PICTURE.crop(boxes_round(BLUE[:1], 28)[0].tolist())
    result = perfect.count(PICTURE, like=one)
    [query] = engine.tasks[-1].queries
    assert (query[:2].round().tolist(), result.count, codes(result)) == ([0, 1], 40, [])


@pytest.mark.parametrize("area", ["crop", "within"])
def test_a_mark_outside_the_counted_part_holds_for_it(perfect, area):
    outside = {"blue": BLUE[BLUE[:, 0] > 500][:1]}
    result = perfect.count(PICTURE, examples=outside, **{area: (0, 0, 432, 384)})
    assert (result.kind_counts, codes(result)) == ({"blue": (BLUE[:, 0] < 432).sum()}, [])


def test_what_lies_outside_within_never_reaches_the_network():
    dish, seen = Image.new("RGB", (600, 600), (40, 60, 80)), []
    dish.paste(discs(20, (300, 300))[0], (150, 150))
    cluttered = dish.copy()
    for corner in (50, 50), (500, 50), (50, 500), (500, 500):  # in the circle's box, not in it
        cluttered.paste(discs(1, (50, 50), 30)[0], corner)
    for picture in dish, cluttered:
        engine = Perfect()
        assert counter_with(engine).count(picture, within=(300, 300, 250)).count == 20
        seen.append([task.pixels for task in engine.tasks])
    np.testing.assert_array_equal(*seen)


def test_the_most_marks_and_kinds_are_all_asked_and_all_answered(perfect, engine):
    picture, centres = discs(100, (4000, 384))
    named = {f"kind {n}": centres[4 * n : 4 * n + 4] for n in range(16)}
    result = perfect.count(picture, examples=named)
    assert list(result.kind_counts) == list(named)
    assert sum(result.kind_counts.values()) == result.count == 100
    assert len(engine.tasks[-1].queries) == 64


@pytest.mark.parametrize("size", [(1, 1), (2, 7), (401, 99)])
def test_any_shape_takes_any_option(in_torch, size):
    """A network with random weights gives maps that no trained one would."""
    counter, (width, height) = Counter.load(GUIDED), size
    picture = coins().resize(size)
    for options in (
        {"include": ["kinds"]},
        {"examples": {"a": [(0, 0)], "b": [(0, 0, width, height)]}, "ignore": [size]},
        {"like": picture},
    ):
        result = counter.count(picture, **options)
        assert ((result.points >= 0) & (result.points <= size)).all()
        assert ((result.boxes >= 0) & (result.boxes <= size * 2)).all()
        assert result.kinds is None or sum(result.kind_counts.values()) == result.count
        assert result.range.low <= result.count <= result.range.high
