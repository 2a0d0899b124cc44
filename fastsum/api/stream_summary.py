"""A summary of a range of a stream, from the posts that the stream has kept of it."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Int64s
from fastsum._util.wording import counted
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.documents import Documents
from fastsum.corpus.scope import Scope
from fastsum.corpus.tf_idf import SIMILAR_COSINE
from fastsum.greedy.engine import Selection, no_picks
from fastsum.io import COLUMNS
from fastsum.methods.assign import assign_posts, heaviest_words
from fastsum.methods.lines import MOST_LINES, Question
from fastsum.methods.outline import outline
from fastsum.methods.tcv_rank import rank_focus_posts
from fastsum.results.summary import ON_TOPIC, SIMILAR, Summary, Tally
from fastsum.stream.ranges import Kept, Range
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.settings import DEFAULTS

# In a thin sample hardly any post is similar to a pick, though the range has many, so topics are made sooner.
_OF_A_SAMPLE = DEFAULTS._replace(small_set=50, texts_a_line=10)


class _Lines(NamedTuple):
    kept: Kept
    picks: Selection  # of `kept`
    labels: Array  # the pick that each of `kept` is counted under, or -1
    words: list[list[str]]
    relation: str = SIMILAR
    remarks: Sequence[str] = ()


def _labelled(kept: Kept, documents: Documents, picks: Selection) -> _Lines:
    if not len(picks.rows):
        return _Lines(kept, picks, np.full(len(kept.rows), -1), [])
    return _Lines(
        kept, picks, assign_posts(documents, picks.rows, SIMILAR_COSINE), heaviest_words(documents, picks.rows)
    )


def _digest(posts: Range, k: int, stop_words: StopWords) -> _Lines:
    kept = posts.sample(k)
    weights = kept.weights if (kept.weights != kept.weights[:1]).any() else None
    scope, settings = Scope(Corpus(kept.posts)), DEFAULTS if kept.is_exact else _OF_A_SAMPLE
    found = outline(
        Question(scope, min(k, MOST_LINES), None, weights, kept.counts, stop_words=stop_words, settings=settings)
    )
    return _Lines(
        kept, found.picks, found.labels, found.words, ON_TOPIC if found.has_topics else SIMILAR, found.remarks
    )


def _tcv_rank(posts: Range, k: int, stop_words: StopWords) -> _Lines:
    kept, vectors, clusters = posts.focus_sets(k)
    documents = Documents.of([kept.posts["text"]], stop_words)
    if not documents.width:
        return _labelled(kept, documents, no_picks())
    counts = np.bincount(documents.first_copies, kept.counts)  # two clusters may have the same text
    firsts = np.flatnonzero(counts)
    picks = rank_focus_posts(vectors, firsts, clusters[firsts], counts[firsts], min(k, len(firsts)))
    return _labelled(kept, documents, Selection(firsts[picks.rows], picks.gains))


STREAM_METHODS: dict[str, Callable[[Range, int, StopWords], _Lines]] = {"digest": _digest, "tcv-rank": _tcv_rank}


def _counts(lines: _Lines) -> Int64s:
    """A pick was chosen and not drawn, so it stands only for its known copies. Rounding keeps the sum."""
    kept, picks = lines.kept, lines.picks.rows
    each = kept.counts.copy()
    each[picks] = kept.copies[picks]
    sums = np.bincount(lines.labels + 1, each, len(picks) + 1)[1:]
    return np.diff(np.round(np.cumsum(sums)), prepend=0).astype(np.int64)


def summarize_range(
    posts: Range, k: int, method: str, stop_words: StopWords, since: datetime | None, until: datetime | None
) -> Summary:
    lines, notes = STREAM_METHODS[method](posts, k, stop_words), []
    kept, picks = lines.kept, lines.picks
    total = max(posts.total, int(kept.copies.sum()))
    estimated = len(picks.rows) > 0 and not kept.is_exact
    if not total:
        notes.append("There are no posts." if since is None and until is None else "There are no posts in this range.")
    elif not len(picks.rows):
        notes.append("The stream has kept no post with a word to go by from this range: try a wider one.")
    if estimated:
        notes.append(f"The counts are estimates, from a sample of {counted(len(kept.rows), 'post')}.")
    if not posts.is_total_exact:
        notes.append("The total is an estimate, as the range cuts a window of the stream's volume.")
    counts = _counts(lines)
    order = np.argsort(-counts, kind="stable") if method == "digest" else np.arange(len(counts))
    places, words = picks.rows[order], [lines.words[at] for at in order]
    tally = Tally(counts[order], None, words, lines.relation, [lines.remarks[at] for at in order if lines.remarks])
    table, rows = kept.posts.select(COLUMNS).take(places), kept.rows[places]
    return Summary(rows, picks.gains[order], method, total, table, tally, None, since, until, notes, estimated)
