"""A span of windows, and how surprising a word is in it."""

import math
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import step
from fastsum._util.arrays import Bools, Floats, Int64s
from fastsum.events.level import BACKGROUND, SPAN, Level
from fastsum.events.weights import UNIT

# These are added to the background, so that a thin one is weak evidence and not none.
UNSEEN_POSTS = 8.0
UNSEEN_WORD = 0.5


class WordFacts(NamedTuple):
    """What the detector knows of each word, by its number."""

    hashes: Int64s  # these break ties, so that no result depends on the numbering
    is_figure: Bools  # a figure leads no burst, or each day's total would be news


class Span(NamedTuple):
    """The windows that are being judged, which are the turns from `first` to `last`."""

    before: int  # the turn in which a burst may have begun: `first`, or the one before
    first: int  # 0 for the opening, whose background is what came after it
    last: int
    end: int  # in microseconds since 1970
    weight: float  # of its samples, in posts
    odds: float  # its weight over the background's
    unit: float  # what a post that weighs 1 counts in the background
    rise: float  # its volume over the usual
    surge: float  # its volume over the recent, in standard deviations


@step
def weights_of(level: Level, span: Span, word: int) -> tuple[float, float]:
    """Return the weight of a word's posts in the span, and in the background."""
    in_span = np.float64(level.counts[word, SPAN]) / UNIT
    in_background = max(np.float64(level.counts[word, BACKGROUND]) / span.unit, 0.0)
    return in_span, in_background + UNSEEN_WORD


@step
def surprise(in_span: float, in_background: float, odds: float) -> float:
    """Return the log-likelihood ratio of a word's posts against the `odds` of span to background, or 0 if below."""
    if in_span <= odds * in_background:
        return 0.0
    expected_in_background = (in_span + in_background) / (1 + odds)
    expected_in_span = odds * expected_in_background
    of_span = in_span * math.log(in_span / expected_in_span)
    of_background = in_background * math.log(in_background / expected_in_background)
    return of_span + of_background


@step
def insert_word(values: Floats, words: Int64s, first: int, value: float, word: int, hashes: Int64s) -> None:
    """Insert a word among those from place `first` on, which are by falling value. The last one drops out.

    The lower hash wins a tie.
    """
    at = len(words)
    while at > first and value >= values[at - 1] and (value > values[at - 1] or hashes[word] < hashes[words[at - 1]]):
        at -= 1
        if at + 1 < len(words):
            values[at + 1] = values[at]
            words[at + 1] = words[at]
    if at < len(words):
        values[at] = value
        words[at] = word
