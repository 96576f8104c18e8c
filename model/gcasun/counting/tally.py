"""What the looks at a photo come to, whichever way they were chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gcasun.counting.density import Density
from gcasun.counting.objects import Objects


@dataclass(frozen=True)
class Tally:
    objects: Objects
    density: Density
    """Its sum is the estimate."""
    estimate: float
    zoom: float
    too_small: bool
    """Whether the objects called for a closer look than the photo or the budget allowed."""
    signs: Mapping[str, float] = field(default_factory=dict)
    """Of doubt, which a calibration weighs."""
    missed_marks: int = 0
    """Examples at which no object was found."""
    lost: bool = False
    """Whether the network has plainly not seen what the user sees."""
