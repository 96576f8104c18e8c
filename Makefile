PYTHON ?= python3
BIN := .venv/bin

.PHONY: install serve test cuda

install: .venv/installed

serve: install
	$(BIN)/gcasun-serve

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# The GPU's tests, then its benchmarks. PHOTOS is a folder of labelled photos, if there is one.
cuda: install
	$(BIN)/pip install --quiet --editable '.[benchmark]'
	$(BIN)/pytest -m cuda
	$(BIN)/python -m benchmarks.cuda $(if $(PHOTOS),--photos '$(PHOTOS)')

# The install copies the checkpoint, so new weights need a new one.
.venv/installed: pyproject.toml weights/gcasun-tiny.safetensors
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
