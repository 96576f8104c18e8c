"""An evaluation as one self-contained web page."""

import math
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader

from gcasun import Counter
from gcasun.atomic import write_atomically
from gcasun.counting.options import OverlayOptions
from gcasun.counting.report import as_base64
from gcasun.evaluation.predictions import Prediction
from gcasun.evaluation.scores import Evaluation

_WORST_SHOWN = 12
_SIGNATURE = b'<meta name="generator" content="gcasun evaluate">'
_HEAD_BYTES = 512  # the template has the signature within these


def is_report(path: Path) -> bool:
    """Whether `write_report` made this file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _SIGNATURE in file.read(_HEAD_BYTES)


def write_report(
    path: Path, evaluation: Evaluation, predictions: Sequence[Prediction], counter: Counter
) -> None:
    drawn = OverlayOptions(style="dots", size=640, format="jpeg")
    worst = sorted(predictions, key=lambda one: -abs(one.error))[:_WORST_SHOWN]
    most = max(10, *(max(one.estimate, one.labelled.count) for one in predictions))
    pages = Environment(loader=PackageLoader("gcasun.evaluation"), autoescape=True)
    page = pages.get_template("report.html").render(
        evaluation=evaluation,
        predictions=predictions,
        along=lambda count: round(400 * math.log1p(count) / math.log1p(1.15 * most), 1),
        ticks=[tick for tick in (0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10000) if tick <= most],
        worst=[
            (one, as_base64(counter.count_with(one.labelled.path, one.options).overlay_file(drawn)))
            for one in worst
        ],
    )
    write_atomically(path, page.encode("utf-8", "replace"))
