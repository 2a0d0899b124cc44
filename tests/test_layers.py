"""Imports point only down the layers of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

import fastsum

ROOT = Path(fastsum.__file__).parent
GROUND = {"arguments", "arrays", "errors", "lazy", "parallel", "phrasing", "plain", "stages"}
LAYERS = ["kernels", "io", "text", "selection", "stream", "api"]
FACES = {"cli", "evaluate", "report"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield node.module


def may_import(part, module):
    package, other, *_ = [*module.split("."), ""]
    if part == "reference":
        return other == "reference" if package == "fastsum" else package not in {"numba", "numpy", "pyarrow", "scipy"}
    if part == "kernels":
        return other in {"arrays", "kernels", "lazy"} if package == "fastsum" else package not in {"duckdb", "pyarrow"}
    if package != "fastsum" or other == part or other in GROUND:
        return True
    if part in FACES:
        return module in {"fastsum", "fastsum.io"} or (part == "cli" and module in {f"fastsum.{f}" for f in FACES})
    return part in LAYERS and other in LAYERS[: LAYERS.index(part)]


@pytest.mark.parametrize("part", sorted(path.stem for path in ROOT.iterdir() if path.stem[0] != "_"))
def test_imports_point_down(part):
    paths = [*ROOT.glob(f"{part}.py"), *ROOT.glob(f"{part}/**/*.py")]
    assert [(path.name, module) for path in paths for module in imports(path) if not may_import(part, module)] == []
