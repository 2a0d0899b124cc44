"""A span of windows, and how surprising a word is in it."""

import math
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import step
from fastsum._util.arrays import Bools, Floats, Int64s
from fastsum.events.level import BACKGROUND, SPAN, Level
from fastsum.events.weights import UNIT

UNSEEN_POSTS, UNSEEN_WORD = 8.0, 0.5  # added to the background, so that a thin one is weak evidence and not none


class Lexicon(NamedTuple):
    """By word number."""

    hashes: Int64s  # these break ties, so that no result depends on the numbering
    is_figure: Bools  # a figure leads no story, or each day's total would be news


class Span(NamedTuple):
    before: int  # the turn in which a story may have begun: `first`, or the one before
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
    """The weight of a word's posts in the span and in the background."""
    background = max(np.float64(level.counts[word, BACKGROUND]) / span.unit, 0.0)
    return np.float64(level.counts[word, SPAN]) / UNIT, background + UNSEEN_WORD


@step
def surprise(c: float, b: float, odds: float) -> float:
    """The log-likelihood ratio of c posts in the span and b in the background, if c : b is above the `odds`."""
    if c <= odds * b:
        return 0.0
    whole = (c + b) / (1 + odds)
    return c * math.log(c / (odds * whole)) + b * math.log(b / whole)


@step
def make_room(values: Floats, words: Int64s, first: int, value: float, word: int, hashes: Int64s) -> None:
    """Put a word among the best from place `first` on, if it is one. The lower hash wins a tie."""
    at = len(words)
    while at > first and value >= values[at - 1] and (value > values[at - 1] or hashes[word] < hashes[words[at - 1]]):
        at -= 1
        if at + 1 < len(words):
            values[at + 1], words[at + 1] = values[at], words[at]
    if at < len(words):
        values[at], words[at] = value, word
