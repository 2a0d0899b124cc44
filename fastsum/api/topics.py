"""`topics`."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from fastsum._util.arguments import true_or_false, whole_number
from fastsum._util.errors import InputError
from fastsum.api.narrowing import Narrowing, narrow
from fastsum.api.request import Request, own_topics, rest_of, summaries_of_outlines
from fastsum.corpus.scope import Scope
from fastsum.corpus.topics_file import OwnTopics, Using
from fastsum.io import Tweets
from fastsum.methods.outline import outline
from fastsum.methods.own_topics import with_unmatched
from fastsum.methods.question import Encoder, Question
from fastsum.results.labels import Labels
from fastsum.results.summary import Summary
from fastsum.results.topics import Topics
from fastsum.results.trend import Trend
from fastsum.text.stop_words import StopWords, read_stop_words
from fastsum.topic_model.settings import MAX_LINES


def _topic_count(k: int | None) -> int | None:
    if k is None:
        return None
    k = whole_number("k", k)
    if k > MAX_LINES:
        raise InputError(f"k can be at most {MAX_LINES} topics, not {k:,}: zoom into a topic for finer ones")
    return k


@dataclass(frozen=True)
class _TopicOptions:
    """The options of a call of `topics`, with which its result can zoom into a topic or summarize one."""

    encoder: Encoder | None
    stop_words: StopWords
    seed: int
    contrast: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _TopicOptions, (None, self.stop_words, self.seed)  # an encoder may be a whole neural network

    def summary(self, scope: Scope, k: int) -> Summary:
        return Request(method="digest", is_summary=True, k=k, stop_words=self.stop_words, seed=self.seed).answer(scope)

    def topics(self, scope: Scope, k: int | None, using: OwnTopics | None = None) -> Topics:
        question = Question(
            scope,
            k=_topic_count(k),
            lists_topics=True,
            against=rest_of(scope, [None]) if self.contrast else None,
            encoder=self.encoder,
            stop_words=self.stop_words,
            seed=self.seed,
            using=using,
        )
        found = outline(question)
        (quotes,) = summaries_of_outlines(scope, [None], [found], notes=scope.notes, contrast=self.contrast)
        if using:
            found = with_unmatched(found, using)
            nearest = None
        else:
            widened = found.labeller.widen(scope, found.labels) if found.labeller else found.labels
            nearest = Labels.of(scope, widened)
        trend = Trend.of(scope, found.labels, len(found.lines))
        return Topics(
            _topics=found.lines,
            _quotes=quotes,
            _labels=Labels.of(scope, found.labels + np.int16(1)),
            _nearest=nearest,
            _labeller=found.labeller,
            _trend=trend,
            _overlaps=trend.overlaps(scope, found.labels, found.matches),
            _zone=scope.corpus.timezone,
            _origin=scope.corpus.origin,
            _asker=replace(self, contrast=False),
            _repeats=scope.repeats,
            _corpus=scope.corpus,
        )


def topics(
    tweets: Tweets,
    k: int | None = None,
    *,
    using: Using | None = None,
    encoder: Encoder | None = None,
    contrast: bool = False,
    stop_words: StopWords = "auto",
    seed: int = 0,
    **options: Unpack[Narrowing],
) -> Topics:
    """Find what the posts are about, write each subject down as a search, and give each post its topic.

    Args:
        tweets: A `Corpus`, or anything that `read` takes.
        k: Put the subjects in so many groups, at most 500. By default each subject is a topic.
        using: Your own topics instead: a file that `Topics.save` wrote, or a dict from names to searches.
        encoder: A function from a list of texts to a vector for each. It groups a sample, in place of word vectors.
        contrast: Find the topics that these posts have and the rest of the input does not.
        stop_words, seed: As for `summarize`.

    Other keywords are those of every verb: `about`, `where`, `since`, `until`, and those of `read`.
    """
    if encoder is not None and not callable(encoder):
        raise InputError(f"encoder must be a function from a list of texts to vectors, not a {type(encoder).__name__}")
    stop_words = stop_words if stop_words is None or isinstance(stop_words, str) else list(stop_words)
    read_stop_words(stop_words)
    seed = whole_number("seed", seed, least=0)
    contrast = true_or_false("contrast", contrast)
    asker = _TopicOptions(encoder=encoder, stop_words=stop_words, seed=seed, contrast=contrast)
    k = _topic_count(k)
    listed = own_topics(using, k=k, encoder=encoder, contrast=contrast)
    return asker.topics(narrow(tweets, **options), k, listed)
