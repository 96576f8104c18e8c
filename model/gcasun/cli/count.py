"""`gcasun count`."""

import sys
from collections import Counter as Tally
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from gcasun import Counter, GcasunError, OptionError
from gcasun.cli import outputs
from gcasun.cli.outputs import Row
from gcasun.cli.shared import Device, Overwrite, Weights, check_free, messages, printable
from gcasun.counting.options import CountOptions, OverlayOptions
from gcasun.counting.report import Part
from gcasun.imaging.decoders import SUFFIXES
from gcasun.imaging.folders import files_under

_FILES_AT_ONCE = 3  # so that one is decoded while another is in the network
_OVERLAY_MARK = ".counted"


def count(
    paths: Annotated[list[Path], typer.Argument(metavar="IMAGE_OR_FOLDER...")],
    weights: Weights = None,
    device: Device = "auto",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    points: Annotated[bool, typer.Option("--points", help="Put points in the JSON.")] = False,
    density: Annotated[
        bool, typer.Option("--density", help="Put the density map in the JSON.")
    ] = False,
    zoom: Annotated[str, typer.Option(help="auto, or 1 for a short side of 384 pixels.")] = "auto",
    crop: Annotated[str | None, typer.Option(help="Count only left,top,right,bottom.")] = None,
    regions: Annotated[
        str | None, typer.Option(help='JSON, as {"shelf": [0, 0, 400, 300]}.')
    ] = None,
    frame: Annotated[int | None, typer.Option(help="The frame or page, from 0.")] = None,
    channel: Annotated[int | None, typer.Option(help="Count one channel, from 0.")] = None,
    overlay: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write marked pictures here.")
    ] = None,
    style: Annotated[str, typer.Option(help="Of overlays: heat, dots or numbers.")] = "heat",
    opacity: Annotated[float | None, typer.Option(help="Of an overlay's marks, 0 to 1.")] = None,
    size: Annotated[int | None, typer.Option(help="An overlay's longest side at most.")] = None,
    file_format: Annotated[
        str, typer.Option("--format", help="Of overlays: png, jpeg or webp.")
    ] = "png",
    labelme: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write points as LabelMe files here.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Count the objects in images, and in folders of them. Exits with 1 if any file fails."""
    if as_json and as_csv:
        raise OptionError("Choose --json or --csv, not both.")
    if (points or density) and not as_json:
        raise OptionError("--points and --density need --json.")
    options = CountOptions.parse(
        {"zoom": zoom, "crop": crop, "regions": regions, "frame": frame, "channel": channel}
    )
    drawing = OverlayOptions.parse(
        {"style": style, "opacity": opacity, "size": size, "format": file_format}
    )
    parts: dict[Part, bool] = {"points": points, "density": density}
    names = _output_names(paths)
    counter = Counter.load(weights, device=device)

    def count_file(file: Path) -> Row:
        try:
            result = counter.count_with(file, options)
            if overlay:
                picture = overlay / f"{names[file]}{_OVERLAY_MARK}.{drawing.format}"
                picture.parent.mkdir(parents=True, exist_ok=True)
                picture.write_bytes(result.overlay_file(drawing))
            if labelme:
                labels = labelme / f"{names[file]}.json"
                check_free(labels, overwrite)  # it may hold the user's corrections
                labels.write_bytes(outputs.labelme_json(result, file, labels))
            return Row(file, result.report([part for part in parts if parts[part]]))
        except (GcasunError, OSError) as error:
            return Row(file, error=str(error))

    failed = False

    def rows() -> Iterator[Row]:
        nonlocal failed
        quiet = len(names) == 1 or not messages.is_terminal
        bar = Progress(
            console=messages, transient=True, redirect_stdout=sys.stdout.isatty(), disable=quiet
        )
        with bar, ThreadPoolExecutor(_FILES_AT_ONCE) as threads:
            for row in bar.track(
                threads.map(count_file, names), len(names), description="Counting"
            ):
                failed |= row.result is None
                for note in [w.message for w in row.result.warnings] if row.result else [row.error]:
                    messages.print(printable(f"{row.file}: {note}"))
                yield row

    if as_json:
        outputs.print_json(rows())
    elif as_csv:
        outputs.print_csv(rows(), list(options.regions))
    else:
        outputs.print_text(rows())
    raise typer.Exit(int(failed))


def _output_names(paths: list[Path]) -> dict[Path, str]:
    """Each image, with a name for its output files that no other image has."""
    names: dict[Path, Path] = {}
    for path in paths:
        if not path.is_dir():
            names[path] = Path(path.name)
            continue
        images = [
            file
            for file in files_under(path)
            if file.suffix.lower() in SUFFIXES and not file.stem.endswith(_OVERLAY_MARK)
        ]
        if not images:
            raise OptionError(f"There are no images in {path}.")
        names |= {file: file.relative_to(path) for file in images}
    seen: Tally[str] = Tally()
    unique = {}
    for file, name in names.items():
        stem = str(name.with_suffix(""))
        seen[stem.casefold()] += 1
        unique[file] = stem if seen[stem.casefold()] == 1 else f"{name}~{seen[stem.casefold()]}"
    return unique
