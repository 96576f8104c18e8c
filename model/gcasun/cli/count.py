"""`gcasun count`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from gcasun import Counter, ImageError, OptionError
from gcasun.cli import outputs
from gcasun.cli.batch import Batch
from gcasun.cli.exports import Exports
from gcasun.cli.inputs import named_images
from gcasun.cli.shared import Device, Overwrite, Weights
from gcasun.counting.options import CountOptions, OverlayOptions


def _panel(title: str) -> Any:
    return partial(typer.Option, rich_help_panel=title)


_what, _printed, _drawn, _saved = map(_panel, ("What to count", "Output", "Overlays", "Labels"))


def count(
    paths: Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER...")],
    weights: Weights = None,
    device: Device = "auto",
    examples: Annotated[
        str | None,
        _what(help='Points or boxes on objects, as [[80, 60]]; or by kind, {"red": [[80, 60]]}.'),
    ] = None,
    ignore: Annotated[str | None, _what(help="Points or boxes on things not to count.")] = None,
    like: Annotated[
        Path | None, _what(metavar="IMAGE", help="The picture that those marks lie on.")
    ] = None,
    within: Annotated[
        str | None, _what(help="Count only in a box, a circle or a polygon, as [300, 200, 80].")
    ] = None,
    zoom: Annotated[str, _what(help="auto, or 1 for a short side of 384 pixels.")] = "auto",
    crop: Annotated[str | None, _what(help="Count only left,top,right,bottom.")] = None,
    regions: Annotated[str | None, _what(help='JSON, as {"shelf": [0, 0, 400, 300]}.')] = None,
    frame: Annotated[int | None, _what(help="The frame or page, from 0.")] = None,
    channel: Annotated[int | None, _what(help="Count one channel, from 0.")] = None,
    as_json: Annotated[bool, _printed("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, _printed("--csv", help="Print CSV, a row for each image.")] = False,
    include: Annotated[
        list[str] | None,
        _printed(help="kinds sorts objects into kinds. With --json: points, density, overlay."),
    ] = None,
    points: Annotated[bool, _printed("--points", help="Short for --include points.")] = False,
    density: Annotated[bool, _printed("--density", help="Short for --include density.")] = False,
    overlay: Annotated[Path | None, _drawn(metavar="DIR", help="Write marked pictures.")] = None,
    style: Annotated[str, _drawn(help="heat, dots, numbers, boxes or none.")] = "heat",
    opacity: Annotated[float | None, _drawn(help="Of the marks, 0 to 1.")] = None,
    size: Annotated[int | None, _drawn(help="The longest side at most.")] = None,
    file_format: Annotated[str, _drawn("--format", help="png, jpeg or webp.")] = "png",
    objects: Annotated[
        Path | None, _saved(metavar="FILE", help="Write CSV, a row for each object.")
    ] = None,
    coco: Annotated[Path | None, _saved(metavar="FILE", help="Write COCO JSON.")] = None,
    yolo: Annotated[Path | None, _saved(metavar="DIR", help="Write a YOLO data set.")] = None,
    labelme: Annotated[
        Path | None, _saved(metavar="DIR", help="Write points as LabelMe files.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Count the objects in images, and in folders of them. Exits with 1 if any file fails."""
    if as_json and as_csv:
        raise OptionError("Choose --json or --csv, not both.")
    flags = [part for part, given in {"points": points, "density": density}.items() if given]
    options = CountOptions.parse(
        {
            "examples": examples,
            "ignore": ignore,
            "within": within,
            "include": ",".join([*(include or ()), *flags]) or "none",
            "zoom": zoom,
            "crop": crop,
            "regions": regions,
            "frame": frame,
            "channel": channel,
        }
    )
    if not as_json and (parts := options.include - {"kinds"}):
        raise OptionError(f"Only JSON has the part {min(parts)}. Add --json.")
    drawing = OverlayOptions.parse(
        {"style": style, "opacity": opacity, "size": size, "format": file_format}
    )
    names = named_images(paths)
    exports = Exports(options, overwrite, objects=objects, coco=coco, yolo=yolo, labelme=labelme)
    exports.begin(paths)
    counter = Counter.load(weights, device=device)
    try:
        guide = counter.study(like, options) if like else None
    except ImageError as error:
        raise ImageError(f"--like {like}: {error}") from None

    count_file = partial(counter.count_with, options=options, guide=guide)
    batch = Batch(names, count_file, drawing, overlay, exports)
    with batch.stopping_gently():
        if as_json:
            outputs.print_json(batch.rows())
        elif as_csv:
            outputs.print_csv(batch.rows(), options)
        else:
            outputs.print_text(batch.rows())
        exports.finish()
    raise typer.Exit(batch.status)
