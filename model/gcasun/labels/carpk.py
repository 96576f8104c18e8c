"""Reads the CARPK benchmark, and PUCPR+, which comes in the same archive and layout."""

from collections.abc import Iterator
from pathlib import Path

from gcasun.labels.faults import lines_of, reading
from gcasun.labels.labelled import Entry, Mark


def devkits(files: list[Path]) -> list[Path]:
    """The folders that hold Annotations, Images and ImageSets."""
    texts = {file.parent for file in files if file.suffix == ".txt"}
    folders = [folder.parent for folder in sorted(texts) if folder.name == "Annotations"]
    return [one for one in folders if (one / "ImageSets" / "test.txt").is_file()]


def read_carpk(data: Path) -> Iterator[tuple[Path, Entry]]:
    kit = data.parent.name
    kind = kit.removesuffix("_devkit") if kit.endswith("_devkit") else "cars"
    for split in ("train", "test"):
        for name in lines_of(data / "ImageSets" / f"{split}.txt"):
            path = data / "Annotations" / f"{name}.txt"
            with reading(path):
                marks = [Mark.around("car", line.split()[:4]) for line in lines_of(path)]
            yield path, Entry(f"../Images/{name}", marks, clamp=True, kind=kind, split=split)
