import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gcasun import ImageError, ImageTooLargeError, Limits, OptionError, UnsupportedImageError
from gcasun.imaging.photo import Photo
from tests.authors_file import DATA
from tests.gcasun.imaging.files import pixels, tiff
from tests.pictures import coins, encoded

GREY = np.asarray(coins())[:96, :128, 0].clip(75, 180)
PIXELS = np.dstack([GREY, GREY[::-1], 255 - GREY])
PICTURE = Image.fromarray(PIXELS)
# How a camera stores an upright picture, for each EXIF orientation.
STORED = {
    1: PIXELS,
    2: PIXELS[:, ::-1],
    3: PIXELS[::-1, ::-1],
    4: PIXELS[::-1],
    5: PIXELS.swapaxes(0, 1),
    6: np.rot90(PIXELS),
    7: PIXELS[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(PIXELS, -1),
}


def stretched(values):
    return (values - values.min()) * 255.0 / np.ptp(values)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("file_format", "settings", "tolerance"),
    [
        ("png", {}, 0),
        ("tiff", {"compression": "tiff_lzw"}, 0),
        ("tiff", {}, 0),
        ("webp", {"lossless": True}, 0),
        ("jpeg", {"quality": 95, "subsampling": 0, "progressive": True}, 4),
        ("avif", {"quality": 95, "subsampling": "4:4:4", "speed": 10}, 4),
    ],
)
def test_every_orientation_comes_out_upright(orientation, file_format, settings, tolerance):
    exif = Image.Exif()
    exif[274] = orientation
    data = encoded(Image.fromarray(STORED[orientation]), file_format, exif=exif, **settings)
    assert np.abs(pixels(data) - PIXELS).mean() <= tolerance


@pytest.mark.parametrize("orientation", STORED)
def test_a_deep_tiff_comes_out_upright(orientation):
    data = tiff(STORED[orientation].astype(np.uint16) * 16, extratags=[(274, "H", 1, orientation)])
    assert np.abs(pixels(data) - stretched(PIXELS)).mean() < 4


@pytest.mark.parametrize(
    ("mode", "file_format"),
    [
        ("RGB", "bmp"),
        ("P", "gif"),
        ("P", "png"),
        ("L", "jpeg"),
        ("1", "tiff"),
        ("CMYK", "jpeg"),
        ("LA", "png"),
    ],
)
def test_every_mode_becomes_rgb(mode, file_format):
    picture = PICTURE.convert(mode)
    data = encoded(picture, file_format, **{"quality": 98} if file_format == "jpeg" else {})
    assert np.abs(pixels(data) - np.asarray(picture.convert("RGB"))).mean() < 3


def test_heic_is_read():
    assert np.abs(pixels(DATA / "coins.heic") - np.asarray(coins())).mean() < 6


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    "write",
    [
        lambda s: bytes(imagecodecs.png_encode(s.astype(np.uint16))),
        lambda s: tiff(s.astype(">u2"), compression="lzw"),
        lambda s: tiff(s.astype(np.int32) - 500, photometric="rgb" if s.ndim == 3 else None),
        lambda s: tiff(s.astype(np.float32) / 1e6, photometric="rgb" if s.ndim == 3 else None),
        lambda s: tiff(
            np.moveaxis(np.atleast_3d(s), -1, 0).squeeze().astype(np.uint16),
            photometric="rgb" if s.ndim == 3 else None,
        ),
        lambda s: s,
    ],
)
def test_a_narrow_deep_range_with_a_hot_pixel_fills_the_scale(write, colour):
    picture = stretched(PIXELS if colour else GREY)
    samples = (291 + picture * (694 - 291) / 255).round()
    samples[5, 5] = 65535
    assert np.abs(pixels(write(samples)) - np.atleast_3d(picture)).mean() < 5


def test_samples_that_are_not_numbers_show_as_black():
    samples = GREY.astype(np.float32)
    samples[0, :3] = np.nan, np.inf, -np.inf
    assert pixels(tiff(samples))[0, :3, 0].tolist() == [0, 255, 0]


@pytest.mark.parametrize(
    "write",
    [
        lambda s: encoded(Image.fromarray(s)),
        lambda s: encoded(Image.fromarray(s), "webp", lossless=True, exact=True),
        lambda s: bytes(imagecodecs.png_encode(s.astype(np.uint16) * 257)),
        lambda s: tiff(s.astype(np.uint16) * 257, photometric="rgb"),
    ],
)
def test_hidden_pixels_do_not_show(write):
    alpha = np.full_like(GREY, 255)
    alpha[:, 64:] = 0
    assert (pixels(write(np.dstack([PIXELS, alpha])))[:, 64:] == 255).all()


def test_white_objects_on_nothing_stay_visible():
    shown = pixels(np.dstack([np.full_like(PIXELS, 255), np.uint8(GREY > 140) * 255]))
    assert ((shown[..., 0] == 255) == (GREY > 140)).all()


@pytest.mark.parametrize("file_format", ["tiff", "png", "gif", "deep tiff"])
def test_frames(file_format):
    frames = [GREY // 128 * 255, 255 - GREY // 128 * 255]
    if file_format == "deep tiff":
        data = tiff(np.stack(frames).astype(np.uint16))
    else:
        first, second = map(Image.fromarray, frames)
        data = encoded(first, file_format, save_all=True, append_images=[second])
    assert Photo(data).skipped_frames
    assert not Photo(data, frame=0).skipped_frames
    assert (pixels(data)[..., 0] == frames[0]).all()
    assert (pixels(data, frame=1)[..., 0] == frames[1]).all()
    with pytest.raises(OptionError, match="no frame 2"):
        pixels(data, frame=2)


def test_a_phone_mpo_is_one_photo():
    photo = Photo(encoded(PICTURE, "mpo", save_all=True, append_images=[PICTURE.reduce(2)]))
    assert (photo.width, photo.skipped_frames) == (128, False)


@pytest.mark.parametrize(
    "data", [encoded(PICTURE), tiff(PIXELS.astype(np.uint16))], ids=["8", "16"]
)
def test_channels(data):
    assert np.corrcoef(pixels(data, channel=2)[..., 0].ravel(), PIXELS[..., 2].ravel())[0, 1] > 0.99
    with pytest.raises(OptionError, match="no channel 3"):
        pixels(data, channel=3)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (b"", ImageError, "empty"),
        (b"hello", UnsupportedImageError, "not an image"),
        (b"%PDF-1.7\n", UnsupportedImageError, "a PDF"),
        (b'<?xml version="1.0"?><svg/>', UnsupportedImageError, "an SVG"),
        (b"II*\0\x10\0\0\0CR\2\0", UnsupportedImageError, "camera raw"),
        (b"\0\0\0\x18ftypcrx \0\0\0\1", UnsupportedImageError, "camera raw"),
        (b"FUJIFILMCCD-RAW 0201", UnsupportedImageError, "camera raw"),
        (encoded(PICTURE, "ppm"), UnsupportedImageError, "Send a JPEG"),
        (encoded(PICTURE, "jpeg")[:-600], ImageError, "truncated"),
        (encoded(PICTURE)[:-600], ImageError, "truncated"),
        (tiff(PIXELS.astype(np.uint16))[:-600], ImageError, "truncated"),
        (encoded(Image.new("L", (330, 10))), ImageTooLargeError, "32:1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(data, error, message):
    with pytest.raises(error, match=message):
        pixels(data)


def test_too_many_pixels_are_refused_from_the_header():
    data = encoded(PICTURE)
    header = b"IHDR" + struct.pack(">II", 5000, 4000) + data[24:29]
    lying = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    with pytest.raises(ImageTooLargeError, match="5000x4000, past the limit of 10 megapixels"):
        Photo(lying, Limits(max_pixels=10_000_000))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file_format", ["jpeg", "png", "webp", "tiff", "bmp", "gif"])
@given(place=st.integers(0, 200), value=st.integers(0, 255))
def test_a_damaged_file_is_read_or_refused(file_format, place, value):
    data = bytearray(encoded(PICTURE, file_format))
    data[place] = value
    try:
        shape = pixels(bytes(data), limits=Limits(max_pixels=10**6)).shape
    except ImageError:
        return
    assert shape[2] == 3


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize(
    "settings", [{}, {"progressive": True}, {"optimize": True}, {"restart_marker_rows": 1}], ids=str
)
def test_a_jpeg_may_lack_its_last_bytes_but_not_its_picture(mode, settings):
    picture = Image.merge(mode, [coins().convert("L")] * Image.getmodebands(mode))
    data = encoded(picture, "jpeg", quality=90, **settings)
    for lost in (2, 30):
        assert np.abs(pixels(data[:-lost]) - pixels(data)).mean() < 0.3
    with pytest.raises(ImageError, match="truncated"):
        pixels(data[: len(data) // 2])


@pytest.mark.parametrize("file_format", ["png", "jpeg", "webp", "gif", "tiff"])
def test_our_limit_is_the_one_that_holds_and_pillow_keeps_its_own(file_format, monkeypatch):
    data = encoded(PICTURE, file_format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert pixels(data).shape == PIXELS.shape
    with pytest.raises(ImageTooLargeError, match=r"limit of 0\.001 megapixels"):
        Photo(data, Limits(max_pixels=1000))
    assert Image.MAX_IMAGE_PIXELS == 100


def test_a_heic_is_not_counted_from_its_thumbnail():
    plain = encoded(coins(), "heif", quality=60)
    with_thumbnail = encoded(coins(), "heif", quality=60, thumbnails=[128])
    assert np.array_equal(Photo(with_thumbnail).view((76, 60)), Photo(plain).view((76, 60)))
