"""`gcasun-serve` with an engine that the colour of an image tells how to misbehave."""

import time

import numpy as np

from gcasun.engines.cpu_engine import CpuEngine
from gcasun.engines.engine import Reading
from gcasun_service.cli import main

SLOW, NAN, TIGHT, NO_MEMORY, CRASH, HANG = range(10, 70, 10)


def faulty(self, tasks):
    """The count of a window is its green."""
    windows = np.stack([task.pixels for task in tasks])
    orders = windows[:, 0, 0, 0]
    if NO_MEMORY in orders or (TIGHT in orders and len(windows) > 1):
        raise MemoryError
    if CRASH in orders:
        raise RuntimeError("device-side assert")
    time.sleep(999 if HANG in orders else 0.01 * len(windows) + 0.1 * (orders == SLOW).sum())
    counts = np.where(orders == NAN, np.nan, windows[:, 0, 0, 1]).astype(np.float32)
    return [Reading({"density": np.full((96, 96), count / 96**2)}) for count in counts]


if __name__ == "__main__":
    CpuEngine.__call__ = faulty
    CpuEngine.__init__ = lambda self, *_, **__: setattr(self, "precision", "float32")
    main()
