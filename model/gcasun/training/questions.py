"""Makes up what a user might mark in a scene, and works out what should then count."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gcasun.network.queries import Role
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.scene import UNKNOWN, Scene, Things, sizes_px

MOST_MARKS = 16
_LEAST_MARKED_PX = 2.5
_LEAST_REPEATS = 3


@dataclass(frozen=True)
class Question:
    centres: Array
    sides: Array
    """Of the marks, (n, 2), in the scene that they lie on. A click has sides of 0."""
    roles: NDArray[np.intp]
    sizes_px: Array
    """Of the marks, at the scale of the scene that is counted; 0 where that is not known."""
    wanted: NDArray[np.bool_]
    """For each thing in the scene that is counted."""


def ask(chance: Chance, marked: Scene, counted: Scene) -> Question | None:
    """Marks on one scene, for counting another or the same. None if no answer would be certain."""
    if not (marked.askable and counted.askable):
        return None
    things = marked.things
    clear = things[(things["mass"] > 0.99) & (sizes_px(things) >= _LEAST_MARKED_PX)]
    if not len(clear) or chance.hit(0.02):
        return _on_bare_ground(chance, marked, counted)
    examples, role = _examples(chance, clear)
    wanted = _like(counted.things, examples, by_kind=role == Role.KIND)
    marks = [(one, role) for one in examples]
    unwanted = clear[~_like(clear, examples, by_kind=role == Role.KIND) & ~clear["other_level"]]
    if role == Role.SORT and chance.hit(0.3):  # "but not the red ones"
        unwanted = clear[~_like(clear, examples, by_kind=True) & ~clear["other_level"]]
        unwanted = unwanted[
            (unwanted["kind"] != UNKNOWN) | ~_like(unwanted, examples, by_kind=False)
        ]
    if len(unwanted) and chance.hit(0.4):
        ignored = _some(chance, unwanted, chance.choice([1, 1, 2, 3]))
        against = [(one, Role.AGAINST) for one in ignored]
        if counted.settled and not examples["other_level"].any() and chance.hit(0.35):
            marks, wanted = against, _what_is_left(counted.things, ignored)
        else:
            marks, wanted = marks + against, wanted & ~_like(counted.things, ignored, by_kind=True)
    growth = counted.scale / marked.scale if counted is not marked else 1
    if counted is not marked and chance.hit(0.25):
        growth = math.nan
    return _as_marked(chance, marks, growth, wanted)


def _examples(chance: Chance, clear: Things) -> tuple[Things, Role]:
    """A few things of one sort or of several, or one or two of each of some kinds."""
    known = clear[clear["kind"] != UNKNOWN]
    kinds = sorted(set(zip(known["sort"].tolist(), known["kind"].tolist(), strict=True)))
    if kinds and chance.hit(0.5 if len(kinds) > 1 else 0.25):
        count = len(kinds) if chance.hit(0.45) else chance.randint(1, len(kinds))
        groups = [
            known[(known["sort"] == sort) & (known["kind"] == kind)]
            for sort, kind in chance.sample(kinds, min(count, 6))
        ]
        each = chance.choice([1, 1, 1, 2])
        return np.concatenate([_some(chance, group, each) for group in groups]), Role.KIND
    sorts, counts = np.unique(clear["sort"], return_counts=True)
    first = chance.choices(sorts.tolist(), (counts**0.5).tolist())[0]
    examples = _some(chance, clear[clear["sort"] == first], chance.choice([1, 1, 1, 1, 2, 3, 6]))
    others = clear[(clear["sort"] != first) & ~clear["other_level"]]
    if len(others) and not examples["other_level"].any() and chance.hit(0.2):
        examples = np.concatenate([examples, _some(chance, others, chance.randint(1, 3))])
    return examples, Role.SORT


def _some(chance: Chance, things: Things, count: int) -> Things:
    """Users mark what they can see well, so a sliver of a buried object is seldom drawn."""
    sizes = sizes_px(things).astype(np.float64)
    odds = np.minimum(sizes / np.median(sizes), 1) ** 2
    return chance.arrays.choice(things, min(count, len(things)), False, odds / odds.sum())


def _like(things: Things, examples: Things, *, by_kind: bool) -> NDArray[np.bool_]:
    same = things["sort"][:, None] == examples["sort"]
    if by_kind:
        same &= things["kind"][:, None] == examples["kind"]
    return np.asarray(same.any(1))


def _what_is_left(things: Things, ignored: Things) -> NDArray[np.bool_]:
    """With only marks against: the rest of what counts, or else the next sort that repeats."""
    allowed = ~_like(things, ignored, by_kind=True) & ~things["other_level"]
    if (allowed & things["counted"]).any() or not allowed.any():
        return np.asarray(allowed & things["counted"])
    sorts, counts = np.unique(things["sort"][allowed], return_counts=True)
    commonest = allowed & (things["sort"] == sorts[counts.argmax()])
    return np.asarray(commonest & (counts.max() >= _LEAST_REPEATS))


def _as_marked(
    chance: Chance, marks: list[tuple[np.void, Role]], growth: float, wanted: NDArray[np.bool_]
) -> Question:
    """By a hand that is not exact. `growth` is from the marked scene to the counted one."""
    things = np.array([thing for thing, _ in marks])
    shape = len(things), 2
    boxed = things["boxed"] | chance.hit(0.3)  # a guessed box teaches less than a click
    clicked = (~boxed | chance.hit(0.35) ^ (chance.arrays.random(shape[0]) < 0.05)) & ~things[
        "other_level"
    ]
    care = chance.uniform(0.02, 0.12)
    sides = things["sides"] * np.exp(chance.arrays.normal(care / 2, care, shape))
    miss = things["sides"] * chance.arrays.normal(0, care, shape)
    centres = np.where(clicked[:, None], things["point"] + miss, things["centre"] + miss / 2)
    sides[clicked] = 0
    return Question(
        centres=centres.astype(np.float32),
        sides=sides.astype(np.float32),
        roles=np.array([role for _, role in marks], np.intp),
        sizes_px=np.nan_to_num(np.sqrt(sides.prod(1)) * growth).astype(np.float32),
        wanted=wanted,
    )


def _on_bare_ground(chance: Chance, marked: Scene, counted: Scene) -> Question | None:
    """A mark that missed, which asks for nothing."""
    side_px = chance.maybe(0.5, 10, 60)
    centre = chance.arrays.uniform(0, len(marked.pixels), (1, 2)).astype(np.float32)
    things = marked.things
    if (np.abs(things["centre"] - centre) < 0.6 * (things["sides"] + side_px)).all(1).any():
        return None
    sides = np.full((1, 2), side_px, np.float32)
    nothing = np.zeros(len(counted.things), bool)
    return Question(centre, sides, np.array([Role.SORT], np.intp), sides[:, 0], nothing)
