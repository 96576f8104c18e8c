import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from PIL import Image

from tests.gcasun_service import faulty_server
from tests.gcasun_service.faulty_server import CRASH, HANG, NAN, NO_MEMORY, SLOW, TIGHT
from tests.pictures import encoded
from tests.servers import serving, wait_for
from tests.small_weights import PLAIN


def faulty(*arguments, **settings):
    command = [sys.executable, faulty_server.__file__, "--weights", PLAIN, "--device", "cpu"]
    return serving(*arguments, command=command, **settings)


def image(order=0, count=7, windows=1):
    return encoded(Image.new("RGB", (64 + 320 * windows, 384), (order, count, 0)))


@contextmanager
def upload(server, sent, declared=None):
    """A connection that has sent this much of a request, and waits."""
    with socket.create_connection(("127.0.0.1", server.client.base_url.port), 30) as connection:
        head = f"POST /count HTTP/1.1\r\nHost: x\r\nContent-Length: {declared or len(sent)}\r\n\r\n"
        connection.sendall(head.encode() + sent)
        yield connection


def status(connection):
    return int(connection.recv(4096).split()[1])


@pytest.fixture(scope="module")
def server():
    limits = ["--max-requests", 3, "--deadline-s", 3, "--upload-stall-s", 2, "--max-batch", 4]
    limits += ["--max-upload-bytes", 100_000, "--max-inflight-bytes", 150_000, "--max-windows", 99]
    with faulty(*limits) as running:
        yield running


@pytest.fixture(autouse=True)
def everything_is_given_back(server):
    yield
    for gauge in ("inflight_requests", "inflight_bytes", "queued_windows"):
        wait_for(lambda gauge=gauge: server.metric(f"gcasun_{gauge}") == 0)
    assert server.post(image()).json()["count"] == 7


def test_past_the_queue_bound_the_503_comes_before_the_body_is_read(server):
    slow = image(SLOW, windows=20)
    with upload(server, slow), upload(server, slow), upload(server, slow):
        wait_for(lambda: server.metric("gcasun_inflight_requests") == 3)
        with upload(server, b"", declared=999) as refused:
            answer = refused.recv(4096).lower()
        assert server.client.get("/healthz").status_code == 200
    assert answer.startswith(b"http/1.1 503")
    assert b"retry-after: 1" in answer


def test_bytes_in_flight_are_bounded(server):
    with upload(server, bytes(90_000), declared=99_000):
        wait_for(lambda: server.metric("gcasun_inflight_bytes") == 90_000)
        assert server.post(bytes(90_000)).status_code == 503
        assert server.post(image()).status_code == 200


def test_slow_uploads_time_out_and_hold_no_place_meanwhile(server):
    with (
        upload(server, b"x", 99_000) as a,
        upload(server, b"x", 99_000),
        upload(server, b"x", 99_000),
    ):
        assert server.post(image()).status_code == 200
        assert status(a) == 408


def test_past_the_deadline_the_windows_are_dropped(server):
    before = server.metric("gcasun_batch_windows_sum")
    assert server.post(image(SLOW, windows=12), zoom=2).status_code == 504
    server.post(image())
    assert server.metric("gcasun_batch_windows_sum") - before < 40  # of 75


def test_a_zoom_past_the_window_limit_is_refused_at_once_with_one_that_fits(server):
    before = server.metric("gcasun_batch_windows_sum")
    problem = server.post(image(), zoom=32).json()
    assert problem["code"] == "too_much_work"
    assert "a zoom of 7.5 or less" in problem["detail"]
    assert server.metric("gcasun_batch_windows_sum") == before


def test_in_a_batch_the_deadline_and_the_window_limit_fail_each_file_alone(server):
    files = [("files", file) for file in (image(SLOW, windows=12), image(windows=30), image())]
    response = server.client.post("/count/batch?zoom=2", files=files)
    codes = [row.get("error", {}).get("code") for row in response.json()["results"]]
    assert codes == ["deadline", "too_much_work", None]


def test_a_long_decode_ends_at_the_deadline():
    frame = b"\x2c\0\0\0\0\1\0\1\0\0\2\2\x44\1\0"  # of one pixel, on a screen of 4096x4096
    gif = b"GIF89a\0\x10\0\x10\x80\0\0\0\0\0\xff\0\0" + frame * 10_000 + b";"
    with faulty("--deadline-s", 1) as server:
        assert server.post(gif, frame=9999).json()["code"] == "deadline"
        wait_for(lambda: server.metric("gcasun_inflight_requests") == 0, timeout_s=10)


def test_a_huge_image_does_not_starve_a_small_one(server):
    with upload(server, image(SLOW, windows=25)):
        wait_for(lambda: server.metric("gcasun_queued_windows"))
        assert server.post(image(count=9), zoom=1).json()["count"] == 9
        assert server.metric("gcasun_queued_windows") > 0


def test_a_client_that_leaves_frees_its_work(server):
    before = server.metric("gcasun_batch_windows_sum")
    with upload(server, image(SLOW, windows=25)):
        wait_for(lambda: server.metric("gcasun_queued_windows"))
    wait_for(lambda: server.metric("gcasun_inflight_requests") == 0)
    server.post(image())
    assert server.metric("gcasun_batch_windows_sum") - before < 15
    assert server.metric("gcasun_errors_total", cause="client_left") > 0


def test_out_of_memory_is_retried_in_smaller_batches(server):
    assert (
        server.post(image(TIGHT, windows=4)).json()["count"]
        == server.post(image(windows=4)).json()["count"]
    )
    assert server.post(image(NO_MEMORY)).json()["code"] == "out_of_memory"


def test_a_nan_fails_its_own_image_alone(server):
    files = [("files", image(order)) for order in (SLOW, NAN, 0)]
    results = server.client.post("/count/batch", files=files).json()["results"]
    assert [row.get("error", {}).get("status") for row in results] == [None, 500, None]


def test_images_wait_their_turn_for_decode_memory():
    with faulty("--max-decode-bytes", 40_000_000) as server, ThreadPoolExecutor(3) as threads:
        large = encoded(Image.new("RGB", (1600, 1600), (SLOW, 7, 0)))
        before = server.metric("gcasun_batch_windows_count")
        responses = threads.map(lambda _: server.post(large, zoom=1), range(3))
        assert [response.status_code for response in responses] == [200] * 3
        assert server.metric("gcasun_batch_windows_count") - before == 3


@pytest.mark.parametrize("order", [CRASH, HANG])
def test_a_dead_or_hung_engine_fails_the_probe_and_ends_the_process(order):
    with faulty("--engine-timeout-s", 1) as server:
        assert server.post(image(order)).json()["code"] == "engine_down"
        assert server.client.get("/healthz").status_code == 503
        assert server.process.wait(30) == 1


def test_sigterm_fails_readiness_first_and_finishes_what_was_accepted():
    with faulty("--shutdown-grace-s", 2) as server:
        server.process.terminate()
        wait_for(lambda: server.client.get("/readyz").status_code == 503)
        assert server.client.get("/healthz").status_code == 200
        assert server.post(image()).status_code == 200
        assert server.post(image(SLOW, windows=30)).status_code == 200  # outlasts the grace period
        assert server.process.wait(30) == 0


def test_keys_guard_counting_but_not_probes_and_cors_can_be_opened():
    with faulty(
        env={"GCASUN_API_KEYS": "one, two", "GCASUN_CORS_ORIGINS": "http://a.test"}
    ) as server:
        with upload(server, b"", declared=999) as keyless:
            assert status(keyless) == 401
        for key, expected in [("one", 200), ("two", 200), ("on", 401), ("é", 401)]:
            headers = {"Authorization": f"Bearer {key}".encode(), "Origin": "http://a.test"}
            response = server.client.post("/count", content=image(), headers=headers)
            assert response.status_code == expected
            assert response.headers["Access-Control-Allow-Origin"] == "http://a.test"
        routes = ["/model", "/", "/healthz", "/readyz", "/metrics"]
        assert [server.client.get(route).status_code for route in routes] == [
            401,
            200,
            200,
            200,
            200,
        ]
