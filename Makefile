PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test wheel-test lint bench

run: .venv/run.stamp
	$(BIN)/streamlit run streamlit_app.py --server.address=127.0.0.1

test: .venv/dev.stamp
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

wheel-test: .venv/dev.stamp
	$(BIN)/pytest tests/installed.py

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# OpenCV's two packages share one folder, and the peer LBPH is in the larger.
bench: .venv/bench.stamp
	$(BIN)/python -m pip install --quiet --force-reinstall --no-deps opencv-contrib-python-headless
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.stamp: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/%.stamp: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
