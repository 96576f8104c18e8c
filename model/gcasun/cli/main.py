"""Puts the `gcasun` command together.

Each command imports torch, evaluation and training itself, so that `count` starts quickly.
"""

import gc
import sys

import typer

from gcasun import GcasunError
from gcasun.cli import calibrate, count, evaluate, train, weights
from gcasun.cli.shared import messages
from gcasun.imaging.limits import quiet_decoders

_EXTRAS = {"cv2": "train", "tensorboard": "train", "onnxruntime": "export", "onnxscript": "export"}

app = typer.Typer(
    help="Count the repeated objects in photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    count.count,
    evaluate.evaluate,
    calibrate.calibrate,
    train.finetune,
    train.train,
    train.ablate,
    weights.import_weights,
    weights.export,
    weights.gates,
):
    app.command()(command)


def main() -> None:
    gc.freeze()  # searching the imports for garbage at exit would add a tenth to a short command
    quiet_decoders()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="gcasun")
    except (GcasunError, OSError) as error:
        messages.print(f"Error: {error}")
        sys.exit(1)
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get(error.name or "")):
            raise
        sys.exit(f"Error: this command needs an extra. In the checkout: pip install '.[{extra}]'")
