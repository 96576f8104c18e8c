from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from gcasun.synthesis import scenes
from gcasun.synthesis.canvas import Canvas, Tag
from gcasun.synthesis.casts import Member
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.kinds import Kind
from gcasun.synthesis.layouts import compartments
from gcasun.synthesis.materials import Materials
from gcasun.synthesis.scene import Scene, things_at
from gcasun.synthesis.sprites import Lighting, Sprite, render
from gcasun.training.augmentation import on_new_ground
from gcasun.training.data import TrainingData
from gcasun.training.framing import from_afar, mosaic, random_crop, whole_view
from gcasun.training.loss import LOSSES
from gcasun.training.recipe import load_recipe
from gcasun.training.samples import Samples
from gcasun.training.targets import Targets
from tests.pictures import coins, discs, write_labelled
from tests.samples import sample_of

PICTURE, CENTRES = discs(60)
SCENE = Scene(np.asarray(PICTURE), things_at(CENTRES, np.full((60, 2), 24)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Laid out as the bundled model's data is."""
    folder = tmp_path_factory.mktemp("data")
    write_labelled(folder / "train" / "seen", [5, 40])
    write_labelled(folder / "val" / "unseen", [9])
    for name in ("cutouts/things", "backgrounds/textures", "backgrounds/scenes"):
        (folder / "synthesis" / name).mkdir(parents=True)
        for number in range(20):
            picture = coins().resize((60 + number, 60)).convert("RGBA")
            picture.save(folder / "synthesis" / name / f"{'ab'[number % 2]}_{number}.png")
    return folder


def test_validation_data_and_held_out_materials_stay_out_of_training(folder):
    data = TrainingData.load([folder])
    held_out = Materials.load(folder / "synthesis", held_out=True)
    assert data.names == ("seen", "synthetic scenes")
    widths = [one.shape[1] for one in data.materials.textures + held_out.textures]
    assert sorted(widths) == list(range(60, 80))


@pytest.mark.parametrize(("recipe", "guided"), [("tiny", False), ("gpu", True)])
def test_samples_repeat_and_their_targets_sum_to_their_counts(folder, recipe, guided):
    samples = Samples(TrainingData.load([folder]), load_recipe(recipe), 256, guided=guided)
    counts = []
    for index in range(100):
        sample = samples[index]
        assert sample.pixels.shape == (1 + guided, 256, 256, 3)
        assert all(one.isfinite().all() for one in sample)
        masses = sample.masses[:, index % 2 if guided else 0]
        counts += masses.sum(1).tolist()
        sums = Targets(sample).density(masses).sum((1, 2))
        torch.testing.assert_close(sums, masses.sum(1), atol=0.01, rtol=1e-4)
    assert min(counts) == 0
    assert max(counts) > 200
    assert all(map(torch.equal, samples[7], samples[7], strict=True))


@given(st.integers(0, 999), st.floats(0.6, 1.5), st.booleans())
def test_points_stay_on_their_objects(seed, scale, tiled):
    chance = Chance(seed)

    def crop(width, height):
        return random_crop(chance, SCENE, scale, width, height)

    scene = mosaic(chance, crop, 256) if tiled else crop(256, 256)
    x, y = scene.things["point"].astype(int).T
    assert len(x)
    assert (scene.pixels[y, x, 0] > (80 if tiled else 200)).all()


@pytest.mark.parametrize(
    "frame",
    [
        lambda chance: random_crop(chance, SCENE, chance.uniform(0.6, 1.5), 256, 256),
        lambda chance: whole_view(chance, SCENE, 384),
    ],
)
@given(seed=st.integers(0, 999))
def test_boxes_stay_closely_round_their_objects(frame, seed):
    scene = frame(Chance(seed))
    labels = ndimage.label(scene.pixels[..., 0] > 140)[0]
    spans, side_px = ndimage.find_objects(labels), len(labels)
    things = scene.things
    uncut = (np.abs(things["centre"] - side_px / 2) + things["sides"] / 2 < side_px / 2 - 1).all(1)
    assert uncut.any()
    for thing in things[uncut]:
        x, y = thing["point"].astype(int)
        edges = np.array([(axis.start, axis.stop) for axis in spans[labels[y, x] - 1][::-1]])
        assert edges.mean(1) == pytest.approx(thing["centre"], abs=1)
        assert np.ptp(edges, axis=1) == pytest.approx(thing["sides"], abs=2)


@given(st.integers(0, 999))
def test_a_scene_from_afar_has_a_small_thing_on_each_copy_of_an_object(seed):
    scene = from_afar(Chance(seed), SCENE, None, 256)
    whole = scene.things[scene.things["mass"] > 0.99]
    x, y = whole["point"].astype(int).T
    assert (scene.pixels[y, x, 0] > scene.pixels[y, x, 2]).all()
    assert np.median(whole["sides"]) == pytest.approx(24 * scene.scale, rel=0.02)
    assert scene.scale < 0.6


def test_a_new_ground_leaves_the_objects_as_they_were():
    scene = on_new_ground(Chance(0), SCENE)
    discs = SCENE.pixels[..., 0] > 200
    assert (scene.pixels[discs] == SCENE.pixels[discs]).all()
    assert scene.pixels[~discs].std(0).max() > 3


def test_a_headed_figure_is_marked_near_its_top():
    chance, ground = Chance(0), np.zeros((100, 100, 3), np.float32)
    light = replace(Lighting.random(chance, ground, faint=False), camouflage=0)
    heights = []
    for headed in (False, True):
        kind = Kind(lambda w, h: np.ones((h, w, 4), np.float32), 0.25, headed=headed)
        canvas = Canvas(ground)
        canvas.paste(render(chance, kind, 40, 0, light).sprite(40), 50, 50, Tag(1))
        heights.append(canvas.scene().counted["point"][0, 1])
    assert heights == pytest.approx([50, 18], abs=3)


@given(st.integers(0, 999))
def test_compartments_keep_their_objects_off_the_walls(seed):
    layout = compartments(Chance(seed), np.float32([200, 150]), np.float32([6, 8]))
    boxed = sum(len(layout.within(box).centres) for box in layout.shelves)
    assert len(layout.centres) > len(layout.shelves)
    assert boxed == (len(layout.centres) if layout.shelves else 0)


def test_kinds_that_differ_in_size_still_shrink_with_distance(folder, monkeypatch):
    tile = Kind(lambda width, height: np.ones((height, width, 4), np.float32), 1)

    def two_sizes(chance, materials, canvas, *_):
        sort = canvas.new_sort()
        return [Member(tile, Tag(sort, index), size) for index, size in enumerate((0.8, 1))]

    style = replace(
        scenes.STYLES[0], kinds={lambda *_: tile: 1}, size_scatter=0, upright=1, fills_frame=True
    )
    tilt = np.array([[1, 0, 192], [0, 1, 192], [0, 0, 1]]) @ [[1, 0, 0], [0, 1, 0], [0, -0.0015, 1]]
    monkeypatch.setattr(scenes, "STYLES", [style])
    monkeypatch.setattr(scenes, "cast", two_sizes)
    monkeypatch.setattr(scenes, "_view", lambda *_: tilt)
    materials = Materials.load(folder / "synthesis")
    things = np.concatenate(
        [scenes.synthesise(Chance(seed), materials, 384).things for seed in range(4)]
    )
    larger = things[things["counted"] & (things["kind"] == 1)]
    heights, widths = larger["point"][:, 1], larger["sides"][:, 0]
    assert np.median(widths[heights > 256]) > 1.4 * np.median(widths[heights < 128])


def test_an_object_counts_only_if_enough_of_it_shows():
    square = Image.new("1", (20, 20), 1)
    sprite = Sprite(square.convert("RGBA"), square, square, 400)
    canvas = Canvas(np.zeros((100, 100, 3), np.float32))
    for x, y, counted in [
        (20, 20, True),
        (22, 20, True),
        (60, 60, True),
        (70, 60, False),
        (109, 9, True),
    ]:
        canvas.paste(sprite, x, y, Tag(1, counted=counted))
    assert canvas.scene().counted["point"].tolist() == [[22, 20], [55, 60]]


@pytest.mark.parametrize("loss", LOSSES.values())
def test_a_loss_is_least_at_the_target(loss):
    sample = sample_of(PICTURE, CENTRES, 24)
    target = Targets(sample).density(sample.masses[:, 0])
    others = [target * 0.8, target * 1.2, target.roll(2, 1)]
    assert all(loss(target, target) < loss(other, target) for other in others)
