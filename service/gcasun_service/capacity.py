"""Bounds on what the server holds at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gcasun_service.errors import OverloadedError
from gcasun_service.ticket import POLL_S, Ticket


class Budget:
    """An amount that threads take from and give back."""

    def __init__(self, total: int, what: str) -> None:
        self.total = total
        self.used = 0
        self._what = what
        self._changed = threading.Condition()

    def check(self, amount: int) -> None:
        """Raises if the amount is not there now."""
        if self.used + amount > self.total:
            raise OverloadedError(self._what)

    def take(self, amount: int) -> None:
        with self._changed:
            self.check(amount)
            self.used += amount

    def give_back(self, amount: int) -> None:
        with self._changed:
            self.used -= amount
            self._changed.notify_all()

    @contextmanager
    def waited_for(self, amount: int, ticket: Ticket) -> Iterator[None]:
        """Holds the amount, waiting for it as long as the ticket lasts.

        No one holder takes the last tenth, so that small work goes on beside the largest.
        """
        amount = min(amount, self.total * 9 // 10)
        with self._changed:
            while self.used + amount > self.total:
                self._changed.wait(POLL_S)
                ticket.check()
            self.used += amount
        try:
            yield
        finally:
            self.give_back(amount)
