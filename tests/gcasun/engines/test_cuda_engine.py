from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from gcasun import Counter, DeviceError
from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.engines import cuda_engine
from gcasun.engines.cuda_engine import CudaEngine, for_inference
from gcasun.engines.engine import OnBytes
from gcasun.engines.torch_engine import TorchEngine
from tests.authors_file import DATA
from tests.pictures import coins, discs, encoded
from tests.servers import serving
from tests.simulated_cuda import simulate

# torch.compile warns of torch's own deprecations.
pytestmark = pytest.mark.filterwarnings("ignore:::torch")
CPU = torch.device("cpu")
WINDOWS = np.stack([np.asarray(discs(count)[0]) for count in (5, 60, 0, 21, 90, 33, 12)])


@pytest.fixture
def small(monkeypatch):
    """A small checkpoint, for an engine on simulated streams and graphs."""
    simulate(monkeypatch)
    monkeypatch.setattr(cuda_engine, "_BATCHES", (4, 2, 1))
    return load_checkpoint(DATA / "format_1.safetensors")


def test_simulated_batches_are_padded_split_and_kept_apart(small):
    expected = TorchEngine(small.network, CPU, "float32")(WINDOWS)
    assert not np.allclose(expected[0], expected[1], rtol=1e-3)
    engine = CudaEngine(small, CPU, "float32")
    parts = [slice(7), slice(3, 6), slice(6, 7), slice(1, 3)]
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(lambda part: engine(WINDOWS[part]), parts))
    for part, result in zip(parts, results, strict=True):
        np.testing.assert_allclose(result, expected[part], rtol=1e-3)


def test_simulated_batches_that_do_not_fit_are_left_out(small, monkeypatch):
    forward, room = OnBytes.forward, 1

    def cramped(self, windows):
        if len(windows) > room:
            raise torch.OutOfMemoryError
        return forward(self, windows)

    monkeypatch.setattr(OnBytes, "forward", cramped)
    assert len(CudaEngine(small, CPU, "float32")(WINDOWS[:3])) == 3
    room = 0
    with pytest.raises(DeviceError, match="too little free memory"):
        CudaEngine(small, CPU, "float32")


def test_a_simulated_engine_that_cannot_compile_says_so_and_works(small, monkeypatch, caplog):
    def no_compiler(graph, inputs):
        raise RuntimeError("Failed to find C compiler.")

    real = torch.compile
    monkeypatch.setattr(
        torch, "compile", lambda net: real(net, backend=no_compiler, fullgraph=True)
    )
    assert CudaEngine(small, CPU, "float32", compiled=True)(WINDOWS[:1]).shape == (1, 96, 96)
    # With `fullgraph`, the compiler is reached only if the network traces as one graph.
    assert "Failed to find C compiler" in caplog.text


def test_weights_in_half_precision_count_as_float32_does():
    checkpoint, window = load_checkpoint(locate_weights(None)), WINDOWS[1:2]
    exact = TorchEngine(checkpoint.network, CPU, "float32")(window)
    with torch.no_grad():
        half = for_inference(checkpoint, CPU, torch.float16)(torch.from_numpy(window))
    assert half.dtype == torch.float32
    assert half.sum().item() == pytest.approx(exact.sum(), rel=0.005)


@pytest.mark.cuda
@pytest.mark.parametrize("compiled", [False, True])
def test_any_batch_from_any_thread_gives_the_float32_counts(compiled):
    engine = Counter.load(device="cuda", compiled=compiled).engine
    network = load_checkpoint(locate_weights(None)).network
    expected = TorchEngine(network, engine.device, "float32")(WINDOWS).sum((1, 2))
    batches = [np.arange(size, 2 * size) % len(WINDOWS) for size in (1, 2, 3, 7, 16, 31, 32, 100)]
    with torch.compiler.set_stance("fail_on_recompile"), ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda batch: engine(WINDOWS[batch]), batches * 5))
    for batch, result in zip(batches * 5, results, strict=True):
        np.testing.assert_allclose(result.sum((1, 2)), expected[batch], rtol=0.005, atol=0.05)


@pytest.mark.cuda
def test_the_authors_network_runs(authors_checkpoint):
    engine = Counter.load(authors_checkpoint, device="cuda").engine
    network = load_checkpoint(authors_checkpoint).network
    expected = TorchEngine(network, engine.device, "float32")(WINDOWS[:3])
    assert np.linalg.norm(engine(WINDOWS[:3]) - expected) < 0.01 * np.linalg.norm(expected)


@pytest.mark.cuda
def test_the_service_counts_on_the_gpu():
    with serving("--device", "cuda") as server:
        assert server.post(encoded(coins())).json()["count"] == pytest.approx(24, abs=1)
