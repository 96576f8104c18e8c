from PIL import Image

from gcasun.checkpoints.format import Preprocessing
from gcasun.counting.options import CountOptions
from gcasun.counting.windows import Plan
from gcasun.imaging.photo import Photo
from gcasun_service import memory
from tests.pictures import encoded


def megabytes(size, zoom="auto", overlay_px=0):
    photo = Photo(encoded(Image.new("RGB", size), "jpeg"))
    plan = Plan.of(*size, 1 if zoom == "auto" else zoom, Preprocessing())
    return memory.to_count(photo, plan, CountOptions(zoom=zoom), overlay_px) / 1e6


def test_a_full_server_of_small_photos_fits_the_default_budget():
    assert 10 < megabytes((640, 480)) < 2048 / 64


def test_a_jpeg_reserves_for_the_finest_view_that_it_may_need():
    phone = 4000, 3000
    assert megabytes(phone, zoom=1) < 25
    assert megabytes(phone) > 12 * 3 + 24
    assert megabytes(phone, zoom=1, overlay_px=4000) > 12 * 20
    assert megabytes(phone, zoom=4) > 200  # 20 windows or more, with their features
