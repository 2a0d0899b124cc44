"""One sample of every range, from which any group of posts gets its words and quotes."""

from collections.abc import Sequence

import numpy as np

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum.corpus.sample import Sample, draw_samples
from fastsum.report.census import Census, as_posts
from fastsum.report.contents import Gist, Post, Range
from fastsum.text.form import Form
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.key_words import Scorer, spell_key_words, term_factors
from fastsum.topic_model.lexicon import Lexicon
from fastsum.topic_model.quotes import Chooser, quote_merits
from fastsum.topic_model.settings import DEFAULTS
from fastsum.topic_model.terms import Terms

_ONE_IN, _TEXTS = 6, (20_000, 50_000)  # the sample has one post in so many, within these limits
_FEWEST_TEXTS = 100  # of each of the shortest ranges
_KEY_TERMS = 12
_FEWEST_WITH_A_TERM = 3  # texts of a group, for the term to be a key word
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
        self,
        groups: Sequence[Int64s],
        quotes: int,
        *,
        shares: Floats | None = None,
        baselines: Int64s | None = None,
        known_stems: Array | None = None,
    ) -> list[Gist]:
        """Return the key words and quotes of each group of texts. The quotes' posts come with `fetch`.

        A group is compared with all texts, or else with its row `baselines` of `shares`. Its stem in `known_stems` is
        no news, and so no key word.
        """
        terms = self.terms
        scorer = Scorer.of(terms, terms.weights)
        if shares is not None:
            scorer = scorer._replace(shares=shares)
        # A word that a large share of all posts have is one that they were collected by.
        is_telling = self.shares()[: terms.width] < terms.settings.search_share
        factors = term_factors(terms, is_telling)
        key = scorer.best(groups, factors, _KEY_TERMS, min_texts=_FEWEST_WITH_A_TERM, baselines=baselines)
        if known_stems is not None:
            key = key.without(known_stems)
        chosen = Chooser(terms, quotes).quote(groups, key, terms.qualities * quote_merits(terms), quotes, apart=True)
        return [
            self.gist(words, terms.sample.places[picks.rows].tolist())
            for words, picks in zip(spell_key_words(terms, key), chosen, strict=True)
        ]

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
