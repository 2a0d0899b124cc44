"""Which posts match a parsed search."""

import re
from collections.abc import Callable, Iterable
from functools import partial, reduce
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
from fastsum.io.columns import Column, numbers, strings
from fastsum.text.hashtags import find_tags
from fastsum.text.tokenizer import Tokenizer

# A flag or a pictograph. Skin tones and variation selectors are not, so that an emoji finds all its variants.
_EMOJI = re.compile(
    "[\U0001f1e6-\U0001f1ff]{2}|[\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001f3fa\U0001f400-\U0001faff]"
)


class _Found(NamedTuple):
    """What has been found in a shard, with one pass each over its words, its tags and its accounts."""

    shard: Shard
    phrases: list[Bools]
    tags: list[Bools]
    accounts: dict[str, Int64s]  # by column: which of the names that are sought each post has, or -1


_Test: TypeAlias = Callable[[_Found], Bools]
_Part: TypeAlias = Callable[[Shard], pa.ChunkedArray]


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


def _plain_names(accounts: Column) -> Column:
    """A name matches in any letter case, and with or without its at sign."""
    return pc.ascii_ltrim(pc.utf8_lower(accounts), "@")


def _places(values: Column, sought: Iterable[str]) -> Int64s:
    return numbers(pc.index_in(values, strings(list(sought)).cast(values.type)), -1)


def _fails(test: _Test, found: _Found) -> Bools:
    return ~test(found)


def _combined(join: np.ufunc, tests: list[_Test], found: _Found) -> Bools:
    return reduce(join, (test(found) for test in tests))


def _joined(join: np.ufunc, tests: list[_Test]) -> _Test:
    return partial(_combined, join, tests)


def _has_phrase(number: int, found: _Found) -> Bools:
    return found.phrases[number]


def _has_tag(number: int, found: _Found) -> Bools:
    return found.tags[number]


def _has_account(column: str, number: int, found: _Found) -> Bools:
    return np.asarray(found.accounts[column] == number)


def _has_value(part: _Part, found: _Found) -> Bools:
    return flags(part(found.shard).is_valid())


def _has_emoji(texts: _Part, emoji: str, found: _Found) -> Bools:
    return flags(pc.match_substring_regex(texts(found.shard), emoji))  # faster than the plain search


class Search:
    """Call it, on any thread, for a flag for each post of a shard. That of an index pickles."""

    def __init__(self, corpus: Corpus, text: str, query: Query) -> None:
        self._corpus, self._text = corpus, text
        self._forms = corpus.memo("word forms", lambda: WordForms(corpus.words))
        self._phrases: list[list[Int64s]] = []
        self._tags: dict[str, int] = {}
        self._accounts: dict[str, dict[str, int]] = {}
        self._test = self._compile(query)
        self._finder = Phrases(len(corpus.words), self._phrases)
        self._columns = {name: corpus.by_shard(name) for name in [*self._accounts, *["text"] * bool(self._tags)]}

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("_corpus", "_forms")}

    def __call__(self, shard: Shard) -> Bools:
        phrases, tagged = self._finder.find(shard.tokens) if self._phrases else [], []
        if self._tags:
            tokens, names = shard.tags(self._columns["text"])
            sought = _places(names, self._tags)
            tagged = Phrases(len(names), [[np.flatnonzero(sought == tag)] for tag in self._tags.values()]).find(tokens)
        accounts = {
            column: _places(_plain_names(self._columns[column](shard)), names)
            for column, names in self._accounts.items()
        }
        return self._test(_Found(shard, phrases, tagged, accounts))

    def _compile(self, query: Query) -> _Test:
        if isinstance(query, Not):
            return partial(_fails, self._compile(query.part))
        if isinstance(query, And | Or):
            return _joined(
                np.logical_and if isinstance(query, And) else np.logical_or, [*map(self._compile, query.parts)]
            )
        if query.kind == "retweet":
            return partial(_has_value, self._corpus.by_shard("retweeted"))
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
        names = self._accounts.setdefault(column, {})
        number = names.setdefault(_plain_names(strings([name]))[0].as_py(), len(names))
        return partial(_has_account, column, number)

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
        return partial(_has_phrase, number)

    def _tag(self, tag: str) -> _Test:
        number = self._tags.setdefault(tag, len(self._tags))
        tests: list[_Test] = [partial(_has_tag, number)]
        if tag.startswith("@"):  # a retweet mentions its source, whether or not its format keeps "RT @name" in the text
            tests.append(self._account("retweeted", tag[1:]))
        return _joined(np.logical_or, tests)

    def _emoji(self, emoji: str) -> _Test:
        return partial(_has_emoji, self._corpus.by_shard("text"), emoji)
