"""`topics`."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

from fastsum._util.arguments import whole_number
from fastsum._util.errors import InputError
from fastsum.api.narrowing import Narrowing, narrow
from fastsum.api.request import Request, rest_of
from fastsum.corpus.scope import Scope
from fastsum.io import Tweets
from fastsum.methods.lines import MOST_LINES, Encoder, Question
from fastsum.methods.outline import outline
from fastsum.results.summary import Summary
from fastsum.results.topics import Topics
from fastsum.results.trend import Trend
from fastsum.text.stop_words import StopWords, read_stop_words
from fastsum.topic_model.settings import DEFAULTS

# Whoever asks for topics gets them even from few posts, where a summary would pick posts one by one.
_SETTINGS = DEFAULTS._replace(small_set=20, texts_a_line=4)


def _topic_count(k: int | None) -> int | None:
    if k is not None and (k := whole_number("k", k)) > MOST_LINES:
        raise InputError(f"k can be at most {MOST_LINES} topics, not {k:,}: zoom into a topic for finer ones")
    return k


@dataclass(frozen=True)
class _Asker:
    encoder: Encoder | None
    stop_words: StopWords
    seed: int
    contrast: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _Asker, (None, self.stop_words, self.seed)  # an encoder may be a whole neural network

    def summary(self, scope: Scope, k: int) -> Summary:
        return Request("digest", True, k, stop_words=self.stop_words, seed=self.seed).answer(scope)

    def topics(self, scope: Scope, k: int | None) -> Topics:
        against = rest_of(scope, [None]) if self.contrast else None
        asked: dict[str, Any] = {
            "against": against,
            "encoder": self.encoder,
            "stop_words": self.stop_words,
            "seed": self.seed,
        }
        found = outline(Question(scope, _topic_count(k), settings=_SETTINGS, **asked))
        (lines,) = Request("digest", True, 1, contrast=self.contrast).results(scope, [None], [found], [*scope.notes])
        corpus, trend = scope.corpus, Trend.of(scope, found.labels, len(lines))
        asker = replace(self, contrast=False)
        return Topics(lines, found.model, trend, corpus.timezone, corpus.origin, asker, scope.repeats, corpus)


def topics(
    tweets: Tweets,
    k: int | None = None,
    *,
    encoder: Encoder | None = None,
    contrast: bool = False,
    stop_words: StopWords = "auto",
    seed: int = 0,
    **options: Unpack[Narrowing],
) -> Topics:
    """Find what the posts are about, and give each post its topic.

    Args:
        tweets: A `Corpus`, or anything that `read` takes.
        k: How many topics, at most 500. By default the posts decide.
        encoder: A function from a list of texts to a vector for each. It groups a sample, in place of word vectors.
        contrast: Find the topics that these posts have and the rest of the input does not.
        stop_words, seed: As for `summarize`.

    Other keywords are those of every verb: `about`, `where`, `since`, `until`, and those of `read`.
    """
    if encoder is not None and not callable(encoder):
        raise InputError(f"encoder must be a function from a list of texts to vectors, not a {type(encoder).__name__}")
    stop_words = stop_words if stop_words is None or isinstance(stop_words, str) else list(stop_words)
    read_stop_words(stop_words)
    asker, k = _Asker(encoder, stop_words, whole_number("seed", seed, 0), contrast), _topic_count(k)
    return asker.topics(narrow(tweets, **options), k)
