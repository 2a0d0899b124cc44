"""Write each story down as a search, made of its key words, with the clause chooser that subjects use."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Floats, Int32s, Int64s
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.shard import Shard
from fastsum.events.counting import TimeCounts, dated
from fastsum.events.event import Entry
from fastsum.events.rules import StoryRules
from fastsum.kernels.rows import take_rows
from fastsum.kernels.sparse import Csr
from fastsum.topic_model.clauses import Cluster, choose_clauses, join_clauses
from fastsum.topic_model.products import transposed, with_values

SEARCHED = 8  # the key words that a search may have
_SETS = 1 << SEARCHED  # a set of those has a bit for each
_HAS_WORD = (np.arange(_SETS)[:, None] >> np.arange(SEARCHED) & 1).astype(np.bool_)  # by set and key word
_USUAL, _BURST = 0, 1


def exactly(word: str) -> str:
    """Return the search for one word in the form in which it burst, and in no other.

    A few characters, such as ⒈, fold to a dot inside a word. A search for that would be refused as one for a link.
    """
    return '"' + re.sub(r"\.(?=[^\W\d])", " ", word) + '"'


class _Bursts(NamedTuple):
    columns: Int32s  # by word of the corpus: its number among all the key words, or -1
    words: Int64s  # [burst, SEARCHED]: such numbers, padded with -1
    edges: Int64s  # [burst, 3]: where its background starts, where it starts, and where it ends


def _count_sets(bursts: _Bursts, shard: Shard, rows: Int64s) -> tuple[Int64s, Array, Int64s]:
    """Return the bursts that have posts here, and how many have each set of their key words, before and in them.

    The last array tells how many posts of any time have each key word.
    """
    rows, times = dated(shard, rows)
    order = np.argsort(times, kind="stable")
    cuts = np.searchsorted(times[order], bursts.edges)
    present = np.flatnonzero(cuts[:, 0] < cuts[:, 2])
    counts = np.zeros((len(present), 2, _SETS), np.int32)

    matrix = take_rows(count_matrix(shard.tokens_of(rows), bursts.columns), order)
    postings = transposed(with_values(matrix), int(bursts.words.max()) + 1)
    for at, burst in enumerate(present):
        first, onset, last = cuts[burst]
        sets = np.zeros(last - first, np.uint8)
        for bit, word in enumerate(bursts.words[burst].tolist()):
            if word >= 0:
                posts = postings.indices[postings.indptr[word] : postings.indptr[word + 1]]
                start, stop = posts.searchsorted(np.array([first, last], posts.dtype))
                sets[posts[start:stop] - first] |= 1 << bit
        counts[at, _USUAL] = np.bincount(sets[: onset - first], minlength=_SETS)
        counts[at, _BURST] = np.bincount(sets[onset - first :], minlength=_SETS)
    return present, counts, np.diff(postings.indptr)


def _postings() -> Csr:
    """Each set stands for two texts: its usual posts, and then its posts in the burst."""
    words, texts = np.nonzero(np.tile(_HAS_WORD, (2, 1)).T)
    indptr = np.searchsorted(words, np.arange(SEARCHED + 1))
    return with_values(Csr(indptr, texts.astype(np.int32), np.empty(0)))


def _choose(
    postings: Csr, posts: Array, is_own: Array, usual: Floats, lift: float, rules: StoryRules
) -> list[list[int]]:
    """Return the clauses, as places in the key words, that gain most. The arrays have a value for each set.

    A clause gains 1 for each of the burst's own `posts` that it finds. It loses 1 for each other, and `lift` for
    each of the `usual`.
    """
    cluster = Cluster(
        labels=np.concatenate([np.zeros(_SETS), is_own]).astype(np.int32),
        label=1,
        weights=2 * np.concatenate([lift * usual, posts]),
        precision=0.5,
        candidates=np.arange(SEARCHED, dtype=np.int32),
        preferences=np.full(SEARCHED, rules.word_preference),
        min_gain=max(1.0, rules.min_clause_share * float((posts - usual) @ is_own)),
    )
    chosen = np.empty((rules.max_clauses, 2), np.int64)
    count = choose_clauses(postings, cluster, np.zeros(2 * _SETS, np.int64), np.zeros((SEARCHED, SEARCHED)), chosen)
    return [sorted(set(clause)) for clause in chosen[:count].tolist()]


def _clauses(postings: Csr, counts: Array, overall: Floats, strengths: Floats, rules: StoryRules) -> list[list[int]]:
    """Return clauses that find most of a burst's own posts, and usually find few.

    Its own posts are those whose key words together weigh as much as the first. `overall` is each word's share of all
    the posts. A word that is common at other times would go on finding posts about other things, so it stands alone
    only if nothing better is found.
    """
    weights = np.sqrt(strengths.astype(np.float64))
    is_own = _HAS_WORD @ weights >= weights[0]
    posts = counts[_BURST]
    lately = counts[_USUAL] * (posts.sum() / max(counts[_USUAL].sum(), 1))
    ever = lately.copy()
    ever[1 << np.arange(SEARCHED)] += (overall * posts.sum() - lately @ _HAS_WORD).clip(0)
    clauses = _choose(postings, posts, is_own, ever, rules.search_lift, rules)
    return clauses or _choose(
        postings, posts, is_own, lately, rules.min_search_lift, rules._replace(min_clause_share=0)
    )


def _finding(clauses: list[list[int]], headline: list[int]) -> list[list[int]]:
    """Return clauses that also find a post with these key words: if need be, by its first two."""
    if not clauses or any(set(clause) <= set(headline) for clause in clauses):
        return clauses
    return [*clauses, headline[:2]]


def _shortened(clauses: list[list[int]]) -> list[list[int]]:
    """Return the clauses without those that only narrow another."""
    return [clause for clause in clauses if not any(set(other) < set(clause) for other in clauses)]


def write_searches(entries: Sequence[Entry], corpus: Corpus, posts: TimeCounts, rules: StoryRules) -> list[str]:
    """Return a search for each of a corpus's stories, or "" if none tells it apart. It takes one pass."""
    records = np.array([entry.story for entry in entries])
    key_words = records["words"][:, :SEARCHED]
    different = np.unique(key_words[key_words >= 0])
    columns = np.full(len(corpus.words), -1, np.int32)
    columns[different] = np.arange(len(different))
    backgrounds = records["time"] - (rules.memory * records["size"]).astype(np.int64) * (records["turn"] > 0)
    edges = np.column_stack([backgrounds, records["time"], records["end"]])
    bursts = _Bursts(columns, np.where(key_words >= 0, columns[key_words], -1).astype(np.int64), edges)

    counts = np.zeros((len(entries), 2, _SETS), np.int64)
    frequencies = np.zeros(len(different), np.int64)
    for present, sets, having in posts.row_set.map(partial(_count_sets, bursts)):
        counts[present] += sets
        frequencies += having
    shares = np.append(frequencies / len(posts.row_set), 0)[bursts.words]

    postings = _postings()
    headlines = corpus.tokens(np.array([entry.event.row for entry in entries], np.int64))
    searches = []
    for at, (event, story) in enumerate(entries):
        headline = headlines.ids[headlines.indptr[at] : headlines.indptr[at + 1]].tolist()
        clauses = _clauses(postings, counts[at], shares[at], story["strengths"][:SEARCHED], rules)
        clauses = _finding(clauses, [place for place, word in enumerate(story["words"].tolist()) if word in headline])
        spelled = [[exactly(event.words[place]) for place in clause] for clause in _shortened(clauses)]
        searches.append(join_clauses(spelled))
    return searches
