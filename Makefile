PYTHON ?= python3
VENV ?= .venv

# The tests start Python hundreds of times, and each start would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-install lint

demo: $(VENV)/installed
	$(VENV)/bin/hflz verify examples/mult.ml --explain

test: $(VENV)/installed
	$(VENV)/bin/pytest -q -n auto --maxprocesses 4 --dist worksteal $(PYTEST_FLAGS)

test-install:
	PYTHON=$(PYTHON) sh tests/install.sh

lint: $(VENV)/installed
	$(VENV)/bin/pip install -q -e '.[lint]'
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -q -e '.[test]'
	$(VENV)/bin/python -m compileall -q hflz chc frontends
	touch $@
