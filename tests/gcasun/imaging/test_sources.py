"""What a photo is made from, and how its decode is bounded."""

import array
import io
import pickle

import numpy as np
import pytest
from PIL import Image

from gcasun import ImageError, OptionError
from gcasun.imaging.photo import Photo
from tests.pictures import discs, encoded

PICTURE = discs(5, (160, 120))[0]
DATA = encoded(PICTURE)


def whole(photo):
    return np.asarray(photo.view((photo.width, photo.height)))


@pytest.mark.parametrize("wrap", [bytearray, memoryview, io.BytesIO, lambda d: array.array("B", d)])
def test_any_bytes_or_open_file_is_read(wrap):
    assert (whole(Photo(wrap(DATA))) == PICTURE).all()


@pytest.mark.parametrize("source", [7, None, io.StringIO("text")])
def test_another_type_is_refused_by_name(source):
    with pytest.raises(ImageError, match=f"{type(source).__name__}.*Give a path"):
        Photo(source)


@pytest.mark.parametrize("source", [DATA, PICTURE, np.asarray(PICTURE) / 999], ids=type)
def test_a_photo_pickles_without_its_check(source):
    photo = Photo(source, channel=1, check=lambda: None)
    assert (whole(photo) == whole(pickle.loads(pickle.dumps(photo)))).all()


def test_a_pickled_photo_outlives_its_file_and_holds_no_pixels(tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(DATA)
    with path.open("rb") as file:
        photos = [Photo(path), Photo(file)]
    path.unlink()
    for photo in photos:
        assert (whole(photo) == PICTURE).all()
        assert len(pickle.dumps(photo)) < len(DATA) + 500


@pytest.mark.parametrize("file_format", ["gif", "png", "webp", "tiff"])
@pytest.mark.parametrize("error", [TimeoutError("late"), EOFError("which decoders catch")])
def test_a_check_ends_a_long_seek_with_its_own_error(file_format, error):
    first, *rest = (Image.new("L", (16, 16), level) for level in range(0, 250, 2))
    data = encoded(first, file_format, save_all=True, append_images=rest, lossless=True)
    calls = iter(range(100))

    def check():
        if next(calls, None) is None:
            raise error

    with pytest.raises(type(error)) as raised:
        whole(Photo(data, frame=120, check=check))
    assert raised.value is error


def test_a_jpeg_needs_the_memory_of_its_reduced_decode():
    large = PICTURE.resize((1600, 1200))
    photo = Photo(encoded(large, "jpeg"))
    full = photo.peak_bytes((1600, 1200))
    assert full >= 1600 * 1200 * 4
    assert photo.peak_bytes((200, 150)) == full / 64
    assert photo.peak_bytes((200, 150), (0, 0, 400, 300)) == full / 4
    progressive = Photo(encoded(large, "jpeg", progressive=True))
    assert progressive.peak_bytes((200, 150)) > 1600 * 1200 * 3


@pytest.mark.parametrize("file_format", ["gif", "tiff", "png"])
def test_frame_chooses_in_a_pillow_image_and_leaves_it_where_it_was(file_format):
    first, *rest = (Image.new("L", (16, 16), level) for level in (100, 150, 200))
    image = Image.open(io.BytesIO(encoded(first, file_format, save_all=True, append_images=rest)))
    assert (whole(Photo(image, frame=2)) == 200).all()
    with pytest.raises(OptionError, match="no frame 3"):
        Photo(image, frame=3)
    assert (whole(Photo(image)) == 100).all()
    assert pickle.loads(pickle.dumps(Photo(image))).skipped_frames
    image.seek(1)
    assert (whole(Photo(image)) == 150).all()


@pytest.mark.parametrize("source", [PICTURE, np.asarray(PICTURE)], ids=type)
def test_a_single_picture_has_no_second_frame(source):
    with pytest.raises(OptionError, match="no frame 1"):
        Photo(source, frame=1)
