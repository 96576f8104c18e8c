"""`gcasun calibrate`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.cli.evaluate import read_and_tell
from gcasun.cli.shared import Device, Labels, Overwrite, Weights, check_free, messages


def calibrate(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...", help="Labelled photos that the weights never learnt from."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The checkpoint to write.")],
    weights: Weights = None,
    labels: Labels = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Fit a checkpoint's range and confidence to your photos. Its counts stay as they are."""
    from gcasun.evaluation import calibration
    from gcasun.evaluation.predictions import predict

    check_free(out, overwrite)
    found = [read_and_tell(source, labels).images for source in sources]
    images = [one for some in found for one in some if one.split != "train"]
    calibration.check_enough(len(images))
    pipeline = Counter.load(weights, device=device).pipeline
    marked = [one for one in images if one.points is not None and pipeline.metadata.network.guided]
    predictions = []
    for some, examples, name in ((images, 0, "No example"), (marked, 1, "One example")):
        shown = track(
            some, name, console=messages, transient=True, disable=not messages.is_terminal
        )
        predictions += predict(pipeline, shown, examples)
    said, plain = calibration.left_out(predictions), len(images)
    print(f"With no example: {calibration.check(predictions[:plain], said[:plain])}")
    if marked:
        print(f"With one example: {calibration.check(predictions[plain:], said[plain:])}")
    fitted = pipeline.metadata.model_copy(update={"calibration": calibration.fit(predictions)})
    load_checkpoint(locate_weights(weights)).save_as(out, fitted)
