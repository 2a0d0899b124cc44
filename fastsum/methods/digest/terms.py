"""The digest's objective on a pool of posts: what each term is worth, and how well each post reads."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Bools, Floats, Int64s, distinct
from fastsum.corpus.documents import Documents
from fastsum.kernels.rows import row_of_entries, take_tokens
from fastsum.kernels.sparse import Csr, frozen
from fastsum.methods.digest.form import Form
from fastsum.methods.digest.pool import Pool
from fastsum.text.characters import UNSPACED, character_classes
from fastsum.text.stems import stem_numbers

# docs/methods.md gives the reason for each of these.
PAIR_WORTH, LEAST_WORTH, MOST_VOTES, ECHO = 10.0, 0.01, 200.0, 0.85
RETWEET, CUT, LOUD, POPULARITY = 1.4, 0.5, 0.8, 0.15
FREE_MARKS, LONGEST_RUN, LONGEST_BARE_RUN = 2, 8, 4
SHORTEST, PIVOT, WORD_PIVOT, STEEPNESS, DENSEST = 8.0, 10.0, 3.0, 0.6, 0.7
_LOW = (1 << 32) - 1  # two numbers share an int64 key, so that one sort orders by both
_FIRST_KANA = 0x3000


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
    keys = distinct(posts << 32 | terms)
    return keys >> 32, keys & _LOW


def _matrix(posts: Int64s, terms: Int64s, total: int) -> Csr:
    return frozen(Csr(np.searchsorted(posts, np.arange(total + 1)), terms.astype(np.int32), np.empty(0, np.int32)))


def _read_stems(corpus: Documents, rows: Int64s) -> _Stems:
    tokens = take_tokens(corpus.tokens, rows)
    places = np.flatnonzero(corpus.columns[tokens.ids] >= 0)
    spellings, ids = _number(tokens.ids[places])
    words = corpus.words.take(ids).to_pylist()
    stem_of, initials = stem_numbers(words, corpus.language), np.array(words, "U1")
    numeric, parts = np.zeros(len(words), np.bool_), np.ones(len(words))
    numeric[stem_of] = np.strings.isdigit(initials)
    # In unspaced scripts a token is a pair of characters: about half a word in kana and Han, and a quarter in others.
    codes = initials.view(np.uint32)
    is_pair = character_classes().take(codes, mode="clip") == UNSPACED
    parts[stem_of] = np.where(is_pair, np.where(codes < _FIRST_KANA, 0.25, 0.5), 1)
    posts, stems = row_of_entries(tokens.indptr)[places], stem_of[spellings]
    starts_run = (np.diff(places + posts, prepend=-2) > 1) | (parts[stems] < 1)
    runs = places - np.maximum.accumulate(places * starts_run) + 1
    return _Stems(posts, stems, runs, numeric, parts)


def _pairs(posts: Int64s, stems: Int64s) -> tuple[Int64s, Int64s, Int64s]:
    """Each pair's post and number, and each number's first stem · 2³² + second stem."""
    inside = np.flatnonzero(posts[1:] == posts[:-1])
    return posts[inside], *_number(stems[inside] << 32 | stems[inside + 1])


def _family_sizes(text: _Stems, copies: Int64s) -> Int64s:
    """About how many sampled posts are near-copies of each: those with its median pair, all numbers being alike."""
    posts, pairs = _sets(*_pairs(text.posts, np.where(text.numeric[text.stems], len(text.parts), text.stems))[:2])
    sharing = np.bincount(pairs, copies[posts]).astype(np.int64)[pairs]
    rising, counts = np.sort(posts << 32 | sharing) & _LOW, np.bincount(posts, minlength=len(copies))
    sizes = copies.copy()
    sizes[counts > 0] = rising[(np.cumsum(counts) - counts + (counts - 1) // 2)[counts > 0]]
    return sizes.clip(1)


def _qualities(text: _Stems, form: Form, lengths: Int64s) -> Floats:
    """About 1 for a plain statement, and less for a post that is cut off, loud, or full of tags or bare keywords."""
    # Where stop words are rare or not left out, long runs without one are no sign of a list of keywords.
    usual_run = len(text.posts) / max(1, lengths.sum() - len(text.posts))
    bare = np.bincount(text.posts, minlength=len(lengths)) == lengths
    limits = np.maximum(np.where(bare, LONGEST_BARE_RUN, LONGEST_RUN), 2 * usual_run)
    keywords = np.bincount(text.posts[text.runs > limits[text.posts]], minlength=len(lengths))
    marks = (form.tags + form.mentions - FREE_MARKS).clip(0)
    prose = 1 - marks / (np.maximum(lengths, form.tags) + form.mentions + 1)
    manner = np.where(form.retweet, RETWEET, 1) * np.where(form.cut, CUT, 1) * np.where(form.loud, LOUD, 1)
    qualities: Floats = manner * prose**3 * (1 - keywords / (lengths + 1))
    return qualities


def _length_factors(text: _Stems, lengths: Int64s, per_word: bool) -> Floats:
    """A gain is a sum over terms, so without these the longest posts would win."""
    size = np.bincount(text.posts, text.parts[text.stems], len(lengths))
    density = np.minimum((np.bincount(text.posts, minlength=len(lengths)) + 1) / (lengths + 1), DENSEST)
    cost = lengths + WORD_PIVOT if per_word else (size + PIVOT) ** STEEPNESS / np.sqrt(density)
    factors: Floats = np.minimum(1, size / SHORTEST) / cost
    return factors


def _worth(votes: Array, parts: Floats, pairs: Int64s) -> Floats:
    """√votes - 1, so that a term of one post has none. `votes` has the stems' and then the pairs'."""
    firsts, seconds, scale = pairs >> 32, pairs & _LOW, parts**2
    # A phrase has one order and a list of keywords has any, so a pair's reverse counts against it.
    reverses = pc.index_in(pa.array(seconds << 32 | firsts), pa.array(pairs)).fill_null(-1).to_numpy()
    stem_votes, pair_votes = np.split(votes, [len(parts)])
    net = np.concatenate([stem_votes, pair_votes - np.append(pair_votes, 0)[reverses]])
    scale = np.concatenate([scale, PAIR_WORTH * np.minimum(scale[firsts], scale[seconds])])
    worth: Floats = scale * (np.sqrt(net.clip(1, MOST_VOTES)) - 1)
    worth[: len(parts)] += LEAST_WORTH
    return worth


def weigh_terms(corpus: Documents, pool: Pool, per_word: bool) -> Terms:
    """Let the sampled posts vote for their terms."""
    text, lengths, total = _read_stems(corpus, pool.rows), corpus.lengths[pool.rows], len(pool.rows)
    qualities, width = _qualities(text, pool.form, lengths), len(text.parts)
    votes = pool.voices * qualities / _family_sizes(text, pool.copies) ** ECHO

    pair_posts, pairs, keys = _pairs(text.posts, text.stems)
    posts, terms = _sets(np.concatenate([text.posts, pair_posts]), np.concatenate([text.stems, width + pairs]))
    worth = _worth(np.bincount(terms, votes[posts], width + len(keys)), text.parts, keys)

    useful = worth > 0  # most pairs are in one post only
    kept, worded = useful[terms], np.concatenate([~text.numeric, np.zeros(len(keys), np.bool_)])[terms]
    merits = qualities * _length_factors(text, lengths, per_word) * pool.voices.clip(1) ** POPULARITY
    matrix = _matrix(posts[kept], (np.cumsum(useful) - 1)[terms[kept]], total)
    return Terms(matrix, worth[useful], merits, _matrix(posts[worded], terms[worded], total))
