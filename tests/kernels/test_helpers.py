"""A `step` or `routine` that Python calls runs uncompiled: it gives the right answer, a hundred times too slowly."""

import ast
import importlib
from pathlib import Path

import fastsum

ROOT = Path(fastsum.__file__).parent
HELPERS = {"step", "routine"}
COMPILED = HELPERS | {"kernel", "allocating_kernel", "_instruction"}
CHEAP = {"slot_of"}  # arithmetic on one number


def functions(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.FunctionDef):
            yield node, {ast.unparse(mark).partition("(")[0] for mark in node.decorator_list}


def test_only_compiled_code_calls_a_helper():
    modules = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): list(functions(path))
        for path in ROOT.rglob("[!_]*.py")
    }
    helpers = {(name, node.name) for name, found in modules.items() for node, marks in found if marks & HELPERS}
    calls = []
    for name, found in modules.items():
        known = vars(importlib.import_module(name))
        for caller in (node for node, marks in found if not marks & COMPILED):
            called = (known.get(ast.unparse(node.func)) for node in ast.walk(caller) if isinstance(node, ast.Call))
            places = ((getattr(own, "__module__", ""), getattr(own, "__name__", "")) for own in called)
            calls += [(name, caller.name, place[1]) for place in places if place in helpers and place[1] not in CHEAP]
    assert len(helpers) > 50
    assert calls == []
