"""However a TIFF lays a picture out, the same picture comes back."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile

from gcasun import ImageError, ImageTooLargeError, Limits, OptionError, UnsupportedImageError
from gcasun.imaging.photo import Photo
from tests.gcasun.imaging.files import pixels, tiff
from tests.pictures import discs, encoded

PICTURE = discs(6, (160, 128))[0]
RGB = np.asarray(PICTURE)
DISCS = RGB[..., 0] > 128
GREY = (np.where(DISCS, 200, 20) + np.arange(160) // 8).astype(np.uint8)
BLANK = np.full_like(GREY, 10)


def shows_the_discs(shown, where=np.s_[:, :]):
    brightest = shown.max(axis=2)[where]
    return brightest[DISCS[where]].min() - brightest[~DISCS[where]].max() > 120


def written(*pages):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for samples, settings in pages:
            writer.write(samples, metadata=None, **settings)
    return file.getvalue()


def retagged(data, **tags):
    file = io.BytesIO(data)
    with tifffile.TiffFile(file) as opened:
        for name, value in tags.items():
            opened.pages.first.tags[name].overwrite(value)
    return file.getvalue()


def no_data(text):
    return [(42113, "s", 0, text)]


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *[(mode, "tiff_lzw") for mode in ("1", "L", "LA", "P", "RGBA", "CMYK", "YCbCr", "LAB")],
        *[(mode, "jpeg") for mode in ("L", "RGB", "YCbCr", "CMYK")],
        *[("1", compression) for compression in ("group3", "group4", "tiff_ccitt", "packbits")],
    ],
)
def test_what_pillow_writes_is_read(mode, compression):
    picture = PICTURE.convert(mode)
    data = encoded(picture, "tiff", compression=compression)
    assert np.abs(pixels(data) - np.asarray(picture.convert("RGB"))).mean() < 3


@pytest.mark.parametrize("tile", [None, (48, 48)])
@pytest.mark.parametrize("compression", ["jpeg2000", "lerc", "jpeg", "webp", "png", "zstd", "lzma"])
def test_compressions(compression, tile):
    assert np.abs(pixels(tiff(RGB, compression=compression, tile=tile)) - RGB).mean() < 3


@pytest.mark.parametrize("again", [None, "zstd", "deflate"])
def test_lerc_keeps_nan_out_of_the_range(again):
    heights = GREY.astype(np.float32) + 5000
    blob = imagecodecs.lerc_encode(
        heights, masks=np.indices(GREY.shape)[1] >= 30, compression=again
    )
    data = tiff(iter([blob]), shape=GREY.shape, dtype="f4", compression="lerc", rowsperstrip=128)
    assert shows_the_discs(pixels(data), np.s_[:, 30:])


@pytest.mark.parametrize(
    ("dtype", "text"),
    [("u2", "65535"), ("i2", "-5000.0"), ("f4", "-1e6"), ("f4", "3.4028234663852886e+38")],
)
def test_no_data_has_no_say_in_the_range(dtype, text):
    samples = GREY.astype(dtype)
    samples[:, :30] = float(text)
    assert shows_the_discs(pixels(tiff(samples, extratags=no_data(text))), np.s_[:, 30:])


def test_a_mask_whose_ground_is_no_data_shows():
    assert shows_the_discs(pixels(tiff(DISCS.astype(np.uint16), extratags=no_data("0"))))


@pytest.mark.parametrize(("dtype", "top"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_ink_is_dark_at_every_depth(dtype, top):
    inks = (np.asarray(PICTURE.convert("CMYK")) / 255 * top).astype(dtype)
    assert np.abs(pixels(tiff(inks, photometric="separated")) - RGB).max() <= 1
    black = ((255 - GREY) / 255 * top).astype(dtype)
    assert shows_the_discs(pixels(tiff(np.dstack([0 * inks[..., :3], black]), photometric=5)))
    assert shows_the_discs(pixels(tiff(black, photometric="miniswhite")))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("layout", ["contig", "separate"])
@pytest.mark.parametrize("bands", [2, 3, 5])
def test_bands(bands, layout, dtype):
    def file(*each):
        samples = np.stack(each, -1 if layout == "contig" else 0).astype(dtype)
        return tiff(samples, photometric="minisblack", planarconfig=layout)

    assert shows_the_discs(pixels(file(*[GREY] * bands)))
    last = file(*[BLANK] * (bands - 1), GREY)
    assert shows_the_discs(pixels(last, channel=bands - 1))
    with pytest.raises(OptionError, match=f"no channel {bands}"):
        pixels(last, channel=bands)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("extras", [(2, 0), (0, 2)])
def test_alpha_is_found_beside_a_further_channel(extras, dtype):
    alpha = np.full(GREY.shape, np.iinfo(dtype).max)
    alpha[:, :30] = 0
    samples = np.dstack([GREY] * 3 + [alpha if extra else 0 * alpha for extra in extras])
    shown = pixels(tiff(samples.astype(dtype), photometric="rgb", extrasamples=extras))
    assert shows_the_discs(shown, np.s_[:, 30:])
    assert (shown[:, :30] == 255).all()


def test_premultiplied_alpha_is_not_applied_twice():
    samples = np.dstack([RGB // 2, np.full_like(GREY, 128)])
    shown = pixels(tiff(samples, photometric="rgb", extrasamples=["assocalpha"]))
    assert np.abs(shown - (RGB / 2 + 127)).max() <= 2


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(
    ("axes", "kind"),
    [("ZCYX", {"imagej": True}), ("ZCYX", {"ome": True}), ("CZYX", {"ome": True}), ("CZYX", {})],
)
def test_a_stack_has_channels_and_frames(axes, kind, dtype):
    stack = np.array([[BLANK, GREY], [BLANK, BLANK], [GREY, BLANK]], dtype)
    stack = stack if axes == "ZCYX" else stack.swapaxes(0, 1)
    data = tiff(stack, metadata={"axes": axes}, photometric="minisblack", **kind)
    assert Photo(data).skipped_frames
    assert shows_the_discs(pixels(data))
    found = [[shows_the_discs(pixels(data, frame=z, channel=c)) for c in (0, 1)] for z in (0, 1, 2)]
    assert found == [[False, True], [False, False], [True, False]]
    with pytest.raises(OptionError, match="no frame 3"):
        Photo(data, frame=3)
    with pytest.raises(OptionError, match="no channel 2"):
        Photo(data, channel=2)


def test_every_channel_of_a_stack_shows_and_none_is_a_frame():
    data = tiff(np.array([BLANK] * 4 + [GREY]), imagej=True, metadata={"axes": "CYX"})
    assert shows_the_discs(pixels(data))
    assert not Photo(data).skipped_frames


def test_one_file_of_an_ome_set_is_read_by_itself():
    runs = "".join(
        f'<TiffData FirstC="{c}" PlaneCount="2"><UUID FileName="{c}.tif">{c}</UUID></TiffData>'
        for c in (0, 1)
    )
    sizes = 'DimensionOrder="XYZCT" SizeZ="2" SizeC="2" SizeT="1000000000"'
    xml = f'<?xml version="1.0"?><OME UUID="1"><Image><Pixels {sizes}>{runs}</Pixels></Image></OME>'
    data = written((GREY, {"description": xml}), (BLANK, {}))
    assert (pixels(data)[..., 1] == GREY).all()
    assert (pixels(data, frame=1) == 10).all()


def test_overviews_and_masks_are_not_frames():
    mask = np.indices(GREY.shape)[1] >= 30
    data = written(
        (GREY[::4, ::4], {"subfiletype": 1}),
        (GREY, {}),
        (mask, {"subfiletype": 4, "photometric": "mask"}),
        (GREY[::2, ::2], {"subfiletype": 1}),
    )
    assert not Photo(data).skipped_frames
    assert (pixels(data)[..., 0] == np.where(mask, GREY, 255)).all()


def test_a_raw_file_is_refused_by_name():
    patterns = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    sensor = GREY.astype(np.uint16), {"photometric": "cfa", "extratags": patterns}
    for data in written((RGB[::4, ::4], {"subfiletype": 1, "subifds": 1}), sensor), written(sensor):
        with pytest.raises(UnsupportedImageError, match="camera raw file"):
            Photo(data)


def test_another_compression_is_refused_by_name():
    with pytest.raises(UnsupportedImageError, match="compression JPEGXR"):
        Photo(retagged(tiff(RGB), Compression=34934))


@pytest.mark.parametrize("compression", ["jpeg2000", "lerc", "jpeg", "webp", "png"])
def test_a_segment_cannot_hold_more_than_the_header_says(compression):
    data = tiff(RGB, compression=compression, rowsperstrip=128)
    with pytest.raises(ImageError, match="larger than its header says"):
        pixels(retagged(data, ImageWidth=16, ImageLength=16))


def test_a_tile_past_the_limit_is_refused_from_the_header():
    data = retagged(tiff(GREY, tile=(256, 256), compression="zlib"), TileLength=2**20)
    with pytest.raises(ImageTooLargeError):
        Photo(data, Limits(max_pixels=10**6))


def test_a_truncated_jpeg_strip_is_not_filled_with_grey():
    with pytest.raises(ImageError, match="truncated"):
        pixels(tiff(RGB, compression="jpeg")[:-500])
