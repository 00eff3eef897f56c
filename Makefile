# Each target sets up what it needs in .venv. Only Python 3.11+ and make have to be there, and for
# `make lint` either npm or micromamba, which fetches it.

SHELL := bash
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
export DOCS ?= docs
WORKERS ?= 3
ESLINT := scripts/eslint
NODE := .cache/conda/node
WITH_NODE := PATH="$(CURDIR)/$(NODE)/bin:$$PATH"

.PHONY: help run test lint eslint format stubs reference pins record

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/make \1:\2/p' Makefile | awk -F: '{printf "%-15s %s\n", $$1, $$2}'

# The server takes the shell's place, so that signals reach it. Its first line says it is ready.
run: $(VENV)/.installed ## Serve, and keep a folder indexed [DOCS=folder] [PORT=8080]
	@exec $(BIN)/ponder serve $(if $(PORT),--port $(PORT)) > >( \
	  read -r ready || exit; echo "$$ready"; cat <&0 & \
	  docs=$${DOCS/#\~/$$HOME}; \
	  $(BIN)/ponder $$([ -f "$$docs" ] && echo ingest || echo sources add) -- "$$docs"; \
	  echo "In another terminal, try: $(BIN)/ponder ask \"A question about $$DOCS\""; wait)

# Huge pages spare each server of a test about a second of page faults.
test: export GLIBC_TUNABLES ?= glibc.malloc.hugetlb=1
test: $(VENV)/.installed-dev ## Run the tests [ARGS="-k search"] [WORKERS=3]
	$(BIN)/pytest --numprocesses=$(WORKERS) --dist=loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.installed-dev eslint ## Check style, types, imports, protos, scripts, and what is generated
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	$(BIN)/buf lint
	scripts/check_compatibility.sh $(BIN)/buf
	$(BIN)/python scripts/generate_stubs.py --check
	$(BIN)/python scripts/generate_reference.py --check

eslint: $(ESLINT)/node_modules ## Check only the page's scripts
	$(WITH_NODE) $(ESLINT)/node_modules/.bin/eslint --config $(ESLINT)/eslint.config.js \
	  --no-error-on-unmatched-pattern gateway/ponder_gateway/page

format: $(VENV)/.installed-dev ## Sort the imports and format the code
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

stubs: $(VENV)/.installed-dev ## Generate core/ponder/v1 from protos/
	$(BIN)/python scripts/generate_stubs.py

reference: stubs ## Generate docs/reference from the code
	$(BIN)/python scripts/generate_reference.py

pins: | $(BIN)/python ## Bring constraints.txt in line with pyproject.toml [ARGS=--upgrade]
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
	  --no-annotate --custom-compile-command "make pins" --output-file constraints.txt $(ARGS)

record: $(VENV)/.installed-dev ## Before a release, record its names and stores in tests/released
	$(BIN)/python -m tests.released.record

$(BIN)/python:
	@scripts/create_venv.sh $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Ponder in $(VENV). The first time takes a minute."
	@$(INSTALL) --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Ponder and its development tools in $(VENV)."
	@$(INSTALL) --constraint constraints.txt --editable ".[dev,ocr,s3,sftp,webdav]"
	@touch $@ $(VENV)/.installed

$(ESLINT)/node_modules: $(ESLINT)/package-lock.json
	@$(WITH_NODE) command -v npm >/dev/null || \
	  micromamba create --yes --quiet --prefix $(NODE) --override-channels --channel conda-forge nodejs
	@$(WITH_NODE) npm ci --prefix $(ESLINT) --ignore-scripts --no-audit --no-fund --loglevel error
