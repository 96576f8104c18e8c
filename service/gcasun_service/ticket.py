"""A request's claim to be worked on, which lapses at its deadline or once it is answered."""

import time

from gcasun_service.errors import DeadlineError

POLL_S = 0.05
"""How often a waiting thread looks at its ticket."""


class Ticket:
    def __init__(self, deadline_s: float) -> None:
        self.issued = time.monotonic()
        self.deadline_s = deadline_s
        self.abandoned = False

    @property
    def lapsed(self) -> bool:
        return self.abandoned or time.monotonic() - self.issued >= self.deadline_s

    def check(self) -> None:
        if self.lapsed:
            raise self.too_late()

    def too_late(self) -> DeadlineError:
        return DeadlineError(
            f"The count was not done within {self.deadline_s:g} s. "
            "Try again, with fewer files or a lower zoom."
        )
