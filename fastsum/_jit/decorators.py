"""The decorators that own fastsum's compile options."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import is_jitted, lower_builtin, register_jitable, type_callable

from fastsum._jit.cache import Cache
from fastsum._jit.compiler import compile_step

Function = TypeVar("Function", bound=Callable[..., Any])


@contextmanager
def _without_collection() -> Iterator[None]:
    """Compiling makes millions of objects that live on, and looking for garbage among them takes a fifth of it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _compile(function: Function, *, allocates: bool) -> Function:
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates)
    if is_jitted(dispatcher):
        dispatcher._cache = Cache(function)
        dispatcher.compile = _without_collection()(dispatcher.compile)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """A compiled function that Python can call, and that releases the GIL. It cannot allocate or count references."""
    return _compile(function, allocates=False)


def allocating_kernel(function: Function) -> Function:
    """A `kernel` that may create and return arrays."""
    return _compile(function, allocates=True)


def either_side(function: Function) -> Function:
    """Plain Python when Python calls it, so it costs no compile time, and compiled into a caller's own `@njit` code."""
    return cast(Function, register_jitable(function))


def step(function: Function) -> Function:
    """A helper that is inlined into the compiled code that calls it, and is plain Python otherwise.

    It is compiled once for its arguments' types, whoever calls it and with whatever constants. Give it every argument.
    """
    return _helper(function, is_inlined=True)


def routine(function: Function) -> Function:
    """A `step` that is long or seldom called, and so not worth compiling again at each place that calls it."""
    return _helper(function, is_inlined=False)


def _helper(function: Function, *, is_inlined: bool) -> Function:
    @wraps(function)
    def typer(*arguments: Any) -> Any:
        return compile_step(function, tuple(map(types.unliteral, arguments)), is_inlined).signature

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = compile_step(function, signature.args, is_inlined)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)

    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(lower)
    return function
