from pathlib import Path

import pytest

from gcasun.imaging.folders import files_under


@pytest.fixture
def photos(tmp_path):
    for name in ("photos/a.jpg", "photos/z/b.jpg", "elsewhere/c.jpg", "private.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path / "photos"


def listed(folder):
    return [path.relative_to(folder).as_posix() for path in files_under(folder)]


def test_links_are_followed_but_no_folder_is_listed_twice(photos):
    links = {"z/loop": "..", "z/again": "..", "up": "..", "alias": "z", "more": "../elsewhere"}
    for link, target in links.items():
        (photos / link).symlink_to(target)
    assert listed(photos) == ["a.jpg", "more/c.jpg", "z/b.jpg"]


def test_overlays_and_what_systems_hide_are_left_out(photos):
    (photos / "@eaDir").mkdir()
    for name in ("a.counted.png", "._a.jpg", "@eaDir/a.jpg", "hand.counted.csv"):
        (photos / name).touch()
    assert listed(photos) == ["a.jpg", "hand.counted.csv", "z/b.jpg"]


def test_a_folder_that_cannot_be_listed_is_an_error(photos, monkeypatch):
    def iterdir(folder, original=Path.iterdir):  # permissions would not stop root
        if folder.name == "z":
            raise PermissionError(13, "Permission denied", str(folder))
        return original(folder)

    monkeypatch.setattr(Path, "iterdir", iterdir)
    with pytest.raises(PermissionError, match="photos/z"):
        files_under(photos)
