"""Compile steps, the helpers of kernels, without the work that Numba would do several times over.

Numba optimizes each helper and turns it into machine code, only to inline it into its caller and start again. Here a
step stays unoptimized until the kernel that it ends up in is optimized, once.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None: ...

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def compile_step(function: Callable[..., Any], kinds: tuple[Any, ...], is_inlined: bool) -> Any:
    """Return Numba's compile result for these types of arguments."""
    target = cpu_target.target_context
    flags = Flags()
    flags.forceinline = is_inlined
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    flags.nrt = False
    library = _StepLibrary(target.codegen(), function.__qualname__)
    return compile_extra(
        cpu_target.typing_context, target, function, kinds, return_type=None, flags=flags, locals={}, library=library
    )
