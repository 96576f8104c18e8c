from unittest.mock import Mock

import pytest
from PIL import Image

from gcasun.checkpoints.metadata import Preprocessing
from gcasun.counting.windows import Plan
from gcasun.imaging.photo import Photo
from gcasun_service import memory
from gcasun_service.capacity import Budget
from gcasun_service.errors import DeadlineError
from gcasun_service.ticket import Ticket
from tests.pictures import encoded


def megabytes(size, zoom=1, overlay_px=0):
    photo = Photo(encoded(Image.new("RGB", size), "jpeg"))
    plan = Plan.of(*size, zoom, Preprocessing())
    return memory.to_look(photo, plan, (0, 0, photo.width, photo.height), overlay_px) / 1e6


def test_a_full_server_of_small_photos_fits_the_default_budget():
    assert 10 < megabytes((640, 480)) < 2048 / 64


def test_a_jpeg_reserves_for_the_view_that_a_look_needs():
    phone = 4000, 3000
    assert megabytes(phone, zoom=1) < 25
    assert megabytes(phone, zoom=1, overlay_px=4000) > 12 * 20
    assert megabytes(phone, zoom=4) > 150  # 20 windows or more, and the features of 8


def test_a_share_grows_without_holding_on_while_it_waits():
    budget, photo = Budget(100, "images"), Mock()
    with memory.Room(budget, Ticket(0.2), photo) as room:
        for amount, used in (20, 20), (10, 20), (50, 50):
            room.grow_to(amount)
            assert budget.used == used
        photo.close.assert_not_called()
        budget.take(40)
        with pytest.raises(DeadlineError):
            room.grow_to(70)
        photo.close.assert_called_once()
    assert budget.used == 40
