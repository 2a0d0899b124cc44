"""What a summary or a list of topics is asked, and what it answers. Files, groups, streams and the report share it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.corpus.matches import Matches, first_matches
from fastsum.corpus.scope import Scope
from fastsum.corpus.search import find_all
from fastsum.corpus.topics_file import OwnTopics
from fastsum.greedy.engine import Selection
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.nearest import Nearest
from fastsum.topic_model.repetition import ViralPosts
from fastsum.topic_model.settings import DEFAULTS, Settings

Encoder: TypeAlias = Callable[[list[str]], ArrayLike]

SINGLE_POST = "A single post, and those that are similar to it"


@dataclass(frozen=True)
class Question:
    """Asks for the `k` main subjects, or for as many as fit in `words` words. Single posts make up for too few.

    If it `lists_topics`, it asks for all subjects instead, in `k` groups if there is a `k`. With `using`, it asks for
    the user's own topics, and for no subjects.
    """

    scope: Scope
    k: int | None = None
    words: int | None = None
    lists_topics: bool = False
    weights: Floats | None = None  # by place: each post's worth as a pick
    counts: Floats | None = None  # by place: how many posts each stands for
    against: Scope | None = None  # for a contrast: these posts together with those that they are compared with
    encoder: Encoder | None = None
    stop_words: StopWords = "auto"
    seed: int = 0
    settings: Settings = DEFAULTS
    using: OwnTopics | None = None

    def only(self, places: Int64s | None) -> "Question":
        """Return the same question about the posts at these rising places, or about all for None."""
        if places is None:
            return self
        return replace(
            self,
            scope=self.scope.only(places),
            weights=None if self.weights is None else self.weights[places],
            counts=None if self.counts is None else self.counts[places],
        )


class Mention(NamedTuple):
    """A subject that is named without a quote."""

    words: list[str]
    search: str
    matches: int


class Suggestion(NamedTuple):
    """A word or phrase that a topic's search lacks."""

    search: str
    adds: int  # how many more posts the topic would find with it


class Line(NamedTuple):
    """What is said beside a quote."""

    labelled: int  # how many posts have this line's label
    matches: int  # how many it finds, whatever their label
    words: list[str]
    search: str = ""
    remark: str = ""
    subjects: Sequence[Mention] = ()  # of a topic that groups several
    name: str = ""  # of a user's own topic
    suggestions: Sequence[Suggestion] = ()

    def mentions(self) -> Sequence[Mention]:
        """Return its subjects, which may be just itself. Repetition and a single post have none."""
        if self.subjects or self.remark or not self.search:
            return self.subjects
        return [Mention(self.words, self.search, self.matches)]

    @property
    def is_single(self) -> bool:
        """Whether it counts the posts that are similar to its quote."""
        return not self.search and self.remark in ("", SINGLE_POST)

    @property
    def rank(self) -> tuple[bool, int]:
        """The key that puts the largest lines first, and single posts last."""
        return self.is_single, -self.matches


def single_lines(counts: Int64s, words: list[list[str]]) -> list[Line]:
    """Return the lines of posts that were picked one by one."""
    return [Line(count, count, key_words) for count, key_words in zip(counts.tolist(), words, strict=True)]


class Remainder(NamedTuple):
    """What the posts on no line are about."""

    subjects: Sequence[Mention] = ()  # the next few
    subject_count: int = 0  # of all that have no line
    on_no_subject: int = 0  # how many posts
    caveat: str = ""  # says so if the subjects are all small


class Labeller(NamedTuple):
    """Gives any posts their topics: that of a viral post, or else that of the first search that finds them."""

    viral: ViralPosts | None
    searches: list[str]
    topics: list[int]  # of each viral post and then each search, or -1
    nearest: Nearest | None

    def label(self, scope: Scope) -> Array:
        """Return the topic of each post, or -1."""
        matches = [] if self.viral is None else self.viral.find(scope)
        matches += find_all(scope, self.searches)
        kept = [at for at, topic in enumerate(self.topics) if topic >= 0]
        return first_matches([matches[at] for at in kept], [self.topics[at] for at in kept], len(scope))

    def widen(self, scope: Scope, labels: Array) -> Array:
        """Return these labels, with the nearest topic for each post that has none and is no chatter."""
        if self.nearest is None:
            return labels
        nearest = self.nearest.label(scope).astype(labels.dtype, copy=False)
        np.copyto(nearest, labels, where=labels >= 0)
        return nearest


class Outline(NamedTuple):
    """The answer to a `Question`."""

    picks: Selection  # a quote for each line, as its place among the posts
    lines: list[Line]
    labels: Array  # by place: a line that the post is on, or -1
    notes: Sequence[str] = ()
    remainder: Remainder = Remainder()
    labeller: Labeller | None = None  # for a list of topics
    matches: Sequence[Matches] = ()  # for a list of topics: the posts that each line finds


def count_labels(labels: Array, count: int, counts: Floats | None = None) -> Int64s:
    """Return how many posts have each of `count` labels, where the one at place i may stand for `counts[i]`."""
    sums = np.zeros(count + 1)
    step = 1 << 20  # bincount widens what it is given
    for start in range(0, len(labels), step):
        weights = None if counts is None else counts[start : start + step]
        sums += np.bincount(labels[start : start + step] + np.int64(1), weights, count + 1)
    running_totals = np.round(np.cumsum(sums[1:]))  # so that rounding keeps the sum
    return np.diff(running_totals, prepend=0).astype(np.int64)
