PYTHON ?= python3
BIN := .venv/bin
HEAVY := .venv-heavy/bin
# Set this to pin torch, or to choose a CPU build.
TORCH ?= torch

export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test test-heavy lint

demo: $(BIN)/.installed
	$(BIN)/typelink revise examples/papers.jsonl --table

test: $(BIN)/.installed-dev
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

# Also needs Java 17, Chromium and micromamba, and downloads dslim/bert-base-NER.
test-heavy: $(HEAVY)/.installed
	$(HEAVY)/pytest -q -m heavy

lint: $(BIN)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(BIN)/.installed-dev: $(BIN)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(HEAVY)/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-heavy
	$(HEAVY)/python -m pip install --quiet '$(TORCH)'
	$(HEAVY)/python -m pip install --quiet --editable '.[dev-heavy]'
	scripts/install_spacy_model.sh .venv-heavy
	touch $@
