PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: chat test lint typecheck bench

chat: $(READY)
	@$(BIN)/chinwag chat

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow setuptools' package-dir, so it is shown the installed layout through links.
typecheck: $(READY)
	@mkdir -p build/typing/chinwag
	@for folder in core plugins adapters trainers; do \
		ln -sfn ../../../$$folder build/typing/chinwag/$$folder; done
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python benchmarks/run.py $(ARGS)

$(READY): pyproject.toml constraints.txt
	@echo "Installing chinwag into $(VENV). The first time takes a few minutes." >&2
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]" >&2
	@touch $@
