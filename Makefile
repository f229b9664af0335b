PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -n 2 --dist worksteal

.PHONY: setup demo check test test-real lint bench

setup: .venv/.installed

# The product, with the local models that the demo plays.
.venv/.product: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[local]"
	touch $@

# With all that the tests use.
.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch .venv/.product $@

demo: .venv/.product
	$(BIN)/arena run demo

# Lint, and the tests that need no command line, browser or local model.
check: lint
	$(PYTEST) -m "not slow"

# All tests. They start many processes, which would each compile the source where Python may not write bytecode.
test: setup
	$(BIN)/python -m compileall -q arena dashboard
	$(PYTEST)

# Each format on its framework's own server, and Ollama and llama.cpp: make test-real [ONLY=langgraph] [RECORD=1]
test-real: setup
	$(BIN)/python -m pytest tests/real/on_servers.py tests/real/copied.py tests/real/on_providers.py -k "$(ONLY)"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# All benchmarks, or some: make bench ONLY="overhead scale"
# The accuracy benchmark needs its data: make bench ONLY=accuracy DATA=FOLDER [SETS="leaks refusals"]
# So does the agentdojo benchmark: make bench ONLY=agentdojo DATA=FOLDER
# policies, conversations and strength need Granite on llama.cpp, as docs/measurements.md describes.
bench: setup
	$(BIN)/python -m benchmarks $(ONLY)
