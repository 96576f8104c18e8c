"""Each term of a guided network's loss pulls the right way."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from gcasun.training import loss
from gcasun.training.targets import Targets
from tests.pictures import discs
from tests.samples import sample_of


def targets_of(diameter):
    sample = sample_of(*discs(9, diameter=diameter), diameter)
    return Targets(sample), sample.masses[:, 0]


@pytest.mark.parametrize("cells", [1, 2, 4])
def test_a_mask_should_be_high_on_objects(cells):
    targets, masses = targets_of(48)
    bodies = targets.bodies(masses)
    right = F.avg_pool2d(bodies, cells)
    losses = [loss.mask_loss(mask, bodies) for mask in (right, 0 * right + 0.5, 1 - right)]
    assert losses[0] < losses[1] < losses[2]
    assert 16 * bodies.sum() == pytest.approx(9 * torch.pi * 24**2, rel=0.3)


@pytest.mark.parametrize(("diameter", "flag"), [(4, 1), (24, 0)])
def test_only_small_objects_are_flagged(diameter, flag):
    targets, masses = targets_of(diameter)
    assert targets.small(masses).max() == pytest.approx(flag)


def test_an_object_owns_the_mass_anywhere_on_it_and_the_ground_the_rest():
    centres = np.array([[100.0, 100], [170, 100]])
    sample = sample_of(discs(0)[0], centres, 64)
    cells = torch.zeros(1, 96, 96)
    cells[0, 25, 21], cells[0, 28, 42], cells[0, 80, 80] = 1, 0.5, 2
    *objects, ground = Targets(sample).by_object(cells, sample.masses[:, 0])[0].tolist()
    assert sorted(objects)[-2:] == pytest.approx([0.5, 1], rel=0.1)
    assert sum(objects) + ground == pytest.approx(3.5)


def test_kinds_should_lie_apart_but_unknown_ones_and_padding_anywhere():
    ids = torch.tensor([[[1, 0], [1, 0], [1, 1], [1, -1], [-1, -1]]])

    def at(*places):
        return loss.kind_loss(torch.tensor(places, dtype=torch.float32)[None, :, None], ids)

    assert at(0, 0, 5, 0, 0) < min(at(0, 0, 0, 0, 0), at(0, 5, 10, 0, 0)) / 10
    assert at(0, 0, 5, 0, 0) == at(0, 0, 5, 9, 7)


def test_the_expected_error_should_be_the_error():
    target = torch.full((1, 96, 96), 0.01)
    low, right, high = (loss.error_loss(n * target, 1.5 * target, target) for n in (0.2, 0.5, 1))
    assert right < min(low, high)


def test_a_wild_window_pulls_less_than_in_proportion_and_a_usual_one_fully():
    losses = torch.tensor([0.05, 100], requires_grad=True)
    loss.tempered(losses).sum().backward()
    assert losses.grad[0] > 0.95 > 0.05 > losses.grad[1] > 0


def test_the_matcher_pays_more_for_a_rival_than_for_as_much_ground():
    wanted, rival, ground = torch.zeros(3, 1, 96, 96)
    wanted[:, :8, :8] = rival[:, :8, 16:24] = ground[:, :8, 32:40] = 1
    right, on_ground, on_rival = (
        loss.likeness_loss(F.avg_pool2d(chance, 2), wanted, wanted + rival)
        for chance in (wanted, wanted + ground, wanted + rival)
    )
    assert right < on_ground < on_rival / 10
