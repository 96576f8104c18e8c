"""What the routes pass to a pipeline and back, shown with one that finds objects on the marks."""

import io
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from gcasun.counting.checks import check_marks
from gcasun.counting.report import CountWarning
from gcasun.counting.windows import Plan
from gcasun_service.app import create_app
from gcasun_service.service import Service
from gcasun_service.settings import Settings
from tests.pictures import encoded
from tests.results import result_of

PHOTO, LIKE, BUG = (encoded(Image.new("RGB", (side, side))) for side in (200, 500, 13))


@dataclass(frozen=True)
class OnTheMarks:
    engine: object
    preprocessing: object
    studied: list = field(default_factory=list)
    make_room: object = None

    def first_plan(self, photo, options, like=None):
        check_marks(like or photo, options)
        return Plan.of(photo.width, photo.height, 1, self.preprocessing)

    def study(self, like, options):
        self.studied.append(like.width)
        return [(10, 10)] * 7

    def count(self, photo, options, guide=None):
        if photo.width == 13:
            raise KeyError("a secret")
        points = guide or options.marks
        named = options.examples if isinstance(options.examples, dict) else {}
        return result_of(
            np.zeros((photo.height, photo.width, 3), np.uint8),
            points,
            side=8,
            kinds=[k for k, marks in enumerate(named.values()) for _ in marks] if named else None,
            kind_names=named,
            warnings=[] if points else [CountWarning(code="uncertain", message="Look.")],
        )


def client_of(counter, *, guided=True, **settings):
    network = counter.metadata.network
    network = SimpleNamespace(preset=network.preset, gates=network.gates, guided=guided)
    fake = replace(
        counter,
        pipeline=OnTheMarks(None, counter.metadata.preprocessing),
        metadata=SimpleNamespace(name="made-up", network=network),
    )
    client = TestClient(create_app(Service(fake, Settings(**settings))))
    client.studied = fake.pipeline.studied
    return client


@pytest.fixture
def client(counter):
    return client_of(counter, max_files=3, cors_origins=["http://a.test"])


@pytest.mark.parametrize("place", ["params", "data"])
def test_named_examples_give_kinds(client, place):
    options = {"examples": '{"赤": [[9, 9], [50, 9]], "b": [[90, 9]]}', "include": "points"}
    answer = client.post("/count", files={"file": PHOTO}, **{place: options}).json()
    assert answer["kinds"] == {"赤": {"count": 2}, "b": {"count": 1}}
    assert [point["kind"] for point in answer["points"]] == ["赤", "赤", "b"]


def test_like_is_studied_once_for_a_full_batch_and_bears_the_marks(client):
    files = [("like", LIKE), *[("files", PHOTO)] * 3]
    results = client.post("/count/batch?examples=400,400", files=files).json()["results"]
    assert [row["result"]["count"] for row in results] == [7, 7, 7]
    assert client.studied == [500]


@pytest.mark.parametrize(
    ("query", "parts", "status", "message"),
    [
        ("?examples=600,9", [("like", LIKE)], 422, "outside the image given as like"),
        ("", [("like", b"hello")], 415, "The file in like"),
        ("", [("like", LIKE)] * 2, 422, "Send one"),
        ("", [("like", (None, "marked.jpg"))], 422, "like as a file"),
        ("?like=marked.jpg", [], 422, "like as a file"),
        ("", [("files", PHOTO)] * 3, 413, "more than 3 files"),
        ("?examples=[]", [], 422, "empty"),
        ("?size=big", [], 422, "The option size is not valid"),
    ],
)
def test_what_is_wrong_for_every_file_fails_the_batch(client, query, parts, status, message):
    response = client.post(f"/count/batch{query}", files=[("files", PHOTO), *parts])
    assert response.status_code == status
    assert message in response.json()["detail"]
    assert client.studied == []


def test_weights_that_take_no_examples_say_so_on_every_route(counter):
    client = client_of(counter, guided=False)
    assert client.get("/model").json()["guided"] is False
    for route in "/count", "/count/overlay", "/count/batch":
        response = client.post(f"{route}?examples=9,9", content=PHOTO)
        assert (response.status_code, response.json()["code"]) == (422, "bad_option")


def test_rows_of_a_form_with_no_file_chosen_are_passed_over(client):
    files = [("files", (None, "")), ("files", ("a.png", PHOTO)), ("like", ("", b""))]
    [row] = client.post("/count/batch", files=files).json()["results"]
    assert (row["file"], row["result"]["count"]) == ("a.png", 0)


def test_a_fault_of_ours_fails_its_own_file_and_is_told_only_to_the_log(client, caplog):
    response = client.post("/count/batch", files=[("files", BUG), ("files", PHOTO)])
    broken, sound = response.json()["results"]
    assert (broken["error"]["code"], sound["result"]["count"]) == ("internal", 0)
    assert response.headers["X-Request-ID"] in broken["error"]["detail"]
    assert "a secret" in caplog.text
    assert "a secret" not in response.text
    assert client.post("/count", content=BUG).json()["code"] == "internal"


def test_an_overlays_headers_say_how_sure_it_is_and_pages_may_read_them(client):
    response = client.post("/count/overlay", content=PHOTO, headers={"Origin": "http://a.test"})
    expected = {
        "X-Count": "0",
        "X-Range": "0-2",
        "X-Confidence": "0.860",
        "X-Warnings": "uncertain",
    }
    assert {name: response.headers[name] for name in expected} == expected
    assert set(expected) <= set(response.headers["Access-Control-Expose-Headers"].split(", "))
    assert Image.open(io.BytesIO(response.content)).size == (200, 200)


def test_metrics_give_the_share_of_uncertain_counts(client):
    for query in "", "?examples=9,9", "?examples=9,9":
        client.post(f"/count{query}", content=PHOTO)
    assert {
        "gcasun_counts_total 3.0",
        "gcasun_uncertain_counts_total 1.0",
        'gcasun_confidence_bucket{le="0.8"} 0.0',
        'gcasun_confidence_bucket{le="0.9"} 3.0',
    } <= set(client.get("/metrics").text.splitlines())


def test_include_adds_up_over_the_query_and_the_form(client):
    def parts(query, **form):
        answer = client.post(f"/count{query}", files={"file": PHOTO}, data=form).json()
        return [name for name in answer if name in ("points", "density_map", "overlay")]

    assert parts("") == ["density_map"]
    assert parts("?include=none") == parts("?include=") == []
    assert parts("?include=overlay&include=density", include="points") == [
        "points",
        "density_map",
        "overlay",
    ]


def test_openapi_names_its_errors_and_every_option(client):
    api = client.get("/openapi.json").json()
    assert "code" in api["components"]["schemas"]["Problem"]["required"]
    for route in "/count", "/count/overlay", "/count/batch":
        post = api["paths"][route]["post"]
        assert set(post["responses"]) == {"200", "4XX", "5XX"}
        assert post["responses"]["5XX"]["content"] == {
            "application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}
        }
        assert {"examples", "within", "style"} <= {one["name"] for one in post["parameters"]}
