import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from gcasun.checkpoints.authors import METADATA
from gcasun.checkpoints.metadata import Preprocessing
from gcasun.counting.density import Density
from gcasun.counting.peaks import Peaks
from gcasun.counting.points import place_points
from gcasun.counting.windows import Plan

sides = st.integers(100, 3000)
seeds = st.integers(0, 999)


def find_points(cells, count):
    return place_points(cells, Peaks.of(cells).basins, count)[0]


@given(sides, sides, st.floats(1, 2), st.sampled_from([Preprocessing(), METADATA.preprocessing]))
def test_stitching_the_windows_of_a_map_gives_the_map_back(width, height, zoom, preprocessing):
    plan = Plan.of(width, height, zoom, preprocessing)
    whole = np.random.default_rng(0).random((plan.height // 4, plan.width // 4), np.float32)
    parts = {(x, y): whole[y // 4 :, x // 4 :][:96, :96] for x, y in plan.corners}
    np.testing.assert_allclose(plan.stitch(parts), whole, rtol=1e-5)
    squeeze = (width / height) / (plan.width / plan.height)
    assert max(squeeze, 1 / squeeze) < preprocessing.max_squeeze * 1.05


@pytest.mark.parametrize(
    ("size", "windows"), [((100, 100), 1), ((4032, 3024), 1), ((1080, 1920), 2)]
)
def test_common_shapes_take_few_windows(size, windows):
    assert len(Plan.of(*size, 1, Preprocessing()).corners) == windows


@given(seeds, st.integers(1, 90), st.integers(1, 90))
def test_resampling_conserves_mass(seed, columns, rows):
    cells = np.random.default_rng(seed).random((17, 23), np.float32)
    resampled = Density(cells, (30, 40, 210, 190)).resampled((0, 0, 300, 200), columns, rows)
    assert resampled.shape == (rows, columns)
    assert resampled.sum() == pytest.approx(cells.sum(), rel=1e-5)


@given(seeds, st.floats(1, 299), st.floats(1, 199), st.floats(0, 50))
def test_triangles_that_tile_the_image_sum_to_the_whole(seed, x, y, overhang):
    density = Density(np.random.default_rng(seed).random((17, 23), np.float32), (0, 0, 300, 200))
    corners = np.array([[0, 0], [300, 0], [300, 200], [0, 200]])
    corners = corners + overhang * np.sign(corners - 1)
    triangles = [np.array([corners[i - 1], corners[i], [x, y]]) for i in range(4)]
    assert sum(map(density.mass_within, triangles)) == pytest.approx(density.cells.sum(), rel=1e-6)


def test_a_region_of_an_even_density_holds_its_area():
    density = Density(np.full((10, 10), 100, np.float32), (0, 0, 100, 100))
    concave = np.array([[3, 3], [93, 3], [93, 13], [13, 13], [3, 83.0]])
    assert density.mass_within(concave) == pytest.approx(900 + 350)


@given(seeds, st.integers(0, 300), st.integers(1, 40))
def test_there_are_as_many_points_as_asked_and_all_inside(seed, count, power):
    cells = np.random.default_rng(seed).random((20, 30), np.float32) ** power
    points = find_points(cells * (count / cells.sum()), count)
    assert points.shape == (count, 2)
    assert ((points > 0) & (points < (30, 20))).all()


def test_each_peak_gets_its_points_whatever_its_size():
    centres = np.array([[10.5, 10.5], [16, 12], [45, 40], [20, 50], [23, 50]])
    y, x = np.indices((64, 64)) + 0.5
    blobs = [
        np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / (2 * sigma**2))
        for (cx, cy), sigma in zip(centres, [0.6, 1, 3, 1.6, 1.6], strict=True)
    ]
    points = find_points(sum(blob / blob.sum() for blob in blobs).astype(np.float32), 5)
    assert KDTree(points).query(centres)[0].max() < 0.5


def test_peaks_are_drawn_towards_whole_objects():
    cells = np.zeros((20, 50), np.float32)
    cells[10, 5::10] = 0.15, 0.5, 0.85, 1.2, 2.8
    rounded = Peaks.of(cells).rounded(cells)
    assert rounded[10, 5::10] == pytest.approx([0, 0.37, 1, 1, 3], abs=0.01)
