"""Draws pairs of views, in which an example marked in either holds for both."""

import itertools
import math
from dataclasses import replace

from gcasun.network.presets import WINDOW_PX
from gcasun.synthesis.chance import Chance
from gcasun.synthesis.scene import UNKNOWN, Scene
from gcasun.synthesis.scenes import synthesise
from gcasun.training.augmentation import colour_cast, on_new_ground, through_camera, with_strangers
from gcasun.training.data import PhotoSet, TrainingData
from gcasun.training.framing import from_afar, mosaic, random_crop, whole_view
from gcasun.training.recipe import Augmentation

_LEGIBLE_PX = 20  # a view smaller than a window shows a whole photo only if objects stay this large
_TILED_PX = (11, 48)  # photos mostly show larger objects, so mosaics are where real ones are small


class Views:
    def __init__(self, data: TrainingData, settings: Augmentation, side_px: int) -> None:
        self._materials = data.materials
        self._sets = data.sets
        # Photos add more variety than objects do, and a large set is often from one rig.
        self._shares = [
            one.weight
            * len(one.scenes) ** 0.45
            * sum(len(scene.things) + 1 for scene in one.scenes) ** 0.15
            for one in data.sets
        ]
        self._settings = settings
        self._side_px = side_px

    def draw(self, chance: Chance, *, paired: bool) -> list[Scene]:
        """One view, or two."""
        if self._materials and (not self._sets or chance.hit(self._settings.synthetic_share)):
            source = synthesise(chance, self._materials, self._side_px)
            views = [self._crop(chance, source, 1)]
            if paired:
                views.append(self._afar(chance, source) or self._closer(chance, source))
        else:
            views = self._real(chance, paired=paired)
        by_colour = any(len(set(view.things["kind"].tolist()) - {UNKNOWN}) > 1 for view in views)
        cast = colour_cast(chance, any_hue=self._settings.any_hue)
        if by_colour and not cast[1]:  # grey would hide what tells the kinds apart
            cast = cast[0], 1
        if chance.hit(self._settings.camera):
            return [through_camera(chance, view, cast) for view in views]
        return views

    def _real(self, chance: Chance, *, paired: bool) -> list[Scene]:
        photos = self._set(chance)
        source = chance.choice(photos.scenes)
        if paired and len(self._sets) > 1 and chance.hit(self._settings.mixed_mosaic):
            first = self._mixed_mosaic(chance, source)
        elif chance.hit(self._settings.mosaic):
            first = self._mosaic(chance, photos)
        else:
            first = self._view(chance, source)
        if not paired:
            return [first]
        if photos.consistent and chance.hit(0.4):  # as the option `like` gives
            other = self._view(chance, chance.choice(photos.scenes))
            return [first, replace(other, scale=math.nan)]
        return [first, self._afar(chance, source) or self._view(chance, source)]

    def _view(self, chance: Chance, photo: Scene) -> Scene:
        legible = photo.typical_px * self._side_px / WINDOW_PX >= _LEGIBLE_PX
        if (legible or self._side_px == WINDOW_PX) and chance.hit(self._settings.whole_photo):
            view = whole_view(chance, photo, self._side_px)
        else:
            view = self._crop(chance, photo, chance.log_uniform(*self._settings.scale_range))
        if chance.hit(self._settings.new_ground):
            view = on_new_ground(chance, view)
        if self._materials and len(view.counted) >= 6 and chance.hit(self._settings.strangers):
            view = with_strangers(chance, view, self._materials)
        return view

    def _mosaic(self, chance: Chance, photos: PhotoSet) -> Scene:
        """Tiles are of one set, so that everything labelled is still the dominant object."""
        size_px = chance.log_uniform(*_TILED_PX)
        tiled = mosaic(
            chance,
            lambda *size: _tile(chance, chance.choice(photos.scenes), size_px, *size),
            self._side_px,
        )
        return replace(tiled, askable=photos.consistent)

    def _mixed_mosaic(self, chance: Chance, source: Scene) -> Scene:
        """Real things of several sorts side by side, which only an example can choose between."""
        others = [chance.choice(self._set(chance).scenes) for _ in range(chance.randint(1, 2))]
        photos = itertools.cycle(chance.sample([source, *others], 1 + len(others)))
        size_px = chance.log_uniform(*_TILED_PX)
        tiled = mosaic(
            chance, lambda *size: _tile(chance, next(photos), size_px, *size), self._side_px
        )
        return replace(tiled, settled=False)

    def _afar(self, chance: Chance, source: Scene) -> Scene | None:
        if not chance.hit(self._settings.from_afar):
            return None
        return from_afar(chance, source, self._materials, self._side_px)

    def _closer(self, chance: Chance, source: Scene) -> Scene:
        most = min(2.5, max(1.05, 45 / source.typical_px))
        return self._crop(chance, source, chance.log_uniform(0.85, most))

    def _crop(self, chance: Chance, source: Scene, scale: float) -> Scene:
        return random_crop(chance, source, scale, self._side_px, self._side_px)

    def _set(self, chance: Chance) -> PhotoSet:
        return chance.choices(self._sets, self._shares)[0]


def _tile(chance: Chance, photo: Scene, size_px: float, width: int, height: int) -> Scene:
    """A crop whose objects are near that size, as far as the photo then fills it."""
    filling = max(width, height) / min(photo.pixels.shape[:2])
    scale = max(filling, min(size_px / photo.typical_px, 1.2))
    return random_crop(chance, photo, scale, width, height)
