"""All that could be a line about some posts, with the posts that each finds: viral posts, a flood, and subjects."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.corpus.matches import Matches
from fastsum.corpus.search import find_all
from fastsum.kernels.rows import row_of_entries, take_rows
from fastsum.kernels.sparse import Csr
from fastsum.methods.question import Question
from fastsum.topic_model.clustering import members_of
from fastsum.topic_model.products import transposed, with_values
from fastsum.topic_model.repetition import ViralPosts, find_flood, line_size, viral_families
from fastsum.topic_model.subjects import Fit, fit_subjects
from fastsum.topic_model.terms import Terms

VIRAL = "Copies and near-copies of this post"
_ENCODED_A_TOPIC = 100
_LEAST_ENCODED = 5000
_DISTINCTIVE = 0.3  # the share of a repeated post's words that a contrast must find
_STRAY_MATCHES = 2  # a search that finds so many times what its sample foretold means something else too
_FEWEST_IN_A_GROUP = 3  # posts, for a subject of all posts to be one of a group's


class Candidate(NamedTuple):
    """A subject, or with a `remark` some repetition."""

    matches: Matches
    search: str
    words: list[str]
    remark: str = ""
    worth: float = 1.0  # of each of its posts, when subjects are ranked


class Survey(NamedTuple):
    """It does not refer to the corpus, which may therefore keep it."""

    terms: Terms
    stress: Floats | None  # each stem's part in a contrast
    viral: ViralPosts
    candidates: list[Candidate]  # the viral posts, the flood, and then the subjects, the main ones first
    fit: Fit


def distinctive_shares(terms: Terms, stress: Floats | None) -> Array:
    """Return the share of each text's words that a contrast finds, or 1 without a contrast."""
    return np.ones(len(terms)) if stress is None else terms.sum_over_stems(stress) / terms.sizes.clip(1)


def _repetition(question: Question, terms: Terms, stress: Floats | None) -> tuple[ViralPosts, list[Candidate], Bools]:
    """Return the viral posts, the candidates for them and for a flood, and which texts are neither."""
    scope = question.scope
    sample = terms.sample
    posts = sample.posts * (distinctive_shares(terms, stress) > _DISTINCTIVE)
    is_left = np.ones(len(terms), np.bool_)
    floods = []
    flood = find_flood(terms, scope)
    if flood and posts[flood.texts].sum() >= line_size(terms):
        is_left = ~flood.texts
        (matches,) = find_all(scope, [flood.search()])
        floods.append(Candidate(matches, flood.search(), [], f"A flood from {counted(len(flood.names), 'account')}"))

    leaders = viral_families(terms, posts * is_left)
    by_leader = np.full(len(terms), -1, np.int32)
    by_leader[leaders] = np.arange(len(leaders))
    labels = by_leader[terms.families]
    viral = ViralPosts.of(terms, scope, leaders, labels)
    if sample.everyone and len(leaders):
        copies = [Matches.at(places) for places in members_of(np.append(labels, -1)[sample.everyone.texts])]
    else:
        copies = viral.find(scope)
    return viral, [Candidate(matches, "", [], VIRAL) for matches in copies] + floods, is_left & (labels < 0)


def _encoded(question: Question, terms: Terms) -> Array | None:
    if question.encoder is None or not terms.width:
        return None
    places = terms.sample.places[: max(_LEAST_ENCODED, _ENCODED_A_TOPIC * (question.k or 0))]
    vectors = np.asarray(question.encoder(question.scope.take(places, ["text"])["text"].to_pylist()))
    is_table = vectors.ndim == 2 and len(vectors) == len(places) and vectors.dtype.kind in "fiu"
    if not is_table or not np.isfinite(vectors).all():
        raise InputError(
            f"encoder must return a row of finite numbers for each of {len(places):,} texts, "
            f"and returned {vectors.dtype} of shape {vectors.shape}"
        )
    return vectors


def survey(question: Question, terms: Terms, stress: Floats | None, subjects: list[Candidate] | None = None) -> Survey:
    """Survey the posts of which `terms` is a sample. Their subjects are fitted, unless they are given."""
    viral, repeated, is_left = _repetition(question, terms, stress)
    fit = Fit([])
    if subjects is None:
        if stress is None or stress.any():
            fit = fit_subjects(terms, is_left, question.seed, stress=stress, encoded=_encoded(question, terms))
        found = find_all(question.scope, [subject.search for subject in fit.subjects])
        subjects = [
            Candidate(matches, subject.search, subject.words, worth=subject.worth)
            for subject, matches in zip(fit.subjects, found, strict=True)
            if matches.total(question.counts) <= _STRAY_MATCHES * terms.sample.posts[subject.texts].sum()
        ]
    return Survey(terms, stress, viral, repeated + subjects, fit)


def subjects_by_group(whole: Survey, posts: int) -> Callable[[Int64s], list[Candidate]]:
    """Return a function from a group's rising places to those subjects of all posts that it has, ranked anew."""

    def subjects_of(group: Int64s) -> list[Candidate]:
        found = take_rows(by_post, group)
        places = row_of_entries(found.indptr)
        members = members_of(found.indices)
        ranks = [len(entries) * subject.worth for entries, subject in zip(members, subjects, strict=False)]
        return [
            subjects[at]._replace(matches=Matches.at(places[members[at]]))
            for at in np.argsort(np.negative(ranks), kind="stable").tolist()
            if len(members[at]) >= _FEWEST_IN_A_GROUP
        ]

    subjects = [candidate for candidate in whole.candidates if not candidate.remark]
    indptr = np.cumsum([0, *(subject.matches.total() for subject in subjects)])
    indices = np.concatenate([np.empty(0, np.int32), *(subject.matches.places() for subject in subjects)])
    by_post = transposed(with_values(Csr(indptr, indices.astype(np.int32), np.empty(0))), posts)
    return subjects_of
