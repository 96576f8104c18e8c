import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch

from gcasun import Counter, DeviceError
from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.engines.cpu_engine import CpuEngine
from gcasun.engines.engine import OUTPUTS, Task
from gcasun.engines.runtime import core
from gcasun.engines.torch_engine import TorchEngine
from gcasun.network import queries
from tests.pictures import coins, discs
from tests.small_weights import GUIDED

WINDOWS = [np.array(discs(count)[0]) for count in (5, 60, 0, 30)]
QUERIES = np.hstack(
    [
        np.random.default_rng(0).standard_normal((3, queries.APPEARANCE_WIDTH), np.float32),
        queries.notes(np.arange(3), np.array([20.0, 0, 50])),
    ]
)
TASKS = [
    Task(WINDOWS[0], keep=True),
    Task(WINDOWS[1], prior=False),
    Task(WINDOWS[2], queries=QUERIES),
    Task(WINDOWS[3], prior=False, queries=QUERIES[:1], keep=True),
    Task(WINDOWS[3], ending="describe"),
]


class Watched(TorchEngine):
    def __init__(self, path=GUIDED, at_once=1):
        checkpoint = load_checkpoint(path)
        super().__init__(checkpoint.network, checkpoint.metadata.network, "cpu", "float32")
        self._at_once, self.ran = at_once, []

    def _run(self, stage, rows):
        self.ran.append((stage, len(rows)))
        return super()._run(stage, rows)


def assert_alike(readings, expected):
    for one, other in zip(readings, expected, strict=True):
        assert one.maps.keys() == other.maps.keys()
        for name, cells in other.maps.items():
            assert np.abs(one.maps[name] - cells).max() <= 1e-3 * np.abs(cells).max(), name


def test_a_window_gives_the_same_reading_in_any_batch():
    batched = Watched(at_once=5)
    assert_alike(batched(TASKS), Watched()(TASKS))
    assert batched.ran == [("encode", 5), ("prior", 3), ("describe", 1), ("read", 4)]


def test_a_window_is_encoded_once_and_has_the_prior_only_when_asked():
    engine = Watched()
    [first] = engine([Task(WINDOWS[1], prior=False, keep=True)])
    [second] = engine([Task(WINDOWS[1], keep=True, features=first.features)])
    later = [Task(WINDOWS[1], queries=QUERIES), Task(WINDOWS[1], prior=False)]
    readings = engine([replace(task, features=second.features) for task in later])
    assert [stage for stage, _ in engine.ran] == ["encode", "read", "prior", *["read"] * 3]
    assert_alike(readings, engine(later))
    assert not np.allclose(first.maps["density"], second.maps["density"], rtol=1e-3)
    assert (tuple(first.maps), readings[0].features) == (OUTPUTS["read"], None)


@torch.no_grad()
def test_a_description_is_the_appearance_that_the_reader_compares_queries_with():
    network = load_checkpoint(GUIDED).network
    images = torch.tensor(WINDOWS[1][None]).permute(0, 3, 1, 2) / 255
    expected = network.relate(network.encode(images)[0], network.prior(images)).appearance[0]
    [reading] = Watched()([Task(WINDOWS[1], ending="describe")])
    np.testing.assert_allclose(reading.maps["appearance"], expected, atol=1e-4)


@pytest.mark.parametrize("asked", [0, 3])
@torch.no_grad()
def test_the_padding_of_queries_changes_nothing(asked):
    network = load_checkpoint(locate_weights(None)).network
    network.accept_any_side()
    images = torch.tensor(WINDOWS[1][None, :128, :128]).permute(0, 3, 1, 2) / 255
    context = network.relate(network.encode(images)[0], network.prior(images))

    def read(asked, rows):
        padded = np.pad(QUERIES[:asked], ((0, rows - asked), (0, 0)))
        return network.read(context, torch.tensor(padded)[None])

    torch.testing.assert_close(read(asked, 64), read(asked, asked or 1), atol=1e-4, rtol=1e-3)
    assert not torch.allclose(read(asked, 64).density, read(1, 64).density, rtol=1e-2)


def test_the_cpu_engine_gives_torchs_readings_to_any_thread():
    engine = CpuEngine(load_checkpoint(GUIDED), "float32", threads=2)
    with ThreadPoolExecutor(4) as threads:
        readings = list(threads.map(lambda task: engine([task])[0], TASKS * 3))
    assert_alike(readings, Watched()(TASKS) * 3)


def test_the_bundled_model_counts_as_torch_does_in_float32_and_nearly_so_in_bfloat16(counter):
    eager = replace(counter.pipeline, engine=Watched(locate_weights(None)))
    exact = replace(counter, pipeline=eager).count(coins()).estimate
    assert counter.count(coins()).estimate == pytest.approx(exact, rel=0.01)
    if "BF16" not in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        with pytest.raises(DeviceError, match="Use float32"):
            Counter.load(device="cpu", precision="bfloat16")
        return
    halved = Counter.load(device="cpu", precision="bfloat16").engine
    ours, torchs = (one(TASKS[1:2])[0].maps["density"] for one in (halved, eager.engine))
    assert 1e-4 < np.linalg.norm(ours - torchs) / np.linalg.norm(torchs) < 0.05


def test_counting_with_a_cached_graph_imports_no_torch(counter, tmp_path):
    coins().save(tmp_path / "photo.png")
    command = [sys.executable, "-X", "importtime", "-m", "gcasun", "count", "--device", "cpu"]
    done = subprocess.run([*command, tmp_path], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert {"openvino", "torch._C", "timm"} & imported == {"openvino"}
    assert str(counter.count(coins()).count) in done.stdout.split()


def test_a_cpu_that_is_held_to_avx2_counts_in_float32(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    script = (
        "import sys, numpy, gcasun; counter = gcasun.Counter.load(sys.argv[1], device='cpu'); "
        "counter.count(numpy.zeros((9, 9, 3), 'uint8')); print(counter.engine.precision)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, GUIDED]).strip() == b"float32"


def test_openvino_reports_nothing(counter):
    assert sys.modules["openvino.tools.ovc.telemetry_utils"].tm.__name__.endswith("telemetry_stub")


def test_an_export_of_a_guided_network_maps_any_batch_of_windows_to_the_density(tmp_path, gcasun):
    assert gcasun("export", "--weights", GUIDED, "--out", tmp_path / "model.onnx")[0] == 0
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    names = [one.name for one in session.get_inputs() + session.get_outputs()]
    assert names == ["windows", "density"]
    expected = [one.maps["density"] for one in Watched()([Task(one) for one in WINDOWS])]
    for batch in (1, 4):
        [density] = session.run(["density"], {"windows": np.stack(WINDOWS[:batch])})
        np.testing.assert_allclose(density, expected[:batch], rtol=0.01)
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()
