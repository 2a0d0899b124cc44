"""The settings of a stream, and the checks of what a caller or a state file gives for them."""

from datetime import timedelta
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from fastsum._util.arguments import SECOND, duration, whole_number
from fastsum._util.errors import InputError
from fastsum.clusters.tcv import Rules
from fastsum.text.stop_words import StopWords

_MAX_CLUSTERS = 2000
_MAX_DETAIL = 10
_CENTURY = 36_500 * 86_400 * SECOND


def _bounded(name: str, value: object, minimum: int, maximum: int) -> int:
    number = whole_number(name, value, minimum)
    if number > maximum:
        raise InputError(f"{name} can be at most {maximum:,}, not {number:,}")
    return number


def _span(name: str, value: object) -> int:
    span = duration(value)
    if span is None or not SECOND <= span <= _CENTURY:
        raise InputError(f"{name} must be a span from a second to a century, such as 30s, 6h or 3d, not {value!r}")
    return span


def _fraction(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


class StreamSettings(NamedTuple):
    """The arguments of `Stream`, with `horizon` and `tick` in microseconds."""

    max_clusters: int
    horizon: int | None
    tick: int
    detail: int
    stop_words: StopWords
    beta: float
    least_cosine: float

    @classmethod
    def checked(
        cls,
        *,
        max_clusters: int,
        horizon: timedelta | str | None,
        tick: timedelta | str,
        detail: int,
        stop_words: StopWords,
        beta: float,
        least_cosine: float,
    ) -> Self:
        """Return the settings for these arguments of `Stream`, or raise `InputError`."""
        if hasattr(stop_words, "__iter__") and not isinstance(stop_words, str | None):
            stop_words = list(stop_words)  # an iterator could be read only once, and JSON cannot hold a set
        return cls(
            max_clusters=_bounded("max_clusters", max_clusters, 2, _MAX_CLUSTERS),
            horizon=None if horizon is None else _span("horizon", horizon),
            tick=_span("tick", tick),
            detail=_bounded("detail", detail, 1, _MAX_DETAIL),
            stop_words=stop_words,
            beta=_fraction("beta", beta),
            least_cosine=_fraction("least_cosine", least_cosine),
        )

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """Return the settings whose `_asdict` was saved. They are checked as a caller's are."""
        arguments = dict(saved)
        for name in ("horizon", "tick"):
            if saved[name] is not None:
                arguments[name] = timedelta(microseconds=saved[name])
        return cls.checked(**arguments)

    def cluster_rules(self) -> Rules:
        """Return the rules for clusters that count time in seconds."""
        horizon = np.inf if self.horizon is None else self.horizon / SECOND
        return Rules(max_clusters=self.max_clusters, horizon=horizon, beta=self.beta, least_cosine=self.least_cosine)
