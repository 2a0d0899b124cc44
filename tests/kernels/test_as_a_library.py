"""What a package that imports the kernels relies on. Each case needs a process of its own."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest

import fastsum
from fastsum._jit.compiler import compile_step
from fastsum._jit.decorators import step
from fastsum.cli.status import working

pytestmark = pytest.mark.compiled

CALLEE = "from fastsum._jit.decorators import step\n@step\ndef offset():\n    return {}\n"
CALLER = """
from fastsum._jit.decorators import kernel
from fastsum.kernels.callee import offset
@kernel
def shifted(x):
    return x + offset()
"""
USE = """
import fastsum.kernels
fastsum.kernels.__path__.append(".")
from fastsum.kernels.caller import shifted
print(shifted(1), len(shifted.stats.cache_hits))
"""


def python(code, folder=None, **environment):
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """A folder with a kernel and its callee, which `USE` adds to the package."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def test_the_cache_follows_callees_and_survives_damage(plugin):
    assert [python(USE, plugin), python(USE, plugin)] == [["2", "0"], ["2", "1"]]
    (plugin / "callee.py").write_text(CALLEE.format(5))
    assert python(USE, plugin) == ["6", "0"]
    for path in plugin.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert [python(USE, plugin), python(USE, plugin)] == [["6", "0"], ["6", "1"]]


def test_kernels_run_where_no_cache_can_be_written(plugin):
    (plugin / "__pycache__").touch()  # a file in the folder's place stops root too
    nowhere = str(plugin / "__pycache__" / "cache")
    assert python(USE, plugin, NUMBA_CACHE_DIR=nowhere, XDG_CACHE_HOME=nowhere, HOME=nowhere) == ["2", "0"]
    assert not list(plugin.rglob("*.nbi"))


def test_a_second_run_compiles_nothing():
    code = """
import fastsum
from numba.core import event
with event.install_recorder("numba:run_pass") as passes:
    fastsum.select(fastsum.vectorize(["fog über @mara", "late ferry"])[0], 1)
print(len(passes.buffer))
"""
    python(code)
    assert python(code) == ["0"]


def test_the_notice_says_whether_code_is_cached(plugin, monkeypatch, capsys):
    ask = "import fastsum; print(fastsum.cache_folder())"
    assert python(ask, NUMBA_CACHE_DIR=str(plugin)) == [str(plugin)]
    assert python(ask) == fastsum.__path__
    nowhere = "from numba.core import caching; caching.CacheImpl._locator_classes = []; "
    assert python(nowhere + ask) == ["None"]
    for folder, words in ((None, "every run will do this"), (str(plugin), "They are cached")):
        monkeypatch.setattr(fastsum, "cache_folder", lambda folder=folder: folder)
        with working(1):
            numba.njit(lambda: 1)()
        assert words in capsys.readouterr().err


def test_a_step_is_compiled_once_and_only_into_its_callers():
    @step
    def doubled(x):
        return 2 * x

    before = compile_step.cache_info().currsize
    assert numba.njit(lambda x: doubled(x) + doubled(3))(1) == 8
    assert compile_step.cache_info().currsize == before + 1
    compiled = compile_step(doubled, (numba.int64,), True)
    assert not compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)  # it has no machine code


def test_importing_kernels_loads_no_arrow_compiles_nothing_and_changes_no_setting():
    code = """
import os, sys, numba, numpy
from numba.core import event
settings = lambda: (dict(os.environ), {k: v for k, v in vars(numba.config).items() if k.isupper()}, numpy.geterr())
before = settings()
with event.install_recorder("numba:compile") as compiles:
    from fastsum.kernels import *
print(settings() == before, len(compiles.buffer), "pyarrow" in sys.modules, "duckdb" in sys.modules, callable(heap_pop))
"""
    assert python(code) == ["True", "0", "False", "False", "True"]


def test_help_imports_nothing_heavy():
    code = (
        "import sys, fastsum.cli; fastsum.cli.run(['--help']); print({'numba', 'numpy', 'pyarrow'} & set(sys.modules))"
    )
    assert python(code)[-1] == "set()"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_works_after_its_parent_used_threads():
    code = """
import os, signal, fastsum
posts = fastsum.datasets.generate(70_000)
pick = lambda: fastsum.subset(posts, k=30, method="e-model").rows.tolist()
rows = pick()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(pick() != rows)
print(os.wait()[1])
"""
    assert python(code) == ["0"]


def test_calls_from_several_threads_agree():
    posts = fastsum.datasets.generate(40_000)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: tuple(fastsum.subset(posts, k=50, method="e-model").rows), range(8))
    assert len(set(results)) == 1
