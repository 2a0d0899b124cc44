"""The way back from a result to the input that it came from."""

import os
from typing import TYPE_CHECKING, Any

from fastsum._util.arrays import Int64s
from fastsum._util.errors import InputError
from fastsum.io import Source

if TYPE_CHECKING:
    from fastsum.corpus.corpus import Corpus


class Origin:
    """A result needs its input only to write whole records, or for a further question. A pickle leaves it out."""

    def __init__(self, source: Source | None, corpus: "Corpus | None" = None) -> None:
        self._source, self._corpus = source, corpus

    def with_corpus(self, corpus: "Corpus") -> "Origin":
        """For a result that answers further questions."""
        return Origin(self._source, corpus)

    def source(self) -> Source:
        """The input, with its own columns and records."""
        if self._source is None:
            raise InputError("this result no longer has its input: take its rows from the input, or use to_arrow()")
        return self._source

    def corpus(self) -> "Corpus":
        if self._corpus is None:
            raise InputError("this result no longer has its posts: put the question to the input again")
        return self._corpus

    def write(self, rows: Int64s, path: str | os.PathLike[str], format: str | None = None, **options: Any) -> None:
        self.source().write(rows, path, format, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin, (None,)
