"""Faint objects come out clear, and noise does not come out as objects."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from tests.gcasun.imaging.files import pixels, tiff
from tests.pictures import coins, discs, encoded

DISCS = np.asarray(discs(40)[0])[..., 0] > 128


def noise(shape, blur=0):
    values = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), blur)
    return values / values.std()


def contrast(shown, objects):
    return abs(shown[objects].mean() - shown[~objects].mean())


@pytest.mark.parametrize("height", [20000, -1500])
@pytest.mark.parametrize("shade", [0, 600])
def test_a_few_spots_on_a_deep_field_stand_out(height, shade):
    spots = np.zeros((600, 600), bool)
    for place in (100, 300, 590):
        spots[place : place + 5, place : place + 5] = True
    field = np.linspace(2000, 2000 + shade, 600) + 20 * noise(spots.shape)
    shown = pixels(tiff((field + height * spots).astype(np.uint16)))[..., 0]
    for place in (100, 300, 590):
        around = np.s_[place - 5 : place + 10, place - 5 : place + 10]
        assert contrast(shown[around], spots[around]) > 110
        assert shown[around][~spots[around]].std() < 12


def test_a_glint_leaves_dim_objects_half_of_the_scale():
    samples = (500 + 400 * DISCS + 5 * noise(DISCS.shape)).astype(np.uint16)
    samples[:4, :4] = 65535
    assert contrast(pixels(samples)[..., 0], DISCS) > 110


def test_an_empty_deep_field_stays_quiet():
    assert pixels((500 + 20 * noise((300, 300))).astype(np.uint16)).std() < 18


@pytest.mark.parametrize("mark", [-9999, np.finfo(np.float32).min])
def test_customary_no_data_needs_no_tag(mark):
    samples = (0.2 + DISCS / 2 + noise(DISCS.shape) / 100).astype(np.float32)
    samples[:, :40] = mark
    assert contrast(pixels(samples)[:, 40:, 0], DISCS[:, 40:]) > 200


@pytest.mark.parametrize(("ground", "objects"), [(15, 11), (8, 14), (5, 30)])
def test_an_underexposed_frame_is_brightened(ground, objects):
    frame = np.where(DISCS, objects, ground).astype(np.uint8)
    frame[0, 0] = 255  # a hot pixel
    shown = pixels(encoded(Image.fromarray(frame)))[..., 0]
    assert contrast(shown, DISCS) > max(25, 1.5 * abs(objects - ground))


def test_an_underexposed_photo_is_counted_as_a_good_one(counter):
    dark = encoded(coins().point(lambda level: level // 16), "jpeg", quality=90)
    assert pixels(dark).max() > 60
    assert abs(counter.count(dark).count - 24) <= 1


@pytest.mark.parametrize(("level", "sigma", "blur"), [(10, 4, 0), (10, 3, 2), (0, 2, 2), (9, 1, 1)])
@pytest.mark.parametrize("settings", [{}, {"quality": 30}, {"quality": 75}], ids=str)
def test_the_noise_of_an_empty_dark_frame_stays_faint(level, sigma, blur, settings):
    frame = (level + sigma * noise((240, 320, 3), (blur, blur, 0))).round().clip(0).astype(np.uint8)
    data = encoded(Image.fromarray(frame), "jpeg" if settings else "png", **settings)
    assert pixels(data).std() < 9


def test_a_picture_with_anything_bright_is_left_as_it_is():
    night = np.where(DISCS, 14, 8).astype(np.uint8)
    night[100:103, 100:103] = 200
    for picture in (night, np.asarray(coins())[..., 0] // 3):
        assert (pixels(picture)[..., 0] == picture).all()
