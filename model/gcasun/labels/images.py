"""Finds the image that a label file means."""

import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from gcasun.errors import DataError
from gcasun.imaging.decoders import SUFFIXES
from gcasun.labels.labelled import Entry, folded, tidy


class ImageIndex:
    """Label files name images by a path on some other machine, by a name, or by a stem."""

    def __init__(self, files: list[Path]) -> None:
        self.paths = [path for path in files if path.suffix.lower() in SUFFIXES]
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in self.paths:
            self._by_name[folded(path.name)].append(path)
            self._by_name[folded(path.stem)].append(path)

    def __contains__(self, name: str) -> bool:
        return folded(PureWindowsPath(name).name) in self._by_name

    def labelled_by(self, entry: Entry, label_file: Path) -> Path:
        """A pair that was renamed together still has the old name inside the label file."""
        if entry.own_file and label_file.stem in self:
            named = PureWindowsPath(entry.image)
            agrees = folded(label_file.stem) in (folded(named.stem), folded(named.name))
            if not agrees or not (entry.image in self or _at(named, label_file)):
                return self.find(label_file.stem, label_file)
        return self.find(entry.image, label_file)

    def find(self, name: str, label_file: Path) -> Path:
        named = PureWindowsPath(name)  # which takes both kinds of slash
        if exact := _at(named, label_file):
            return exact
        folder = folded(os.path.normpath(label_file.parent / named.parent.as_posix()))
        backwards = [folded(part) for part in reversed(named.parent.parts)]

        def likeness(path: Path) -> tuple[int, ...]:
            own = [folded(part) for part in reversed(path.parent.parts)]
            return (
                folded(str(path.parent)) == folder,
                len(os.path.commonprefix([own, backwards])),  # noqa: RUF071
                len(set(path.parts) & {*label_file.parts, *words(label_file.stem)}),
                path.parent == label_file.parent,
                tidy(named.name) in (tidy(path.name), tidy(path.stem)),
            )

        candidates = sorted(self._by_name.get(folded(named.name), ()), key=likeness, reverse=True)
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


def _at(named: PureWindowsPath, label_file: Path) -> Path | None:
    """The image, if the name is a true path from the label file's folder."""
    path = label_file.parent / named.as_posix()
    if path.suffix.lower() not in SUFFIXES or not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return None
    plain = Path(os.path.normpath(path))  # which is elsewhere if ".." follows a link
    return plain if plain.is_file() and plain.samefile(path) else path.resolve()
