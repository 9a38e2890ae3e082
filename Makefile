PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# uv takes seconds where pip takes a minute. To use pip: make test INSTALL=".venv/bin/pip install"
INSTALL ?= $(BIN)/uv pip install --python $(VENV)

# The tests start hundreds of interpreters, and each would compile SciPy afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint style layout types layers clusters release-check clean

demo: $(VENV)/has-core
	$(BIN)/python examples/demo.py

# Whole files go to each process, so that a file's cluster or browser starts once.
# To run some only: make test TESTS=tests/space
test: $(VENV)/has-test
	$(BIN)/python -m pytest --numprocesses logical --maxprocesses 4 --dist loadfile $(TESTS)

lint: style layout types layers

style: $(VENV)/has-lint
	$(BIN)/ruff check .

layout: $(VENV)/has-lint
	$(BIN)/ruff format --check .

types: $(VENV)/has-lint
	$(BIN)/mypy

layers: $(VENV)/has-lint
	$(BIN)/lint-imports

# With these installed, `make test` runs the cluster tests too.
clusters: $(VENV)/has-dask $(VENV)/has-ray $(VENV)/has-celery

release-check: $(BIN)/uv
	UV="$(abspath $(BIN)/uv)" .ci/release-check

clean:
	rm -rf $(VENV)

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/has-core: pyproject.toml | $(BIN)/uv
	$(INSTALL) --quiet --editable .
	touch $@

# has-test, has-lint and so on: the package with the extra of that name.
$(VENV)/has-%: pyproject.toml | $(BIN)/uv
	$(INSTALL) --quiet --editable ".[$*]"
	touch $@
