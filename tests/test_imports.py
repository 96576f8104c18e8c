"""Imports go one way, from the top of this list down."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "model" / "gcasun"
SERVING = {"counting", "engines", "checkpoints", "imaging", "network"}
MAY_IMPORT = {
    "training": {"evaluation", "synthesis", "labels", *SERVING},
    "evaluation": {"labels", *SERVING},
    "synthesis": set(),
    "labels": {"imaging"},
    "counting": {"engines", "checkpoints", "imaging", "network"},
    "engines": {"checkpoints", "network"},
    "checkpoints": {"network"},
    "imaging": set(),
    "network": set(),
}


def folders_imported(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                top, _, rest = (prefix + alias.name).partition(".")
                assert top != "gcasun_service", file
                if top == "gcasun" and (PACKAGE / rest.partition(".")[0]).is_dir():
                    yield rest.partition(".")[0]


def test_every_folder_has_its_place():
    assert {init.parent.name for init in PACKAGE.glob("*/__init__.py")} == {"cli", *MAY_IMPORT}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    for file in (PACKAGE / folder).rglob("*.py"):
        assert set(folders_imported(file)) <= {folder, *MAY_IMPORT[folder]}, file


def test_serving_imports_nothing_that_makes_or_measures_weights():
    script = "import sys, gcasun_service.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "gcasun.counting" in loaded
    assert not {"gcasun.training", "gcasun.synthesis", "gcasun.evaluation"} & set(loaded)
