"""Lets a package load each of its names on first use."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(package: str, modules: dict[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a package's `__getattr__` and `__dir__`. `modules` maps a module of fastsum to its names.

    Names are separated by spaces. A module with no names is itself the name.
    """
    homes = {name: module for module, names in modules.items() for name in names.split() or [module]}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"fastsum.{homes[name]}")
        value = getattr(module, name) if modules[homes[name]] else module
        setattr(sys.modules[package], name, value)
        return value

    return load, lambda: sorted(homes)
