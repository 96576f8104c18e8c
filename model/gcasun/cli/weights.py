"""Commands that work on a checkpoint."""

from pathlib import Path
from typing import Annotated

import typer

from gcasun.atomic import write_atomically
from gcasun.checkpoints.locate import locate_weights
from gcasun.cli.shared import Overwrite, Weights, check_free
from gcasun.imaging.encoding import encode
from gcasun.imaging.photo import Photo


def import_weights(
    source: Annotated[Path, typer.Argument(help="The authors' gcasunet.pth.")],
    out: Annotated[Path, typer.Option(help="The checkpoint to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Convert the authors' released file to a gcasun checkpoint."""
    from gcasun.checkpoints.authors import import_authors

    check_free(out, overwrite)
    import_authors(source, out)


def export(
    out: Annotated[Path, typer.Option(help="The ONNX file to write.")],
    weights: Weights = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the network as ONNX, with a dynamic batch, and check it against torch."""
    from gcasun.checkpoints.format import load_checkpoint
    from gcasun.engines.export import export_onnx

    check_free(out, overwrite)
    error = export_onnx(load_checkpoint(locate_weights(weights)), out)
    print(f"Wrote {out}. It agrees with torch to a relative L2 error of {error:.1e}.")


def gates(
    image: Path,
    out: Annotated[Path, typer.Option(help="The PNG to write.")],
    weights: Weights = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw GCAM's mask over an image, for each level of the encoder (the paper's Fig. 3)."""
    from gcasun.checkpoints.format import load_checkpoint
    from gcasun.counting.gate_masks import draw_gate_masks

    check_free(out, overwrite)
    sheet = draw_gate_masks(load_checkpoint(locate_weights(weights)), Photo(image))
    write_atomically(out, encode(sheet, "png"))
