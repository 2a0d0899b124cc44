"""The bounded set of posts that a digest reads closely: a sample that votes, and a shortlist of candidates."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Floats, Int32s, Int64s, distinct, even_rows
from fastsum.corpus.documents import Documents
from fastsum.corpus.prefixes import longest_versions
from fastsum.methods.digest.form import Form, number_names, read_form

Column: TypeAlias = Callable[[Int64s], pa.Array | pa.ChunkedArray]

SAMPLE = 1 << 14
USUAL_LENGTH = 40  # words


class Posts(NamedTuple):
    """What a digest is made from. `candidates` and `weights` are as in `Job`."""

    corpus: Documents
    candidates: Int64s
    texts: Column  # these fetch a column for some rows, as an Arrow array's `take` does
    users: Column | None = None
    weights: Floats | None = None
    counts: Floats | None = None  # how many posts like it each row stands for; only the ratios matter


class Pool(NamedTuple):
    """Posts of which no two have the same words, by rising row. Each stands for its copies and cut-off versions."""

    rows: Int64s
    weights: Floats  # negative for a post that may not be picked
    copies: Int64s  # how many sampled posts it stands for
    voices: Floats  # the sum of those posts' voices
    accounts: Int64s  # whose words they are: the retweeted account, else the user, else -1
    form: Form


def sample_size(corpus: Documents) -> int:
    """Of posts longer than usual, as many fewer are read, down to a sixteenth."""
    return int(SAMPLE / np.clip(len(corpus.tokens.ids) / len(corpus) / USUAL_LENGTH, 1, 16))


def _sample(corpus: Documents) -> Int64s:
    rows = even_rows(len(corpus), sample_size(corpus))
    mostly_copies = len(rows) < len(corpus) and 4 * len(distinct(corpus.first_copies[rows])) < len(rows)
    return even_rows(len(corpus), 8 * len(rows)) if mostly_copies else rows


def _shortlist(posts: Posts, sample: Int64s, size: int) -> Int64s:
    """The candidates with a sampled post's words, evenly spread ones if those are under `size`, and the heaviest."""
    candidates, first = posts.candidates, posts.corpus.first_copies
    if len(candidates) <= size:
        return candidates
    sampled = np.zeros(len(first), np.bool_)
    sampled[first[sample]] = True
    listed = sampled[first[candidates]]
    if np.count_nonzero(listed) < size:
        listed[even_rows(len(candidates), size)] = True
    if posts.weights is not None:
        weights = posts.weights[candidates]
        least = np.partition(weights, -size)[-size]
        tied = np.flatnonzero(weights == least)
        listed |= weights > least
        if np.count_nonzero(weights[listed] >= least) < size:
            listed[tied[even_rows(len(tied), size)]] = True
    return candidates[listed]


def _merge_copies(first: Int32s, rows: Int64s, weights: Floats) -> tuple[Int64s, Int64s]:
    """Return the place of each text's first heaviest row, by rising row, and the number of each row's text there."""
    order = np.lexsort((rows, -weights, first[rows]))
    leads = np.diff(first[rows[order]], prepend=-1) > 0
    best, texts = order[leads], np.empty(len(rows), np.int64)
    rising = np.argsort(rows[best])
    texts[order] = np.argsort(rising)[np.cumsum(leads) - 1]
    return best[rising], texts


def _voices(users: Int64s, counts: Floats | None) -> Floats:
    """1 a post, or its count over the mean. A user with n times the median user's posts has √n times the voice."""
    posts = np.bincount(users + 1)
    posts[0] = 0
    usual = np.median(posts[posts > 0]) if posts.any() else 1.0
    voices: Floats = np.sqrt(usual / posts.clip(usual))[users + 1]
    return voices if counts is None or not counts.any() else voices * (counts / counts.mean())


def gather_pool(posts: Posts, size: int) -> Pool:
    """Sample the posts, and list at least `size` candidates, or all."""
    corpus, sample, among = posts.corpus, _sample(posts.corpus), posts.candidates
    listed = _shortlist(posts, sample, size)
    rows = np.concatenate([sample, listed])
    weights = np.repeat([-1.0, 1.0], [len(sample), len(listed)])
    if posts.weights is not None:
        weights[len(sample) :], among = posts.weights[listed], among[(posts.weights > 0)[among]]
    best, texts = _merge_copies(corpus.first_copies, rows, weights)
    rows, weights = rows[best], weights[best]

    # Only a text shows whether it is cut off, so the longer versions of all are fetched in the same pass over a file.
    versions = longest_versions(corpus.tokens, rows, among)
    fetched, places = np.unique(np.concatenate([rows, versions]), return_inverse=True)
    form, (own, longer) = read_form(posts.texts(fetched)), places.reshape(2, -1)
    places = np.where(form.cut[own], longer, own)
    best, wholes = _merge_copies(corpus.first_copies, fetched[places], weights)
    rows, weights, form = fetched[places[best]], weights[best], Form._make(values[places[best]] for values in form)

    asked = np.concatenate([sample, rows])
    users = np.full(len(asked), -1) if posts.users is None else number_names(posts.users(asked))
    voices = _voices(users[: len(sample)], None if posts.counts is None else posts.counts[sample])
    stand_ins = wholes[texts[: len(sample)]]
    copies, voices = (
        np.bincount(stand_ins, minlength=len(rows)),
        np.bincount(stand_ins, voices, len(rows)).astype(float),
    )
    accounts = np.where(form.sources < 0, users[len(sample) :], len(asked) + form.sources)
    return Pool(rows, weights, copies, voices, accounts, form)
