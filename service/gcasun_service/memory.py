"""The most memory that work on an image may take, told from its header alone."""

from contextlib import ExitStack

from gcasun.counting.reading import MOST_HELD
from gcasun.counting.windows import Plan
from gcasun.imaging.photo import Box, Photo
from gcasun_service.capacity import Budget
from gcasun_service.ticket import Ticket

_BYTES_PER_WINDOW = 2_500_000  # as resized, as cut, what was read from it, and finding its objects
_BYTES_PER_HELD_WINDOW = 10_000_000  # its features, which are kept to be read again
_BYTES_PER_OVERLAY_PIXEL = 20


def to_look(photo: Photo, plan: Plan, box: Box, overlay_px: int) -> int:
    """The decoder's, and then the look's or the overlay's, whose long side is `overlay_px`."""
    windows = len(plan.corners)
    looking = windows * _BYTES_PER_WINDOW + min(windows, MOST_HELD) * _BYTES_PER_HELD_WINDOW
    decoding = photo.peak_bytes((plan.width, plan.height), box)
    if not overlay_px:
        return decoding + looking
    scale = min(1, overlay_px / max(photo.width, photo.height))
    width, height = (max(1, round(side * scale)) for side in (photo.width, photo.height))
    decoding = max(decoding, photo.peak_bytes((width, height)))
    return decoding + max(looking, width * height * _BYTES_PER_OVERLAY_PIXEL)


class Room(ExitStack):
    """A share of the budget that grows as an image turns out to need a closer look."""

    def __init__(self, budget: Budget, ticket: Ticket, photo: Photo) -> None:
        super().__init__()
        self._budget, self._ticket, self._photo = budget, ticket, photo
        self._held = 0

    def grow_to(self, amount: int) -> None:
        """What is held goes back first, or two images could each wait for the other's share."""
        if amount > self._held:
            self.close()
            if self._budget.used + amount > self._budget.total:
                self._photo.close()  # nothing pays for its pixels while it waits
            self.enter_context(self._budget.waited_for(amount, self._ticket))
            self._held = amount
