from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from gcasun import ImageError, InferenceError, OptionError
from gcasun.evaluation.matching import count_matches
from tests.pictures import coins, discs, encoded


def test_the_coins_are_counted(counter):
    assert abs(counter.count(coins()).count - 24) <= 3


@pytest.mark.parametrize("size", [(1, 1), (640, 480), (4000, 3000)])
@pytest.mark.parametrize("colour", ["black", "white", "grey"])
def test_a_plain_picture_counts_nothing(counter, colour, size):
    result = counter.count(Image.new("RGB", size, colour))
    assert (result.count, len(result.points), result.warnings) == (0, 0, ())
    assert result.overlay(style="numbers").width == min(size[0], 2048)


def test_every_kind_of_source_counts_alike(counter, tmp_path):
    coins().save(tmp_path / "no extension", "bmp")
    sources = [coins(), np.asarray(coins()), encoded(coins()), tmp_path / "no extension"]
    assert len({counter.count(source).estimate for source in sources}) == 1
    with pytest.raises(ImageError, match=r"absent\.jpg"):
        counter.count("absent.jpg")


@pytest.mark.parametrize(
    ("size", "diameter", "count"),
    [((100, 100), 9, 20), ((900, 1600), 70, 60), ((3000, 400), 30, 200), ((1200, 900), 18, 500)],
    ids=["thumbnail", "portrait", "panorama", "dense"],
)
def test_any_shape_gets_a_point_on_each_object(counter, size, diameter, count):
    picture, centres = discs(count, size, diameter)
    result = counter.count(picture)
    assert result.estimate == pytest.approx(count, rel=0.1)
    assert len(result.points) == result.count
    assert count_matches(result.points, centres, diameter) >= 0.9 * count
    assert result.density.sum() == pytest.approx(result.estimate, rel=1e-4)
    assert result.density.shape[1] / result.density.shape[0] == pytest.approx(
        size[0] / size[1], rel=0.02
    )


def test_a_large_photo_of_large_objects_is_not_zoomed_into(counter):
    assert counter.count(discs(30, (3000, 2000), 200)[0]).zoom == 1


def test_objects_too_small_for_the_first_pass_are_found(counter):
    picture = discs(0, (4000, 3000))[0]
    picture.paste(discs(40, (1000, 1000), 15)[0])
    result = counter.count(picture)
    assert result.zoom > 2
    assert result.estimate == pytest.approx(40, rel=0.1)


def test_the_window_budget_is_kept_and_reported(counter):
    windows = []

    def engine(batch):
        windows.append(len(batch))
        return counter.engine(batch)

    limited = replace(counter, pipeline=replace(counter.pipeline, engine=engine, max_windows=3))
    picture = discs(1500, (2000, 1500), 18)[0]
    codes = {warning.code for warning in limited.count(picture).warnings}
    assert codes - {"uncertain"} == {"objects_too_small"}
    assert sum(windows) <= 3
    with pytest.raises(OptionError, match="limit of 3"):
        limited.count(picture, zoom=4)


def test_regions_have_their_own_counts(counter):
    picture, centres = discs(40, (576, 384))
    regions = {"left": [0, 0, 288, 384], "right": [[288, 0], [576, 0], [576, 384], [288, 384]]}
    result = counter.count(picture, regions=regions)
    assert result.regions["left"].estimate == pytest.approx((centres[:, 0] < 288).sum(), abs=2)
    assert sum(r.estimate for r in result.regions.values()) == pytest.approx(
        result.estimate, abs=1e-3
    )


def test_a_crop_is_counted_alone_in_the_originals_coordinates(counter):
    shelf = Image.new("RGB", (900, 500))
    shelf.paste(discs(50)[0])
    shelf.paste(coins(), (500, 100))
    result = counter.count(shelf, crop=(500, 100, 884, 403))
    assert result.estimate == pytest.approx(counter.count(coins()).estimate, rel=0.02)
    assert (result.points > (500, 100)).all()
    assert result.density[:, : result.density.shape[1] // 2].sum() == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"zoom": 0}, "from 1 to 32"),
        ({"zoom": float("nan")}, "from 1 to 32"),
        ({"crop": (5, 5, 1, 9)}, "left < right"),
        ({"crop": (500, 0, 600, 9)}, "outside the image"),
        ({"regions": {"a": [[0, 0], [9, 9]]}}, "three or more"),
        ({"regions": {"a": [[0, 0], [9, 9], [9, 0], [0, 9]]}}, "crosses itself"),
        ({"regions": {"a": [0, 400, 9, 500]}}, "'a' lies outside"),
        ({"regions": [1]}, "give JSON"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(counter, options, message):
    with pytest.raises(OptionError, match=message):
        counter.count(coins(), **options)


def test_nan_is_an_error_and_never_a_count(counter):
    def engine(tasks):
        return [
            replace(one, maps=one.maps | {"density": one.maps["density"] * np.nan})
            for one in counter.engine(tasks)
        ]

    broken = replace(counter.pipeline, engine=engine)
    with pytest.raises(InferenceError):
        replace(counter, pipeline=broken).count(coins())


def test_a_montage_counts_nine_times_its_photo(counter):
    nine = np.tile(np.asarray(coins()), (3, 3, 1))
    assert counter.count(nine).estimate == pytest.approx(
        9 * counter.count(coins()).estimate, rel=0.1
    )
