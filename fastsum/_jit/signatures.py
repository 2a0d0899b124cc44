"""Which kernels each command compiles, for which types: the list in signatures.txt, longest first.

It only lets other processes compile ahead, so a line that is missing or out of date costs time and nothing else.
`python -m benchmarks.first_run --record` writes it.
"""

import ast
from collections.abc import Callable, Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.np.numpy_support import as_dtype

LIST = Path(__file__).with_name("signatures.txt")


def _literal(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        dtype = as_dtype(kind.dtype)
        flags = kind.layout + "r" * (not kind.mutable) + "u" * (not kind.aligned)
        return dtype.descr if dtype.names else dtype.name, kind.ndim, flags
    if isinstance(kind, types.BaseNamedTuple):
        return {f"{kind.instance_class.__module__}:{kind.instance_class.__name__}": list(map(_literal, kind))}
    return list(map(_literal, kind)) if isinstance(kind, types.BaseTuple) else str(kind)


def _kind(literal: Any) -> Any:
    if isinstance(literal, tuple):
        dtype, dimensions, flags = literal
        return types.Array(from_dtype(np.dtype(dtype)), dimensions, flags[0], "r" in flags, aligned="u" not in flags)
    if isinstance(literal, dict):
        ((name, fields),) = literal.items()
        return types.BaseTuple.from_types(list(map(_kind, fields)), resolve_name(name))
    if isinstance(literal, list):
        return types.BaseTuple.from_types(list(map(_kind, literal)))
    return from_dtype(np.dtype(literal))


def spelled(function: Callable[..., Any], signature: Iterable[Any]) -> str:
    """One line for a kernel and the Numba types of its arguments."""
    return f"{function.__module__}:{function.__name__} {list(map(_literal, signature))}"


def parsed(line: str) -> tuple[Any, tuple[Any, ...]]:
    """The kernel and the types that a line spells."""
    name, literals = line.split(" ", 1)
    return resolve_name(name), tuple(map(_kind, ast.literal_eval(literals)))


def listed(command: str | None) -> list[str]:
    """The lines of one command, or of all."""
    rows = (row.split(" ", 1) for row in LIST.read_text("utf-8").splitlines())
    return [line for commands, line in rows if command is None or command in commands.split(",")]
