"""One sample of every range, from which any group of posts gets its words and quotes."""

from collections.abc import Sequence

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.atlas.census import Census, as_posts
from fastsum.atlas.contents import Gist, Post, Range
from fastsum.atlas.gists import describe
from fastsum.corpus.sample import Sample, draw_samples
from fastsum.text.form import Form
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.settings import DEFAULTS
from fastsum.topic_model.terms import Lexicon, Terms

_ONE_IN, _TEXTS = 6, (20_000, 50_000)  # the sample has one post in so many, within these limits
_FEWEST_TEXTS = 100  # of each of the shortest ranges
_USUAL_WORDS = 40  # the sample shrinks for longer posts, so that its word count stays about the same


def _joined(samples: Sequence[Sample]) -> Sample:
    columns = {name: [getattr(sample, name) for sample in samples] for name in Sample._fields}
    form = Form._make(map(np.concatenate, zip(*columns.pop("form"), strict=True)))
    del columns["everyone"]
    return Sample(**{name: np.concatenate(parts) for name, parts in columns.items()}, form=form, everyone=None)


class Reader:
    """The shortest ranges have equal samples, so a quiet day has as much to quote as a busy one."""

    def __init__(self, census: Census, ranges: Sequence[Range], stop_words: StopWords) -> None:
        self._scope, self._wanted = census.scope, list[tuple[Gist, list[int]]]()
        leaves = [own for own in ranges if own.depth == ranges[-1].depth and own.axis is not None]
        groups = [np.sort(census.places[census.between(own.since, own.until)]) for own in leaves]
        groups += [outside] if len(outside := census.outside()) else []
        size = max(_FEWEST_TEXTS, int(np.clip(census.total // _ONE_IN, *_TEXTS)) // len(groups)) / max(
            1, census.scope.lengths().mean() / _USUAL_WORDS
        )
        samples = draw_samples(census.scope, groups, int(size) + 1, counts=census.counts)
        sample = _joined(samples)
        self.terms = Terms(sample, Lexicon(census.scope, [sample], stop_words), 0, DEFAULTS)
        self._starts = np.cumsum([0, *(len(own.places) for own in samples)])
        self._times = [own.since for own in leaves]

    def texts_of(self, own: Range) -> Int64s:
        if own.parent is None:
            return np.arange(len(self.terms))
        return np.arange(*self._starts[np.searchsorted(self._times, [own.since, own.until])])

    def shares(self, chosen: Array | bool = True) -> Floats:
        """For each term, the share of the chosen texts' weight that has it."""
        weights = self.terms.weights * chosen
        shares: Floats = self.terms.having(weights) / (weights.sum() or 1)
        return shares

    def gists(
        self, groups: Sequence[Int64s], quotes: int, shares: Floats, baselines: Array | None = None
    ) -> list[Gist]:
        """As `describe`. Their posts come with `fetch`."""
        found = describe(self.terms, groups, quotes, shares, baselines)
        return [self.gist(words, places) for words, places in found]

    def gist(self, words: list[str], places: list[int]) -> Gist:
        self._wanted.append((gist := Gist(words), places))
        return gist

    def fetch(self) -> None:
        """Give every gist its posts, in one pass over the input."""
        places = sorted({place for _, own in self._wanted for place in own})
        table = self._scope.take(np.array(places, np.int64), Post._fields)
        posts = dict(zip(places, as_posts(table), strict=True))
        for gist, own in self._wanted:
            gist.posts = [posts[place] for place in own]
