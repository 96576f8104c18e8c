"""The images that `gcasun count` was given, and the names of their output files."""

from collections import Counter as Tally
from functools import cache
from pathlib import Path

from gcasun.errors import OptionError
from gcasun.imaging.decoders import SUFFIXES
from gcasun.imaging.folders import files_under
from gcasun.labels.labelled import folded


def named_images(paths: list[Path]) -> dict[Path, str]:
    """Each image, with a name for its output files that no other image has.

    A name is the path below the folder that was given, without its suffix. It keeps the suffix if
    another image in its folder has the same stem, even one that is not being counted now.
    """
    below: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            below[path] = Path(path.name)
            continue
        images = [file for file in files_under(path) if _is_image(file)]
        if not images:
            raise OptionError(f"There are no images in {path}.")
        below |= {file: file.relative_to(path) for file in images}

    @cache
    def stems_in(folder: Path) -> Tally[str]:
        return Tally(folded(file.stem) for file in folder.glob("*") if _is_image(file))

    names, taken = {}, set()
    for file, path in below.items():
        has_twin = stems_in(file.parent)[folded(file.stem)] > 1
        name, number = str(path if has_twin else path.with_suffix("")), 1
        while folded(name) in taken:
            number += 1
            name = f"{path}~{number}"
        taken.add(folded(name))
        names[file] = name
    return names


def _is_image(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES
