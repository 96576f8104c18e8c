"""Counts many files, in their order, until the last or until Ctrl-C."""

import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.progress import Progress

from gcasun import GcasunError, Result
from gcasun.atomic import write_atomically
from gcasun.cli.exports import Exports, found_in
from gcasun.cli.outputs import Row
from gcasun.cli.shared import INTERRUPTED, messages, printable
from gcasun.counting.options import OverlayOptions
from gcasun.imaging.folders import OVERLAY_MARK
from gcasun.labels.writers import Found

_FILES_AT_ONCE = 3  # so that one is decoded while another is in the network


@dataclass
class Batch:
    names: dict[Path, str]
    """Each image, and the name of its output files."""
    count: Callable[[Path], Result]
    drawing: OverlayOptions
    overlays: Path | None
    exports: Exports
    _failed: bool = False
    _stopping: bool = False

    @property
    def status(self) -> int:
        return INTERRUPTED if self._stopping else int(self._failed)

    def rows(self) -> Iterator[Row]:
        """A file that fails does not stop the others. Warnings and errors go to stderr."""
        quiet = len(self.names) == 1 or not messages.is_terminal
        bar = Progress(
            console=messages, transient=True, redirect_stdout=sys.stdout.isatty(), disable=quiet
        )
        threads = ThreadPoolExecutor(_FILES_AT_ONCE)
        try:
            with bar:
                counted = filter(None, threads.map(self._count_file, self.names))
                for row, found in bar.track(counted, len(self.names), description="Counting"):
                    yield self._told(self._exported(row, found) if found else row)
        finally:
            threads.shutdown(cancel_futures=True)

    @contextmanager
    def stopping_gently(self) -> Iterator[None]:
        """Ctrl-C ends the rows after the files in hand, so that nothing finished is lost."""

        def stop(*_: object) -> None:
            self._stopping = True
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second one ends the process

        before = signal.signal(signal.SIGINT, stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)
        if self._stopping:
            messages.print("Stopped. The output holds the images that were counted.")

    def _count_file(self, file: Path) -> tuple[Row, Found | None] | None:
        if self._stopping:
            return None
        try:
            result = self.count(file)
            if self.overlays:
                name = f"{self.names[file]}{OVERLAY_MARK}.{self.drawing.format}"
                write_atomically(self.overlays / name, result.overlay_file(self.drawing))
            return Row(file, result.report(overlay=self.drawing)), found_in(file, result)
        except (GcasunError, OSError) as error:
            return Row(file, error=str(error)), None

    def _exported(self, row: Row, found: Found) -> Row:
        self.exports.check_possible(found)
        try:
            self.exports.add(found, self.names[row.file])
        except (GcasunError, OSError) as error:
            return Row(row.file, error=str(error))
        return row

    def _told(self, row: Row) -> Row:
        self._failed |= row.result is None
        for note in [w.message for w in row.result.warnings] if row.result else [row.error]:
            messages.print(printable(f"{row.file}: {note}"))
        return row
