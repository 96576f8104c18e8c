"""How `gcasun count` prints its results."""

import csv
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gcasun.cli.shared import printable
from gcasun.counting.options import CountOptions
from gcasun.counting.report import Report
from gcasun.labels.cells import text_cell


@dataclass(frozen=True)
class Row:
    file: Path
    result: Report | None = None
    error: str | None = None


def print_text(rows: Iterable[Row]) -> None:
    for row in rows:
        if not (result := row.result):
            continue
        fields = [str(result.count), printable(row.file)]
        fields += [f"{name}={one.count}" for name, one in (result.regions or {}).items()]
        if result.range:
            fields.append(f"range={result.range.low}-{result.range.high}")
        if result.confidence is not None:
            fields.append(f"confidence={result.confidence:.2f}")
        fields += [f"kind:{name}={one.count}" for name, one in (result.kinds or {}).items()]
        print(*fields, sep="\t")


def print_json(rows: Iterable[Row]) -> None:
    """In the shape of /count/batch."""
    results = [
        {"file": str(row.file), "result": row.result.model_dump(exclude_none=True)}
        if row.result
        else {"file": str(row.file), "error": {"detail": row.error}}
        for row in rows
    ]
    print(json.dumps({"results": results}))


def print_csv(rows: Iterable[Row], options: CountOptions) -> None:
    kinds = list(options.examples) if isinstance(options.examples, dict) else []
    if not kinds and "kinds" in options.include:  # the header must wait for the last count
        rows = list(rows)
        found = (name for row in rows if row.result for name in row.result.kinds or ())
        kinds = list(dict.fromkeys(found))
    columns = ["file", "count", "estimate", *(f"region:{name}" for name in options.regions)]
    columns += ["warnings", "error", "range_low", "range_high", "confidence"]
    columns += [f"kind:{name}" for name in kinds]
    table = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    table.writeheader()
    for row in rows:
        texts = {"file": row.file, "error": row.error or ""}
        cells = _cells(row.result, kinds) if row.result else {}
        table.writerow(cells | {name: text_cell(printable(text)) for name, text in texts.items()})


def _cells(result: Report, kinds: list[str]) -> dict[str, object]:
    counts = dict.fromkeys(kinds, 0) | {k: one.count for k, one in (result.kinds or {}).items()}
    return {
        "count": result.count,
        "estimate": result.estimate,
        **{f"region:{name}": one.count for name, one in (result.regions or {}).items()},
        "warnings": " ".join(warning.code for warning in result.warnings),
        "range_low": result.range and result.range.low,
        "range_high": result.range and result.range.high,
        "confidence": result.confidence,
        **{f"kind:{name}": counts[name] for name in kinds},
    }
