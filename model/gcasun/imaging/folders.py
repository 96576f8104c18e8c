"""Lists what a user means by a folder."""

import os
from pathlib import Path


def files_under(folder: Path) -> list[Path]:
    """Sorted, through linked folders, and without what systems and archives hide."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)
