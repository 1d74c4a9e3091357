PYTHON ?= python3
BIN := .venv/bin
HOSTS ?= .hosts

.PHONY: demo test lint format docs hosts runners wine bench

demo: .venv/runtime
	@$(BIN)/firsthand demo

test: .venv/development
	FIRSTHAND_TEST_HOSTS="$(abspath $(HOSTS))" $(BIN)/pytest -q -n auto $(ARGS)

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --follow-imports silent src/firsthand/win32.py src/firsthand/jobs/windows
	$(BIN)/lint-imports

format: .venv/development
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: .venv/development
	$(BIN)/python scripts/shell_docs.py
	$(BIN)/python scripts/host_docs.py
	$(BIN)/python scripts/runner_docs.py
	$(BIN)/python scripts/demo_picture.py

# The real coding agents that the optional tests and benchmarks drive.
hosts:
	bash scripts/install-hosts.sh "$(HOSTS)"

# The real test runners whose output the tests read.
runners:
	bash scripts/install-runners.sh "$(HOSTS)"

# A Windows CPython and a Wine prefix, for the Windows tests.
wine: .venv/development
	bash scripts/install-wine.sh "$(HOSTS)"

bench: .venv/development hosts
	bash scripts/install-hosts.sh .peers cc-safety-net
	$(BIN)/python -m bench.hooks --hosts "$(HOSTS)"
	$(BIN)/python -m bench.classify $(if $(CORPUS),--corpus "$(CORPUS)")
	$(BIN)/python -m bench.lost_work
	$(BIN)/python -m bench.fingerprint
	$(BIN)/python -m bench.large
	$(BIN)/python -m bench.saving
	$(BIN)/python -m bench.reports
	$(BIN)/python -m bench.check
	$(if $(PROJECTS),$(MAKE) .peers/changes && $(BIN)/python -m bench.changes --peers .peers/changes $(PROJECTS))
	$(if $(TRANSCRIPTS),$(BIN)/python -m bench.summaries "$(TRANSCRIPTS)")
	$(if $(TRANSCRIPTS),$(BIN)/python -m bench.audit "$(TRANSCRIPTS)")
	$(BIN)/python -m venv .peers/edits
	.peers/edits/bin/pip install -q --disable-pip-version-check exhash==0.4.21 hash-edit==0.1.0 tokenizers==1.0.0
	$(BIN)/python -m bench.edits
	-test -x .peers/pueue/bin/pueued || micromamba create -y -q -p "$(CURDIR)/.peers/pueue" -c conda-forge pueue=4
	$(BIN)/python -m bench.jobs

# coverage.py also stands alone, so that a project's own Python can import it.
.peers/changes:
	$(BIN)/python -m venv $@
	$@/bin/pip install -q --disable-pip-version-check diff-cover==12.0.0 cosmic-ray==8.9.0
	$@/bin/pip install -q --disable-pip-version-check --target $@/alone coverage==7.18.0

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "firsthand needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt -e .
	@touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@# The example's model is scripted, so it needs none of the model clients that this package asks for.
	$(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt --no-deps mini-swe-agent
	@touch $@ .venv/runtime
