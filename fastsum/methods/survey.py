"""All that could be a line about some posts, with the posts that each finds: viral posts, a flood, and subjects."""

from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Bools, Floats, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.corpus.matches import Matches, first_matches
from fastsum.corpus.search import find_all
from fastsum.kernels.rows import row_of_entries, take_tokens
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.methods.question import Question, count_labels
from fastsum.topic_model.clustering import members_of
from fastsum.topic_model.key_words import Scorer
from fastsum.topic_model.products import transposed, with_values
from fastsum.topic_model.repetition import ViralPosts, find_flood, min_line_posts, viral_families
from fastsum.topic_model.subjects import Fit, fit_subjects
from fastsum.topic_model.terms import Terms

VIRAL = "Copies and near-copies of this post"
_ENCODED_PER_TOPIC = 100
_MIN_ENCODED = 5000
_MIN_DISTINCTIVE_SHARE = 0.3  # in a contrast, a repeated post counts only if this share of its words stand out
_MAX_MATCH_RATIO = 2  # a search that finds over this many times what the sample foretold has a second meaning
_MIN_GROUP_POSTS = 3  # for a subject of all posts to be one of a group's


class LineCandidate(NamedTuple):
    """What could be a line: a subject, or else a viral post or a flood, which have a `remark`."""

    matches: Matches
    search: str
    words: list[str]
    remark: str = ""
    worth: float = 1.0  # of each of its posts, when subjects are ranked


class Survey(NamedTuple):
    """What any question about the same posts starts from. A corpus keeps one, so it must not refer to the corpus."""

    terms: Terms
    scorer: Scorer
    fit: Fit
    excess: Floats | None  # by stem, in a contrast: the share of its uses that the other posts do not explain
    viral: ViralPosts
    candidates: list[LineCandidate]  # the viral posts, the flood, and then the subjects, the main ones first
    match_counts: list[int]  # how many posts each candidate finds
    text_labels: Int32s  # the first candidate that finds each text of the sample, or -1
    repeated: list[int]  # the candidates that have a text to quote and are repetition
    subjects: list[int]  # those that have one and are subjects
    on_no_subject: int  # how many posts no candidate finds

    def by_size(self, numbers: list[int]) -> list[int]:
        """Return these candidates, the largest first."""
        return sorted(numbers, key=lambda number: -self.match_counts[number])


class _Repetition(NamedTuple):
    viral: ViralPosts
    candidates: list[LineCandidate]  # the viral posts, and then a flood
    is_unrepeated: Bools  # whether each text is neither a viral post nor in the flood


def distinctive_shares(terms: Terms, excess: Floats | None) -> Array:
    """Return the share of each text's words that a contrast finds, or 1 without a contrast."""
    return np.ones(len(terms)) if excess is None else terms.sum_over_stems(excess) / terms.content_lengths.clip(1)


def _find_repetition(question: Question, terms: Terms, excess: Floats | None) -> _Repetition:
    scope = question.scope
    sample = terms.sample
    posts = sample.posts * (distinctive_shares(terms, excess) > _MIN_DISTINCTIVE_SHARE)
    is_unrepeated = np.ones(len(terms), np.bool_)
    floods = []
    flood = find_flood(terms, scope)
    if flood and posts[flood.texts].sum() >= min_line_posts(terms):
        is_unrepeated = ~flood.texts
        (matches,) = find_all(scope, [flood.search()])
        remark = f"A flood from {counted(len(flood.names), 'account')}"
        floods.append(LineCandidate(matches, flood.search(), words=[], remark=remark))

    leaders = viral_families(terms, posts * is_unrepeated)
    by_leader = np.full(len(terms), -1, np.int32)
    by_leader[leaders] = np.arange(len(leaders))
    labels = by_leader[terms.families]
    viral = ViralPosts.of(terms, scope, leaders, labels)
    if sample.text_of_post is not None and len(leaders):
        post_labels = np.append(labels, -1)[sample.text_of_post]
        copies = [Matches.at(places) for places in members_of(post_labels)]
    else:
        copies = viral.find(scope)
    candidates = [LineCandidate(matches, search="", words=[], remark=VIRAL) for matches in copies]
    return _Repetition(viral, candidates + floods, is_unrepeated & (labels < 0))


def _encoded(question: Question, terms: Terms) -> Array | None:
    """Return the vectors that the question's encoder, if any, gives the first texts."""
    if question.encoder is None or not terms.stem_count:
        return None
    places = terms.sample.places[: max(_MIN_ENCODED, _ENCODED_PER_TOPIC * (question.k or 0))]
    texts = question.scope.take(places, ["text"])["text"].to_pylist()
    vectors = np.asarray(question.encoder(texts))
    is_table = vectors.ndim == 2 and len(vectors) == len(places) and vectors.dtype.kind in "fiu"
    if not is_table or not np.isfinite(vectors).all():
        raise InputError(
            f"encoder must return a row of finite numbers for each of {len(places):,} texts, "
            f"and returned {vectors.dtype} of shape {vectors.shape}"
        )
    return vectors


def _counted_subjects(question: Question, terms: Terms, fit: Fit) -> list[LineCandidate]:
    """Run the subjects' searches on all the posts, and return those that find about what the sample foretold."""
    found = find_all(question.scope, [subject.search for subject in fit.subjects])
    return [
        LineCandidate(matches, subject.search, subject.words, worth=subject.worth)
        for subject, matches in zip(fit.subjects, found, strict=True)
        if matches.total(question.counts) <= _MAX_MATCH_RATIO * terms.sample.posts[subject.texts].sum()
    ]


def survey(
    question: Question, terms: Terms, excess: Floats | None, subjects: list[LineCandidate] | None = None
) -> Survey:
    """Survey the posts of which `terms` is a sample. Their subjects are fitted, unless they are given."""
    repetition = _find_repetition(question, terms, excess)
    fit = Fit([])
    if subjects is None:
        if excess is None or excess.any():
            encoded = _encoded(question, terms)
            fit = fit_subjects(terms, repetition.is_unrepeated, question.seed, excess=excess, encoded=encoded)
        subjects = _counted_subjects(question, terms, fit)

    candidates = repetition.candidates + subjects
    matches = [candidate.matches for candidate in candidates]
    labels = first_matches(matches, range(len(candidates)), len(question.scope))
    text_labels = labels[terms.sample.places].astype(np.int32)
    quotable = np.flatnonzero(np.bincount(text_labels + 1)[1:]).tolist()
    is_found = (labels >= 0).view(np.int8)
    posts_not_found, _ = count_labels(is_found, 2, question.counts)
    return Survey(
        terms=terms,
        scorer=Scorer.of(terms, terms.votes),
        fit=fit,
        excess=excess,
        viral=repetition.viral,
        candidates=candidates,
        match_counts=[found.total(question.counts) for found in matches],
        text_labels=text_labels,
        repeated=[number for number in quotable if candidates[number].remark],
        subjects=[number for number in quotable if not candidates[number].remark],
        on_no_subject=int(posts_not_found),
    )


class SharedSubjects:
    """The subjects of all posts, for groups that are too many to have their own fitted."""

    def __init__(self, whole: Survey, posts: int) -> None:
        self._subjects = [candidate for candidate in whole.candidates if not candidate.remark]
        self._worths = np.array([subject.worth for subject in self._subjects])
        places = [subject.matches.places() for subject in self._subjects]
        indptr = np.cumsum([0, *map(len, places)])
        indices = np.concatenate([np.empty(0, np.int64), *places]).astype(np.int32)
        by_post = transposed(with_values(Csr(indptr, indices, np.empty(0))), posts)
        self._by_post = Tokens(by_post.indptr, by_post.indices)

    def among(self, group: Int64s) -> list[LineCandidate]:
        """Return the subjects that the posts at these rising places have, ranked anew."""
        found = take_tokens(self._by_post, group)
        places = row_of_entries(found.indptr)
        entries_of = members_of(found.ids)
        sizes = np.bincount(found.ids, minlength=len(self._subjects))
        ranked = np.argsort(-sizes * self._worths, kind="stable")
        return [
            self._subjects[at]._replace(matches=Matches.at(places[entries_of[at]]))
            for at in ranked[sizes[ranked] >= _MIN_GROUP_POSTS].tolist()
        ]
