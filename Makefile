PYTHON ?= python3
BENCH_ARGS ?=
TEST_ARGS ?=
SLOWDOWN ?= 35%

.PHONY: demo test test-browser test-oldest test-uncompiled lint bench

# One virtual environment for each extra: .venv-test has the `test` extra, and .venv-demo has none.
.PRECIOUS: .venv-%/ready
.venv-%/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable '.$(filter-out [demo],[$*])'
	touch $@

demo: .venv-demo/ready
	$(<D)/bin/fastsum demo

test: .venv-test/ready
	$(<D)/bin/pytest -q -n auto --maxprocesses 4 --dist loadfile $(TEST_ARGS)

# Needs Chromium on the PATH, and uses Firefox too if that is there.
test-browser: .venv-test/ready
	$(<D)/bin/pytest -q -m browser

# The tests against the references, with the kernels run as plain Python, where their lines can be counted.
test-uncompiled: .venv-test/ready
	NUMBA_DISABLE_JIT=1 $(<D)/bin/pytest -q -n auto --maxprocesses 4 -m hypothesis --cov --cov-report=

lint: .venv-test/ready
	$(<D)/bin/ruff check .
	$(<D)/bin/ruff format --check .
	$(<D)/bin/mypy

# The tests on the lowest version of each dependency that pyproject.toml admits.
test-oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/pip install --quiet --disable-pip-version-check uv
	.venv-oldest/bin/uv pip install --quiet --python .venv-oldest --resolution lowest-direct --editable '.[test]'
	.venv-oldest/bin/pytest -q -n auto --maxprocesses 4 --dist loadfile

# Saves JSON under .benchmarks/, and fails where a best time is SLOWDOWN worse than in the first run there.
bench: .venv-bench/ready
	$(<D)/bin/pytest benchmarks -q --benchmark-autosave --benchmark-columns min,median,rounds --benchmark-sort name \
		$(if $(wildcard .benchmarks/*/*.json),--benchmark-compare=0001 --benchmark-compare-fail min:$(SLOWDOWN)) $(BENCH_ARGS)
