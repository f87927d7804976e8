PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint install benchmark chronos constraints

demo: $(VENV)/has-runtime
	$(BIN)/storecast demo

test: $(VENV)/has-dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/has-runtime

benchmark: $(VENV)/has-peers
	$(BIN)/python -m benchmarks.contests

# pip goes first, since its settings can name a CPU build of torch, which saves some gigabytes.
chronos: | $(BIN)/uv
	$(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt torch
	$(MAKE) $(VENV)/has-chronos

constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --python-version 3.11 --no-header --no-annotate -q -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q --disable-pip-version-check uv

# Without compiled bytecode, Prefect's server takes several times as long to start.
$(VENV)/has-%: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt \
		-e '.$(if $(filter runtime,$*),,[$*])'
	touch $@
