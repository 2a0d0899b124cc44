"""The cache of compiled code. It uses Numba's files and folders, but never fails, and sees changes in other files."""

import contextlib
import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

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

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._digest = function, None
        with contextlib.suppress(OSError):  # now, as the file may be replaced while the program runs
            self._digest = _source_digest(Path(function.__code__.co_filename))

    @cached_property
    def _store(self) -> tuple[Any, Any] | None:
        """How compiled code is turned into bytes, and the files that hold it. Found on first use, to import quickly."""
        try:
            codec = CompileResultCacheImpl(self._function)
        except RuntimeError:  # no writable folder, or no source file
            return None
        files = IndexDataCacheFile(codec.locator.get_cache_path(), codec.filename_base, self._digest)
        return (codec, files) if self._digest else None

    @property
    def cache_path(self) -> str | None:
        return str(self._store[0].locator.get_cache_path()) if self._store else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache would first import the whole compiler, a third of a second that compiled code does not need.
        rtsys.initialize(context)
        if not self._store:
            return None
        codec, files = self._store
        try:
            saved = files.load(_key(signature, context.codegen()))
            return saved and codec.rebuild(context, saved)
        except Exception:  # unpickling damaged bytes can raise anything
            with contextlib.suppress(OSError):
                files.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            if self._store and self._store[0].check_cachable(compiled):
                codec, files = self._store
                files.save(_key(signature, compiled.codegen), codec.reduce(compiled))


def _key(signature: Any, codegen: Any) -> Any:
    return signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK


def cache_folder() -> str | None:
    """The folder under which compiled code is kept, or None if there is none to write to, and every run compiles."""
    own = Cache(cache_folder).cache_path  # each subpackage has a folder: inside itself, or else in a shared one
    return own and str(Path(own).parents[Path(own).name == "__pycache__"])
