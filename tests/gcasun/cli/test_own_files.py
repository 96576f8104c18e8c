"""A command replaces only what it made itself, or was told to."""

import errno
import os

import pytest

from gcasun.atomic import write_atomically
from tests.pictures import write_labelled


def test_a_report_replaces_an_earlier_report_and_nothing_else(tmp_path, gcasun, loaded):
    write_labelled(tmp_path, [5])
    labels = tmp_path / "points.json"
    before = labels.read_bytes()
    status, _, messages = gcasun("evaluate", tmp_path, "--report", labels)
    assert (status, "--overwrite" in messages, labels.read_bytes()) == (1, True, before)

    page = tmp_path / "page.html"
    page.write_text("mine")
    assert gcasun("evaluate", tmp_path, "--report", page, "--overwrite")[0] == 0
    assert gcasun("evaluate", tmp_path, "--report", page)[0] == 0
    assert "<svg" in page.read_text()


def test_a_full_disk_leaves_the_old_file_and_names_it(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "a.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*a\.json"):
        write_atomically(tmp_path / "a.json", b"new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.json", "old")]


def test_a_link_is_written_through_and_a_long_name_fits(tmp_path):
    target = tmp_path / ("a" * 255)
    (tmp_path / "link").symlink_to(target)
    write_atomically(tmp_path / "link", b"new")
    assert target.read_bytes() == b"new"
