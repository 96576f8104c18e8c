"""Options and checks that several commands have."""

import unicodedata
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from gcasun.errors import OptionError

_CONTROLS = ("Cc", "Cs", "Zl", "Zp")  # Unicode's categories, with line breaks and undecoded bytes
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")

INTERRUPTED = 130
"""The exit status after Ctrl-C."""

messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

Weights = Annotated[
    str | None,
    typer.Option(help="A checkpoint file, or 'authors'.", show_default="the bundled one"),
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Labels = Annotated[
    list[str] | None, typer.Option("--label", help="A class to count. Repeat it for several.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]


def check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise OptionError(f"{path} is a folder or a device. Give a file name.")
    if path.exists() and not overwrite:
        raise OptionError(f"{path} exists. Choose another name, or add --overwrite.")
    path.parent.mkdir(parents=True, exist_ok=True)


def printable(text: object) -> str:
    """A file's name may hold control characters, which a terminal would act on."""
    return "".join(repr(c)[1:-1] if _is_control(c) else c for c in str(text))


def _is_control(character: str) -> bool:
    return (
        unicodedata.category(character) in _CONTROLS
        or unicodedata.bidirectional(character) in _REORDERING
    )
