"""What a caller may ask for. Text is accepted too, as HTTP and the command line give it."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from gcasun.counting import shapes
from gcasun.counting.areas import Polygon
from gcasun.counting.report import Part
from gcasun.counting.shapes import MAX_MARKS, Mark
from gcasun.errors import OptionError
from gcasun.imaging.photo import Box

MAX_ZOOM = 32


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Values of None are left at their defaults."""
        try:
            return cls.model_validate({k: v for k, v in values.items() if v is not None})
        except ValidationError as error:
            raise cls.explain(error.errors()[0]) from None

    @classmethod
    def explain(cls, fault: Mapping[str, Any]) -> OptionError:
        """One of pydantic's errors, in our words."""
        reason = fault["msg"].removeprefix("Value error, ")
        if not fault["loc"]:
            return OptionError(f"The options do not fit together: {reason}.")
        name = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            known = ", ".join(cls.model_fields)
            return OptionError(f"Unknown option {name!r}. The options are: {known}.")
        return OptionError(f"The option {name} is not valid: {reason}.")


class CountOptions(Options):
    zoom: Literal["auto"] | Annotated[float, Field(ge=1, le=MAX_ZOOM)] = Field(
        "auto",
        description="At 1 the short side is 384 pixels. `auto` goes by the objects' size. The "
        "default limit of 128 windows allows a 4:3 photo up to 8.",
    )
    examples: Annotated[
        list[Mark] | dict[str, list[Mark]] | None, BeforeValidator(shapes.read_examples)
    ] = Field(
        None,
        description="Count things of this sort: a JSON list of marks, each a point `[x, y]` or a "
        "box `[left, top, right, bottom]`. Give names to several lists to count each kind.",
    )
    ignore: Annotated[list[Mark], BeforeValidator(shapes.read_marks)] = Field(
        default_factory=list, description="Things like these do not count: a JSON list of marks."
    )
    within: Annotated[Polygon | None, BeforeValidator(shapes.read_area)] = Field(
        None,
        description="Count only in this area: a box `[left, top, right, bottom]`, a circle "
        "`[x, y, radius]` or a polygon `[[x, y], ...]`.",
    )
    crop: Annotated[Box | None, BeforeValidator(shapes.read_crop)] = Field(
        None, description="Count this box alone: `left,top,right,bottom`."
    )
    regions: Annotated[dict[str, Polygon], BeforeValidator(shapes.read_regions)] = Field(
        default_factory=dict,
        description="Areas to count apart, as JSON: each name has a box, a circle or a polygon.",
    )
    frame: int | None = Field(None, ge=0, le=9999, description="The frame or page, from 0.")
    channel: int | None = Field(None, ge=0, description="Count one channel, from 0, as grey.")
    include: frozenset[Part] = Field(
        frozenset({"density"}),
        description="The optional parts, separated by commas: `density`, `points`, `overlay`, "
        "and `kinds`, which sorts the objects into kinds. `none` leaves them all out.",
    )

    @property
    def marks(self) -> list[Mark]:
        """Every example, of whatever kind, and then every mark to ignore."""
        if isinstance(self.examples, dict):
            return [mark for marks in self.examples.values() for mark in marks] + self.ignore
        return (self.examples or []) + self.ignore

    @field_validator("zoom", mode="wrap")
    @classmethod
    def _zoom(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(
                f"give auto, or a number from 1 to {MAX_ZOOM} within the window limit"
            ) from None

    @field_validator("include", mode="before")
    @classmethod
    def _include(cls, value: Any) -> list[Any]:
        parts = value.replace(",", " ").split() if isinstance(value, str) else value
        parts = list(parts) if isinstance(parts, Iterable) else [parts]
        if parts == ["none"]:
            return []
        if any(part not in get_args(Part) for part in parts):
            raise ValueError("choose from density, points, overlay and kinds, or give none")
        return parts

    @model_validator(mode="after")
    def _few_marks(self) -> Self:
        if len(self.marks) > MAX_MARKS:
            raise ValueError(f"give at most {MAX_MARKS} marks in all, not {len(self.marks)}")
        return self


class OverlayOptions(Options):
    style: Literal["heat", "dots", "numbers", "boxes", "none"] = Field(
        "heat", description="How objects are marked. `none` gives the upright picture alone."
    )
    opacity: float | None = Field(
        None, ge=0, le=1, description="Of the marks: 0.65 for `heat` by default, else 1."
    )
    size: int = Field(2048, ge=64, le=8192, description="The longest side at most, in pixels.")
    format: Literal["png", "jpeg", "webp"] = Field("png", description="The picture's file format.")
