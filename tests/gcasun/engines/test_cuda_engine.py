from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from gcasun import Counter, DeviceError
from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.engines import cuda_engine
from gcasun.engines.cuda_engine import CudaEngine
from gcasun.engines.engine import Task
from gcasun.engines.stages import OnBytes
from gcasun.engines.torch_engine import TorchEngine
from gcasun.network.queries import QUERY_WIDTH
from tests.authors_file import DATA
from tests.pictures import coins, discs, encoded
from tests.servers import serving
from tests.simulated_cuda import Graph, simulate

# torch.compile warns of torch's own deprecations.
pytestmark = pytest.mark.filterwarnings("ignore:::torch")
QUERIES = np.random.default_rng(0).random((3, QUERY_WIDTH), np.float32).round()
TASKS = [
    Task(np.array(discs(count)[0]), prior=count % 2 == 0, keep=count > 30)
    for count in (5, 60, 0, 21, 90, 33, 12)
]


def exactly(checkpoint, tasks, device="cpu"):
    return densities(
        TorchEngine(checkpoint.network, checkpoint.metadata.network, device, "float32")(tasks)
    )


def densities(readings):
    return np.stack([one.maps["density"] for one in readings])


@pytest.fixture
def simulated(monkeypatch):
    simulate(monkeypatch)
    monkeypatch.setattr(cuda_engine, "_BATCHES", (4, 2, 1))


@pytest.fixture
def plain(simulated):
    return load_checkpoint(DATA / "format_1.safetensors")


@pytest.mark.parametrize("name", ["format_1", "format_2"])
def test_simulated_batches_are_padded_split_and_kept_apart(simulated, name):
    small = load_checkpoint(DATA / f"{name}.safetensors")
    tasks = [*TASKS[:6], replace(TASKS[6], queries=QUERIES)]
    expected = exactly(small, tasks)
    assert not np.allclose(expected[0], expected[1], rtol=1e-3)
    engine = CudaEngine(small, "cpu", "float32")
    parts = [slice(7), slice(3, 6), slice(6, 7), slice(1, 3)]
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(lambda part: engine(tasks[part]), parts))
    for part, result in zip(parts, results, strict=True):
        np.testing.assert_allclose(densities(result), expected[part], rtol=1e-3)
    if small.metadata.network.guided:  # features outlast later replays, and replace the pixels
        again = replace(TASKS[0], prior=True, features=results[0][1].features)
        described, read = engine([replace(again, ending="describe"), again])
        np.testing.assert_allclose(read.maps["density"], expected[1], rtol=1e-3)
        assert described.maps.keys() == {"appearance"}


def test_simulated_batches_that_do_not_fit_are_left_out(plain, monkeypatch):
    forward, room = OnBytes.forward, 1

    def cramped(self, windows):
        if len(windows) > room:
            raise torch.OutOfMemoryError
        return forward(self, windows)

    monkeypatch.setattr(OnBytes, "forward", cramped)
    assert len(CudaEngine(plain, "cpu", "float32")(TASKS[:3])) == 3
    room = 0
    with pytest.raises(DeviceError, match="too little free memory"):
        CudaEngine(plain, "cpu", "float32")


def test_a_simulated_engine_whose_compiling_fails_part_way_drops_no_graph(
    plain, monkeypatch, caplog
):
    compiled, graphs, real = [], [], torch.compile

    def fails_the_second_time(graph, inputs):
        compiled.append(graph)
        if len(compiled) > 1:
            raise RuntimeError("Failed to find C compiler.")
        return graph

    # With `fullgraph`, the compiler is reached only if the network traces as one graph.
    monkeypatch.setattr(
        torch, "compile", lambda net: real(net, backend=fails_the_second_time, fullgraph=True)
    )
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: graphs.append(Graph()) or graphs[-1])
    engine = CudaEngine(plain, "cpu", "float32", compiled=True)
    assert densities(engine(TASKS[:1])).shape == (1, 96, 96)
    assert "Failed to find C compiler" in caplog.text
    assert len(graphs) == 3


@pytest.mark.cuda
@pytest.mark.parametrize("compiled", [False, True])
def test_any_batch_from_any_thread_gives_the_float32_counts(compiled):
    engine = Counter.load(device="cuda", compiled=compiled).engine
    expected = exactly(load_checkpoint(locate_weights(None)), TASKS, engine.device).sum((1, 2))
    batches = [np.arange(size, 2 * size) % len(TASKS) for size in (1, 2, 3, 7, 16, 31, 32, 100)] * 5
    with torch.compiler.set_stance("fail_on_recompile"), ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda batch: engine([TASKS[i] for i in batch]), batches))
    for batch, result in zip(batches, results, strict=True):
        counts = densities(result).sum((1, 2))
        np.testing.assert_allclose(counts, expected[batch], rtol=0.005, atol=0.05)


@pytest.mark.cuda
def test_the_authors_network_runs_in_true_float32(authors_checkpoint):
    engine = Counter.load(authors_checkpoint, device="cuda").engine
    expected = exactly(load_checkpoint(authors_checkpoint), TASKS[:1])
    assert np.linalg.norm(densities(engine(TASKS[:1])) - expected) < 1e-4 * np.linalg.norm(expected)


@pytest.mark.cuda
def test_the_service_counts_on_the_gpu_with_and_without_examples():
    picture, centres = discs(1500, (2000, 1500), 18)
    with serving("--device", "cuda") as server:
        assert server.post(encoded(coins())).json()["count"] == pytest.approx(24, abs=1)
        for options in ({}, {"examples": str(centres[:1].tolist())}):
            answer = server.post(encoded(picture), **options).json()
            assert answer["count"] == pytest.approx(1500, rel=0.05)
