"""What a YOLO data set says outside its label files: data.yaml, or a list of class names."""

import os
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from gcasun.labels.faults import reading
from gcasun.labels.splits import split_named

YAML_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class Dataset:
    file: Path
    names: dict[int, str]
    has_keypoints: bool = False
    splits: dict[str, list[Path]] = field(default_factory=dict)
    """The folders of images, and the lists of them."""

    @property
    def finished(self) -> bool:
        """Whether a data.yaml declares it a data set, in which an image without labels is empty."""
        return self.file.suffix.lower() in YAML_SUFFIXES

    @property
    def root(self) -> Path:
        """The folder that holds its images and its labels."""
        places = [place for own in self.splits.values() for place in own]
        if all(place.is_relative_to(self.file.parent) for place in places):
            return self.file.parent
        common = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in places]))
        return next((up.parent for up in (common, *common.parents) if up.name == "images"), common)


def read_name_list(file: Path) -> Dataset:
    with reading(file):
        lines = file.read_text("utf-8-sig").splitlines()
    return Dataset(file, dict(enumerate(line.strip() for line in lines)))


def read_data_yaml(file: Path) -> Dataset | None:
    """None for a YAML file about something else."""
    with reading(file):
        content = yaml.load(file.read_bytes(), yaml.BaseLoader)  # a class may be named no, or 1.10
        if not isinstance(content, dict) or not (
            content.get("names") or {"nc", "train"} <= content.keys()
        ):
            return None
        names = content.get("names") or ()
        if isinstance(names, str):
            raise ValueError("names must be a list, as in names: [pill]")
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        classes = {int(number): str(name) for number, name in numbered}
        return Dataset(file, classes, "kpt_shape" in content, _splits(file, content))


def _splits(file: Path, content: dict[str, Any]) -> dict[str, list[Path]]:
    bases = [file.parent / PureWindowsPath(content.get("path") or "").as_posix(), file.parent]
    found: dict[str, list[Path]] = {}
    for key in ("train", "val", "valid", "validation", "test"):
        stated = content.get(key) or []
        for name in [stated] if isinstance(stated, str) else stated:
            split = split_named(key) or key
            if place := _located(name, bases):
                found.setdefault(split, []).append(place)
            elif split == "val" and name.endswith(".txt"):  # its images would be trained on
                raise ValueError(f"its list of validation images, {name}, is missing")
    return found


def _located(name: str, bases: list[Path]) -> Path | None:
    """The longest end of the path that exists here: many were written on another machine."""
    parts = Path(PureWindowsPath(name).as_posix()).parts
    for start in range(len(parts) or 1):
        for base in bases:
            if os.path.exists(place := base.joinpath(*parts[start:])):  # noqa: PTH110 (never raises)
                return Path(os.path.normpath(place))
    return None
