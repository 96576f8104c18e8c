import numpy as np
import pytest
import torch

from gcasun import Counter, DeviceError
from gcasun.engines.devices import resolve_device
from tests.pictures import coins, discs

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_a_window_gives_the_same_density_in_any_batch(counter):
    windows = np.stack([np.asarray(discs(count)[0]) for count in (5, 60, 0)])
    np.testing.assert_allclose(counter.engine(windows)[:1], counter.engine(windows[:1]), atol=1e-3)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_default_precision_agrees_with_float32(device):
    exact = Counter.load(device="cpu", precision="float32").count(coins()).estimate
    assert Counter.load(device=device).count(coins()).estimate == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(DeviceError, match=name):
        resolve_device(name)
