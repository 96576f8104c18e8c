import csv
import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gcasun.checkpoints.format import load_checkpoint
from gcasun.checkpoints.locate import locate_weights
from gcasun.checkpoints.metadata import Preprocessing
from gcasun.counting.gate_masks import gate_masks
from gcasun.counting.looks import View
from gcasun.counting.windows import Plan
from gcasun.imaging.overlay import with_heat
from gcasun.imaging.photo import Photo
from gcasun.labels.readers import read_labels
from tests.pictures import coins, discs, write_labelled


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos/more").mkdir(parents=True)
    coins().save("photos/a.PNG")
    discs(10)[0].save("photos/a.jpg")
    discs(20)[0].save("photos/more/a.png")
    Path("photos/notes.txt").write_text("not an image")
    Path("photos/._a.jpg").write_text("left by macOS")
    return Path("photos")


def test_a_folder_is_counted_as_python_counts_it(photos, gcasun, counter):
    status, output, _ = gcasun("count", photos, "--json", "--points", "--zoom", 1)
    results = json.loads(output)["results"]
    assert (status, len(results)) == (0, 3)
    for row in results:
        expected = counter.count(row["file"], zoom=1).report(["points"])
        assert row["result"] == expected.model_dump(exclude_none=True)


def test_a_bad_file_fails_alone_and_its_name_stays_text(photos, gcasun, loaded):
    name = '=1+1,"[b]\x1b.jpg'
    Path(name).write_text("hello")
    status, output, messages = gcasun(
        "count", name, photos, "--csv", "--regions", '{"all": [0, 0, 999, 999]}'
    )
    bad, *good = csv.DictReader(output.splitlines())
    assert status == 1
    assert (bad["file"], bad["count"]) == ("'=1+1,\"[b]\\x1b.jpg", "")
    assert "not an image" in bad["error"]
    assert "[b]\\x1b.jpg" in messages
    assert [row["region:all"] for row in good] == [row["count"] for row in good] != []


def test_overlays_neither_collide_nor_get_counted(photos, gcasun, loaded):
    for _ in range(2):
        assert len(gcasun("count", photos, "--overlay", photos)[1].splitlines()) == 3
    assert len(list(photos.rglob("*.counted.png"))) == 3


def test_labelme_files_read_back_and_are_not_overwritten(photos, gcasun, loaded):
    results = json.loads(gcasun("count", photos, "--labelme", "guesses", "--json")[1])["results"]
    labelled = read_labels(Path("guesses")).images
    assert [one.count for one in labelled] == [row["result"]["count"] for row in results]
    status, _, messages = gcasun("count", photos, "--labelme", "guesses")
    assert (status, "--overwrite" in messages) == (1, True)


def test_evaluate_scores_by_kind_and_writes_a_report(tmp_path, gcasun, counter, loaded):
    write_labelled(tmp_path / "sets" / "<few>", [5, 0])
    write_labelled(tmp_path / "sets" / "many", [40])
    _, output, _ = gcasun("evaluate", tmp_path / "sets", "--json", "--report", tmp_path / "r.html")
    scores, page = json.loads(output), (tmp_path / "r.html").read_text()
    errors = [
        abs(counter.count(discs(n, seed=s)[0]).estimate - n) for n, s in [(5, 0), (0, 1), (40, 0)]
    ]
    assert scores["mae"] == pytest.approx(sum(errors) / 3)
    assert scores["rmse"] == pytest.approx((sum(e * e for e in errors) / 3) ** 0.5)
    assert scores["by_kind"]["many"]["mae"] == pytest.approx(errors[2])
    assert list(scores["by_count"]) == ["0-9", "30-99"]
    assert page.count("<circle") == page.count('src="data:image/jpeg') == 3
    assert "&lt;few&gt;" in page
    assert "<few>" in gcasun("evaluate", tmp_path / "sets")[1]


@pytest.mark.parametrize("page", ["command-and-python.md", "labels.md"])
def test_the_first_examples_in_the_manual_run(photos, gcasun, loaded, page):
    coins().save("photo.jpg")
    text = (Path(__file__).parents[3] / "docs" / page).read_text()
    for line in text.split("```sh\n")[1].split("```")[0].splitlines():
        status, output, _ = gcasun(*shlex.split(line.partition(" > ")[0])[1:])
        assert (status, bool(output)) == (0, True), line


def test_the_masks_are_drawn_beside_the_image(photos, gcasun):
    picture = discs(8, (576, 384), 64)[0]
    picture.save("large.png")
    assert gcasun("gates", "large.png", "--out", "masks.png")[0] == 0
    with Image.open("masks.png") as sheet:
        assert sheet.size == (4 * 640, 427)
        image, *panels = np.split(np.asarray(sheet.convert("RGB"), float), 4, axis=1)
    assert np.abs(image - picture.resize((640, 427))).mean() < 1
    frame = View(Photo(picture), (0, 0, 576, 384)).at(Plan(1, 384, 384, Preprocessing()))
    masks = gate_masks(load_checkpoint(locate_weights(None)), frame)
    for mask, panel in zip(masks, panels, strict=True):
        stretched = (mask - mask.min()) / np.ptp(mask)
        expected = with_heat(Image.fromarray(image.astype(np.uint8)), stretched, 0.75)
        assert np.abs(panel - expected)[60:-60].mean() < 1  # clear of the caption


def test_the_command_starts_without_more_than_counting_needs():
    script = (
        "import sys, gcasun; before = set(sys.modules); import gcasun.cli.main; "
        "print(*set(sys.modules) - before)"
    )
    added = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "gcasun.cli.train" in added
    assert not added & {"torch", "timm", "gcasun.training", "gcasun.evaluation", "gcasun.synthesis"}


def test_serving_imports_neither_training_nor_timm():
    listing = [sys.executable, "-c", "import sys, gcasun_service.cli; print(*sys.modules)"]
    imported = subprocess.check_output(listing, text=True).split()
    assert {"gcasun", "gcasun.training", "timm"} & set(imported) == {"gcasun"}
