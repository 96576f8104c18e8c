"""`gcasun evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table

from gcasun import Counter, DataError
from gcasun.cli.shared import Device, Labels, Overwrite, Weights, check_free, messages, printable
from gcasun.engines.engine import Precision

if TYPE_CHECKING:
    from gcasun.evaluation.scores import Evaluation
    from gcasun.labels.labelled import Labelled
    from gcasun.labels.readers import LabelSet


def evaluate(
    data: Annotated[Path, typer.Argument(help="A folder of labelled images, or a label file.")],
    weights: Weights = None,
    split: Annotated[str | None, typer.Option(help="train, val, test or all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="Write a web page of the errors here.")
    ] = None,
    examples: Annotated[
        int,
        typer.Option(min=0, help="Mark this many objects of each class, drawn from the labels."),
    ] = 0,
    clicks: Annotated[bool, typer.Option("--clicks", help="Mark points, and not boxes.")] = False,
    labels: Labels = None,
    device: Device = "auto",
    precision: Annotated[Precision, typer.Option(help="Of the network's arithmetic.")] = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Measure the counting error on labelled images, as the service would count them."""
    from gcasun.evaluation.html_report import is_report, write_report
    from gcasun.evaluation.predictions import predict
    from gcasun.evaluation.scores import summarise

    if report:
        check_free(report, overwrite or is_report(report))
    found = read_and_tell(data, labels)
    if split is None and len(found.splits) > 1:
        raise DataError(
            f"{data} has splits. Choose with --split: {', '.join(found.splits)} or all."
        )
    counter = Counter.load(weights, device=device, precision=precision)
    quiet = not messages.is_terminal
    images = track(
        found.split(split or "all"), "Counting", console=messages, transient=True, disable=quiet
    )
    predictions = predict(counter.pipeline, images, examples, clicks=clicks)
    evaluation = summarise(predictions, counter.pipeline.model_id)
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        Console(markup=False, emoji=False).print(_table(evaluation))
    if report:
        write_report(report, evaluation, predictions, counter)


def read_and_tell(data: Path, labels: list[str] | None) -> LabelSet:
    from gcasun.labels.readers import read_labels

    found = read_labels(data, labels or (), all_classes=True)
    if not labels and (classes := sorted({c for one in found.images for c in one.classes})):
        named = printable(", ".join(classes))
        messages.print(f"All of these classes count: {named}. Choose among them with --label.")
    for reason, images in (("no labels", found.unlabelled), ("a COCO crowd", found.crowded)):
        if images:
            first = printable(images[0])
            messages.print(f"Left out, having {reason}: {len(images)} images, such as {first}.")
    return found


def read_validation(data: Path, labels: list[str] | None) -> list[Labelled]:
    found = read_and_tell(data, labels)
    return found.split("val" if found.splits else "all")


def _table(evaluation: Evaluation) -> Table:
    table = Table("", title=evaluation.model)
    optional = {"Point F1": "point_f1", "Box AP": "box_ap50", "Kind error": "kind_error"}
    shown = {name: key for name, key in optional.items() if getattr(evaluation, key) is not None}
    for name in ("Images", "MAE", "RMSE", "Median error", *shown):
        table.add_column(name, justify="right")
    by_kind = evaluation.by_kind if len(evaluation.by_kind) > 1 else {}
    for section in (by_kind, evaluation.by_count, {"all": evaluation}):
        for name, scores in section.items():
            figures = [getattr(scores, key) for key in shown.values()]
            table.add_row(
                printable(name),
                str(scores.images),
                f"{scores.mae:.2f}",
                f"{scores.rmse:.2f}",
                f"{scores.median_relative_error:.1%}",
                *("" if figure is None else f"{figure:.2f}" for figure in figures),
            )
        table.add_section()
    if by_kind:
        table.caption = f"Median error, averaged over kinds: {evaluation.mean_of_kind_medians:.1%}"
    return table
