"""Who is in a scene: one sort, several kinds of one sort, or several sorts."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gcasun.synthesis.canvas import Canvas, Tag
from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.kinds import Kind, KindMaker, cutout
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.styles import Style
from gcasun.synthesis.variants import variants


@dataclass(frozen=True)
class Member:
    kind: Kind
    tag: Tag
    size: float = 1.0
    """Relative to the others'."""


def cast(
    chance: Chance, materials: Materials, canvas: Canvas, style: Style, maker: KindMaker, lead: Kind
) -> list[Member]:
    """The lead, which `maker` made, alone or in company. All of them count by default."""
    sort = canvas.new_sort()
    if lead.assorted or lead.headed or not chance.hit(style.company):
        return [Member(lead, Tag(sort))]
    if chance.hit(0.55):
        return _kinds_of(chance, materials, lead, sort, chance.choice([1, 2, 2, 3, 3, 4, 5, 6]))
    members, makers = _kinds_of(chance, materials, lead, sort, chance.choice([1, 1, 2])), {maker}
    for _ in range(chance.choice([1, 1, 2, 2, 3, 4])):
        # Two balls of different colours would be of one sort, but two cut-outs are not.
        other = chance.weighted(style.kinds)
        other = cutout if other in makers else other
        makers.add(other)
        kind = other(chance, materials)
        if not (kind.assorted or kind.headed):
            size = chance.log_uniform(0.7, 1.3)
            joined = _kinds_of(chance, materials, kind, canvas.new_sort(), 1)
            members += [replace(one, size=size) for one in joined]
    return members


def _kinds_of(
    chance: Chance, materials: Materials, base: Kind, sort: int, count: int
) -> list[Member]:
    made = variants(chance, materials, base, count)
    return [Member(kind, Tag(sort, index), size) for index, (kind, size) in enumerate(made)]


def share_out(chance: Chance, members: int, centres: Array) -> NDArray[np.intp]:
    """For each place, the member that takes it: mixed, or each in a part of the picture."""
    shares = chance.arrays.dirichlet(np.full(members, 3.0))
    chosen = chance.arrays.choice(members, len(centres), p=shares)
    if chance.hit(0.3):
        chosen[np.argsort(centres @ chance.direction())] = np.sort(chosen)
    return chosen
