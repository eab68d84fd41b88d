PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-all lint format

run: .venv/.run
	$(BIN)/hushbell serve $(ARGS)

# Many tests wait for a server, so there are more processes than cores. Each would compile the source again
# if bytecode were not kept.
PYTEST = env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest --numprocesses 4 --dist loadgroup

test: .venv/.test
	$(PYTEST) -m 'not slow' $(ARGS)

test-all: test
	$(PYTEST) -m slow $(ARGS)

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.lint
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

# Debian's Python comes without ensurepip; any pip on the machine can stand in for it.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Hushbell needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv || { $(PYTHON) -m venv --without-pip .venv && $(PYTHON) -m pip --python $(BIN)/python install pip; }

EXTRAS_run := .
EXTRAS_test := .[test]
EXTRAS_lint := .[test,lint,triage]

.venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '$(EXTRAS_$*)'
	@touch $@
