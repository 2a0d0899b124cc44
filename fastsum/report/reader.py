"""Samples of many groups of posts, from which any group of their texts gets its words and quotes."""

from collections.abc import Sequence

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.corpus.sample import Sample, draw_samples
from fastsum.report.census import Census
from fastsum.report.contents import Gist, Period
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.key_words import Scorer, spell_key_words, term_factors
from fastsum.topic_model.quotes import Chooser, quote_merits
from fastsum.topic_model.settings import DEFAULTS
from fastsum.topic_model.terms import Terms

_POSTS_PER_TEXT = 6  # the sample has one post in so many, within the next two limits
_MIN_SAMPLE = 20_000
_MAX_SAMPLE = 50_000
_MIN_TEXTS = 100  # of each of the shortest ranges
_KEY_TERMS = 12
_MIN_TEXTS_WITH_TERM = 3  # texts of a group, for the term to be a key word
_USUAL_WORDS = 40  # the sample shrinks for longer posts, so that its word count stays about the same


class GistReader:
    """Reads up to `size` texts from each group of rising places."""

    def __init__(self, census: Census, groups: Sequence[Int64s], size: int, stop_words: StopWords) -> None:
        self._census = census
        samples = draw_samples(census.scope, groups, size, counts=census.counts)
        sample = Sample.joined(samples)
        self.terms = Terms.of(census.scope, sample, stop_words, DEFAULTS)
        self._starts = np.cumsum([0, *(len(part.places) for part in samples)])

    def texts_between(self, first: int, stop: int) -> Int64s:
        """Return the texts of the groups from `first` up to `stop`."""
        return np.arange(self._starts[first], self._starts[stop])

    def stop_words(self) -> list[str]:
        """Return the stop words that the texts have."""
        lexicon = self.terms.lexicon
        return sorted(lexicon.words.filter((lexicon.stems < 0) & ~lexicon.numeric).to_pylist())

    def shares(self, chosen: Array | bool = True) -> Floats:
        """Return for each term the share of the chosen texts' weight that has it."""
        weights = self.terms.weights * chosen
        shares: Floats = self.terms.sum_by_term(weights) / (weights.sum() or 1)
        return shares

    def gists(
        self,
        groups: Sequence[Int64s],
        quotes: int,
        *,
        shares: Floats | None = None,
        baselines: Int64s | None = None,
        known_stems: Array | None = None,
    ) -> list[Gist]:
        """Return the key words and quotes of each group of texts.

        A group is compared with all texts, or else with its row `baselines` of `shares`. Its stem in `known_stems` is
        no news, and so no key word.
        """
        terms = self.terms
        scorer = Scorer.of(terms, terms.weights)
        if shares is not None:
            scorer = scorer._replace(shares=shares)
        # A word that a large share of all posts have is one that they were collected by.
        is_telling = self.shares()[: terms.stem_count] < terms.settings.search_share
        factors = term_factors(terms, is_telling)
        key = scorer.best(groups, factors, _KEY_TERMS, min_texts=_MIN_TEXTS_WITH_TERM, baselines=baselines)
        if known_stems is not None:
            key = key.without(known_stems)
        chosen = Chooser(terms, quotes).quote(groups, key, terms.qualities * quote_merits(terms), quotes, apart=True)
        texts = np.concatenate([np.empty(0, np.int64), *(picks.rows for picks in chosen)])
        posts = iter(self._census.posts_at(terms.sample.places[texts]))
        return [
            Gist(words, [next(posts) for _ in picks.rows])
            for words, picks in zip(spell_key_words(terms, key), chosen, strict=True)
        ]


class RangeReader(GistReader):
    """The shortest ranges have equal samples, so a quiet day has as much to quote as a busy one."""

    def __init__(self, census: Census, ranges: Sequence[Period], stop_words: StopWords) -> None:
        leaves = [period for period in ranges if period.depth == ranges[-1].depth and period.axis is not None]
        groups = [np.sort(census.places[census.between(leaf.since, leaf.until)]) for leaf in leaves]
        outside = census.outside()
        if len(outside):
            groups.append(outside)
        sample_size = int(np.clip(census.total // _POSTS_PER_TEXT, _MIN_SAMPLE, _MAX_SAMPLE))
        size = max(_MIN_TEXTS, sample_size // len(groups))
        wordiness = max(1, census.scope.lengths().mean() / _USUAL_WORDS)
        super().__init__(census, groups, int(size / wordiness) + 1, stop_words)
        self._times = [leaf.since for leaf in leaves]

    def texts_of(self, period: Period) -> Int64s:
        """Return the texts that were drawn from a range."""
        if period.parent is None:
            return np.arange(len(self.terms))
        return self.texts_between(*np.searchsorted(self._times, [period.since, period.until]))
