PYTHON ?= python$(shell cat .python-version)
# DVC runs each stage with the first `python` on PATH.
export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALL = .venv/bin/python -m pip install --quiet -c constraints.txt -e

.PHONY: setup run test test-browser bench results

setup: .venv/.setup

run: setup
	.venv/bin/dvc repro

# Without --no-loadscope-reorder, files with few tests start last, and test_dvc.py is the slowest.
test: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/pytest -q -n 2 --dist loadfile --no-loadscope-reorder

test-browser: .venv/.browser
	.venv/bin/pytest -q tests/browser

bench: .venv/.bench
	.venv/bin/python -m benchmarks $(ARGS)

results: setup
	.venv/bin/python -m benchmarks.results $(ARGS)

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/.setup: pyproject.toml constraints.txt | .venv/bin/python
	$(INSTALL) .
	touch $@

.venv/.dev .venv/.browser .venv/.bench: .venv/.%: pyproject.toml constraints.txt | .venv/bin/python
	$(INSTALL) '.[$*]'
	touch $@ .venv/.setup
