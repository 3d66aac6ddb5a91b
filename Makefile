PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest lint bench docs

demo: .venv/base
	$(BIN)/factoscope pca examples/spotify.csv --supplementary track_popularity --report build/spotify.html

test: .venv/test
	$(BIN)/pytest -q -n 2 --dist loadfile

# The oldest versions that pyproject.toml allows. TESTS narrows the run, as in TESTS=tests/methods.
test-oldest: .venv/test
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/oldest
	$(BIN)/uv pip install --quiet --python build/oldest --resolution lowest-direct --editable ".[dask,spss]"
	$(BIN)/uv pip install --quiet --python build/oldest --editable ".[test]"
	build/oldest/bin/pytest -q -n 2 --dist loadfile --disable-warnings $(TESTS)

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npx --yes @biomejs/biome@2.6.13 ci

# An installed wheel has its bytecode, which a whole command's time depends on.
bench: .venv/bench
	$(BIN)/python -m compileall -q src
	$(BIN)/python benchmarks/run.py $(TOPICS)

docs: .venv/docs
	$(BIN)/zensical build --strict

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Any other stamp stands for the extra of its name.
.venv/%: .venv/base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
