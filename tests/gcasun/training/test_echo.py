import numpy as np
import torch

from gcasun.synthesis.scene import Scene
from gcasun.training.echo import Echo
from gcasun.training.targets import target_density
from tests.pictures import discs


def test_echoes_are_new_views_of_earlier_samples_with_their_targets_in_place():
    torch.manual_seed(0)
    echo, echoed = Echo(6, torch.device("cpu")), set()
    for count in range(1, 71):  # past the point where the oldest are replaced
        picture, centres = discs(count, (128, 128), 8, seed=count)
        scene = Scene(np.asarray(picture), np.float32(centres), np.full(count, 8, np.float32))
        pixels, targets = echo(torch.tensor(scene.pixels)[None], target_density(scene)[None])
        assert pixels.shape == (6, 128, 128, 3)
        assert [np.array_equal(one, scene.pixels) for one in pixels] == [True] + [False] * 5
        on_discs = pixels[:, 2::4, 2::4, 0] > pixels[:, 2::4, 2::4, 2]
        counts = targets.sum((1, 2))
        assert ((targets * on_discs).sum((1, 2)) > 0.5 * counts).all()
        assert set(counts.round().tolist()) <= set(range(max(1, count - 63), count + 1))
        echoed |= set(counts[1:].round().tolist())
    assert len(echoed) > 40
