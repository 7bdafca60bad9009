PYTHON ?= python3
# Each is a version for uv to find, or the path of an interpreter.
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.15
BIN := .venv/bin
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
PYTEST_ARGS ?= -n auto --dist worksteal
# uv leaves compiling to the first import. Without the cache, every process would pay for it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-oldest test-newest test-minimal lint

demo: .venv/.core
	$(BIN)/heldout demo --html demo.html

test: .venv/.dev
	$(ONE_THREAD) $(BIN)/pytest $(PYTEST_ARGS)

test-oldest: INTERPRETER = $(OLDEST_PYTHON)
test-oldest: INSTALL = --resolution lowest-direct --editable ".[test-all]"
test-newest: INTERPRETER = $(NEWEST_PYTHON)
test-newest: INSTALL = --editable ".[test-all]"
test-minimal: INTERPRETER = $(BIN)/python
test-minimal: INSTALL = --editable ".[test]"

# Made afresh each time, because an installer keeps any version that still fits.
test-oldest test-newest test-minimal: test-%: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(INTERPRETER) .venv-$*
	$(BIN)/uv pip install --quiet --python .venv-$*/bin/python $(INSTALL)
	$(ONE_THREAD) .venv-$*/bin/pytest $(PYTEST_ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# uv installs in seconds what takes pip minutes.
$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.core: pyproject.toml $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable .
	touch $@

.venv/.dev: pyproject.toml $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[dev]"
	touch $@
