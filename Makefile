PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The pins were chosen for Python 3.11, and a newer one may have no wheels of them.
PINS = $(shell $(BIN)/python -c 'import sys; print("-c constraints.txt" * (sys.version_info < (3, 12)))')
PARALLEL = -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test lint install benchmark chronos oldest constraints

demo: $(VENV)/has-runtime
	$(BIN)/storecast demo

# The tests start many processes. Where Python may not write bytecode, each would compile the source again.
test: $(VENV)/has-dev
	$(BIN)/python -m compileall -q src tasks flows deployments
	$(BIN)/pytest $(PARALLEL)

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
	$(BIN)/python -m pip install -q --disable-pip-version-check $(PINS) torch
	$(MAKE) $(VENV)/has-chronos

# Each of our dependencies at its lower bound; theirs and the test tools at their newest.
oldest: | $(BIN)/uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip compile -q pyproject.toml --python .venv-oldest --resolution lowest-direct \
		--extra dask --extra plot --extra s3 --extra sql --no-header --no-annotate -o .venv-oldest/resolved.txt
	$(BIN)/uv pip install -q --python .venv-oldest --compile-bytecode -c .venv-oldest/resolved.txt -e '.[dev]'
	.venv-oldest/bin/pytest $(PARALLEL) $(TESTS)

constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --python-version 3.11 --no-header --no-annotate -q -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q --disable-pip-version-check uv

# Without compiled bytecode, Prefect's server takes several times as long to start.
$(VENV)/has-%: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode $(PINS) \
		-e '.$(if $(filter runtime,$*),,[$*])'
	touch $@
