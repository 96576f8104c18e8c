"""What a checkpoint says of itself: all that decides a count, apart from the weights."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from gcasun.network.presets import WINDOW_PX, NetworkConfig


class Preprocessing(BaseModel):
    """How an image becomes windows, and how their densities become one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_squeeze: float = Field(1.5, ge=1)
    """How far a side may be squeezed, to save a window."""
    stride_px: int = Field(320, gt=0, le=WINDOW_PX)
    """Windows start at most this far apart."""
    side_multiple_px: int = Field(4, gt=0, multiple_of=4)
    blending: Literal["taper", "halves"] = "taper"
    extra_blur_px: float = Field(0, ge=0)
    """Blurs a density whose peaks are sharp whatever the object's size, before it is read."""
    round_peaks: bool = True
    """Whether each peak's mass is drawn towards a whole number of objects."""
    clear_error: float = Field(0, ge=0)
    """A window skips the prior if the error expected without it is under this share of it."""
    guide_closer_look: bool = False
    """Whether a closer look gets the wide one's objects as examples, which weak weights misuse."""


class Calibration(BaseModel):
    """How far off the weights' counts are, as fitted on photos that they did not learn from."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    weights: dict[str, float]
    """For each sign of doubt, what it adds to the logarithm of the error's scale."""
    offset: float
    quantiles: tuple[float, ...]
    """Of the error over its scale, at even steps of probability from 0 to 1."""
    least_confidence: float
    """Under this, a count is called uncertain."""
    photos: int


class TrainingRun(BaseModel):
    """One of the runs that made the weights."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    recipe: dict[str, Any]
    data: tuple[str, ...]
    steps: int
    images: int
    minutes: float


class Metadata(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    network: NetworkConfig
    preprocessing: Preprocessing = Preprocessing()
    calibration: Calibration | None = None
    training: tuple[TrainingRun, ...] = ()

    @property
    def name(self) -> str:
        return f"gcasun-{self.network.preset}"
