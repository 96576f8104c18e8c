"""Turns whatever is wrong in a label file into a message that names the file."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError

from yaml import YAMLError

from gcasun.errors import DataError

_FAULTS = (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise DataError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except KeyError as error:
        raise DataError(f"Cannot read {file}: {error} is missing.") from None
    except (*_FAULTS, OSError, ParseError, YAMLError, csv.Error) as error:
        raise DataError(f"Cannot read {file}: {error}.") from None


def lines_of(file: Path) -> list[str]:
    """Stripped, and without the blank ones."""
    with reading(file):
        return [line.strip() for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
