"""The commonest words: how many posts have each, when, and what those posts say."""

import numpy as np

from fastsum._util.arrays import Array, Int64s, spread
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Csr
from fastsum.report.census import Census
from fastsum.report.contents import Word
from fastsum.report.reader import Reader
from fastsum.results.axis import Axis
from fastsum.topic_model.terms import Terms

_POSTS_A_WORD, _FEWEST_WORDS, _MOST_WORDS = 150, 1000, 2000
_MOST_COUNTS = 400_000  # words × bars
_FEWEST_TEXTS, _FORMS, _TEXTS_READ, _QUOTES = 2, 6, 150, 3


def _forms(terms: Terms, stems: Int64s) -> list[Int64s]:
    """Each stem's commonest words."""
    order = np.lexsort((-np.bincount(terms.tokens.ids), terms.stem_of))
    starts, ends = (np.searchsorted(terms.stem_of[order], stems, side) for side in ("left", "right"))
    return [order[start : min(end, start + _FORMS)] for start, end in zip(starts, ends, strict=True)]


def _count(census: Census, axis: Axis | None, words: list[Array]) -> Array:
    """By word and then bar, how many posts have any of its forms. A last bar has the posts in no range."""

    def count(part: slice, matrix: Csr) -> Array:
        posts, own = row_of_entries(matrix.indptr), places[part]
        weights = None if census.counts is None else census.counts[own][posts]
        return np.bincount(matrix.indices * np.int64(width) + bars[part][posts], weights, len(words) * width)

    columns, width = np.full(len(census.scope.corpus.words), -1, np.int32), 1 + (len(axis) if axis else 0)
    for column, forms in enumerate(words):
        columns[forms] = column
    places, bars = np.arange(len(census.scope)), np.full(len(census.scope), width - 1, np.int16)
    if axis:
        bars[census.places] = axis.bars(census.times).clip(0, width - 2)
    return np.round(sum(census.map_words(places, columns, count))).astype(np.int64).reshape(len(words), width)


def common_words(census: Census, reader: Reader, axis: Axis | None) -> list[Word]:
    """By falling count. Stop words and numbers are left out."""
    room = min(_MOST_WORDS, _MOST_COUNTS // (len(axis) if axis else 1))
    terms, most = reader.terms, min(room, max(_FEWEST_WORDS, census.total // _POSTS_A_WORD))
    texts = terms.postings
    usage = terms.having(terms.sample.posts)[: terms.width] * ~terms.numeric
    usage *= terms.lexicon.in_corpus[terms.words[terms.spellings]]  # no other word can be counted by its number
    usage *= np.diff(texts.indptr)[: terms.width] >= _FEWEST_TEXTS
    stems = np.argsort(-usage, kind="stable")[: min(most, np.count_nonzero(usage))]
    if not len(stems):
        return []
    forms = _forms(terms, stems)
    counts = _count(census, axis, [terms.lexicon.numbers[terms.words[own]] for own in forms])
    groups = [spread(terms.texts_with(stem).astype(np.int64), _TEXTS_READ) for stem in stems.tolist()]
    spelled = iter(terms.spell(np.concatenate(forms)).to_pylist())
    words = [
        Word([next(spelled) for _ in own], int(row.sum()), row[:-1], gist)
        for own, row, gist in zip(forms, counts, reader.gists(groups, _QUOTES, known_stems=stems), strict=True)
    ]
    return sorted(words, key=lambda word: -word.count)
