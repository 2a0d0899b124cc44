"""Write each story down as a search, made of its key words, with the clause chooser that subjects use.

All that matters of a post here is which of a story's first key words it has. That is its *set*, which has a bit for
each of them. So a story's posts are only counted by set, and the chooser takes each set for a text with that weight.
"""

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.row_set import RowSet
from fastsum.corpus.shard import Shard
from fastsum.events.counting import dated
from fastsum.events.event import Entry
from fastsum.events.rules import StoryRules
from fastsum.kernels.rows import take_rows
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.clauses import ClauseTarget, choose_clauses, join_clauses
from fastsum.topic_model.products import transposed, with_values

_SEARCHED = 8  # the key words that a search may have
_SETS = 1 << _SEARCHED
_HAS_WORD = (np.arange(_SETS)[:, None] >> np.arange(_SEARCHED) & 1).astype(np.bool_)  # by set and key word
_BACKGROUND, _BURST = range(2)

_Clauses: TypeAlias = list[list[int]]
"""Each clause is the places of its words among a story's key words."""


def exact_search(word: str) -> str:
    """Return the search for one word in the form in which it burst, and in no other.

    A few characters, such as ⒈, fold to a dot inside a word. A search for that would be refused as one for a link.
    """
    return '"' + re.sub(r"\.(?=[^\W\d])", " ", word) + '"'


class _SetsSought(NamedTuple):
    """The key words and the times of some bursts."""

    columns: Int32s  # by word of the corpus: its number among all the key words, or -1
    words: Int64s  # [burst, _SEARCHED]: such numbers, padded with -1
    edges: Int64s  # [burst, 3]: where its background starts, where it starts, and where it ends


def _count_shard(sought: _SetsSought, shard: Shard, rows: Int64s) -> tuple[Int64s, Array, Int64s]:
    """Return the bursts that have posts in a shard, their counts by set, and how many posts have each key word."""
    rows, times = dated(shard, rows)
    order = np.argsort(times, kind="stable")
    cuts = np.searchsorted(times[order], sought.edges)
    present = np.flatnonzero(cuts[:, 0] < cuts[:, 2])
    counts = np.zeros((len(present), 2, _SETS), np.int32)

    matrix = take_rows(count_matrix(shard.tokens_of(rows), sought.columns), order)
    postings = transposed(with_values(matrix), int(sought.words.max()) + 1)
    for at, burst in enumerate(present):
        first, onset, stop = cuts[burst]
        sets = np.zeros(stop - first, np.uint8)
        for bit, word in enumerate(sought.words[burst].tolist()):
            if word >= 0:
                posts = postings.indices[postings.indptr[word] : postings.indptr[word + 1]]
                start, end = posts.searchsorted(np.array([first, stop], posts.dtype))
                sets[posts[start:end] - first] |= 1 << bit
        counts[at, _BACKGROUND] = np.bincount(sets[: onset - first], minlength=_SETS)
        counts[at, _BURST] = np.bincount(sets[onset - first :], minlength=_SETS)
    return present, counts, np.diff(postings.indptr)


def _count_sets(records: Array, corpus: Corpus, row_set: RowSet, rules: StoryRules) -> tuple[Int64s, Floats]:
    """Return how many posts have each set, by burst and `_BACKGROUND` or `_BURST`, and each key word's share of all."""
    key_words = records["words"][:, :_SEARCHED]
    different = np.unique(key_words[key_words >= 0])
    columns = np.full(len(corpus.words), -1, np.int32)
    columns[different] = np.arange(len(different))
    has_past = records["turn"] > 0
    backgrounds = records["time"] - has_past * (rules.memory * records["size"]).astype(np.int64)
    sought = _SetsSought(
        columns=columns,
        words=np.where(key_words >= 0, columns[key_words], -1).astype(np.int64),
        edges=np.column_stack([backgrounds, records["time"], records["end"]]),
    )

    counts = np.zeros((len(records), 2, _SETS), np.int64)
    frequencies = np.zeros(len(different), np.int64)
    for present, shard_counts, shard_frequencies in row_set.map(partial(_count_shard, sought)):
        counts[present] += shard_counts
        frequencies += shard_frequencies
    return counts, np.append(frequencies / len(row_set), 0)[sought.words]


@cache
def _postings() -> Csr:
    """Return the texts that have each key word. A set is two texts: its usual posts, and then those of the burst."""
    words, texts = np.nonzero(np.tile(_HAS_WORD, (2, 1)).T)
    indptr = np.searchsorted(words, np.arange(_SEARCHED + 1))
    return with_values(Csr(indptr, texts.astype(np.int32), np.empty(0)))


def _choose(
    posts: Array, is_story: Bools, usual: Floats, rules: StoryRules, *, lift: float, min_share: float
) -> _Clauses:
    """Return the clauses that gain most. The arrays have a value for each set.

    A clause gains 1 for each of the burst's `posts` that it finds and that `is_story`. It loses 1 for each other, and
    `lift` for each of the `usual`. It must gain `min_share` of the story's posts beyond the usual.
    """
    target = ClauseTarget(
        labels=np.concatenate([np.zeros(_SETS), is_story]).astype(np.int32),
        label=1,
        weights=2 * np.concatenate([lift * usual, posts]),
        precision=0.5,
        candidates=np.arange(_SEARCHED, dtype=np.int32),
        preferences=np.full(_SEARCHED, rules.word_preference),
        min_gain=max(1.0, min_share * float((posts - usual) @ is_story)),
    )
    masks = np.zeros(2 * _SETS, np.int64)
    gains = np.zeros((_SEARCHED, _SEARCHED))
    chosen = np.empty((rules.max_clauses, 2), np.int64)
    count = choose_clauses(_postings(), target, masks, gains, chosen)
    return [sorted(set(clause)) for clause in chosen[:count].tolist()]


def _clauses(counts: Array, overall_shares: Floats, strengths: Floats, rules: StoryRules) -> _Clauses:
    """Return clauses that find most of a story's posts, and usually find few.

    Its posts are those of the burst whose key words together weigh as much as the first. A word that is common at other
    times would go on finding posts about other things, so it stands alone only if nothing better is found.
    """
    weights = np.sqrt(strengths.astype(np.float64))
    is_story = _HAS_WORD @ weights >= weights[0]
    posts = counts[_BURST]
    # These two are how many of the burst's posts would have each set: going by its background, and by all the posts.
    by_background = counts[_BACKGROUND] * (posts.sum() / max(counts[_BACKGROUND].sum(), 1))
    by_all_posts = by_background.copy()
    by_all_posts[1 << np.arange(_SEARCHED)] += (overall_shares * posts.sum() - by_background @ _HAS_WORD).clip(0)
    clauses = _choose(posts, is_story, by_all_posts, rules, lift=rules.search_lift, min_share=rules.min_clause_share)
    return clauses or _choose(posts, is_story, by_background, rules, lift=rules.min_search_lift, min_share=0)


def _with_headline_clause(clauses: _Clauses, in_headline: list[int]) -> _Clauses:
    """Return clauses that also find a post with these key words: if need be, by its first two."""
    if not clauses or any(set(clause) <= set(in_headline) for clause in clauses):
        return clauses
    return [*clauses, in_headline[:2]]


def _shortened(clauses: _Clauses) -> _Clauses:
    """Return the clauses without those that only narrow another."""
    return [clause for clause in clauses if not any(set(other) < set(clause) for other in clauses)]


def write_searches(entries: Sequence[Entry], corpus: Corpus, row_set: RowSet, rules: StoryRules) -> list[str]:
    """Return a search for each story of some posts, or "" if none tells it apart. It takes one pass."""
    counts, overall_shares = _count_sets(np.array([entry.burst for entry in entries]), corpus, row_set, rules)
    headlines = corpus.tokens(np.array([entry.event.row for entry in entries], np.int64))
    searches = []
    for at, entry in enumerate(entries):
        headline = headlines.ids[headlines.indptr[at] : headlines.indptr[at + 1]].tolist()
        in_headline = [place for place, word in enumerate(entry.burst["words"].tolist()) if word in headline]
        clauses = _clauses(counts[at], overall_shares[at], entry.burst["strengths"][:_SEARCHED], rules)
        clauses = _shortened(_with_headline_clause(clauses, in_headline))
        words = [exact_search(word) for word in entry.event.words]
        searches.append(join_clauses([[words[place] for place in clause] for clause in clauses]))
    return searches
