"""Turns a kind's drawings into lit, turned and shadowed sprites, ready to paste."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from gcasun.synthesis.chance import Array, Chance
from gcasun.synthesis.kinds import Kind, fitted_size
from gcasun.synthesis.scene import to_bytes
from gcasun.synthesis.surfaces import blend

_DRAWN_PX = (14, 128)  # objects are drawn at a size in this range, then scaled


@dataclass(frozen=True)
class Lighting:
    """What all the objects of a scene share."""

    towards_light: Array
    """A unit vector: x, y, and z out of the picture."""
    ambient: float
    gloss: float
    shininess: float
    opacity: float
    shadow: float
    shadow_reach: float
    """In object sizes."""
    shadow_blur: float
    """In reaches. The sun casts a sharp copy of an object, which must not count."""
    receding: Array
    """The direction in the picture in which long objects run back."""
    side_colour: Array | None
    """Of the sides of long objects; None for a darker shade of the face."""
    ground_colour: Array
    camouflage: float
    """How far objects take on the ground's colour. Without it, whatever is pasted stands out."""

    @classmethod
    def random(cls, chance: Chance, ground: Array, *, faint: bool) -> Lighting:
        light = np.array([chance.gauss(0, 0.5), chance.gauss(-0.35, 0.45), 1], np.float32)
        return cls(
            towards_light=light / np.linalg.norm(light),
            ambient=chance.uniform(0.2, 0.75),
            gloss=chance.maybe(0.6, 0.1, 1),
            shininess=chance.log_uniform(6, 120),
            opacity=chance.uniform(0.2, 0.6) if faint else 1,
            shadow=chance.maybe(0.8, 0.15, 0.85),
            shadow_reach=chance.log_uniform(0.04, 0.22),
            shadow_blur=chance.weighted({2: 2, 0.3: 1}),
            receding=np.array([0, 1], np.float32) if chance.hit(0.3) else chance.direction(),
            side_colour=chance.colour() * np.float32(0.8) if chance.hit(0.4) else None,
            ground_colour=np.clip(ground[::8, ::8].mean((0, 1), np.float32), 0.02, 1),
            camouflage=0 if faint else chance.maybe(0.28, 0.25, 0.9),
        )


@dataclass(frozen=True)
class Sprite:
    picture: Image.Image
    """RGBA with the shadow; the object's face is at the centre."""
    body: Image.Image
    """Mode 1: what hides other objects."""
    face: Image.Image
    """Mode 1: what must show for the object to count."""
    face_area_px: int
    headed: bool = False
    parts: Array | None = None
    """As a `Kind`'s, in pixels."""


@dataclass(frozen=True)
class Look:
    """One rendered object, from which sprites of any size are made."""

    picture: Image.Image
    masks: Image.Image
    """The body in red, the face in green."""
    size_px: float
    headed: bool
    parts: Array | None

    def sprite(self, size_px: float) -> Sprite:
        width, height = (max(2, round(n * size_px / self.size_px)) for n in self.picture.size)
        picture, masks = (
            one.resize((width, height), Image.Resampling.BILINEAR)
            for one in (self.picture, self.masks)
        )
        body, face = (np.asarray(masks)[..., channel] > 110 for channel in (0, 1))
        parts = None if self.parts is None else self.parts * np.float32(size_px / self.size_px)
        return Sprite(
            picture,
            Image.fromarray(body),
            Image.fromarray(face),
            int(face.sum()),
            self.headed,
            parts,
        )


def render(chance: Chance, kind: Kind, size_px: float, angle: float, light: Lighting) -> Look:
    """One object of the kind, with detail enough for `size_px`, turned by `angle` degrees."""
    drawn_px = float(np.clip(size_px * 1.2, *_DRAWN_PX))
    drawing = kind.draw(*fitted_size(drawn_px**2, kind.aspect * chance.gauss(1, 0.03)))
    offset = light.receding * np.float32(kind.length * drawn_px)
    reach = light.shadow_reach * drawn_px
    margin_px = np.asarray(np.abs(offset) + 2.5 * reach + 1, np.float32)
    turned = _turned(drawing, angle, margin_px)
    face = turned[..., 3].copy()
    colour = _lit(turned[..., :3], face, kind.relief, light) * np.float32(chance.gauss(1, 0.07))
    body = face
    if kind.length:
        colour, body = _extruded(chance, colour, face, offset, light)
    if kind.headed:
        height, width = drawing.shape[:2]
        drawing[round(np.clip(0.55 * width, 0.2 * height, 0.55 * height)) :] = 0
        face = _turned(drawing, angle, margin_px)[..., 3]
    if light.camouflage:
        colour = _camouflaged(colour, light)
    blur_px = int(light.shadow_blur * reach) + 2
    cast = cv2.blur(_shifted(body, -light.towards_light[:2] * reach * 2), (blur_px, blur_px))
    alpha = body + (1 - body) * light.shadow * cast
    colour = colour * (body / np.maximum(alpha, 1e-3))[..., None]
    picture, masks = np.dstack([colour, alpha * light.opacity]), np.dstack([body, face, face])
    parts = None if kind.parts is None else _turned_parts(kind.parts, drawing.shape[1::-1], angle)
    return Look(
        Image.fromarray(to_bytes(picture)),
        Image.fromarray(to_bytes(masks)),
        drawn_px,
        kind.headed,
        parts,
    )


def _turned_parts(parts: Array, size: tuple[int, ...], angle: float) -> Array:
    turn = np.asarray(cv2.getRotationMatrix2D((0, 0), angle, 1))[:, :2]
    offsets, sides = parts[:, :2] * size, parts[:, 2:] * size
    return np.hstack([offsets @ turn.T, np.sqrt(sides**2 @ turn.T**2)]).astype(np.float32)


def _turned(drawing: Array, angle: float, margin_px: Array) -> Array:
    height, width = drawing.shape[:2]
    matrix = np.asarray(cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, 1))
    size = np.ceil(np.abs(matrix[:, :2]) @ (width, height) + 2 * margin_px).astype(int)
    matrix[:, 2] += (size - (width, height)) / 2
    return np.asarray(cv2.warpAffine(drawing, matrix, size.tolist()))


def _shifted(mask: Array, offset_px: Array) -> Array:
    matrix = np.column_stack([np.eye(2), offset_px])
    return np.asarray(cv2.warpAffine(mask, matrix, mask.shape[::-1]))


def _lit(colour: Array, alpha: Array, relief: float, light: Lighting) -> Array:
    """Blinn-Phong shading of the silhouette, blown up like a cushion."""
    if not relief:
        return colour
    inward = cv2.distanceTransform((alpha > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    radius = max(1.0, float(inward.max()) * relief)
    rise = np.minimum(inward, radius)
    height = cv2.GaussianBlur(np.sqrt(rise * (2 * radius - rise)), (0, 0), 0.6 + radius / 14)
    dx, dy = (cv2.Sobel(height, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    upness = 1 / np.sqrt(dx * dx + dy * dy + 1)

    def facing(direction: Array) -> Array:
        cosine: Array = (direction[2] - dx * direction[0] - dy * direction[1]) * upness
        return cosine.clip(1e-2)

    halfway = light.towards_light + np.array([0, 0, 1], np.float32)
    diffuse = light.ambient + (1.15 - light.ambient) * facing(light.towards_light)
    shine = np.exp(
        light.shininess * np.maximum(facing(halfway / np.linalg.norm(halfway)) - 1, -0.5)
    )
    return np.asarray(colour * diffuse[..., None] + (light.gloss * relief * shine)[..., None])


def _camouflaged(colour: Array, light: Lighting) -> Array:
    """Towards the ground's hue, and a little towards its brightness."""
    level = 0.7 * colour.mean(-1, keepdims=True) / light.ground_colour.mean() + 0.3
    return np.asarray(colour + (level * light.ground_colour - colour) * light.camouflage)


def _extruded(
    chance: Chance, colour: Array, face: Array, offset_px: Array, light: Lighting
) -> tuple[Array, Array]:
    """The colour and the mask of a face that is swept back along `offset_px`."""
    body = face
    for doubling in range(1, 2 + int(math.log2(max(1.0, float(np.hypot(*offset_px)) / 2)))):
        body = np.maximum(body, _shifted(body, offset_px / np.float32(2**doubling)))
    side = light.side_colour
    if side is None:
        side = np.array(cv2.mean(colour, (face > 0.5).astype(np.uint8))[:3], np.float32) * 0.65
    rows, columns = face.shape
    x, y = (np.arange(n, dtype=np.float32) - n / 2 for n in (columns, rows))
    across = x[None] * light.receding[1] - y[:, None] * light.receding[0]
    roundness = 1.1 - 2.2 * across**2 / max(1.0, float(face.sum()))
    shade = np.maximum(roundness, 0.3) + 0.08 * chance.field(rows, columns, 16)
    return blend(side * shade[..., None], colour, face), body
