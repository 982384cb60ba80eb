# Every target creates .venv on first use, and installs again when the dependencies change.
PYTHON ?= python3
VENV ?= .venv
WORKSPACE ?= workspace
JOBS ?= auto

BIN := $(abspath $(VENV))/bin
INSTALLED := $(VENV)/.installed
PYTEST := OMP_NUM_THREADS=1 "$(BIN)/python" -m pytest -q -ra -n $(JOBS) --maxprocesses 8
NBVAL := $(PYTEST) --dist loadscope --nbval-lax --nbval-current-env --nbval-cell-timeout 600
AUTHORING := "$(BIN)/python" -m course_lib.teaching.authoring

.PHONY: lab test quick lint unit notebooks install generate store mutants site
.NOTPARALLEL:

lab: install  ## Open the course in JupyterLab
	"$(BIN)/course" init "$(WORKSPACE)"
	cd "$(WORKSPACE)" && "$(BIN)/course" lab $(LAB_OPTIONS)

test: lint unit notebooks  ## Everything

quick: lint  ## For everyday work: no notebooks, and no tests marked slow
	$(PYTEST) --dist loadfile -m "not slow"

lint: install
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

unit: install
	bash .ci/tools
	$(PYTEST) --dist worksteal

notebooks: install  ## On an untouched workspace, then with the solutions in place
	$(NBVAL) notebooks
	$(NBVAL) notebooks --solved

generate: install  ## Write exercises/, solutions/ and docs/lessons.md from the catalog
	$(AUTHORING) generate

store: install  ## Run the notebooks and store their outputs
	$(AUTHORING) store

mutants: install  ## Mutation testing of the checks, which is slow: ONLY="03 scale" chooses
	$(AUTHORING) mutate $(ONLY)

site: install  ## Build the static site in site/; a broken link fails it
	"$(BIN)/python" -m website

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The course needs Python 3.11 or newer: try make PYTHON=python3.12")'
	test -x "$(BIN)/pip" || $(PYTHON) -m venv "$(VENV)"
	"$(BIN)/python" -m pip install --constraint constraints.txt --editable ".[dev]"
	touch "$@"
