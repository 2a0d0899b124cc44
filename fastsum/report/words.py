"""The commonest words: how many posts have each, when, and what those posts say."""

import numpy as np

from fastsum._util.arrays import Array, Int64s, spread
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Csr
from fastsum.report.census import Census
from fastsum.report.contents import Word
from fastsum.report.reader import GistReader
from fastsum.results.axis import Axis
from fastsum.topic_model.terms import Terms

_POSTS_PER_WORD = 150  # a report has a word for so many posts, within the next three limits
_MIN_WORDS = 1000
_MAX_WORDS = 2000
_MAX_COUNTS = 400_000  # words × bars
_MIN_TEXTS = 2  # of the sample that have a word
_FORMS_PER_WORD = 6
_TEXTS_PER_WORD = 150  # from which its quotes are chosen
_QUOTES_PER_WORD = 3


def _commonest_stems(terms: Terms, max_stems: int) -> Int64s:
    """Return the stems that the most posts of the sample have, without numbers."""
    usage = terms.sum_by_term(terms.sample.posts)[: terms.stem_count] * ~terms.numeric
    usage *= terms.lexicon.in_corpus[terms.words[terms.spellings]]  # no other word can be counted by its number
    usage *= np.diff(terms.postings.indptr)[: terms.stem_count] >= _MIN_TEXTS
    return np.argsort(-usage, kind="stable")[: min(max_stems, np.count_nonzero(usage))]


def _forms(terms: Terms, stems: Int64s) -> list[Int64s]:
    """Return each stem's commonest words."""
    order = np.lexsort((-np.bincount(terms.tokens.ids), terms.stem_of))
    starts = np.searchsorted(terms.stem_of[order], stems, "left")
    ends = np.searchsorted(terms.stem_of[order], stems, "right")
    return [order[start:end][:_FORMS_PER_WORD] for start, end in zip(starts, ends, strict=True)]


def _count(census: Census, axis: Axis | None, words: list[Array]) -> Array:
    """Return by word and then bar how many posts have any of its forms. A last bar has the posts in no range."""
    width = 1 + (len(axis) if axis else 0)
    columns = np.full(len(census.scope.corpus.words), -1, np.int32)
    for column, forms in enumerate(words):
        columns[forms] = column
    bars = np.full(len(census.scope), width - 1, np.int16)
    if axis:
        bars[census.places] = axis.bars(census.times).clip(0, width - 2)

    def count(part: slice, matrix: Csr) -> Array:
        posts = row_of_entries(matrix.indptr)
        weights = None if census.counts is None else census.counts[part][posts]
        return np.bincount(matrix.indices * np.int64(width) + bars[part][posts], weights, len(words) * width)

    counts = sum(census.map_words(columns, count))
    return np.round(counts).astype(np.int64).reshape(len(words), width)


def common_words(census: Census, reader: GistReader, axis: Axis | None) -> list[Word]:
    """Return the commonest words by falling count. Stop words and numbers are left out."""
    terms = reader.terms
    room = min(_MAX_WORDS, _MAX_COUNTS // (len(axis) if axis else 1))
    wanted = max(_MIN_WORDS, census.total // _POSTS_PER_WORD)
    stems = _commonest_stems(terms, min(room, wanted))
    if not len(stems):
        return []
    all_forms = _forms(terms, stems)
    all_counts = _count(census, axis, [terms.lexicon.corpus_numbers[terms.words[forms]] for forms in all_forms])
    groups = [spread(terms.texts_with(stem).astype(np.int64), _TEXTS_PER_WORD) for stem in stems.tolist()]
    gists = reader.gists(groups, _QUOTES_PER_WORD, known_stems=stems)
    spellings = iter(terms.spell(np.concatenate(all_forms)).to_pylist())
    words = [
        Word(forms=[next(spellings) for _ in forms], count=int(counts.sum()), trend=counts[:-1], gist=gist)
        for forms, counts, gist in zip(all_forms, all_counts, gists, strict=True)
    ]
    return sorted(words, key=lambda word: -word.count)
