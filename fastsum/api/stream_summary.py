"""A summary of a range of a stream, from the posts that the stream has kept of it."""

from collections.abc import Callable
from datetime import datetime

import numpy as np

from fastsum._util.wording import counted
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.documents import Documents
from fastsum.corpus.scope import Scope
from fastsum.corpus.tf_idf import SIMILAR_COSINE
from fastsum.corpus.topics_file import OwnTopics
from fastsum.greedy.engine import Selection, no_picks
from fastsum.io import COLUMNS
from fastsum.methods.assign import assign_posts, heaviest_words
from fastsum.methods.job import Job
from fastsum.methods.outline import outline
from fastsum.methods.question import Line, Outline, Question, count_labels, single_lines
from fastsum.methods.registry import pick
from fastsum.methods.tcv_rank import rank_focus_posts
from fastsum.results.summary import Summary, Tally
from fastsum.stream.ranges import Kept, Range
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.settings import MOST_LINES


def _single_posts(kept: Kept, documents: Documents, picks: Selection) -> Outline:
    """Count, under each pick, the posts that are similar to it."""
    if not len(picks.rows):
        return Outline(picks, [], np.full(len(kept.rows), -1))
    labels = assign_posts(documents, picks.rows, SIMILAR_COSINE)
    counts = count_labels(labels, len(picks.rows), kept.counts)
    return Outline(picks, single_lines(counts, heaviest_words(documents, picks.rows)), labels)


def _digest(posts: Range, k: int, stop_words: StopWords, using: OwnTopics | None = None) -> tuple[Kept, Outline]:
    kept = posts.sample(k)
    weights = kept.weights if (kept.weights != kept.weights[:1]).any() else None
    scope = Scope(Corpus(kept.posts))
    if k <= MOST_LINES:
        question = Question(scope, k, weights=weights, counts=kept.counts, stop_words=stop_words, using=using)
        return kept, outline(question)
    job = Job(scope, stop_words, weights=weights)
    return kept, _single_posts(kept, job.documents, pick("digest", job, k, fill=False))


def _tcv_rank(posts: Range, k: int, stop_words: StopWords) -> tuple[Kept, Outline]:
    kept, vectors, clusters = posts.focus_sets(k)
    documents = Documents.of([kept.posts["text"]], stop_words)
    if not documents.width:
        return kept, _single_posts(kept, documents, no_picks())
    counts = np.bincount(documents.first_copies, kept.counts)  # two clusters may have the same text
    firsts = np.flatnonzero(counts)
    picks = rank_focus_posts(vectors, firsts, clusters[firsts], counts[firsts], min(k, len(firsts)))
    return kept, _single_posts(kept, documents, Selection(firsts[picks.rows], picks.gains))


STREAM_METHODS: dict[str, Callable[[Range, int, StopWords], tuple[Kept, Outline]]] = {
    "digest": _digest,
    "tcv-rank": _tcv_rank,
}


def _recounted(kept: Kept, found: Outline) -> list[Line]:
    """A pick was chosen and not drawn, so it stands only for its known copies."""
    each = kept.counts.copy()
    each[found.picks.rows] = kept.copies[found.picks.rows]
    counts = count_labels(found.labels, len(found.lines), each).tolist()
    return [
        line._replace(labelled=count, matches=count + max(0, line.matches - line.labelled))
        for line, count in zip(found.lines, counts, strict=True)
    ]


def summarize_range(
    posts: Range,
    k: int,
    method: str,
    stop_words: StopWords,
    since: datetime | None,
    until: datetime | None,
    using: OwnTopics | None,
) -> Summary:
    kept, found = _digest(posts, k, stop_words, using) if using else STREAM_METHODS[method](posts, k, stop_words)
    total = max(posts.total, int(kept.copies.sum()))
    estimated = bool(found.lines or using) and not kept.is_exact
    notes = list(found.notes) if found.lines or using else []
    if not total:
        notes.append("There are no posts." if since is None and until is None else "There are no posts in this range.")
    elif not found.lines and not using:
        notes.append("The stream has kept no post with a word to go by from this range: try a wider one.")
    elif len(found.lines) < k and not kept.is_exact and not using:
        notes.append(f"The stream has kept only enough different posts of this range for {len(found.lines):,} lines.")
    if estimated:
        notes.append(f"The counts are estimates, from a sample of {counted(len(kept.rows), 'post')}.")
    if not posts.is_total_exact:
        notes.append("The total is an estimate, as the range cuts a window of the stream's volume.")

    lines = found.lines if using else _recounted(kept, found)  # a user's searches were not fitted to this sample
    order = list(range(len(lines)))
    if method == "digest" and not using:
        order.sort(key=lambda at: lines[at].rank)
    places = found.picks.rows[order]
    return Summary(
        rows=kept.rows[places],
        scores=found.picks.gains[order],
        method=method,
        total=total,
        _posts=kept.posts.select(COLUMNS).take(places),
        _tally=Tally([lines[at] for at in order], None, found.remainder),
        since=since,
        until=until,
        notes=notes,
        estimated=estimated,
    )
