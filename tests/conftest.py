import gc
import os
import shutil
import sys
import tempfile

import pytest
import torch
from hypothesis import settings

from gcasun import Counter
from gcasun.checkpoints.authors import import_authors
from gcasun.cli.main import main
from gcasun.engines.torch_engine import TorchEngine
from tests import authors_file
from tests.servers import serving

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    """One cache for every test, worker and process, so that each checkpoint is converted once."""
    if not hasattr(config, "workerinput"):
        folder = os.environ["GCASUN_CACHE_DIR"] = tempfile.mkdtemp()
        config.add_cleanup(lambda: shutil.rmtree(folder))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")


@pytest.fixture(scope="session")
def counter():
    return Counter.load()


@pytest.fixture(scope="session")
def server():
    with serving() as running:
        yield running


@pytest.fixture(scope="session")
def authors_checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("authors")
    torch.save(authors_file.state_dict(), folder / "gcasunet.pth")
    import_authors(folder / "gcasunet.pth", folder / "authors.safetensors")
    (folder / "gcasunet.pth").unlink()
    yield folder / "authors.safetensors"
    (folder / "authors.safetensors").unlink()


@pytest.fixture
def loaded(counter, monkeypatch):
    """Commands in this process get the session's counter, and do not compile their own."""
    monkeypatch.setattr(Counter, "load", lambda *_, **__: counter)


@pytest.fixture
def in_torch(monkeypatch):
    """Counters in this process skip the conversion, which is slow and has tests of its own."""

    def load_engine(checkpoint, device, *_, **__):
        return TorchEngine(checkpoint.network, checkpoint.metadata.network, device, "float32")

    monkeypatch.setattr("gcasun.counting.counter.load_engine", load_engine)


@pytest.fixture
def gcasun(monkeypatch, capsys):
    """Runs the command in this process, and gives its exit status, output and messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gcasun", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        gc.unfreeze()
        return ended.value.code, *capsys.readouterr()

    return run
