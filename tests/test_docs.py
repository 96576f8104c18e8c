"""The docs' examples, run as they are written."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from gcasun import Counter
from gcasun.checkpoints.format import load_checkpoint
from gcasun.training.run import Run
from gcasun_service.settings import Settings
from tests.pictures import coins, discs
from tests.servers import BIN, serving
from tests.small_weights import PLAIN

ROOT = Path(__file__).parents[1]


def examples(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run(script):
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    return subprocess.check_output(["bash", "-ec", script], env=environment, text=True)


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    coins().save("photo.jpg")
    Path("photos").mkdir()
    for count in (10, 20, 30):
        discs(count)[0].save(f"photos/{count}.jpg")


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_curl_examples(page, server):
    lines = [
        line for block in examples(page) for line in block.splitlines() if line.startswith("curl")
    ]
    script = "\n".join(lines).replace("localhost:8000", server.url).replace("curl", "curl -sSf")
    assert '"count":' in run(script)
    assert Path("counted.png").read_bytes().startswith(b"\x89PNG")


def test_the_python_example(capsys, counter):
    exec(examples("docs/command-and-python.md", "python")[0], {})
    assert capsys.readouterr().out.split()[0] == str(counter.count("photo.jpg").count)


def test_the_examples_with_marks(server, counter, capsys):
    [script] = examples("docs/api.md", "bash")
    answers = run(script.replace("localhost:8000", server.url).replace("curl", "curl -sSf"))
    assert '"kinds":{"large":' in answers
    assert '"error":' not in answers
    exec(examples("docs/command-and-python.md", "python")[1], {})
    assert capsys.readouterr().out.startswith("{'large': ")


def test_the_fine_tuning_guide_ends_in_a_served_model_that_has_learnt(gcasun, monkeypatch):
    label, finetune, evaluate, serve = examples("docs/fine-tuning.md")
    run(label)
    for file in Path("photos").glob("*.json"):  # the user's correction: two discs are wanted
        labels = json.loads(file.read_text())
        assert len(labels["shapes"]) == pytest.approx(int(file.stem), abs=1)
        file.write_text(json.dumps(labels | {"shapes": labels["shapes"][:2]}))
    # By steps and not by the clock, so that a slow machine learns as much.
    monkeypatch.setattr(Run, "progress", property(lambda run: run.learner.position.steps / 30))
    _, said, _ = gcasun(*shlex.split(finetune)[1:], "--weights", PLAIN)
    before, after = map(float, re.search(r"MAE: (\S+) before, (\S+) after", said).groups())
    assert after < before
    assert serve.strip() in said
    run(evaluate)
    assert "<svg" in Path("report.html").read_text()
    photo = Path("photos/20.jpg").read_bytes()
    with serving(*shlex.split(serve)[1:]) as server:
        served = server.post(photo).json()
    assert served["model"] == load_checkpoint(Path("mine.safetensors")).model_id
    assert abs(served["estimate"] - 2) < abs(Counter.load(PLAIN).count(photo).estimate - 2) - 1


def test_every_setting_is_documented():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [
        name for name in Settings.model_fields if f"`--{name.replace('_', '-')}`" not in pages
    ] == []
