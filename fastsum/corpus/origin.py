"""The way back from a result to the input that it came from."""

import os
import weakref
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum.io import Source
from fastsum.io.inputs import Inputs, quietly

if TYPE_CHECKING:
    from fastsum.corpus.corpus import Corpus


@dataclass(eq=False, repr=False)
class Origin:
    """A result needs its input only to write whole records, or for a further question. It pickles as file names."""

    inputs: Inputs
    timezone: str
    index: tuple[str, tuple[int, int]] | None = None  # the path and the identity of the index that was asked
    _alive: "weakref.ref[Corpus] | None" = None
    _kept: "Corpus | None" = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin, (self.inputs, self.timezone, self.index)

    def with_corpus(self, corpus: "Corpus") -> "Origin":
        """For a result that is made to answer further questions: keep the corpus, though not in a pickle."""
        return replace(self, _kept=corpus)

    def source(self) -> Source:
        """The input, with its own columns and records."""
        return self.inputs.source()

    def corpus(self) -> "Corpus":
        """The corpus that was asked. If it is gone, its index is loaded or its files are read again, and kept."""
        from fastsum.corpus.corpus import Corpus, reload

        corpus = self._kept if self._kept is not None else self._alive() if self._alive else None
        if corpus is None:
            with quietly():
                corpus = reload(*self.index) if self.index else Corpus(replace(self.inputs, may_grow=False).source())
            self._kept = corpus
        return Corpus.of(corpus, timezone=self.timezone)

    def check_output(self, path: str | os.PathLike[str]) -> None:
        """Refuse a path that cannot be written, or that is an input."""
        self.inputs.check_output(path)
        if self.index and os.path.realpath(os.path.expanduser(path)) == os.path.realpath(self.index[0]):
            raise InputError(f"{os.fspath(path)} is an input, and writing would destroy it: choose another name")

    def write(self, rows: Int64s, path: str | os.PathLike[str], format: str | None = None, **options: Any) -> None:
        self.check_output(path)
        self.source().write(rows, path, format, **options)
