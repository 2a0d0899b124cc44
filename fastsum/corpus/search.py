"""Which posts match a parsed search."""

import re
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int32s, Int64s
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.phrases import LONGEST_PHRASE, Phrases
from fastsum.corpus.query import And, Not, Or, Query, Term, refusal
from fastsum.corpus.shard import Shard
from fastsum.corpus.where import flags
from fastsum.corpus.word_forms import WordForms
from fastsum.io.columns import strings
from fastsum.text.hashtags import find_tags
from fastsum.text.tokenizer import Tokenizer

# A flag, or a pictograph with those that are joined to it. Skin tones and variation selectors are left open.
_EMOJI = re.compile(
    "[\U0001f1e6-\U0001f1ff]{2}|[\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001f3fa\U0001f400-\U0001faff]"
)


class _Found(NamedTuple):
    """What one pass over a shard's words, and one over its tags, has found."""

    shard: Shard
    phrases: list[Bools]
    tags: list[Bools]


_Test: TypeAlias = Callable[[_Found], Bools]


def _spelled(tokens: Int32s, words: pa.Array) -> list[str]:
    names = words.to_pylist()
    return [names[token] for token in tokens]


def _words(text: str) -> list[str]:
    tokenizer = Tokenizer()
    return _spelled(tokenizer.encode(strings([f" {text}"])).ids, tokenizer.words())  # so that RT is a word


def _tags(text: str) -> list[str]:
    tokens, names = find_tags(strings([f" {text}"]))
    return _spelled(tokens.ids, names)


def _is_one_character(word: str) -> bool:
    """Whether this is a single character, with its marks, of a script that is split into pairs."""
    return not word.isascii() and _words(3 * word) == [2 * word, 2 * word]


def _joined(join: np.ufunc, tests: list[_Test]) -> _Test:
    return lambda found: reduce(join, (test(found) for test in tests))


class Search:
    """Call it, on any thread, for a flag for each post of a shard."""

    def __init__(self, corpus: Corpus, text: str, query: Query) -> None:
        self._corpus, self._text = corpus, text
        self._forms = corpus.memo("word forms", lambda: WordForms(corpus.words))
        self._phrases: list[list[Int64s]] = []
        self._tags: list[str] = []
        self._test = self._compile(query)
        self._finder = Phrases(len(corpus.words), self._phrases)
        self._texts = corpus.by_shard("text") if self._tags else None

    def __call__(self, shard: Shard) -> Bools:
        tagged = []
        if self._texts:
            tokens, names = shard.tags(self._texts)
            numbers = (np.flatnonzero(flags(pc.equal(names, tag))) for tag in self._tags)
            tagged = Phrases(len(names), [[number] for number in numbers]).find(tokens)
        return self._test(_Found(shard, self._finder.find(shard.tokens) if self._phrases else [], tagged))

    def _compile(self, query: Query) -> _Test:
        if isinstance(query, Not):
            test = self._compile(query.part)
            return lambda found: ~test(found)
        if isinstance(query, And | Or):
            return _joined(
                np.logical_and if isinstance(query, And) else np.logical_or, [*map(self._compile, query.parts)]
            )
        if query.kind == "retweet":
            accounts = self._corpus.by_shard("retweeted")
            return lambda found: flags(accounts(found.shard).is_valid())
        if query.kind == "from":
            users = self._corpus.by_shard("user")
            if self._corpus.shards and all(users(shard).null_count == len(shard) for shard in self._corpus.shards):
                raise refusal(
                    self._text, query.place, "these posts name no authors: name their column with user= (--user)"
                )
        if query.kind in ("from", "retweets_of"):
            return self._account("user" if query.kind == "from" else "retweeted", query.text)
        return self._text_term(query)

    def _account(self, column: str, name: str) -> _Test:
        """A name matches in any letter case, and with or without its at sign."""
        accounts, name = self._corpus.by_shard(column), pc.utf8_lower(name).as_py()
        spellings = strings([name, f"@{name}"])
        return lambda found: flags(pc.is_in(pc.utf8_lower(accounts(found.shard)), spellings))

    def _text_term(self, term: Term) -> _Test:
        """A term's words must stand together and in order. Its tags and emoji may be anywhere in the post."""
        words, tags, emoji = _words(term.text), _tags(term.text), _EMOJI.findall(term.text)
        for piece in term.text.split():
            if any(map(str.isalnum, piece)) and not _words(piece) and not _tags(piece):
                raise refusal(self._text, term.place, "links and addresses are not searched")
        if not (words or tags or emoji):
            raise refusal(self._text, term.place, "there is no word here, and punctuation is not searched")
        if len(words) > LONGEST_PHRASE:
            raise refusal(self._text, term.place, f"a phrase may have {LONGEST_PHRASE} words or pairs of characters")
        tests = [*map(self._tag, tags), *map(self._emoji, emoji)]
        if words and not (len(tags) == 1 and words == _words(tags[0])):
            tests.append(self._phrase(words, by_stem=term.kind == "word"))
        return _joined(np.logical_and, tests)

    def _phrase(self, words: list[str], by_stem: bool) -> _Test:
        def forms(at: int) -> Int64s:
            if _is_one_character(words[at]):  # at either end of a phrase, the post's text may run on beyond it
                return self._forms.with_part(words[at], first=at == len(words) - 1, last=at == 0)
            return self._forms.same_stem(words[at], self._corpus.language) if by_stem else self._forms.exact(words[at])

        number = len(self._phrases)
        self._phrases.append(list(map(forms, range(len(words)))))
        return lambda found: found.phrases[number]

    def _tag(self, tag: str) -> _Test:
        number = len(self._tags)
        self._tags.append(tag)
        tests: list[_Test] = [lambda found: found.tags[number]]
        if tag.startswith("@"):  # a retweet mentions its source, whether or not its format keeps "RT @name" in the text
            tests.append(self._account("retweeted", tag[1:]))
        return _joined(np.logical_or, tests)

    def _emoji(self, emoji: str) -> _Test:
        texts = self._corpus.by_shard("text")
        return lambda found: flags(pc.match_substring_regex(texts(found.shard), emoji))  # faster than the plain one
