"""The cache of compiled code. It uses Numba's files and folders, but never fails, and sees changes in other files."""

import contextlib
import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

import numba
from numba.core.caching import CompileResultCacheImpl, IndexDataCacheFile, NullCache
from numba.core.runtime import rtsys

_IMPORT = re.compile(rb"^from (fastsum\.(?!_util)[\w.]+) import", re.MULTILINE)


@cache
def _source_digest(path: Path) -> bytes:
    """Digest a kernel file and those it imports. Numba alone would miss a changed callee in another file."""
    source = path.read_bytes()
    modules = (sys.modules[name.decode()] for name in _IMPORT.findall(source))
    compiled = (Path(module.__file__ or "") for module in modules if not hasattr(module, "__path__"))
    return hashlib.sha256(source + b"".join(map(_source_digest, compiled))).digest()


class Cache(NullCache):  # type: ignore[misc]
    """One kernel's cache. A damaged or unwritable file means compiling again."""

    wait_for: ClassVar[Callable[[Callable[..., Any], Any], bool] | None] = None
    """Is told of each kernel and signature that the cache lacks, and returns True if it may be there now."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._digest = function, None
        with contextlib.suppress(OSError):  # now, as the file may be replaced while the program runs
            self._digest = _source_digest(Path(function.__code__.co_filename))

    @cached_property
    def _codec(self) -> Any:
        """Where compiled code goes, and how it is turned into bytes, or None. Found on first use, to import quickly."""
        try:
            return CompileResultCacheImpl(self._function) if self._digest else None
        except RuntimeError:  # no writable folder, or no source file
            return None

    @property
    def cache_path(self) -> str | None:
        return str(self._codec.locator.get_cache_path()) if self._codec else None

    def _files(self, signature: Any, codegen: Any) -> Any:
        """Each signature has its own. In shared ones, two processes that save at once could swap their code."""
        key = repr((str(signature), codegen.magic_tuple(), numba.config.BOUNDSCHECK))
        name = f"{self._codec.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        return IndexDataCacheFile(self.cache_path, name, self._digest)

    def _load(self, signature: Any, context: Any) -> Any:
        try:
            saved = self._files(signature, context.codegen()).load(signature)
            return saved and self._codec.rebuild(context, saved)
        except Exception:  # unpickling damaged bytes can raise anything
            with contextlib.suppress(OSError):
                self._files(signature, context.codegen()).flush()
            return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache would first import the whole compiler, a third of a second that compiled code does not need.
        rtsys.initialize(context)
        if not self._codec:
            return None
        found = self._load(signature, context)
        if not found and Cache.wait_for and Cache.wait_for(self._function, signature):
            return self._load(signature, context)
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            if self._codec and self._codec.check_cachable(compiled):
                self._files(signature, compiled.codegen).save(signature, self._codec.reduce(compiled))


def cache_folder() -> str | None:
    """The folder under which compiled code is kept, or None if there is none to write to, and every run compiles."""
    own = Cache(cache_folder).cache_path  # each subpackage has a folder: inside itself, or else in a shared one
    return own and str(Path(own).parents[Path(own).name == "__pycache__"])
