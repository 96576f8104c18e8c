import sys

import numpy as np
import onnxruntime
import pytest
import torch

from gcasun import Counter, DeviceError
from gcasun.checkpoints.format import load_checkpoint
from gcasun.engines.cpu_engine import CpuEngine
from gcasun.engines.devices import resolve_device
from gcasun.engines.torch_engine import TorchEngine
from tests.authors_file import DATA
from tests.pictures import coins, discs


def test_a_window_gives_the_same_density_in_any_batch(counter):
    windows = np.stack([np.asarray(discs(count)[0]) for count in (5, 60, 0)])
    np.testing.assert_allclose(counter.engine(windows)[:1], counter.engine(windows[:1]), atol=1e-3)


def test_the_default_precision_agrees_with_float32():
    exact = Counter.load(device="cpu", precision="float32").count(coins()).estimate
    assert Counter.load(device="cpu").count(coins()).estimate == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(DeviceError, match=name):
        resolve_device(name)


def test_the_compiled_network_is_the_torch_one_from_any_state_of_the_cache(tmp_path, monkeypatch):
    checkpoint = load_checkpoint(DATA / "format_1.safetensors")
    windows = np.asarray(discs(30)[0])[None].copy()
    expected = TorchEngine(checkpoint.network, torch.device("cpu"), "float32")(windows)

    def check():
        np.testing.assert_allclose(CpuEngine(checkpoint, "float32")(windows), expected, rtol=1e-3)

    monkeypatch.setenv("GCASUN_CACHE_DIR", str(tmp_path))
    check()
    [graph] = (tmp_path / "graphs").iterdir()
    with monkeypatch.context() as patch:
        patch.delattr("openvino.convert_model")
        check()
    data = graph.read_bytes()
    graph.write_bytes(data[:-9000] + bytes(4000) + data[-5000:])
    check()
    monkeypatch.setenv("GCASUN_CACHE_DIR", str(graph / "cannot be made"))
    check()


def test_openvino_reports_nothing(counter):
    assert sys.modules["openvino.tools.ovc.telemetry_utils"].tm.__name__.endswith("telemetry_stub")


def test_an_export_takes_any_batch(tmp_path, gcasun, counter):
    assert gcasun("export", "--out", tmp_path / "model.onnx")[0] == 0
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    window = np.asarray(discs(30)[0])
    expected = counter.engine(window[None].copy()).sum()
    for batch in (1, 4):
        [density] = session.run(["density"], {"windows": np.stack([window] * batch)})
        assert density.sum((1, 2)) == pytest.approx([expected] * batch, rel=0.01)
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()
