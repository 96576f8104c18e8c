"""Finds the image that a label file means."""

import os
import unicodedata
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from gcasun.errors import DataError
from gcasun.imaging.decoders import SUFFIXES


class ImageIndex:
    """Label files name images by a path on some other machine, by a name, or by a stem."""

    def __init__(self, files: list[Path]) -> None:
        self.paths = [path for path in files if path.suffix.lower() in SUFFIXES]
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in self.paths:
            self._by_name[_folded(path.name)].append(path)
            self._by_name[_folded(path.stem)].append(path)

    def __contains__(self, name: str) -> bool:
        return _folded(name) in self._by_name

    def find(self, name: str, label_file: Path) -> Path:
        named = PureWindowsPath(name)  # which takes both kinds of slash
        beside = label_file.parent / named.as_posix()
        if beside.is_file():
            return Path(os.path.normpath(beside))

        def likeness(path: Path) -> tuple[int, int]:
            tail = os.path.commonprefix([path.parent.parts[::-1], named.parent.parts[::-1]])  # noqa: RUF071
            return len(tail), len(set(path.parts) & {*label_file.parts, *words(label_file.stem)})

        candidates = sorted(self._by_name.get(_folded(named.name), ()), key=likeness, reverse=True)
        if not candidates:
            raise DataError(f"{label_file} labels the image {name}, which is not in the folder.")
        if len(candidates) > 1 and likeness(candidates[0]) == likeness(candidates[1]):
            raise DataError(
                f"{label_file} labels {name}, which could be {candidates[0]} or {candidates[1]}. "
                "Remove or rename one."
            )
        return candidates[0]


def words(name: str) -> list[str]:
    return "".join(c if c.isalpha() else " " for c in name.lower()).split()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
