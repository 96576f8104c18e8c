"""Keeps text as text in a spreadsheet, which would run a cell that starts as a formula does."""

import re

_FORMULA = re.compile(r"'*\s*[-=+@]")


def text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
