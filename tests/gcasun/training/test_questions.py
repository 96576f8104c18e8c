"""What a scene says of its things, and what marks on them ask for."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

from gcasun.network.queries import Role
from gcasun.synthesis.canvas import Canvas, Tag
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.scene import Scene, things_at
from gcasun.synthesis.sprites import Sprite
from gcasun.training.questions import MOST_MARKS, ask

# Two kinds of the sort that counts, another sort, and parts.
SORTS, KINDS = np.repeat([[1, 1, 2, 501], [0, 1, 0, 0]], 5, axis=1)
THINGS = things_at(
    np.indices((4, 5)).reshape(2, -1).T * 70.0 + 40,
    np.full((20, 2), 20),
    sort=SORTS,
    kind=KINDS,
    counted=SORTS == 1,
    other_level=SORTS > 500,
)
SCENE = Scene(np.zeros((384, 384, 3), np.uint8), THINGS)
SQUARE = Image.new("1", (20, 20), 1)
SPRITE = Sprite(SQUARE.convert("RGBA"), SQUARE, SQUARE, 400)


def test_what_is_wanted_follows_from_the_marks_alone():
    met = set()
    for question in filter(None, (ask(Chance(seed), SCENE, SCENE) for seed in range(500))):
        distances, marked = KDTree(THINGS["centre"]).query(question.centres)
        assert len(marked) <= MOST_MARKS
        if distances.max() > 12 and not question.wanted.any():
            met.add("bare")
            continue
        same_sort = SORTS[:, None] == SORTS[marked]
        same_kind = same_sort & (KINDS[:, None] == KINDS[marked])
        by_sort, by_kind, against = (question.roles == role for role in Role)
        wanted = same_sort[:, by_sort].any(1) | same_kind[:, by_kind].any(1)
        allowed = ~same_kind[:, against].any(1)
        if against.all():
            wanted = (1 if allowed[SORTS == 1].any() else 2) == SORTS
        assert question.wanted.tolist() == (wanted & allowed).tolist()
        assert question.sides[SORTS[marked] > 500].all()  # a click cannot say that it means a part
        met.add(frozenset(question.roles.tolist()))
    assert len(met) == 6  # bare ground, each role alone, and each sort of example with `against`


def test_a_marks_size_is_that_in_the_counted_view_or_unknown():
    questions = filter(None, (ask(Chance(n), SCENE, replace(SCENE, scale=2)) for n in range(99)))
    ratios = {
        round(float(size / np.sqrt(sides.prod())), 3)
        for one in questions
        for size, sides in zip(one.sizes_px, one.sides, strict=True)
        if sides.all() and one.wanted.any()
    }
    assert ratios == {0, 2}


def test_nothing_is_asked_where_sorts_are_not_known():
    assert ask(Chance(0), SCENE, replace(SCENE, askable=False)) is None


@pytest.fixture
def canvas():
    return Canvas(np.zeros((100, 100, 3), np.float32))


def test_a_thing_keeps_its_tag_and_the_box_of_what_shows(canvas):
    canvas.paste(SPRITE, 20, 20, Tag(1, kind=7))
    canvas.paste(SPRITE, 32, 20, Tag(2, counted=False))
    things = canvas.scene().things
    assert things[["sort", "kind", "counted"]].tolist() == [(1, 7, True), (2, -1, False)]
    assert np.hstack([things["centre"], things["sides"]]).tolist() == [
        [16, 20, 12, 20],
        [32, 20, 20, 20],
    ]


def test_parts_that_show_are_things_of_another_level_and_sort(canvas):
    studs = np.float32([[-5, 0, 4, 4], [5, 0, 4, 4]])
    canvas.paste(replace(SPRITE, parts=studs), 20, 20, Tag(1))
    canvas.paste(SPRITE, 32, 20, Tag(2))
    things = canvas.scene().things
    [part] = things[things["other_level"]]
    assert (part["centre"].tolist(), part["sides"].tolist()) == ([15, 20], [4, 4])
    assert (part["counted"], part["sort"] in (1, 2)) == (False, False)


def test_a_figure_counts_by_its_head_and_its_body_can_be_asked_for(canvas):
    head = Image.new("1", (20, 20))
    ImageDraw.Draw(head).rectangle([7, 0, 12, 5], 1)
    canvas.paste(replace(SPRITE, face=head, face_area_px=36, headed=True), 50, 50, Tag(1))
    things = canvas.scene().things
    assert things["sides"].tolist() == [[6, 6], [20, 20]]
    assert things[["counted", "other_level"]].tolist() == [(True, False), (False, True)]
