"""Imports point only down the layers of docs/architecture.md."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import fastsum

ROOT = Path(fastsum.__file__).parent
LAYERS = """
    _util _jit kernels io text corpus greedy clusters topic_model events methods stream results api report
""".split()  # noqa: SIM905
FACES = {"cli", "evaluate"}
COMMANDS = {"fastsum.evaluate", "fastsum.report"}


def is_module(name):
    path = ROOT.parent.joinpath(*name.split("."))
    return name.startswith("fastsum.") and (path.is_dir() or path.with_suffix(".py").exists())


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            parts = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from {part if is_module(part) else node.module for part in parts}


def may_import(part, module):
    package, other, *_ = [*module.split("."), ""]
    if part == "reference":
        return other == "reference" if package == "fastsum" else package not in {"numba", "numpy", "pyarrow", "scipy"}
    if package != "fastsum" or other in (part, "_util"):
        return True
    if part in FACES:
        return module in {"fastsum", "fastsum.io"} or (
            part == "cli" and module in {"fastsum.evaluate", "fastsum.report"}
        )
    return part in LAYERS and other in LAYERS[: LAYERS.index(part)]


@pytest.mark.parametrize("part", sorted(path.stem for path in ROOT.iterdir() if not path.stem.startswith("__")))
def test_imports_point_down(part):
    paths = set(ROOT.glob(f"{part}/**/*.py")) - {ROOT / "kernels/__init__.py"}  # it gathers the public kernels
    assert [(path.name, module) for path in paths for module in imports(path) if not may_import(part, module)] == []


def test_every_import_is_a_declared_dependency():
    project = tomllib.loads((ROOT.parent / "pyproject.toml").read_text("utf-8"))["project"]
    needed = project["dependencies"] + project["optional-dependencies"]["sklearn"]
    declared = {re.match(r"[\w.-]+", line)[0] for line in needed} | {"llvmlite"}  # Numba pins it
    packages = {module.partition(".")[0] for path in ROOT.rglob("*.py") for module in imports(path)}
    others, makers = (
        packages - sys.stdlib_module_names - {"backports", "compression", "fastsum"},
        packages_distributions(),
    )
    assert [package for package in others if declared.isdisjoint(map(str.lower, makers[package]))] == []


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too. The package itself loads its names only when they are used."""
    paths = {".".join(path.relative_to(ROOT.parent).with_suffix("").parts): path for path in ROOT.rglob("*.py")}
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    graph = {name: set(imports(path)) & paths.keys() - {"fastsum", name} for name, path in paths.items()}
    assert set(TopologicalSorter(graph).static_order()) == paths.keys()
