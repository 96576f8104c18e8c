"""Finds a font for a text, so that no name is drawn as empty boxes."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from anyascii import anyascii
from PIL import ImageFont, features
from PIL.ImageFont import FreeTypeFont

SMALLEST_PX = 11
"""Smaller text cannot be read."""

_BUNDLED = str(Path(__file__).parent / "fonts" / "DejaVuSans-Bold.ttf")
# Too large to bundle. Pillow looks for them among the fonts of Linux, Windows and macOS.
_INSTALLED = ("NotoSansCJK-Regular.ttc", "msyh.ttc", "malgun.ttf", "Arial Unicode.ttf")
_NOT_A_LETTER = "\uffff"  # so every font draws its box for it


def font(px: float) -> FreeTypeFont:
    return _sized(_BUNDLED, max(round(px), SMALLEST_PX))


def legible(text: str, px: float) -> tuple[str, FreeTypeFont]:
    """The text and a font that has all its letters. Failing that, those it lacks become Latin."""
    for file in _files():
        if all(_can_draw(file, letter) for letter in text):
            return text, _sized(file, max(round(px), SMALLEST_PX))
    spelt = (one if _can_draw(_BUNDLED, one) else anyascii(one) for one in text)
    return "".join(spelt), font(px)


def _files() -> Iterator[str]:
    yield _BUNDLED
    yield from _installed()


@cache
def _installed() -> list[str]:
    files = []
    for name in _INSTALLED:
        with suppress(OSError):
            files.append(str(ImageFont.truetype(name).path))
    return files


@lru_cache(64)
def _sized(file: str, px: int) -> FreeTypeFont:
    return ImageFont.truetype(file, px)


@lru_cache(4096)
def _can_draw(file: str, letter: str) -> bool:
    # Without Raqm, Pillow would set a right-to-left word backwards.
    if unicodedata.bidirectional(letter) in ("R", "AL") and not features.check("raqm"):
        return False
    probe = _probe(file)
    return bytes(probe.getmask(letter)) != bytes(probe.getmask(_NOT_A_LETTER))


@cache
def _probe(file: str) -> FreeTypeFont:
    """Draws each letter as it is, where Raqm would give a lone accent a base."""
    return ImageFont.truetype(file, SMALLEST_PX, layout_engine=ImageFont.Layout.BASIC)
