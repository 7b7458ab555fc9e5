PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
SLUGS := $(shell sed -n 's|^ *- file: book/chapters/||p' _toc.yml)
FIRST := $(firstword $(SLUGS))
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 PJRT_NPROC=1

.PHONY: book lab lint test site first-chapter test-slow chapters chapters-offline lock

book: $(READY)
	$(BIN)/reprobook run $(FIRST)
	$(BIN)/reprobook build

# JupyterLab's own options go in FLAGS, as in: make lab FLAGS="--port 8890"
lab: $(READY)
	$(BIN)/reprobook lab $(FLAGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: $(READY)
	$(MAKE) -j 2 site lint first-chapter
	$(ONE_THREAD) $(BIN)/pytest -q -n 2 -m "not slow"

site: $(READY)
	$(BIN)/reprobook claims
	$(BIN)/reprobook build

first-chapter: $(READY)
	$(ONE_THREAD) $(BIN)/reprobook run $(FIRST) --out _build/executed

test-slow: $(READY)
	$(ONE_THREAD) $(BIN)/pytest -q -n 2 --dist loadfile -m slow

# papermill computes every chapter on an empty store. nbval then executes the committed notebooks
# on that store, and compares the cells tagged nbval-check-output.
chapters: $(READY)
	set -e; REPROBOOK_CACHE="$$(mktemp -d)"; trap 'rm -rf "$$REPROBOOK_CACHE"' EXIT; \
	export REPROBOOK_CACHE REPROBOOK_PROGRESS=0 $(ONE_THREAD); \
	printf '%s\n' $(SLUGS) | xargs -n 1 -P 2 $(BIN)/reprobook run --timeout 600 --out _build/executed; \
	$(BIN)/pytest -q --nbval-lax --nbval-current-env --nbval-cell-timeout 600 -n 2 --dist loadscope \
		$(SLUGS:%=book/chapters/%.ipynb)

# Every chapter as on a machine with no data, no models and no network.
chapters-offline: $(READY)
	set -e; empty="$$(mktemp -d)"; trap 'rm -rf "$$empty"' EXIT; \
	unset REPROBOOK_DATA REPROBOOK_MODELS; \
	export REPROBOOK_CACHE="$$empty/cache" HF_HOME="$$empty/hub" HF_HUB_CACHE="$$empty/hub" \
		REPROBOOK_OFFLINE=1 HF_HUB_OFFLINE=1 REPROBOOK_PROGRESS=0 $(ONE_THREAD); \
	printf '%s\n' $(SLUGS) | xargs -n 1 -P 2 $(BIN)/reprobook run --timeout 600 --out _build/executed/offline

# Records what .venv holds. To add or upgrade a library, edit pyproject.toml, install it, run this.
# Nightly builds stay unpinned, because old ones are withdrawn.
lock:
	{ echo "# Exact versions for Python 3.11, written by \`make lock\`."; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//; /-nightly==/d'; } > requirements.lock

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[all,dev]'
	touch $@
