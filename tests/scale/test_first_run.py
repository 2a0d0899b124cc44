"""A wheel holds every kernel, compiled. These tests build one, and run it from a folder of its own."""

import ast
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import numba
import pyarrow as pa
import pytest
from numba.core.codegen import get_host_cpu_features

import fastsum
from fastsum import cli
from fastsum._jit.processors import GENERIC, X86_64_V3, portable_processors
from fastsum.cli import rehearsal
from fastsum.io import write_posts

pytestmark = pytest.mark.compiled

ROOT = Path(__file__).parents[2]
# Runs command lines, and prints each kernel that they compile.
RUN = """
import contextlib, json, os, shlex, sys
from numba.core import event
from fastsum.cli import run
with event.install_recorder("numba:compile") as compiles, contextlib.redirect_stdout(open(os.devnull, "w")):
    for line in json.loads(sys.argv[1]):
        assert run(shlex.split(line)) == 0, line
for _, started in compiles.buffer:
    if started.is_start:
        print(started.data["dispatcher"].py_func.__name__, started.data["args"])
"""
FOR_EACH_INPUT = [
    "summarize {}",
    "summarize {} --by day --contrast --format markdown",
    "summarize {} --words 100 --weights retweets --since 2d",
    "topics {} -k 2 --over-time day",
    "topics {} -o labelled-{}",
    "topics {} --using own.toml",
    "search {} --about 'ferry OR 地铁 OR $5 OR lang:en -is:spam' --top hashtag",
    "search {} --like 'the ferry is late' --where 'retweets>=0'",
    "subset {} -o few-{}",
    "subset {} -k 5 --unique --given few-{}",
    "duplicates {} -o single-{}",
    "duplicates {} --templates --within 1h --pairs",
    "timeline {}",
    "timeline {} --detector sum-vol",
    "report {} -o {}.html",
    "index {} -o {}.index",
    "summarize {}.index --about 'ferry OR 地铁'",
]
ONCE = [
    "demo --posts 2000",
    "follow large.jsonl --once --state state",
    "follow chinese.csv --once --state other-state",
    "summarize state --since 1d",
    "timeline state",
    "report state -o state.html",
    "index tiny.json --add-to chinese.csv.index",
    "evaluate large.jsonl --sample 500 --seeds 1 --ratio 0.2 --topics 6",
    *(f"subset chinese.csv -k 5 --method {method}" for method in fastsum.METHODS),
]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = "import hatch_build, sys; hatch_build.build_wheel(sys.argv[1])"
    subprocess.run([sys.executable, "-c", build, folder], cwd=ROOT, check=True)
    (path,) = folder.glob("*.whl")
    return path


@pytest.fixture
def installed(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    return tmp_path / "site"


def compiled_by(lines, site, **settings):
    """Run commands beside `site`, with fastsum from there and an empty cache, and return the kernels they compile."""
    cache = site.with_name("cache")
    shutil.rmtree(cache, ignore_errors=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(cache), **settings}
    command = [sys.executable, "-c", RUN, json.dumps(lines)]
    done = subprocess.run(command, cwd=site.parent, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def write_inputs(folder):
    """Posts that are unlike the rehearsal's in size, format and language."""
    large = fastsum.datasets.generate(120_000, seed=1)
    subjects = ["地铁今天停运了，大家都在等公交车", "暴雨把整条街都淹了，请注意安全", "转发微博", "票价涨到$5了[怒]"]
    texts = [f"{subjects[row % 4]}{chr(0x4E00 + row)}//@小明:真的吗" for row in range(3000)]
    chinese = large[::40].set_column(large.column_names.index("text"), "text", pa.array(texts))
    inputs = {"large.jsonl": large, "medium.parquet": large[::9], "chinese.csv": chinese, "tiny.json": large[::4000]}
    for name, posts in inputs.items():
        write_posts(posts, folder / name)
    (folder / "own.toml").write_text('version = 1\n[[topic]]\nname = "Boats"\nsearch = "ferry OR 地铁"\n', "utf-8")
    return list(inputs)


def test_no_command_compiles_what_the_build_did_not(installed, tmp_path):
    """If this fails, give the kernel the types of arguments that it has elsewhere, or extend cli/rehearsal.py."""
    lines = [line.replace("{}", name) for name in write_inputs(tmp_path) for line in FOR_EACH_INPUT] + ONCE
    assert {line.split()[0] for line in lines} == cli.fastsum.commands.keys() - {"compile"}
    assert compiled_by(lines, installed) == []


def test_the_wheel_has_every_kernel_and_is_tagged_for_its_platform(wheel):
    kernels = {
        node.name
        for path in (ROOT / "fastsum").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.FunctionDef)
        and {"kernel", "allocating_kernel"} & set(map(ast.unparse, node.decorator_list))
    }
    with zipfile.ZipFile(wheel) as archive:
        built = {Path(name).name.partition(".")[0] for name in archive.namelist() if "/_jit/built/" in name}
    assert built == kernels
    assert f"-cp{sysconfig.get_config_var('py_version_nodot')}-" in wheel.name
    assert not wheel.name.endswith("-any.whl")


def test_built_code_is_loaded_only_where_it_is_right(installed, tmp_path):
    (tmp_path / "posts.txt").write_text("the ferry is late\nfog on the bridge\n")
    search = ["search posts.txt --about ferry"]
    (tmp_path / "file").touch()  # a file in a folder's place stops root too
    nowhere = str(tmp_path / "file" / "cache")
    for folder in (installed / "fastsum").glob("**/"):
        (folder / "__pycache__").touch()
    assert compiled_by(search, installed, NUMBA_CACHE_DIR=nowhere, XDG_CACHE_HOME=nowhere) == []

    if X86_64_V3 in portable_processors(get_host_cpu_features()):
        assert compiled_by(search, installed, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES=X86_64_V3.features) == []
        assert compiled_by(search, installed, NUMBA_ENABLE_AVX="0")

    with (installed / "fastsum/text/split.py").open("a") as source:
        source.write("# edited\n")
    assert any(line.startswith("split_posts ") for line in compiled_by(search, installed))


def test_a_processor_needs_every_feature():
    assert portable_processors(f"-avx512f,{X86_64_V3.features},+sha") == [X86_64_V3, GENERIC]
    assert portable_processors(X86_64_V3.features.replace("+bmi2", "-bmi2")) == [GENERIC]
    assert portable_processors("") == [GENERIC]


def test_compile_says_what_it_did(monkeypatch, capsys):
    monkeypatch.setattr(rehearsal, "MANY_POSTS", 1000)
    assert cli.run(["compile"]) == 0
    assert cli.run(["compile"]) == 0
    assert capsys.readouterr().err.endswith("Every kernel was compiled already.\n")

    monkeypatch.setattr(rehearsal, "rehearse", lambda: numba.njit(lambda: 1)())
    assert cli.run(["compile"]) == 0
    assert f"cached under {fastsum.cache_folder()}" in capsys.readouterr().err
    monkeypatch.setattr(fastsum, "cache_folder", lambda: None)
    assert cli.run(["compile"]) == 1
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err
