"""What a training run does, apart from its data and its time budget."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError, model_validator

from gcasun.errors import DataError
from gcasun.network.presets import PRESETS, Gates, NetworkConfig


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Phase(_Section):
    until: float = Field(gt=0, le=1)
    """The share of the run at which the phase ends."""
    crop_px: Literal[256, 384]
    batch: int = Field(gt=0)
    """Images to a step, over all processes. `everyday` learns from pairs, and needs an even one."""


class Optimiser(_Section):
    algorithm: Literal["muon", "adamw"] = "muon"
    """For the matrices and convolutions that are not pretrained. All else uses AdamW."""
    rate: float = Field(1e-3, gt=0)
    encoder_rate: float = Field(1e-4, ge=0)
    prior_rate: float = Field(0, ge=0)
    """At 0 the prior is frozen, and needs no backward pass."""
    weight_decay: float = Field(0.05, ge=0)
    warm_up: float = Field(0.01, ge=0, lt=1)
    """The share of the run over which the rate rises."""
    cool_down: float = Field(0.45, ge=0, le=1)
    """The share of the run, at its end, over which the rate falls to nothing."""
    exponential_decay: float = Field(0, ge=0)
    """From the end of warm-up to the end of the run, the rate shrinks by e to this power."""
    average_over: float = Field(0.03, ge=0, lt=1)
    """The share of the steps so far that the saved weights are a moving average of."""


class Augmentation(_Section):
    synthetic_share: float = Field(0.7, ge=0, le=1)
    """Of the samples, where there are both labelled photos and materials for synthesis."""
    scale_range: tuple[float, float] = (0.55, 1.5)
    mosaic: float = Field(0.2, ge=0, le=1)
    whole_photo: float = Field(0, ge=0, le=1)
    """The share of the views of photos that show all of one, as the first look at it does."""
    strangers: float = Field(0, ge=0, le=1)
    """The share of the photos that get one-off things pasted on them."""
    mixed_mosaic: float = Field(0, ge=0, le=1)
    from_afar: float = Field(0, ge=0, le=1)
    """These two are shares of the pairs: with several sets in one view, or one view made small."""
    new_ground: float = Field(0, ge=0, le=1)
    """The share of the photos that get a fine pattern between their objects."""
    camera: float = Field(1, ge=0, le=1)
    """The share of the samples that get new colour, light, blur, noise and compression."""
    any_hue: bool = True
    """Whether colours may be swapped or removed. Not where colour tells what to count."""


class Sets(_Section):
    """What labels do not say, by the names of sets. By default classes are kinds of one sort."""

    uniform: tuple[str, ...] = ()
    """All of their objects are of one kind."""
    classes_are_sorts: tuple[str, ...] = ()
    examples_only: tuple[str, ...] = ()
    """Their labels with classes are not what should count by default. Nor are those above."""
    weights: dict[str, PositiveFloat] = {}
    """Factors of how often a set is drawn: under 1 for one from a single rig."""


class Recipe(_Section):
    preset: Literal["everyday", "tiny", "base"] = "tiny"
    gates: Gates = Gates()
    pretrained: bool = True
    """Whether a new network's encoder starts from ImageNet-22k weights, which are downloaded."""
    seed: int = 0
    steps: int = Field(gt=0)
    phases: tuple[Phase, ...] = Field((Phase(until=1, crop_px=384, batch=4),), min_length=1)
    loss: Literal["poisson", "squared"] = "poisson"
    compiled: bool = False
    """Whether to compile the network. That pays on a GPU, and the clock starts after it."""
    echoes: int = Field(1, ge=1)
    """How many times at most a sample is learnt from, on average, if a GPU outruns the loaders."""
    replays: int = Field(0, ge=0)
    """How many earlier batches join each new one, by their kept features. For guided networks."""
    optimiser: Optimiser = Optimiser()
    augmentation: Augmentation = Augmentation()
    sets: Sets = Sets()

    @model_validator(mode="after")
    def _check_replays(self) -> Recipe:
        learning = self.optimiser.encoder_rate or self.optimiser.prior_rate
        if self.replays and (learning or self.compiled):
            raise ValueError("replays must be 0 if an encoder learns, or the run is compiled")
        return self

    @property
    def network(self) -> NetworkConfig:
        return PRESETS[self.preset].model_copy(update={"gates": self.gates})

    def phase_at(self, progress: float) -> Phase:
        return next((phase for phase in self.phases if progress < phase.until), self.phases[-1])


def load_recipe(name_or_file: str) -> Recipe:
    try:
        return Recipe.model_validate(_keys_of(name_or_file))
    except (tomllib.TOMLDecodeError, UnicodeError, ValidationError) as error:
        raise DataError(f"The recipe {name_or_file} is not valid: {error}") from None


def _keys_of(name_or_file: str) -> dict[str, Any]:
    """The key `extends` names one of our recipes, which gives all that this one leaves out."""
    named = {
        file.name.removesuffix(".toml"): file
        for file in (files("gcasun.training") / "recipes").iterdir()
    }
    known = ", ".join(sorted(named))
    try:
        keys = tomllib.loads(named.get(name_or_file, Path(name_or_file)).read_text("utf-8-sig"))
    except OSError:
        raise DataError(
            f"There is no recipe {name_or_file}. Give a TOML file or one of: {known}."
        ) from None
    if (parent := keys.pop("extends", None)) is None:
        return keys
    if str(parent) not in named:
        raise DataError(f"The recipe {name_or_file} can extend only one of: {known}.")
    inherited = _keys_of(parent)
    for name, value in keys.items():
        both = isinstance(value, dict) and isinstance(inherited.get(name), dict)
        inherited[name] = inherited[name] | value if both else value
    return inherited
