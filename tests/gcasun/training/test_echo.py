import numpy as np
import torch

from gcasun.training.echo import Echo
from gcasun.training.samples import Sample
from gcasun.training.targets import Targets
from tests.pictures import discs
from tests.samples import sample_of


def test_echoes_are_new_views_of_earlier_samples_with_their_targets_in_place():
    torch.manual_seed(0)
    echo, echoed = Echo(6, torch.device("cpu")), set()
    for count in range(1, 71):
        picture, centres = discs(count, (128, 128), 8, seed=count)
        samples = echo(Sample(*(one[None] for one in sample_of(picture, centres, 8))))
        assert samples.pixels.shape == (6, 1, 128, 128, 3)
        batch = Sample(*(one[:, 0] for one in samples))
        pixels, targets = batch.pixels, Targets(batch).density(batch.masses[:, 0])
        assert [np.array_equal(one, picture) for one in pixels] == [True] + [False] * 5
        on_discs = pixels[:, 2::4, 2::4, 0] > pixels[:, 2::4, 2::4, 2]
        counts = targets.sum((1, 2))
        assert ((targets * on_discs).sum((1, 2)) > 0.5 * counts).all()
        assert torch.equal(batch.boxes[:, 0, :2], batch.points[:, 0])
        for along in batch.marks, batch.probes:
            assert ((along[:, :, 0].argmax(-1) + 0.5) * 8 - batch.points[:, 0]).abs().max() <= 4
        assert set(counts.round().tolist()) <= set(range(1, count + 1))
        echoed |= set(counts[1:].round().tolist())
    assert len(echoed) > 40


def test_the_oldest_samples_are_forgotten():
    torch.manual_seed(0)
    echo = Echo(2, torch.device("cpu"))
    sample = Sample(*(one[None] for one in sample_of(*discs(1, (32, 32), 8), 8)))
    for number in range(400):
        batch = echo(sample._replace(sources=torch.tensor([number])))
        assert number - 2 * 64 < batch.sources[1] <= number
