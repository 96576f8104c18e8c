"""How `gcasun count` writes its results."""

import csv
import json
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gcasun import Result
from gcasun.cli.shared import printable
from gcasun.counting.report import Report


@dataclass(frozen=True)
class Row:
    file: Path
    result: Report | None = None
    error: str | None = None


def print_text(rows: Iterable[Row]) -> None:
    for row in rows:
        if row.result:
            regions = (f"\t{name}={one.count}" for name, one in (row.result.regions or {}).items())
            print(f"{row.result.count}\t{printable(row.file)}{''.join(regions)}")


def print_json(rows: Iterable[Row]) -> None:
    """In the shape of /count/batch."""
    results = [
        {"file": str(row.file), "result": row.result.model_dump(exclude_none=True)}
        if row.result
        else {"file": str(row.file), "error": {"detail": row.error}}
        for row in rows
    ]
    print(json.dumps({"results": results}))


def print_csv(rows: Iterable[Row], regions: Sequence[str]) -> None:
    table = csv.writer(sys.stdout, lineterminator="\n")
    columns = ["file", "count", "estimate", *(f"region:{name}" for name in regions), "warnings"]
    table.writerow([*columns, "error"])
    for row in rows:
        cells: list[object] = [""] * (len(columns) - 1)
        if result := row.result:
            counts = [one.count for one in (result.regions or {}).values()]
            cells = [
                result.count,
                result.estimate,
                *counts,
                " ".join(w.code for w in result.warnings),
            ]
        table.writerow([_as_text(row.file), *cells, _as_text(row.error or "")])


def labelme_json(result: Result, image: Path, destination: Path) -> bytes:
    shapes: list[dict[str, object]] = [
        {"label": "object", "points": [point], "group_id": None, "shape_type": "point", "flags": {}}
        for point in result.points.round(2).tolist()
    ]
    content: dict[str, object] = {
        "version": "5.5.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": Path(os.path.relpath(image, destination.parent)).as_posix(),
        "imageData": None,
        "imageHeight": result.height,
        "imageWidth": result.width,
    }
    return json.dumps(content, indent=2).encode()


def _as_text(value: object) -> str:
    """A spreadsheet would run a cell that starts as a formula does."""
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
