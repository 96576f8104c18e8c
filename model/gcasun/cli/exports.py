"""The label files that `gcasun count` writes: where each goes, and what it may replace."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from gcasun import OptionError, Result
from gcasun.atomic import write_atomically
from gcasun.cli.shared import check_free
from gcasun.counting.options import CountOptions
from gcasun.labels import writers
from gcasun.labels.labelme import is_labelme
from gcasun.labels.stand_ins import stand_in
from gcasun.labels.writers import Found
from gcasun.labels.yolo_dataset import read_data_yaml


def found_in(file: Path, result: Result) -> Found:
    return Found(
        file,
        result.width,
        result.height,
        result.points,
        result.boxes,
        result.scores,
        result.kinds,
        list(result.kind_counts),
    )


@dataclass
class Exports:
    """Labels may hold a user's corrections, so none is replaced without `overwrite`."""

    options: CountOptions
    overwrite: bool
    objects: Path | None = None
    coco: Path | None = None
    yolo: Path | None = None
    labelme: Path | None = None
    _images: list[Found] = field(default_factory=list)
    _yolo_names: list[str] = field(default_factory=list)
    _yolo_files: set[Path] = field(default_factory=set)

    def begin(self, sources: Iterable[Path]) -> None:
        """Refuses now what would otherwise fail after all the counting."""
        if self.options.frame and (self.coco or self.yolo or self.labelme):
            raise OptionError(
                "COCO, YOLO and LabelMe labels are of an image's first frame. "
                "Use --objects, or save the frame as an image."
            )
        if self.objects and self.coco and self.objects.resolve() == self.coco.resolve():
            raise OptionError("Give --objects and --coco a file each.")
        if self.yolo and any(self.yolo.resolve().is_relative_to(s.resolve()) for s in sources):
            raise OptionError(
                "--yolo copies the images, which later counts of their folder would find twice. "
                "Give it a folder outside."
            )
        description = self.yolo and self.yolo / "data.yaml"
        for file in filter(None, (self.objects, self.coco, description)):
            check_free(file, self.overwrite)
        if description and description.exists() and (earlier := read_data_yaml(description)):
            # Label files that are not replaced still go by these numbers.
            most = max(earlier.names, default=-1)
            self._yolo_names = [earlier.names.get(n, str(n)) for n in range(most + 1)]

    def check_possible(self, found: Found) -> None:
        if self.yolo and found.boxes is None:
            raise OptionError(
                "YOLO labels are boxes, and these weights give only points. "
                "Use --coco, --objects or --labelme, which hold points."
            )

    def add(self, found: Found, name: str) -> None:
        if self.labelme:
            self._write_labelme(found, self.labelme / f"{name}.json")
        if self.yolo:
            self._write_yolo(found, self.yolo, name)
        if self.objects or self.coco:
            self._images.append(found)

    def finish(self) -> None:
        """With no image counted, an earlier file is worth more than an empty one."""
        if self._images and self.objects:
            table = writers.objects_csv(self._images, self.objects, self.options.frame)
            write_atomically(self.objects, table)
        if self._images and self.coco:
            write_atomically(self.coco, writers.coco_json(self._images, self.coco))

    def _write_labelme(self, found: Found, file: Path) -> None:
        if file.is_file() and not _may_label(file, found.image):
            raise OptionError(f"{file} is not this image's LabelMe file. Choose another folder.")
        check_free(file, self.overwrite)
        picture = stand_in(found.image, self.options.channel)
        write_atomically(file, writers.labelme_json(found, file, picture))

    def _write_yolo(self, found: Found, folder: Path, name: str) -> None:
        images = (folder / "images").resolve()
        copy, picture = found.image.parent.resolve() / found.image.name, None
        if not copy.is_relative_to(images):  # else it is in its place already
            picture = stand_in(found.image, self.options.channel)
            copy = images / f"{name}{'.jpg' if picture else found.image.suffix}"
            picture = picture or found.image.read_bytes()
            check_free(copy, self.overwrite)
        labels = folder / "labels" / copy.relative_to(images).with_suffix(".txt")
        if labels in self._yolo_files:
            raise OptionError(f"{labels} labels another image of the same name. Rename one.")
        check_free(labels, self.overwrite)
        self._yolo_files.add(labels)
        if new := [kind for kind in found.classes if kind not in self._yolo_names]:
            write_atomically(folder / "data.yaml", writers.data_yaml(self._yolo_names + new))
            self._yolo_names += new
        # The labels first: to YOLO, an image without any is empty.
        write_atomically(labels, writers.yolo_text(found, self._yolo_names))
        if picture:
            write_atomically(copy, picture)


def _may_label(file: Path, image: Path) -> bool:
    """Whether the file is LabelMe's, and not that of another image which still exists."""
    try:
        content = json.loads(file.read_bytes())
    except ValueError:
        return not file.stat().st_size
    if not is_labelme(content):
        return False
    named = file.parent / str(content["imagePath"]).replace("\\", "/")
    return not named.exists() or named.samefile(image)
