import base64
import io
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from tests.pictures import coins, discs, encoded
from tests.servers import BIN, wait_for

COINS = encoded(coins())


def test_a_photo_gets_its_count_and_a_density_that_sums_to_it(server, counter):
    answer = server.post(COINS).json()
    density = answer.pop("density_map")
    levels = np.asarray(Image.open(io.BytesIO(base64.b64decode(density["png"]))))
    in_python = counter.count(COINS)
    expected = in_python.report([]).model_dump(exclude_none=True)
    assert answer.keys() == expected.keys()
    assert (answer["count"], answer["model"]) == (in_python.count, counter.pipeline.model_id)
    assert answer["estimate"] == pytest.approx(in_python.estimate, rel=1e-3)
    assert answer["image"] == {"width": 384, "height": 303}
    assert (levels.dtype, levels.shape) == (np.uint16, (density["height"], density["width"]))
    assert levels.sum() * density["scale"] == pytest.approx(answer["estimate"])


@pytest.mark.parametrize("content_type", ["image/jpeg", "application/x-www-form-urlencoded", None])
def test_any_other_body_is_the_image(server, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    assert (
        server.client.post("/count", content=COINS, headers=headers).json()
        == server.post(COINS).json()
    )


def test_options_come_in_the_query_or_the_form(server):
    options = {"include": "points,overlay", "regions": '{"a": [0, 0, 99, 99]}', "format": "webp"}
    answer = server.post(COINS, **options).json()
    assert answer == server.client.post("/count", files={"file": COINS}, data=options).json()
    assert "density_map" not in answer
    assert len(answer["points"]) == answer["count"]
    assert Image.open(io.BytesIO(base64.b64decode(answer["overlay"]["data"]))).format == "WEBP"


@pytest.mark.parametrize("file_format", ["png", "jpeg", "webp"])
def test_an_overlay_comes_with_its_count(server, file_format):
    response = server.post(COINS, "/count/overlay", format=file_format, size=200)
    picture = Image.open(io.BytesIO(response.content))
    assert (picture.get_format_mimetype(), picture.width) == (response.headers["Content-Type"], 200)
    assert picture.format.lower() == file_format
    assert int(response.headers["X-Count"]) == server.post(COINS).json()["count"]


def test_one_bad_file_does_not_fail_a_batch(server):
    files = [
        ("files", upload)
        for upload in [("a", COINS), ("<b>", COINS[:999]), ("c", b""), ("d", COINS)]
    ]
    results = server.client.post("/count/batch", files=files).json()["results"]
    assert [row["file"] for row in results] == ["a", "<b>", "c", "d"]
    assert [row.get("error", {}).get("code") for row in results] == [
        None,
        "bad_image",
        "bad_image",
        None,
    ]
    assert results[3]["result"]["count"] == server.post(COINS).json()["count"]


def test_concurrent_requests_are_batched_and_each_gets_its_own_answer(server, counter):
    pictures = [encoded(discs(10 * n + 3, seed=n)[0]) for n in range(8)]
    tasks = []

    def engine(some):
        tasks.extend(some)
        return counter.engine(some)

    watched = replace(counter, pipeline=replace(counter.pipeline, engine=engine))
    expected = [watched.count(one).estimate for one in pictures]
    before = [server.metric(f"gcasun_batch_windows_{part}") for part in ("sum", "count")]
    with ThreadPoolExecutor(8) as threads:
        estimates = [response.json()["estimate"] for response in threads.map(server.post, pictures)]
    assert estimates == pytest.approx(expected, rel=5e-3)
    assert server.metric("gcasun_batch_windows_sum") - before[0] == len(tasks)
    assert server.metric("gcasun_batch_windows_count") - before[1] < len(tasks)


@pytest.mark.parametrize(
    ("route", "request_parts", "status", "message"),
    [
        ("/count", {}, 422, "empty"),
        ("/count", {"files": {"file": b"hello"}}, 415, "not an image"),
        ("/count", {"files": {"image": COINS}}, 422, "field 'file'"),
        ("/count", {"files": {"file": (None, "photo.jpg")}}, 422, "holds text"),
        ("/count", {"files": [("file", COINS)] * 2}, 422, "/count/batch"),
        (
            "/count",
            {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}},
            400,
            "boundary",
        ),
        ("/count?zom=2", {"content": COINS}, 422, "Unknown option 'zom'"),
        ("/count?zoom=2&zoom=3", {"content": COINS}, 422, "twice"),
        ("/count?include=dots", {"content": COINS}, 422, "choose from density"),
        ("/count?regions=[", {"content": COINS}, 422, "give JSON"),
        ("/count/overlay?stile=dots", {"content": COINS}, 422, "Unknown option"),
        ("/count/batch", {"files": [("files", b"x")] * 33}, 413, "more than 32 files"),
        ("/count", {"content": bytes(65 << 20)}, 413, "64 MB"),
        ("/count", {"content": iter([bytes(1 << 20)] * 65)}, 413, "64 MB"),
        ("/count", {"content": encoded(Image.new("1", (14000, 14000)))}, 413, "120 megapixels"),
        ("/counts", {}, 404, "/docs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_problem_that_names_the_cause(
    server, route, request_parts, status, message
):
    response = server.client.post(route, **request_parts)
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status
    assert message in response.json()["detail"]
    assert server.metric("gcasun_errors_total", cause=response.json()["code"]) > 0
    assert server.metric("gcasun_inflight_bytes") == 0


def test_the_model_and_the_probes(server, counter):
    model = server.client.get("/model").json()
    assert (model["hash"], model["preset"], model["device"]) == (
        counter.sha256,
        counter.metadata.network.preset,
        str(counter.engine.device),
    )
    assert model["guided"] == counter.metadata.network.guided
    assert [server.client.get(route).status_code for route in ("/healthz", "/readyz")] == [200, 200]
    assert server.url.startswith("http://127.0.0.1:")


def test_a_request_is_logged_under_its_id_and_timed_by_stage(server):
    sent = {
        "files": {"file": ("private.png", COINS)},
        "headers": {"X-Request-ID": "abc-1", "Origin": "http://a.test"},
    }
    response = server.client.post("/count", **sent)
    [line] = wait_for(lambda: [x for x in server.log_lines() if x.get("request_id") == "abc-1"])
    assert response.headers["X-Request-ID"] == "abc-1"
    assert "Access-Control-Allow-Origin" not in response.headers
    assert (line["route"], line["status"]) == ("/count", 200)
    assert "private" not in server.log.read_text()
    for stage in ("decode", "queue", "model", "encode"):
        assert server.metric("gcasun_stage_seconds_sum", stage=stage) > 0
    odd = server.client.get("/odd-path", headers={"X-Request-ID": "<script>"})
    assert len(odd.headers["X-Request-ID"]) == 32
    assert "odd-path" not in server.client.get("/metrics").text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--weights", "absent.safetensors"], "No such file"),
        (["--weights", __file__], "damaged"),
        (["--max-files", "0"], "max_files"),
        pytest.param(
            ["--device", "cuda"],
            "cuda cannot be used",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="has a GPU"),
        ),
    ],
)
def test_start_up_stops_with_one_clear_message(arguments, message):
    ended = subprocess.run(
        [BIN / "gcasun-serve", "--port", "0", *arguments],
        capture_output=True,
        text=True,
        timeout=90,
    )
    [line] = ended.stderr.splitlines()
    assert ended.returncode == 1
    assert message in line
