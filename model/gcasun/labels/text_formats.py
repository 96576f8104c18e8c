"""Labels in text files, one to an image: YOLO and CARPK."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from gcasun.errors import DataError
from gcasun.labels.labelled import Entry, Mark

_NAME_LISTS = ("classes.txt", "obj.names")


def read_carpk(data: Path) -> Iterator[tuple[Path, Entry]]:
    """`data` holds Annotations, Images and ImageSets."""
    for split in ("train", "test"):
        for name in (data / "ImageSets" / f"{split}.txt").read_text("utf-8-sig").split():
            path = data / "Annotations" / f"{name}.txt"
            marks = [Mark.around("car", [float(n) for n in row[:4]]) for row in _rows(path)]
            yield path, Entry(f"../Images/{name}.png", marks, clamp=True, kind="cars", split=split)


def is_carpk(folder: Path) -> bool:
    return (folder / "Images").is_dir() and (folder / "ImageSets" / "test.txt").is_file()


@dataclass(frozen=True)
class Yolo:
    """What a YOLO folder says outside its label files."""

    names: dict[int, str]
    has_keypoints: bool = False
    finished: bool = False
    """Whether a data.yaml declares it a data set, in which an image without labels is empty."""

    @classmethod
    def describing(cls, files: list[Path]) -> "Yolo":
        for path in files:
            try:
                if path.suffix in (".yaml", ".yml"):
                    content = yaml.safe_load(path.read_bytes())
                    if isinstance(content, dict) and (names := content.get("names")):
                        numbered = names.items() if isinstance(names, dict) else enumerate(names)
                        return cls(
                            {int(n): str(v) for n, v in numbered}, "kpt_shape" in content, True
                        )
                elif path.name in _NAME_LISTS:
                    lines = path.read_text("utf-8-sig").splitlines()
                    return cls(dict(enumerate(line.strip() for line in lines)))
            except (yaml.YAMLError, ValueError, TypeError) as error:
                raise DataError(f"Cannot read the class names in {path}: {error}") from None
        return cls({})

    def read(self, path: Path) -> Iterator[Entry]:
        if path.name not in _NAME_LISTS:
            yield Entry(path.stem, [self._mark(row) for row in _rows(path)], normalised=True)

    def _mark(self, row: list[str]) -> Mark:
        number, *values = map(float, row)
        label = self.names.get(int(number), str(int(number)))
        if len(values) in (4, 5) or self.has_keypoints:  # a fifth is a detector's confidence
            x, y, width, height = values[:4]
            return Mark.around(
                label, [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
            )
        if len(values) < 6:
            raise ValueError(f"the line {' '.join(row)!r} is neither a box nor a polygon")
        return Mark.around(label, values[: len(values) // 2 * 2])


def _rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
