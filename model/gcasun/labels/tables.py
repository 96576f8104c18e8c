"""Labels in CSV, as a spreadsheet saves it: image,x,y or image,count."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from gcasun.labels.cells import from_text_cell
from gcasun.labels.labelled import Entry, Mark, tidy

SIDES = ("left", "top", "right", "bottom")
_SYNONYMS = {"file": "image", "filename": "image", "class": "label"}
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")
_GROUPED = re.compile(
    r"[-+]?\d{1,3}(?P<gap>[\s.,'\u2019])\d{3}((?P=gap)\d{3})*((?!(?P=gap))[.,]\d*)?"
)


def read_table(path: Path) -> Iterator[Entry]:
    delimiter, rows = _rows(path.read_text("utf-8-sig"))
    cells = [row.get(name, "") for _, row in rows for name in ("x", "y", "count", *SIDES)]
    decimal_marks = {
        mark[0]
        for cell in cells
        if not _MAYBE_THOUSANDS.fullmatch(cell) and (mark := re.search(r"[.,](?=\d*$)", cell))
    } or {"," if delimiter == ";" else "."}

    marks: dict[str, list[Mark]] = {}
    spellings: dict[str, str] = {}
    for line, row in rows:
        if not (name := from_text_cell(row["image"])):
            raise ValueError(f"line {line} names no image")
        image = spellings.setdefault(tidy(name), name)
        if row.get("frame", "") not in ("", "0"):
            raise ValueError(f"line {line} is of frame {row['frame']}; save that frame as an image")
        if "x" not in row:
            count = _number(row["count"], line, decimal_marks)
            if count < 0 or not count.is_integer():
                raise ValueError(f"the count {row['count']!r} on line {line} is not a whole number")
            yield Entry(image, count=int(count), kind=row.get("kind") or None)
            continue
        marks.setdefault(image, [])
        if row["x"] or row["y"]:  # both blank: an image with no objects
            point = [_number(row[axis], line, decimal_marks) for axis in "xy"]
            sides = [_number(row[side], line, decimal_marks) for side in SIDES if row.get(side)]
            label = from_text_cell(row.get("label", ""))
            marks[image].append(Mark.around(label, sides if len(sides) == 4 else point, point))
    yield from (Entry(image, own) for image, own in marks.items())


def _number(cell: str, line: int, decimal_marks: set[str]) -> float:
    """`decimal_marks` are those that the file's other numbers have."""
    if _MAYBE_THOUSANDS.fullmatch(cell) and (
        cell[-4] not in decimal_marks or decimal_marks > {"."}
    ):
        raise ValueError(
            f"{cell!r} on line {line} could be a decimal or thousands; "
            "save numbers without a thousands separator"
        )
    if _PLAIN.fullmatch(cell):
        return float(cell.replace(",", "."))
    if grouped := _GROUPED.fullmatch(cell):
        return float(cell.replace(grouped["gap"], "").replace(",", "."))
    raise ValueError(f"{cell!r} on line {line} is not a number")


def _rows(text: str) -> tuple[str, list[tuple[int, dict[str, str]]]]:
    """The delimiter at which some line is a header of ours, and the numbered rows below that."""
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        lines = ([cell.strip() for cell in cells] for cells in reader)
        for header in lines:
            names = [_SYNONYMS.get(name.lower(), name.lower()) for name in header]
            if {"image", "x", "y"} <= set(names) or (
                {"image", "count"} <= set(names) and "x" not in names
            ):
                rows = []
                for cells in lines:
                    if any(cells[len(names) :]):
                        raise ValueError(f"line {reader.line_num} has more cells than the header")
                    if any(cells) and cells != header:
                        rows.append(
                            (
                                reader.line_num,
                                dict(zip(names, cells + [""] * len(names), strict=False)),
                            )
                        )
                return delimiter, rows
    return ",", []
