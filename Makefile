PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo quick test lint lock fit

setup: .venv/ready

.venv/ready: requirements.lock pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || { $(BIN)/python -m ensurepip >/dev/null && $(BIN)/python -m pip install --quiet uv; }
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@

demo: setup
	$(BIN)/untemplate demo

# For everyday work: all but the tests that are marked slow, or start a server or a browser.
quick: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow" $(PYTEST_OPTIONS)

# A test that needs Chromium, PostgreSQL or MariaDB is skipped, by name, where that is not installed.
test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(PYTEST_OPTIONS)

# mypy and import-linter need the folders laid out as they install, which also checks the packaging.
lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lib build/installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-cache --target build/installed .
	MYPYPATH=build/installed $(BIN)/mypy -p untemplate
	PYTHONPATH=build/installed $(BIN)/lint-imports --no-cache

# Rebuilds the learner's model. CASES is the folder of labelled pages that training/manifest.toml describes.
fit: setup
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m training.fit $(CASES)

lock: setup
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --group dev --group benchmarks --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock
