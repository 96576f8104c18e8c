import os
import shutil
import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from gcasun import DeviceError
from gcasun.checkpoints.format import load_checkpoint
from gcasun.engines.cpu_engine import CpuEngine
from gcasun.engines.engine import Task
from gcasun.engines.graph_cache import graphs_of
from gcasun.engines.torch_engine import TorchEngine
from tests.pictures import discs
from tests.small_weights import PLAIN

SMALL = load_checkpoint(PLAIN)


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    path = tmp_path_factory.mktemp("converted") / "graphs.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in graphs_of(SMALL).items():
            archive.writestr(name, data)
    return path


@pytest.fixture
def conversions(converted, tmp_path, monkeypatch):
    """With an empty cache. Each conversion is a copy of a real one."""
    commands = []

    def run(command, **_):
        commands.append(command)
        shutil.copy(converted, command[-1])
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setenv("GCASUN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", run)
    return commands


def test_the_compiled_network_is_the_torch_one_from_any_state_of_the_cache(
    conversions, tmp_path, monkeypatch
):
    tasks = [Task(np.array(discs(30)[0]))]
    [expected] = TorchEngine(SMALL.network, SMALL.metadata.network, "cpu", "float32")(tasks)

    def check(converts):
        conversions.clear()
        [reading] = CpuEngine(SMALL, "float32", threads=1)(tasks)
        np.testing.assert_allclose(reading.maps["density"], expected.maps["density"], rtol=1e-3)
        assert len(conversions) == converts

    check(converts=True)
    [graph] = (tmp_path / "graphs").iterdir()
    data = graph.read_bytes()
    empty_zip = b"PK\5\6" + bytes(18)
    for damaged in data[:-9000] + bytes(4000) + data[-5000:], data[:9000], b"", empty_zip:
        graph.write_bytes(damaged)
        check(converts=True)
        check(converts=False)
    monkeypatch.setenv("GCASUN_CACHE_DIR", str(graph / "cannot be made"))
    check(converts=True)


def test_a_graph_that_is_in_use_outlasts_any_number_of_others(conversions, tmp_path):
    for number in range(9):
        graphs_of(SMALL)
        for graph in (tmp_path / "graphs").iterdir():
            os.utime(graph, (graph.stat().st_mtime - 60,) * 2)
        graphs_of(replace(SMALL, sha256=str(number)))
    assert len(conversions) == 1 + 9
    assert len(list((tmp_path / "graphs").iterdir())) == 4


def test_a_conversion_that_is_killed_names_the_likely_cause(tmp_path, monkeypatch):
    monkeypatch.setenv("GCASUN_CACHE_DIR", str(tmp_path))
    killed = subprocess.CompletedProcess([], -9, "", "")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: killed)
    with pytest.raises(DeviceError, match=r"status -9.*memory"):
        graphs_of(SMALL)
