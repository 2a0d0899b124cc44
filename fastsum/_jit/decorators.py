"""The decorators that own fastsum's compile options and its cache of compiled code."""

import contextlib
import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from fastsum\.([\w.]+) import", re.MULTILINE)


@cache
def _source_digest(path: Path) -> bytes:
    """Digest a kernel file and those it imports. Numba alone would miss a changed callee in another file."""
    source = path.read_bytes()
    imported = (_PACKAGE / f"{name.decode().replace('.', '/')}.py" for name in _IMPORT.findall(source))
    compiled = (file for file in imported if file.parent.name != "_util" and file.is_file())
    return hashlib.sha256(source + b"".join(map(_source_digest, compiled))).digest()


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, for which a damaged or unwritable file means compiling again, not failing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _source_digest(Path(function.__code__.co_filename))

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), numba.config.BOUNDSCHECK

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, a third of a second that compiled code does not need.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


def _compile(function: Function, *, allocates: bool) -> Function:
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates)
    with contextlib.suppress(RuntimeError, OSError):  # no writable cache folder, or no source file
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first use, cached and without the GIL. It cannot allocate, and so counts no references."""
    return _compile(function, allocates=False)


def allocating_kernel(function: Function) -> Function:
    """A `kernel` that may create and return arrays."""
    return _compile(function, allocates=True)


def either_side(function: Function) -> Function:
    """Plain Python when Python calls it, so it costs no compile time, and compiled into a caller's own `@njit` code."""
    return cast(Function, register_jitable(function))


def step(function: Function) -> Function:
    """A helper that is inlined into the compiled code that calls it, and is plain Python otherwise."""
    return cast(Function, register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function))
