"""An evaluation as one self-contained web page."""

import math
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader

from gcasun import Counter
from gcasun.counting.options import OverlayOptions
from gcasun.counting.report import as_base64
from gcasun.evaluation.scores import Evaluation, Prediction

_WORST_SHOWN = 12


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
            (one, as_base64(counter.count(one.labelled.path).overlay_file(drawn))) for one in worst
        ],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, "utf-8", "replace")
