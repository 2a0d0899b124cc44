"""Where compiled code is found: among the kernels that came with the wheel, or else in a cache on this machine.

The cache uses Numba's files and folders, but it never fails, and it sees changes in the files that a kernel imports.
"""

import contextlib
import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import CompileResultCacheImpl, IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from fastsum._jit.processors import Processor, portable_processors

BUILT_FOLDER = Path(__file__).with_name("built")  # only a wheel has it, and it is never written to
_IMPORT = re.compile(rb"^from (fastsum\.(?!_util)[\w.]+) import", re.MULTILINE)


@cache
def _source_digest(path: Path) -> bytes:
    """Digest a kernel's file and those that it imports. Numba alone would miss a changed callee in another file."""
    source = path.read_bytes()
    digest = hashlib.sha256(source)
    for name in _IMPORT.findall(source):
        module = sys.modules[name.decode()]
        is_package = hasattr(module, "__path__")
        if not is_package:
            digest.update(_source_digest(Path(module.__file__ or "")))
    return digest.digest()


class Cache(NullCache):  # type: ignore[misc]
    """One kernel's compiled code. Where its file is damaged, or was made for something else, it is compiled again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._digest = None
        with contextlib.suppress(OSError):  # read now, as the file may be replaced while the program runs
            self._digest = _source_digest(Path(function.__code__.co_filename))

    @cached_property
    def _numba_cache(self) -> Any:
        """Numba's choice of a writable folder, or None. It is made on first use, so that importing stays quick."""
        try:
            return CompileResultCacheImpl(self._function) if self._digest else None
        except RuntimeError:  # no writable folder, or no source file
            return None

    @property
    def cache_path(self) -> str | None:
        return str(self._numba_cache.locator.get_cache_path()) if self._numba_cache else None

    def _file(self, folder: Path | str, signature: Any, triple: str, processor: Processor) -> Any:
        """Return the file for exactly this code. It also checks the source's digest and the version of Numba.

        Each signature has its own file. In a shared one, two processes that save at once could swap their code.
        """
        python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        compiler = llvmlite.__version__, numba.config.BOUNDSCHECK, str(numba.config.OPT)
        key = repr((self._function.__module__, str(signature), triple, processor, python, compiler))
        name = f"{self._function.__name__}.{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        return IndexDataCacheFile(str(folder), name, self._digest)

    def _usable_files(self, signature: Any, codegen: Any) -> Iterator[Any]:
        """Yield the files whose code, if they exist, is right for this machine."""
        triple, name, features = codegen.magic_tuple()
        for processor in portable_processors(features):
            yield self._file(BUILT_FOLDER, signature, triple, processor)
        if self.cache_path:
            yield self._file(self.cache_path, signature, triple, Processor(name, features))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache would first import the whole compiler, a third of a second that compiled code does not need.
        rtsys.initialize(context)
        for file in self._usable_files(signature, context.codegen()):
            with contextlib.suppress(Exception):  # unpickling damaged bytes can raise anything
                saved = file.load(signature)
                if saved:
                    return CompileResult._rebuild(context, *saved)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        triple, name, features = compiled.codegen.magic_tuple()
        with contextlib.suppress(Exception):
            if self.cache_path and self._numba_cache.check_cachable(compiled):
                file = self._file(self.cache_path, signature, triple, Processor(name, features))
                file.flush()  # it may be damaged
                file.save(signature, self._numba_cache.reduce(compiled))


def cache_folder() -> str | None:
    """The folder under which newly compiled code is kept, or None if there is none to write to."""
    path = Cache(cache_folder).cache_path
    if path is None:
        return None
    # Each subpackage has a folder of its own: `__pycache__` inside it, or else one in a shared folder.
    folder = Path(path)
    return str(folder.parents[1] if folder.name == "__pycache__" else folder.parent)
