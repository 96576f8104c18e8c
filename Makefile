PYTHON ?= python3
BIN := .venv/bin
# `make install TORCH=cpu` leaves out the 5 GB of CUDA libraries that PyPI's torch for Linux brings.
TORCH ?=
TORCH_INDEX ?= https://download.pytorch.org/whl/$(TORCH)

.PHONY: install serve test cuda

install: .venv/installed

serve: install
	$(BIN)/gcasun-serve

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# The GPU's tests, then its benchmarks. PHOTOS is a folder of labelled photos, if there is one.
cuda: install
	$(BIN)/pip install --quiet --editable '.[benchmark]'
	$(BIN)/pytest -m cuda
	$(BIN)/python -m benchmarks.cuda $(if $(PHOTOS),--photos '$(PHOTOS)')

# The install copies the checkpoint, so new weights need a new one.
.venv/installed: pyproject.toml $(wildcard weights/*.safetensors)
	$(PYTHON) -m venv .venv
ifneq ($(TORCH),)
	$(BIN)/pip install --quiet --no-deps --index-url '$(TORCH_INDEX)' torch torchvision
endif
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
