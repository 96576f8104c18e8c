"""`evaluate` with marks and kinds, and `calibrate`, given a network that makes no mistake."""

import json

import pytest
import safetensors.torch
import torch

from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint
from gcasun.network.queries import APPEARANCE_WIDTH, Role
from tests.pictures import discs, write_labelled, write_with_classes
from tests.small_weights import GUIDED, PLAIN
from tests.stand_in import Perfect


@pytest.fixture
def engine(monkeypatch):
    engine = Perfect()
    monkeypatch.setattr("gcasun.counting.counter.load_engine", lambda *_, **__: engine)
    return engine


@pytest.mark.parametrize(
    ("options", "sized"),
    [([], []), (["--examples", 2], [1] * 4), (["--examples", 1, "--clicks"], [0] * 2)],
)
def test_boxes_and_kinds_are_scored_with_any_marks(tmp_path, gcasun, engine, options, sized):
    command = ["evaluate", write_with_classes(tmp_path / "data", 2), "--weights", GUIDED, *options]
    scores = json.loads(gcasun(*command, "--json")[1])
    assert (scores["point_f1"], scores["box_ap50"], scores["kind_error"]) == (1, 1, 0)
    queries = engine.tasks[-1].queries
    assert ([] if queries is None else queries[:, -2].tolist()) == sized
    assert queries is None or queries[:, APPEARANCE_WIDTH + Role.KIND].all()
    assert "Box AP" in gcasun(*command, "--report", tmp_path / "report.html")[1]


def test_a_wrong_class_is_an_error_of_two_kinds(tmp_path, gcasun, engine):
    labels = write_with_classes(tmp_path / "data", 1) / "labels.json"
    coco = json.loads(labels.read_text())
    coco["annotations"][0]["category_id"] = 2
    labels.write_text(json.dumps(coco))
    scores = json.loads(gcasun("evaluate", labels.parent, "--weights", GUIDED, "--json")[1])
    assert (scores["mae"], scores["kind_error"]) == (0, 2 / 20)


def test_weights_that_take_no_examples_say_so(tmp_path, gcasun, in_torch):
    data = write_labelled(tmp_path, [5])
    status, _, message = gcasun("evaluate", data, "--weights", PLAIN, "--examples", 1)
    assert (status, "only a density" in message) == (1, True)


def test_calibrating_fits_the_range_to_the_labels_and_keeps_the_weights(tmp_path, gcasun, engine):
    data, out = write_labelled(tmp_path / "data", range(30, 50)), tmp_path / "out"
    points = json.loads((data / "points.json").read_text())
    (data / "points.json").write_text(json.dumps({n: p[::2] for n, p in points.items()}))
    status, said, _ = gcasun("calibrate", data, "--weights", GUIDED, "--out", out)
    assert (status, said.count("of 20 photos left out")) == (0, 2)
    assert load_checkpoint(out).metadata.calibration.photos == 40
    torch.testing.assert_close(*map(safetensors.torch.load_file, (GUIDED, out)), atol=0, rtol=0)
    result = Counter.load(out).count(discs(40)[0])
    assert (result.count, result.range.low) == (40, pytest.approx(20, abs=2))
    assert [warning.code for warning in result.warnings] == ["uncertain"]


def test_calibrating_refuses_too_few_photos(tmp_path, gcasun):
    status, _, message = gcasun("calibrate", write_labelled(tmp_path, [5]), "--out", tmp_path / "o")
    assert (status, "needs 20 photos" in message) == (1, True)
