"""Lists what a user means by a folder."""

from collections import deque
from pathlib import Path

OVERLAY_MARK = ".counted"
"""Ends the stem of each overlay that `gcasun count` writes."""
_HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


def files_under(folder: Path) -> list[Path]:
    """Sorted, without our own overlays and without what systems and archives hide.

    Linked folders are followed, but not back up the tree, and each is listed once: under its own
    name if that is within `folder`. A folder that cannot be listed raises `OSError`.
    """
    found = []
    start = folder.resolve()
    seen = {*start.parents}
    waiting = deque([folder])
    while waiting:
        parent = waiting.popleft()
        if (real := parent.resolve()) in seen:
            continue
        seen.add(real)
        for path in sorted(parent.iterdir()):
            if path.name.startswith(_HIDDEN):
                continue
            if not path.is_dir():
                found.append(path)
            elif path.is_symlink():
                waiting.append(path)
            else:
                waiting.appendleft(path)
    return sorted(path for path in found if not _is_overlay(path))


def _is_overlay(path: Path) -> bool:
    return path.stem.endswith(OVERLAY_MARK) and path.suffix in (".png", ".jpeg", ".webp")
