"""How close a guided network looks, where, and at what cost."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from gcasun.counting import zoom
from gcasun.evaluation.matching import count_matches
from gcasun.network.queries import APPEARANCE_WIDTH, Role
from tests.pictures import boxes_round, discs, two_kinds
from tests.stand_in import Perfect, codes, counter_with

DENSE, DENSE_CENTRES = discs(300, (1200, 1200), 20)  # 6 px at zoom 1


def changed(engine, **maps):
    return lambda tasks: [replace(one, maps=one.maps | maps) for one in engine(tasks)]


def flock_in_a_corner():
    picture = Image.new("RGB", (2000, 2000), (40, 60, 80))
    flock, centres = discs(100, (400, 400), 20)
    picture.paste(flock)
    return picture, centres


@pytest.mark.parametrize(("error", "priors"), [(0.01, [False]), (0.5, [False, True])])
def test_large_objects_take_one_window_and_the_prior_only_if_unclear(error, priors):
    engine = Perfect(error)
    result = counter_with(engine).count(discs(30, (1200, 1200), 90)[0])
    assert (result.count, result.zoom, engine.encoded) == (30, 1, 1)
    assert [task.prior for task in engine.tasks] == priors


def test_a_window_that_seems_empty_is_read_again_with_the_prior():
    engine = Perfect()
    assert counter_with(engine).count(discs(0)[0]).count == 0
    assert [task.prior for task in engine.tasks] == [False, True]


def test_small_objects_take_one_step_to_a_comfortable_size():
    engine = Perfect()
    result = counter_with(engine).count(DENSE)
    assert (result.count, codes(result)) == (300, [])
    assert count_matches(result.points, DENSE_CENTRES, 0) == 300
    assert 12 <= 20 * result.zoom * 384 / 1200 < 30
    assert engine.encoded == 1 + ((round(result.zoom * 384) - 64) // 320) ** 2
    assert np.median(result.boxes[:, 2:] - result.boxes[:, :2]) == pytest.approx(20, abs=2)


def guiding(engine):
    counter = counter_with(engine)
    metadata = counter.pipeline.metadata
    settings = metadata.preprocessing.model_copy(update={"guide_closer_look": True})
    metadata = metadata.model_copy(update={"preprocessing": settings})
    return replace(counter, pipeline=replace(counter.pipeline, metadata=metadata))


def test_the_closer_looks_own_examples_are_the_larger_objects():
    engine, picture = Perfect(), DENSE.copy()
    picture.paste(discs(100, (1200, 600), 34)[0])
    closer_px = guiding(engine).count(picture).zoom * 384 / 1200
    assert 32 * np.exp(engine.tasks[-1].queries[:, -1].min()) > 28 * closer_px


def test_the_closer_look_is_told_what_the_wide_one_counted_if_the_checkpoint_says_so():
    engine, plain = Perfect(), Perfect()
    counter_with(plain).count(DENSE)
    assert all(task.queries is None for task in plain.tasks)
    guiding(engine).count(DENSE)
    wide = engine.tasks[0]
    closer = [task for task in engine.tasks if not np.array_equal(task.pixels, wide.pixels)]
    assert (wide.queries, len(closer) > 1) == (None, True)
    for task in closer:
        assert (task.queries[:, 0] > 0.9).all()
        assert task.queries[:, APPEARANCE_WIDTH + Role.SORT].all()
        assert 12 <= 32 * np.exp(task.queries[:, -1].mean()) < 30  # their size from there


def test_only_the_windows_that_need_it_are_read_and_the_rest_keep_their_objects():
    picture, centres = flock_in_a_corner()
    picture.paste(discs(3, (500, 500), 120)[0], (1450, 1450))
    engine = Perfect()
    result = counter_with(engine).count(picture, include=["kinds"])
    assert result.zoom > 3
    assert engine.encoded <= 1 + 4
    assert count_matches(result.points, centres, 0) == 100
    assert (result.count, result.kind_counts) == (103, {"1": 103})
    assert result.density.sum() == pytest.approx(103, abs=0.5)


@pytest.mark.parametrize("max_windows", [1, 3, 5, 10])
def test_the_budget_is_kept_and_a_look_cut_short_is_told(max_windows):
    engine = Perfect()
    result = counter_with(engine, max_windows=max_windows).count(discs(300, (2000, 2000), 20)[0])
    assert engine.encoded == {1: 1, 3: 1, 5: 5, 10: 10}[max_windows]
    assert codes(result) == (["objects_too_small"] if max_windows < 10 else [])


def test_automatic_zoom_has_a_budget_of_its_own():
    engine = Perfect()
    result = counter_with(engine).count(discs(1000, (4000, 3000), 12)[0])
    assert zoom.CLOSER_WINDOWS / 2 < engine.encoded <= 1 + zoom.CLOSER_WINDOWS
    assert result.count == pytest.approx(1000, rel=0.02)


def test_a_fixed_zoom_is_kept_with_marks_too():
    engine = Perfect()
    result = counter_with(engine).count(DENSE, zoom=1, examples=boxes_round(DENSE_CENTRES[:1], 20))
    assert (result.zoom, engine.encoded, codes(result)) == (1, 1, ["objects_too_small"])


def test_a_small_box_sets_the_zoom_whatever_the_network_makes_of_the_size():
    counter = counter_with(changed(Perfect(), boxes=np.zeros((96, 96, 4), np.float32)))
    assert counter.count(DENSE, examples=DENSE_CENTRES[:1]).zoom == 1
    assert counter.count(DENSE, examples=boxes_round(DENSE_CENTRES[:1], 20)).zoom > 2


def test_the_closer_look_follows_the_users_marks():
    picture, orange, blue = two_kinds(200, 100, (1200, 1200), 20)
    result = counter_with(Perfect()).count(picture, examples=blue[:1], ignore=orange[:1])
    assert result.zoom > 2
    assert result.count == count_matches(result.points, blue, 0) == 100


def test_specks_that_give_no_density_are_found_by_their_flag():
    perfect, flags = Perfect(), np.full((96, 96), -9, np.float32)
    flags[:20, :20] = 3
    specks = np.broadcast_to(np.float32([0, 0, -2, -2]), (96, 96, 4))
    blind = changed(perfect, density=np.zeros_like(flags), small=flags, boxes=specks)
    picture, _ = flock_in_a_corner()

    def engine(tasks):
        return (perfect if len(perfect.tasks) >= 2 else blind)(tasks)  # without the prior, and with

    assert counter_with(engine).count(picture).count == 100


def test_a_faint_haze_of_small_things_is_no_error():
    haze = np.full((96, 96), 5e-4, np.float32)
    specks = np.broadcast_to(np.float32([0, 0, -2, -2]), (96, 96, 4))
    result = counter_with(changed(Perfect(), density=haze, boxes=specks)).count(DENSE)
    assert "objects_too_small" in codes(result)


def test_the_windows_that_hold_marks_come_out_of_the_budget():
    picture, centres = flock_in_a_corner()
    far = [(x, y) for x in (700, 1300, 1900) for y in (700, 1300, 1900)]
    engine = Perfect()
    counter_with(engine, max_windows=7).count(picture, examples=centres[:1], ignore=far)
    assert 1 < engine.encoded <= 7
