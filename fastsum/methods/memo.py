"""Spare a method the work that it has already done on the same posts."""

from collections.abc import Callable, Hashable
from typing import Any

from fastsum._util.parallel import Result
from fastsum.corpus.scope import Scope


class Memo:
    """Values that follow from some posts and a key alone. It saves time, and never changes a result.

    It holds only those of the latest scope, so that the groups of a request can share one without filling the memory.
    """

    def __init__(self) -> None:
        self._scope: Scope | None = None
        self._values: dict[Hashable, Any] = {}

    def get(self, scope: Scope, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return what `compute` does, which is called only if the value is not at hand."""
        if scope is not self._scope:
            self._scope = scope
            self._values = {}
        if key not in self._values:
            self._values[key] = compute()
        value: Result = self._values[key]
        return value
