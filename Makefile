PYTHON ?= python3
BIN := .venv/bin

.PHONY: install serve test

install: .venv/installed

serve: install
	$(BIN)/gcasun-serve

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# The install copies the checkpoint, so new weights need a new one.
.venv/installed: pyproject.toml weights/gcasun-tiny.safetensors
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
