"""What a marked picture says to count."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guide:
    """Made once by `Pipeline.study`, and then shared by any number of counts and threads."""
