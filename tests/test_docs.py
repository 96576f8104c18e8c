"""The docs' examples, run as they are written."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from gcasun_service.settings import Settings
from tests.pictures import coins, discs
from tests.servers import BIN, serving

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
    if not counter.metadata.network.guided:
        pytest.skip("the bundled weights take no examples")
    [script] = examples("docs/api.md", "bash")
    answers = run(script.replace("localhost:8000", server.url).replace("curl", "curl -sSf"))
    assert '"kinds":{"large":' in answers
    assert '"error":' not in answers
    exec(examples("docs/command-and-python.md", "python")[1], {})
    assert capsys.readouterr().out.startswith("{'large': ")


def test_the_fine_tuning_guide_ends_in_a_served_model():
    *steps, serve = examples("docs/fine-tuning.md")
    assert "before" in run("".join(steps).replace("--minutes 5", "--minutes 0.1"))
    assert "<svg" in Path("report.html").read_text()
    with serving(*shlex.split(serve)[1:]) as server:
        assert abs(server.post(Path("photos/20.jpg").read_bytes()).json()["count"] - 20) <= 3


def test_every_setting_is_documented():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [
        name for name in Settings.model_fields if f"`--{name.replace('_', '-')}`" not in pages
    ] == []
