"""What a caller may ask for. Text is accepted too, as HTTP and the command line give it."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from gcasun.errors import OptionError
from gcasun.imaging.photo import Box

MAX_ZOOM = 32
_MAX_REGIONS = 256
_MAX_CORNERS = 4096  # over all regions
_MAX_COORDINATE = 1e7


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Values of None are left at their defaults."""
        try:
            return cls.model_validate({k: v for k, v in values.items() if v is not None})
        except ValidationError as error:
            first = error.errors()[0]
            name = first["loc"][0]
            if first["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise OptionError(f"Unknown option {name!r}. The options are: {known}.") from None
            reason = first["msg"].removeprefix("Value error, ")
            raise OptionError(f"The option {name} is not valid: {reason}.") from None


class CountOptions(Options):
    zoom: Literal["auto"] | Annotated[float, Field(ge=1, le=MAX_ZOOM)] = Field(
        "auto", description="At 1 the short side is 384 pixels. `auto` goes by the objects' size."
    )
    crop: Box | None = Field(None, description="Count this box alone: `left,top,right,bottom`.")
    regions: dict[str, list[tuple[float, float]]] = Field(
        {},
        description="Areas to count apart, as JSON: each name has `[left, top, right, bottom]` "
        "or a polygon, `[[x, y], ...]`.",
    )
    frame: int | None = Field(None, ge=0, le=9999, description="The frame or page, from 0.")
    channel: int | None = Field(None, ge=0, description="Count one channel, from 0, as grey.")

    @field_validator("zoom", mode="wrap")
    @classmethod
    def _zoom(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"give auto, or a number from 1 to {MAX_ZOOM}") from None

    @field_validator("crop", mode="before")
    @classmethod
    def _crop(cls, value: Any) -> list[int]:
        numbers = _numbers(value.strip("[]() ").split(",") if isinstance(value, str) else value)
        if not _is_box(numbers.round()):
            raise ValueError("give left,top,right,bottom, with left < right and top < bottom")
        return [round(number) for number in numbers.tolist()]

    @field_validator("regions", mode="before")
    @classmethod
    def _regions(cls, value: Any) -> dict[str, Any]:
        try:
            named = json.loads(value) if isinstance(value, str) else value
        except (ValueError, RecursionError):
            named = None
        if not isinstance(named, Mapping):
            raise ValueError('give JSON such as {"shelf": [0, 0, 400, 300]}')
        outlines = {name: _numbers(shape) for name, shape in named.items()}
        if len(named) > _MAX_REGIONS or sum(o.size for o in outlines.values()) > 2 * _MAX_CORNERS:
            raise ValueError(f"give at most {_MAX_REGIONS} regions and {_MAX_CORNERS} corners")
        if not all(str(name).isprintable() and 0 < len(str(name)) <= 100 for name in named):
            raise ValueError("give each region a name of 1 to 100 printable characters")
        return {name: _polygon(name, outline) for name, outline in outlines.items()}


def _numbers(value: Any) -> NDArray[np.float64]:
    """Empty, unless the value is a regular array of numbers that could be coordinates."""
    try:
        numbers = np.asarray(value, np.float64)
    except (TypeError, ValueError, OverflowError):
        return np.zeros(0)
    return numbers if (np.abs(numbers) < _MAX_COORDINATE).all() else np.zeros(0)


def _is_box(numbers: NDArray[np.float64]) -> bool:
    return numbers.shape == (4,) and bool((numbers[:2] < numbers[2:]).all())


def _polygon(name: str, outline: NDArray[np.float64]) -> Any:
    if _is_box(outline):
        return outline[[[0, 1], [2, 1], [2, 3], [0, 3]],].tolist()
    if outline.shape[1:] != (2,) or len(outline) < 3:
        raise ValueError(
            f"region {name!r} must be [left, top, right, bottom], with left < right and "
            "top < bottom, or a polygon of three or more [x, y] corners"
        )
    if not shapely.Polygon(outline).is_valid:
        raise ValueError(f"the polygon of region {name!r} crosses itself or has no area")
    return outline.tolist()


class OverlayOptions(Options):
    style: Literal["heat", "dots", "numbers"] = Field("heat", description="How objects are marked.")
    opacity: float | None = Field(
        None, ge=0, le=1, description="Of the marks: 0.65 for `heat` by default, else 1."
    )
    size: int = Field(2048, ge=64, le=8192, description="The longest side at most, in pixels.")
    format: Literal["png", "jpeg", "webp"] = Field("png", description="The picture's file format.")
