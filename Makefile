# Each target makes the virtual environment and installs what it needs.
PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-slow test-libraries test-tutorials lint bench

demo: .venv/.core
	$(BIN)/hn train --algo lookahead --out runs/demo/agent --steps 3000000 --seed 1 --overwrite
	$(BIN)/hn tournament runs/demo/agent examples/my_bot.py --seed 1 \
		--out runs/demo/results --overwrite

test: .venv/.dev
	$(BIN)/python -m pytest -n 2 -m "not slow"

test-slow: .venv/.dev
	$(BIN)/python -m pytest -n 2 -m slow

test-libraries: .venv/.libraries
	$(BIN)/python -m pytest tests/libraries

test-tutorials: .venv/.dev
	$(BIN)/python -m pytest tests/tutorials

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python benchmarks/speed.py

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("High Hopes needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) -e .
	@touch $@

.venv/.dev .venv/.bench .venv/.libraries: .venv/.%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) -e '.[$*]'
	@touch $@ .venv/.core
