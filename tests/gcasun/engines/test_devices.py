import pytest
import torch

from gcasun import DeviceError
from gcasun.engines import devices
from gcasun.engines.devices import resolve_device


@pytest.fixture
def machine(monkeypatch):
    def with_(driver=13, built="13.0", gpus=2, capability=(8, 0)):
        monkeypatch.setattr(devices, "_driver_cuda", lambda: driver)
        monkeypatch.setattr(torch.version, "cuda", built)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_100", "sm_75", "sm_90a"])

    return with_


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(DeviceError, match=name):
        resolve_device(name)


def test_a_gpu_that_works_is_taken(machine):
    machine(capability=(7, 5))
    names = ["auto", "cuda", "cuda:1", "cpu"]
    assert list(map(resolve_device, names)) == ["cuda:0", "cuda:0", "cuda:1", "cpu"]
    with pytest.raises(DeviceError, match="finds 2 CUDA GPUs"):
        resolve_device("cuda:2")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"built": None}, "for the CPU alone"),
        ({"driver": 12}, "needs a driver for CUDA 13, and the driver is for CUDA 12"),
        ({"gpus": 0}, "finds 0 CUDA GPUs"),
        ({"capability": (7, 0)}, "capability 7.0, and this torch needs 7.5"),
    ],
)
def test_a_gpu_that_cannot_work_is_refused_or_passed_over_with_its_cause(
    machine, caplog, fault, message
):
    machine(**fault)
    with pytest.raises(DeviceError, match=message):
        resolve_device("cuda")
    assert resolve_device("auto") == "cpu"
    assert message in caplog.text


def test_a_machine_with_no_driver_is_told_only_if_it_asks_for_a_gpu(machine, caplog):
    machine(driver=None)
    assert (resolve_device("auto"), caplog.text) == ("cpu", "")
    with pytest.raises(DeviceError, match="driver was not found"):
        resolve_device("cuda")
