"""A result as JSON, the same from the service and from the command."""

import base64
from typing import Literal

from pydantic import BaseModel, Field

Part = Literal["density", "points", "overlay"]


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


class RegionCount(BaseModel):
    count: int
    estimate: float


class Overlay(BaseModel):
    media_type: str
    data: str = Field(description="Base64 of the picture.")


class CountWarning(BaseModel):
    code: Literal["objects_too_small", "frames_not_counted"]
    message: str


class Report(BaseModel):
    count: int = Field(description="The estimate, rounded.")
    estimate: float
    image: Size = Field(description="Of the upright image, whose pixels all coordinates are in.")
    density_map: DensityMap | None = None
    points: list[Point] | None = None
    regions: dict[str, RegionCount] | None = None
    overlay: Overlay | None = None
    zoom: float
    warnings: list[CountWarning]
    model: str
