"""ROUGE for posts in any script. rouge-score's own tokenizer keeps only a to z and digits."""

import html
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

import fastsum
from fastsum._util.errors import InputError
from fastsum.evaluate.extras import load
from fastsum.evaluate.measures import Score

KINDS = (*(f"rouge{n}" for n in range(1, 10)), "rougeL")
_NOT_WORDS = r"https?://[!-~]*|pic\.twitter\.com[!-~]*|@\w+|\brt\b|[\x{fe00}-\x{fe0f}]|[^\p{L}\p{M}\p{N}]"
# These scripts have no spaces, and ROUGE for them customarily counts characters.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*)"


def _words(summaries: Sequence[str | Iterable[str]], language: str | None) -> list[list[str]]:
    texts = [summary if isinstance(summary, str) else "\n".join(summary) for summary in summaries]
    folded = pa.array([unicodedata.normalize("NFKC", html.unescape(text)).casefold() for text in texts])
    spaced = pc.replace_substring_regex(pc.replace_substring_regex(folded, _NOT_WORDS, " "), _UNSPACED, r" \1 ")
    words = [text.split() for text in spaced.to_pylist()]
    if language is None:
        return words
    distinct = sorted(set(chain.from_iterable(words)))
    every, kept = (fastsum.vectorize(distinct, stop_words=stop)[0].sum(axis=1) for stop in (None, language))
    stop_words = {word for word, stopped in zip(distinct, kept < every, strict=True) if stopped}
    words = [[word for word in text if word not in stop_words] for text in words]
    with suppress(KeyError):  # the language has no stemmer
        words = list(map(Stemmer.Stemmer(language).stemWords, words))
    return words


def rouge(
    summary: str | Iterable[str],
    references: Sequence[str | Iterable[str]],
    *,
    language: str | None = None,
    kinds: Sequence[str] = ("rouge1", "rouge2"),
) -> dict[str, Score]:
    """Score a summary against each reference, and average. Each of them is one text, or a list of posts.

    Links, mentions, case and punctuation do not count.

    Args:
        language: A code such as "en": drop its stop words, and stem the rest where it has a stemmer.
        kinds: Any of "rouge1" to "rouge9", and "rougeL".
    """
    if isinstance(references, str) or not len(references):
        raise InputError("references must be a list of at least one summary: write [reference] for one")
    if not set(kinds) <= set(KINDS):
        raise InputError(f"kinds must be a list of rouge1 to rouge9 and rougeL, not {kinds!r}")
    scorer = load("rouge_score.rouge_scorer").RougeScorer(kinds, tokenizer=SimpleNamespace(tokenize=str.split))
    ours, *theirs = map(" ".join, _words([summary, *references], language))
    if not all(theirs):
        raise InputError(f"reference {theirs.index('') + 1} has no words to compare with: leave it out")
    scores = [scorer.score(reference, ours) for reference in theirs]
    return {kind: Score(*np.mean([score[kind] for score in scores], axis=0).tolist()) for kind in kinds}
