import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from gcasun.counting.finding import find_objects
from gcasun.training.targets import Targets
from tests.samples import sample_of


def maps_of(centres, sides):
    sample = sample_of(Image.new("RGB", (384, 384)), np.array(centres, float), np.array(sides))
    targets, masses = Targets(sample), sample.masses[:, 0]
    return targets.density(masses)[0].numpy(), targets.boxes(masses)[0].numpy()


def test_the_boxes_that_training_encodes_are_the_boxes_found():
    centres = [(30.5, 41), (50, 41), (200, 90), (301, 290.5), (100, 300), (9, 370)]
    sides = [(16, 16), (20, 14), (220, 30), (120, 150), (6, 5), (18, 28)]
    found = find_objects(*maps_of(centres, sides))
    order = KDTree(found.points).query(centres)[1]
    assert len(found.points) == round(found.estimate) == 6
    np.testing.assert_allclose(found.centres[order], centres, atol=0.5)
    np.testing.assert_allclose(found.sides[order], sides, rtol=0.03)
    assert found.scores.min() > 0.9


def test_votes_join_a_broad_hill_with_two_tops_into_one_object():
    _, boxes = maps_of([(190, 190)], [(240, 60)])
    density = np.zeros((96, 96), np.float32)
    density[47, [22, 72]] = 0.5
    found = find_objects(density, boxes)
    np.testing.assert_allclose(found.centres, [(190, 190)], atol=1)
    assert found.estimate == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("mass", "count"), [(0.5, 1), (0.75, 1), (0.95, 2)])
def test_near_fragments_are_joined_unless_each_is_whole(mass, count):
    density = np.zeros((96, 96), np.float32)
    density[40, [40, 46]] = mass
    found = find_objects(density, np.tile(np.float32([0, 0, 1, 1]), (96, 96, 1)))
    assert len(found.points) == count


def test_a_row_of_fragments_is_not_joined_end_to_end():
    density = np.zeros((96, 96), np.float32)
    density[40, 10:90:8] = np.linspace(0.7, 0.5, 10)
    found = find_objects(density, np.tile(np.float32([0, 0, 1, 1]), (96, 96, 1)))
    assert len(found.points) == 5


def test_a_large_candidate_with_too_much_mass_is_one_object():
    density, boxes = maps_of([(100, 100)], [(40, 40)])
    assert len(find_objects(1.7 * density, boxes).points) == 1


def test_small_objects_that_run_together_get_a_point_each_and_low_scores():
    density, boxes = maps_of([(100, 100)], [(14, 14)])
    found = find_objects(3 * density, boxes)
    assert len(np.unique(found.centres, axis=0)) == 3
    assert found.scores.max() < 0.6
