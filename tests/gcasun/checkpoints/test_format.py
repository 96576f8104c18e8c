import json
import re
import zlib

import pytest
import safetensors.torch
import torch

from gcasun import CheckpointError, Counter
from gcasun.atomic import write_atomically
from gcasun.checkpoints.authors import METADATA
from gcasun.checkpoints.format import load_checkpoint, save_checkpoint
from tests.small_weights import GUIDED, PLAIN

IMAGES = torch.linspace(0, 99, 3 * 384 * 384).sin().abs().view(1, 3, 384, 384)


def test_a_format_1_checkpoint_opens_whole_and_survives_saving(tmp_path):
    """Users have such files. Never regenerate this one: a new format gets a migration."""
    old = load_checkpoint(PLAIN)
    save_checkpoint(tmp_path / "copy", old.network, old.metadata)
    for checkpoint in (old, load_checkpoint(tmp_path / "copy")):
        assert checkpoint.network(IMAGES).sum().item() == pytest.approx(35.8199, rel=1e-4)
        assert checkpoint.metadata.preprocessing.stride_px == 320
        assert checkpoint.metadata.training[0].data == ("none",)


@torch.no_grad()
def test_a_format_2_checkpoint_opens_whole_and_survives_saving(tmp_path):
    """Never regenerate this one either."""
    old = load_checkpoint(GUIDED)
    save_checkpoint(tmp_path / "copy", old.network, old.metadata)
    for checkpoint in (old, load_checkpoint(tmp_path / "copy")):
        network = checkpoint.network
        context = network.relate(network.encode(IMAGES)[0], network.prior(IMAGES))
        query = torch.cat([context.appearance[0, 5, 7], torch.tensor([1, 0, 0, 1, 0.5])])
        sums = [one.abs().sum().item() for one in network.read(context, query[None, None])]
        assert sums == pytest.approx([37.7122, 4089.21, 440.054, 14.4095, 3444.43], rel=5e-5)
        assert network(IMAGES).sum().item() == pytest.approx(37.6954, rel=5e-5)
        assert checkpoint.metadata.preprocessing.clear_error == 0.05
        assert checkpoint.metadata.calibration.quantiles == (-4, -0.7, 0, 0.7, 4)


def test_the_prior_is_kept_in_8_bits_to_a_step_of_each_row(tmp_path):
    small, name = load_checkpoint(GUIDED), "prior.vit.blocks.0.mlp.fc1.weight"
    weights = small.network.state_dict()[name]
    weights.normal_(generator=torch.Generator().manual_seed(0))
    weights *= torch.logspace(-4, 2, len(weights))[:, None]
    weights[5] = 0
    save_checkpoint(tmp_path / "saved", small.network, small.metadata)
    assert safetensors.torch.load_file(tmp_path / "saved")[name].dtype == torch.int8
    errors = (load_checkpoint(tmp_path / "saved").network.state_dict()[name] - weights).abs()
    assert (errors.amax(1) <= weights.abs().amax(1) / 127).all()


@pytest.mark.parametrize("share_of_a_step", [0, 0.2])
def test_8_bits_keep_a_small_update_on_average_and_add_none(tmp_path, share_of_a_step):
    small, name = load_checkpoint(GUIDED), "prior.vit.blocks.0.mlp.fc1.weight"
    weights = small.network.state_dict()[name]
    before, steps = weights.clone(), weights.abs().amax(1, keepdim=True) / 127
    weights += share_of_a_step * steps
    save_checkpoint(tmp_path / "saved", small.network, small.metadata)
    moves = (load_checkpoint(tmp_path / "saved").network.state_dict()[name] - before) / steps
    assert moves.mean() == pytest.approx(share_of_a_step, abs=0.03)
    assert share_of_a_step or moves.abs().max() < 1e-3


def test_the_authors_network_in_format_1_gets_what_format_2_says_of_it(tmp_path):
    fields = METADATA.model_dump(mode="json", exclude={"calibration"})
    for new in "parts", "prior", "signed_density", "needs_float32", "largest_batch":
        del fields["network"][new]
    del fields["preprocessing"]["clear_error"]
    described = json.dumps({"format_version": 1, "crc32": zlib.crc32(bytes(4))} | fields)
    safetensors.torch.save_file({"a": torch.zeros(1)}, tmp_path / "old", {"gcasun": described})
    assert load_checkpoint(tmp_path / "old").metadata == METADATA


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: re.sub(rb'(format_version\\": )\d', rb"\g<1>9", data), "Upgrade"),
        (lambda data: data.replace(b"crc32", b"crc33"), "metadata"),
        (lambda data: data.replace(b'"head.bias"', b'"head.bips"'), "head.bias is missing"),
        (lambda data: safetensors.torch.save({"a": torch.zeros(1)}), "not a gcasun"),
    ],
)
@pytest.mark.parametrize("weights", [PLAIN, GUIDED])
def test_a_damaged_checkpoint_is_refused_with_its_cause(
    tmp_path, weights, damage, message, in_torch
):
    (tmp_path / "bad").write_bytes(damage(weights.read_bytes()))
    with pytest.raises(CheckpointError, match=message):
        Counter.load(tmp_path / "bad")


def test_a_fault_that_only_the_conversion_finds_is_told_as_well(tmp_path):
    (tmp_path / "bad").write_bytes(PLAIN.read_bytes().replace(b'"head.bias"', b'"head.bips"'))
    with pytest.raises(CheckpointError, match=r"^In the checkpoint .* head.bias is missing.$"):
        Counter.load(tmp_path / "bad", device="cpu")


@pytest.mark.parametrize(
    ("weights", "old", "new", "message"),
    [
        (GUIDED, b": 320", b": 328", "checksum"),
        (GUIDED, b": -1.5", b": -2.5", "checksum"),
        (PLAIN, b"encoder_widths", b"encoder_wydths", "metadata"),
    ],
)
def test_changed_metadata_is_refused(tmp_path, weights, old, new, message):
    (tmp_path / "bad").write_bytes(weights.read_bytes().replace(old, new, 1))
    with pytest.raises(CheckpointError, match=message):
        load_checkpoint(tmp_path / "bad")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left")

    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
