"""A result as JSON, the same from the service and from the command."""

import base64
from typing import Literal

from pydantic import BaseModel, Field

Part = Literal["density", "points", "overlay", "kinds"]


def as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Size(BaseModel):
    width: int
    height: int


class DensityMap(Size):
    scale: float = Field(description="The PNG's pixels times this are objects per cell.")
    png: str = Field(description="Base64 of a 16-bit grey PNG that covers the whole image.")


class Point(BaseModel):
    x: float
    y: float
    box: list[float] | None = Field(default=None, description="Left, top, right and bottom.")
    score: float | None = Field(default=None, description="How sure it is, from 0 to 1.")
    kind: str | None = None


class Range(BaseModel):
    """Holds the true count 9 times in 10."""

    low: int
    high: int


class KindCount(BaseModel):
    count: int


class RegionCount(BaseModel):
    count: int = Field(description="The objects whose points lie in the region.")
    estimate: float = Field(description="The density's sum over the region.")


class Overlay(BaseModel):
    media_type: str
    data: str = Field(description="Base64 of the picture.")


class CountWarning(BaseModel):
    code: Literal["objects_too_small", "frames_not_counted", "uncertain", "example_not_found"]
    message: str


class Report(BaseModel):
    count: int = Field(description="The number of objects found.")
    estimate: float = Field(description="The density's sum.")
    range: Range | None = None
    confidence: float | None = Field(
        default=None, description="The chance that the count is within 10 %, or one object."
    )
    kinds: dict[str, KindCount] | None = None
    image: Size = Field(description="Of the upright image, whose pixels all coordinates are in.")
    points: list[Point] | None = None
    regions: dict[str, RegionCount] | None = None
    zoom: float
    warnings: list[CountWarning]
    model: str
    # Last, so that a reader finds the answer before the base64.
    density_map: DensityMap | None = None
    overlay: Overlay | None = None
