"""A summary of a range of a stream, from the posts that the stream has kept of it."""

from datetime import tzinfo

import numpy as np

from fastsum._util.arguments import UNDATED, Moment, time_range, to_datetime
from fastsum._util.wording import counted
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.documents import Documents
from fastsum.corpus.scope import Scope
from fastsum.corpus.tf_idf import SIMILAR_COSINE
from fastsum.corpus.topics_file import OwnTopics
from fastsum.greedy.engine import Selection, no_picks
from fastsum.io import COLUMNS
from fastsum.io.schema import no_times
from fastsum.methods.assign import assign_posts, heaviest_words
from fastsum.methods.job import Job
from fastsum.methods.outline import outline
from fastsum.methods.question import Line, Outline, Question, count_labels, single_lines
from fastsum.methods.registry import pick
from fastsum.methods.tcv_rank import rank_focus_posts
from fastsum.results.summary import Summary, Tally
from fastsum.stream.engine import Engine
from fastsum.stream.ranges import FocusSets, RangeSample, StreamRange
from fastsum.text.stop_words import StopWords
from fastsum.topic_model.settings import MAX_LINES

STREAM_METHODS = ("digest", "tcv-rank")


def _single_posts(sample: RangeSample, documents: Documents, picks: Selection) -> Outline:
    """Return an outline that counts, under each pick, the posts that are similar to it."""
    if not len(picks.rows):
        return Outline(picks, [], np.full(len(sample.rows), -1))
    labels = assign_posts(documents, picks.rows, SIMILAR_COSINE)
    counts = count_labels(labels, len(picks.rows), sample.counts)
    return Outline(picks, single_lines(counts, heaviest_words(documents, picks.rows)), labels)


def _digest(sample: RangeSample, k: int, stop_words: StopWords, using: OwnTopics | None) -> Outline:
    are_weights_equal = (sample.weights == sample.weights[:1]).all()
    weights = None if are_weights_equal else sample.weights
    scope = Scope(Corpus(sample.posts))
    if k <= MAX_LINES:
        return outline(Question(scope, k, weights=weights, counts=sample.counts, stop_words=stop_words, using=using))
    job = Job(scope, stop_words, weights=weights)
    return _single_posts(sample, job.documents, pick("digest", job, k, fill=False))


def _tcv_rank(focus: FocusSets, k: int, stop_words: StopWords) -> Outline:
    documents = Documents.of([focus.sample.posts["text"]], stop_words)
    if not documents.width:
        return _single_posts(focus.sample, documents, no_picks())
    counts = np.bincount(documents.first_copies, focus.sample.counts)  # two clusters may have the same text
    firsts = np.flatnonzero(counts)
    picks = rank_focus_posts(focus.vectors, firsts, focus.clusters[firsts], counts[firsts], k)
    return _single_posts(focus.sample, documents, Selection(firsts[picks.rows], picks.gains))


def _recounted(sample: RangeSample, found: Outline) -> list[Line]:
    """Return the lines with each pick counted only for its known copies, since it was chosen and not drawn."""
    stands_for = sample.counts.copy()
    stands_for[found.picks.rows] = sample.copies[found.picks.rows]
    counts = count_labels(found.labels, len(found.lines), stands_for).tolist()
    return [
        line._replace(labelled=count, matches=count + max(0, line.matches - line.labelled))
        for line, count in zip(found.lines, counts, strict=True)
    ]


def _shortage(sample: RangeSample, lines: int, k: int) -> list[str]:
    """Return the note on why a range that has posts gets fewer than `k` lines, if the stream is the cause."""
    if not lines:
        return ["The stream has kept no post with a word to go by from this range: try a wider one."]
    if lines < k and not sample.is_exact:
        return [f"The stream has kept only enough different posts of this range for {lines:,} lines."]
    return []


def summarize_stream(
    engine: Engine,
    k: int,
    *,
    since: Moment,
    until: Moment,
    timezone: tzinfo,
    method: str = "digest",
    sample_size: int | None = None,
    using: OwnTopics | None = None,
) -> Summary:
    """Do the work of `Stream.summary`, whose caller has checked the arguments and holds the lock."""
    is_whole = since is None and until is None
    if not is_whole and engine.vocabulary.posts and engine.origin == UNDATED:
        raise no_times("a range")
    start, stop = time_range(since, until, engine.current_events().volumes.now, timezone)
    posts = StreamRange(engine, start, stop)
    k = min(k, engine.vocabulary.posts + 1)
    if method == "digest":
        sample = posts.sample(k, sample_size)
        found = _digest(sample, k, engine.settings.stop_words, using)
    else:
        focus = posts.focus_sets(k)
        sample = focus.sample
        found = _tcv_rank(focus, k, engine.settings.stop_words)

    total = max(posts.total, int(sample.copies.sum()))
    has_counts = bool(found.lines or using)
    is_estimated = has_counts and not sample.is_exact
    notes = list(found.notes) if has_counts else []
    if not total:
        notes.append("There are no posts." if is_whole else "There are no posts in this range.")
    elif not using:
        notes += _shortage(sample, len(found.lines), k)
    if is_estimated:
        notes.append(f"The counts are estimates, from a sample of {counted(len(sample.rows), 'post')}.")
    if not posts.is_total_exact:
        notes.append("The total is an estimate, as the range cuts a window of the stream's volume.")

    lines = found.lines if using else _recounted(sample, found)  # a user's searches were not fitted to this sample
    order = list(range(len(lines)))
    if method == "digest" and not using:
        order.sort(key=lambda number: lines[number].rank)
    places = found.picks.rows[order]
    return Summary(
        rows=sample.rows[places],
        scores=found.picks.gains[order],
        method=method,
        total=total,
        _posts=sample.posts.select(COLUMNS).take(places),
        _tally=Tally([lines[number] for number in order], remainder=found.remainder),
        since=None if start is None else to_datetime(start).astimezone(timezone),
        until=None if stop is None else to_datetime(stop).astimezone(timezone),
        notes=notes,
        estimated=is_estimated,
    )
