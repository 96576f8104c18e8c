import pytest
import safetensors.torch
import torch

from gcasun import CheckpointError, Counter
from gcasun.atomic import write_atomically
from gcasun.checkpoints.format import load_checkpoint, save_checkpoint
from gcasun.checkpoints.locate import locate_weights
from tests.authors_file import DATA


def test_a_format_1_checkpoint_opens_whole_and_survives_saving(tmp_path):
    """Users have such files. Never regenerate this one: a new format gets a migration."""
    old = load_checkpoint(DATA / "format_1.safetensors")
    save_checkpoint(tmp_path / "copy", old.network, old.metadata)
    images = torch.linspace(0, 99, 3 * 384 * 384).sin().abs().view(1, 3, 384, 384)
    for checkpoint in (old, load_checkpoint(tmp_path / "copy")):
        assert checkpoint.network(images).sum().item() == pytest.approx(35.8199, rel=1e-4)
        assert checkpoint.metadata.preprocessing.stride_px == 320
        assert checkpoint.metadata.training[0].data == ("none",)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: data.replace(b'format_version\\": 1', b'format_version\\": 9'), "Upgrade"),
        (lambda data: data.replace(b"encoder_widths", b"encoder_wydths"), "metadata"),
        (lambda data: data.replace(b'"head.bias"', b'"head.bips"'), "head.bias is missing"),
        (lambda data: safetensors.torch.save({"a": torch.zeros(1)}), "not a gcasun"),
    ],
)
def test_a_damaged_checkpoint_is_refused_with_its_cause(tmp_path, damage, message):
    (tmp_path / "bad").write_bytes(damage(locate_weights(None).read_bytes()))
    with pytest.raises(CheckpointError, match=message):
        Counter.load(tmp_path / "bad")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left")

    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
