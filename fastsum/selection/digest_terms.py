"""The digest's objective on a pool of posts: what each term is worth, and how well each post reads."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum.arrays import Array, Bools, Floats, Int64s
from fastsum.kernels.sparse import Csr, frozen
from fastsum.selection.digest_form import Form
from fastsum.selection.digest_pool import Pool
from fastsum.text.corpus import Corpus
from fastsum.text.rows import row_of_entries, take_tokens
from fastsum.text.stems import stem_numbers

PAIR_WORTH = 6.0
LEAST_WORTH = 0.01
RETWEET, CUT, LOUD = 1.4, 0.5, 0.7
LONGEST_RUN = 7
SHORTEST, PIVOT, STEEPNESS = 5.0, 10.0, 0.75
POPULARITY = 0.1
# In these scripts a token is a pair of characters, and so only this part of a word.
_PARTS = {r"^[\p{Han}\p{Hiragana}\p{Katakana}ー]": 0.5, r"^[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]": 0.25}


class Terms(NamedTuple):
    """A term is a stem, or a pair of stems that are neighbours once the stop words are left out."""

    matrix: Csr  # each post's terms
    worth: Floats  # per term
    merits: Floats  # per post: the factor on its gain
    words: Csr  # each post's stems without the numbers, by which it is told from its near-copies


class _Stems(NamedTuple):
    """The pool's words that are not stop words, in reading order."""

    posts: Int64s  # per word
    stems: Int64s  # per word
    runs: Int64s  # per word: how many whole words in a row end with it
    numeric: Bools  # per stem
    parts: Floats  # per stem


def _number(values: Array) -> tuple[Int64s, Array]:
    """Like `np.unique`'s inverse and values, but in order of first appearance, and without sorting."""
    encoded = pa.array(values).dictionary_encode()
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_numpy()


def _sets(posts: Int64s, terms: Int64s) -> tuple[Int64s, Int64s]:
    """The different (post, term) pairs, in rising order."""
    keys = np.sort(posts << 32 | terms)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return keys >> 32, keys & 0xFFFFFFFF


def _matrix(posts: Int64s, terms: Int64s, total: int) -> Csr:
    return frozen(Csr(np.searchsorted(posts, np.arange(total + 1)), terms.astype(np.int32), np.empty(0, np.int32)))


def _read_stems(corpus: Corpus, rows: Int64s) -> _Stems:
    tokens = take_tokens(corpus.tokens, rows)
    places = np.flatnonzero(corpus.columns[tokens.ids] >= 0)
    spellings, ids = _number(tokens.ids[places])
    words = corpus.words.take(ids)
    stem_of = stem_numbers(words, corpus.language).astype(np.int64)
    numeric, parts = np.zeros(len(words), np.bool_), np.ones(len(words))
    numeric[stem_of] = np.asarray(pc.utf8_is_numeric(pc.utf8_slice_codeunits(words, 0, 1)))
    if pc.string_is_ascii(words).false_count:
        for script, part in _PARTS.items():
            parts[stem_of[np.asarray(pc.match_substring_regex(words, script))]] = part
    posts, stems = row_of_entries(tokens.indptr)[places], stem_of[spellings]
    starts_run = (np.diff(places + posts, prepend=-2) > 1) | (parts[stems] < 1)
    runs = places - np.maximum.accumulate(places * starts_run) + 1
    return _Stems(posts, stems, runs, numeric, parts)


def _pairs(posts: Int64s, stems: Int64s) -> tuple[Int64s, Int64s, Int64s]:
    """Each pair's post and number, and each number's first stem · 2³² + second stem."""
    inside = np.flatnonzero(posts[1:] == posts[:-1])
    return posts[inside], *_number(stems[inside] << 32 | stems[inside + 1])


def _family_sizes(text: _Stems, copies: Floats) -> Floats:
    """About how many sampled posts are near-copies of each: those that have its median pair, all numbers being alike."""
    posts, pairs = _sets(*_pairs(text.posts, np.where(text.numeric[text.stems], len(text.parts), text.stems))[:2])
    sharing = np.bincount(pairs, copies[posts]).astype(np.int64)[pairs]
    rising, counts = np.sort(posts << 32 | sharing) & 0xFFFFFFFF, np.bincount(posts, minlength=len(copies))
    sizes = copies.copy()
    sizes[counts > 0] = rising[(np.cumsum(counts) - counts + (counts - 1) // 2)[counts > 0]]
    return sizes.clip(1)


def _qualities(text: _Stems, form: Form, lengths: Int64s) -> Floats:
    """About 1 for a plain statement, and less for a post that is cut off, loud, or full of tags or bare keywords."""
    # Where stop words are rare or not left out, long runs without one are no sign of a list of keywords.
    usual_run = len(text.posts) / max(1, lengths.sum() - len(text.posts))
    keywords = np.bincount(text.posts[text.runs > max(LONGEST_RUN, 3 * usual_run)], minlength=len(lengths))
    prose = 1 - (form.tags + form.mentions) / (np.maximum(lengths, form.tags) + form.mentions + 1)
    manner = np.where(form.retweet, RETWEET, 1) * np.where(form.cut, CUT, 1) * np.where(form.loud, LOUD, 1)
    qualities: Floats = manner * prose**2 * (1 - keywords / (lengths + 1))
    return qualities


def _length_factors(text: _Stems, lengths: Int64s, per_word: bool) -> Floats:
    """A gain is a sum over terms, so without these the longest posts would win."""
    size = np.bincount(text.posts, text.parts[text.stems], len(lengths))
    density = (np.bincount(text.posts, minlength=len(lengths)) + 1) / (lengths + 1)
    cost = lengths.clip(1) if per_word else (size + PIVOT) ** STEEPNESS / np.sqrt(density)
    factors: Floats = np.minimum(1, size / SHORTEST) / cost
    return factors


def weigh_terms(corpus: Corpus, pool: Pool, per_word: bool) -> Terms:
    """Let the sampled posts vote for their terms."""
    text, lengths, total = _read_stems(corpus, pool.rows), corpus.lengths[pool.rows], len(pool.rows)
    qualities, width = _qualities(text, pool.form, lengths), len(text.parts)
    votes = pool.voices * qualities / np.sqrt(_family_sizes(text, pool.copies))

    pair_posts, pairs, keys = _pairs(text.posts, text.stems)
    posts, terms = _sets(np.concatenate([text.posts, pair_posts]), np.concatenate([text.stems, width + pairs]))
    scale = text.parts**2
    scale = np.concatenate([scale, PAIR_WORTH * np.minimum(scale[keys >> 32], scale[keys & 0xFFFFFFFF])])
    worth = scale * (np.sqrt(np.bincount(terms, votes[posts], len(scale))) - 1).clip(0)
    worth[:width] += LEAST_WORTH

    useful = worth > 0  # most pairs are in one post only
    kept, worded = useful[terms], np.concatenate([~text.numeric, np.zeros(len(keys), np.bool_)])[terms]
    merits = qualities * _length_factors(text, lengths, per_word) * pool.voices.clip(1) ** POPULARITY
    matrix = _matrix(posts[kept], (np.cumsum(useful) - 1)[terms[kept]], total)
    return Terms(matrix, worth[useful], merits, _matrix(posts[worded], terms[worded], total))
