PYTHON ?= python3
BIN := .venv/bin
MICROPYTHON := .tools/micropython
WITH_TOOLS := PATH="$(CURDIR)/$(BIN):$$PATH:$(CURDIR)/$(MICROPYTHON)/bin"

.PHONY: example test lint bench walks mpy micropython

example: .venv/plot.installed
	$(BIN)/calib fit ellipsoid docs/tumble.csv

test: .venv/test.installed micropython
	$(WITH_TOOLS) OPENBLAS_NUM_THREADS=1 pytest -n auto

lint: .venv/test.installed .venv/lint.installed .tools/typings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware_port/mypy.ini

bench: .venv/bench.installed micropython
	$(WITH_TOOLS) python -m bench.host_speed
	$(WITH_TOOLS) python -m bench.at_scale
	$(WITH_TOOLS) python -m studies.drifting
	$(WITH_TOOLS) python -m bench.device_speed micropython

walks: .tools/imu-peers
	.tools/imu-peers/bin/python -m bench.walks --peers

# An environment of its own, since MAGYC needs an old NumPy.
.tools/imu-peers: pyproject.toml
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet --disable-pip-version-check --editable ".[imu-peers]"
	@touch $@

mpy: .venv/test.installed
	$(BIN)/python firmware_port/build_mpy.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@

.tools/typings: | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --target $@ "micropython-rp2-stubs==1.29.*"

# Failing to get one is not an error here: the tests that need it skip, or fail if CI is set.
micropython:
	@command -v micropython >/dev/null || test -x $(MICROPYTHON)/bin/micropython || \
	{ conda=$$(command -v micromamba || command -v mamba || command -v conda) && \
	  "$$conda" create --yes --quiet --prefix "$(CURDIR)/$(MICROPYTHON)" --override-channels --channel conda-forge micropython; } || \
	echo "MicroPython is not on PATH, and micromamba, mamba or conda could not install it: its tests cannot run."
