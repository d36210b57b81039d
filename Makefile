PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Of the backends named, those that this machine can have. It says which it cannot.
POSSIBLE := $(BIN)/python -I lhc_core/models/local/platforms.py

.PHONY: demo lab test lint docs install

# A real LoRA against its base, through the sweep notebook. Run it again to resume; delete results/demo to start afresh.
demo: $(VENV)/.local
	$(BIN)/lhc run sweep -p study tasks/studies/demo.yaml

lab: $(VENV)/.core
	@$(BIN)/lhc journal > /dev/null
	PATH="$(abspath $(BIN)):$$PATH" jupyter lab --LabApp.default_url=/lab/tree/notebooks/start.ipynb $(if $(filter 0,$(shell id -u)),--allow-root) $(ARGS)

# Many tests wait for a kernel or a server, so three workers keep two cores busy.
test: $(VENV)/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The generated pages of docs/reference.
docs: $(VENV)/.core
	$(BIN)/python docs/generate.py

# Enough for endpoints and analysis: no torch.
install: $(VENV)/.core

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/.local: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$$($(POSSIBLE) local | tr -d ,)]"
	@touch $@ $(VENV)/.core

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$$($(POSSIBLE) transformers mlx)dask,inspect,dev]"
	@touch $@ $(VENV)/.local $(VENV)/.core
