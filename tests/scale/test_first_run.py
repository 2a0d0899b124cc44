import inspect
import os
import subprocess
import sys

import pytest

import fastsum
from fastsum._jit import side_by_side, signatures
from fastsum.cli import compile as compiling
from fastsum.cli import run

KERNELS = """
from fastsum._jit.decorators import kernel

@kernel
def first(x):
    return x + 1

@kernel
def second(x):
    return x * 2
"""
# The helper is given `second`, which this process then loads. A line that is out of date does no harm.
SCRIPT = """
import time, pathlib, own_kernels as own
from fastsum._jit import side_by_side, signatures
signatures.LIST = pathlib.Path("list")
signatures.LIST.write_text("a gone:kernel []\\na own_kernels:second ['int64']\\na,b own_kernels:first ['int64']\\n")
with side_by_side.side_by_side("a", 2) as helpers:
    assert own.first(1) == 2
    while len(helpers._begun) < 2:
        time.sleep(0.05)
    assert own.second(4) == 8
print(len(own.first.stats.cache_hits), len(own.second.stats.cache_hits), helpers._processes[0].poll() is not None)
"""


def test_the_list_names_kernels_and_types_that_exist():
    """If this fails, run `python -m benchmarks.first_run --record`."""
    assert all(map(signatures.listed, compiling.REHEARSALS))
    for line in signatures.listed(None):
        kernel, kinds = signatures.parsed(line)
        assert signatures.spelled(function := getattr(kernel, "py_func", kernel), kinds) == line
        assert len(kinds) == len(inspect.signature(function).parameters)
        assert all(len(kind) == len(kind.fields) for kind in kinds if hasattr(kind, "instance_class"))


def test_a_helper_compiles_for_the_command(tmp_path):
    (tmp_path / "own_kernels.py").write_text(KERNELS)
    settings = {**os.environ, "NUMBA_DISABLE_JIT": "0", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    settings["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *sys.path])
    said = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=settings, text=True, timeout=120)
    assert said.split() == ["0", "1", "True"]


def test_helpers_take_what_is_left_and_stop(monkeypatch):
    def first(): ...

    def second(): ...

    lines = [signatures.spelled(function, ()) for function in (first, second)]
    monkeypatch.setattr(side_by_side, "listed", lambda command: lines.copy())
    with side_by_side.side_by_side("any", 2) as helpers:
        assert not helpers.wait_for(len, ())
        assert not helpers._processes  # a kernel that is not the command's starts nothing
        assert not helpers.wait_for(first, ())
        helpers._processes[0].wait(120)
        assert helpers.wait_for(second, ())
        helpers.finish()


def test_compile_runs_every_rehearsal(monkeypatch, capsys):
    ran = []
    monkeypatch.setattr(side_by_side, "listed", lambda command: [])
    monkeypatch.setattr(compiling, "POSTS", 10)
    monkeypatch.setattr(compiling, "REHEARSALS", {"any": lambda posts: ran.append(len(fastsum.read(posts)))})
    assert (run(["compile"]), ran) == (0, [10])
    assert f"cached under {fastsum.cache_folder()}" in capsys.readouterr().err


@pytest.mark.compiled
def test_the_rehearsals_work(monkeypatch):
    monkeypatch.setattr(compiling, "POSTS", 1000)
    monkeypatch.setattr(compiling, "_FEW", 50)
    compiling.rehearse(*compiling.REHEARSALS)


def test_compile_fails_when_nothing_can_be_kept(monkeypatch, capsys):
    monkeypatch.setattr(fastsum, "cache_folder", lambda: None)
    assert run(["compile"]) == 1
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err
