"""Which posts match a parsed search."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum.corpus.accounts import account_columns, why_unknowable
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.matches import Matches, find_matches
from fastsum.corpus.operators import OPERATORS, RowTest, has_only_operators
from fastsum.corpus.phrases import LONGEST_PHRASE, FoundPhrases, Phrases
from fastsum.corpus.query import And, Not, Or, Query, Term, parse, refusal
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.corpus.word_forms import matching_words
from fastsum.io.columns import Column, flags, numbers, strings, whole
from fastsum.text.accents import all_without_accents, without_accents
from fastsum.text.emoji import EMOJI_RUN, EmojiFinder
from fastsum.text.hashtags import find_tags
from fastsum.text.symbols import LiteralFinder, has_symbols
from fastsum.text.tokenizer import Tokenizer

_PLAIN_WORDS = re.compile("[a-z]{2,}( [a-z]{2,})*")
_TAG_SIGNS = re.compile("[#$@＃＠]")


class _ShardFindings(NamedTuple):
    """What has been found in a shard, with one pass each over its words, its tags and its accounts."""

    shard: Shard
    rows: Int64s  # those that are tested
    phrases: FoundPhrases
    tags: FoundPhrases | None
    accounts: dict[str, Int64s]  # by column: which of the names that are sought each post has, or -1


_Test: TypeAlias = Callable[[_ShardFindings], Bools]


def _spelled(tokens: Int32s, words: pa.Array) -> list[str]:
    names = words.to_pylist()
    return [names[token] for token in tokens]


def _words(text: str) -> list[str]:
    if _PLAIN_WORDS.fullmatch(text):  # a tokenizer takes long to set up, and a list of topics has hundreds of these
        return text.split()
    tokenizer = Tokenizer()
    return _spelled(tokenizer.encode(strings([f" {text}"])).ids, tokenizer.words())  # so that RT is a word


def _tags(text: str) -> list[str]:
    if _PLAIN_WORDS.fullmatch(text):
        return []
    tokens, names = find_tags(strings([f" {text}"]))
    return _spelled(tokens.ids, names)


def _has_link(piece: str) -> bool:
    """Return whether this is a link or an address, whose words the tokenizer keeps only without the dots and colons."""
    return _words(piece) != _words(re.sub("[.:]", " ", piece)) and not _tags(piece)


def _without_tag_signs(text: str) -> str:
    return " ".join(_TAG_SIGNS.sub(" ", piece) if _tags(piece) else piece for piece in text.split())


def _plain_names(accounts: Column) -> Column:
    """Return names as they are compared: in lower case, and without an at sign."""
    return pc.ascii_ltrim(pc.utf8_lower(accounts), "@")


def _places(values: Column, sought: Iterable[str]) -> Int64s:
    return numbers(pc.index_in(values, strings(list(sought)).cast(values.type)), -1)


def _fails(test: _Test, found: _ShardFindings) -> Bools:
    return ~test(found)


def _combined(join: np.ufunc, tests: list[_Test], found: _ShardFindings) -> Bools:
    return reduce(join, (test(found) for test in tests))


def _all(tests: list[_Test]) -> _Test:
    return partial(_combined, np.logical_and, tests)


def _any(tests: list[_Test]) -> _Test:
    return partial(_combined, np.logical_or, tests)


def _passes(test: RowTest, found: _ShardFindings) -> Bools:
    return test(found.shard, found.rows)


def _and_then(first: _Test, operators: _Test, found: _ShardFindings) -> Bools:
    """Test the operators on only the posts that pass `first`, since they may read the texts, which is slow."""
    passed = first(found).copy()
    if passed.any():
        passed[passed] = operators(found._replace(rows=found.rows[passed]))
    return passed


def _has_phrase(number: int, found: _ShardFindings) -> Bools:
    return found.phrases[number]


def _has_tag(number: int, found: _ShardFindings) -> Bools:
    assert found.tags is not None
    return found.tags[number][found.rows]


def _has_account(column: str, number: int, found: _ShardFindings) -> Bools:
    return np.asarray(found.accounts[column] == number)


def _is_retweet(found: _ShardFindings) -> Bools:
    return flags(found.shard.take("retweeted", found.rows).is_valid())


def _has_emoji(finder: EmojiFinder, found: _ShardFindings) -> Bools:
    return finder.find(found.shard.take("text", found.rows))


def _has_literal(finder: LiteralFinder, has_words: _Test, found: _ShardFindings) -> Bools:
    """Look for a literal in only the posts that have its words, since reading a text is slow."""
    passed = has_words(found).copy()
    if passed.any():
        passed[passed] = finder.find(whole(found.shard.take("text", found.rows[passed])))
    return passed


class _Compiler:
    """Turns searches into tests, and gathers the phrases, tags and accounts that those refer to by number."""

    def __init__(self, corpus: Corpus, *, needs_authors: bool) -> None:
        self._corpus = corpus
        self._needs_authors = needs_authors
        self.phrases: list[list[Int64s]] = []
        self.tags: dict[str, int] = {}
        self.accounts: dict[str, dict[str, int]] = {}  # by column
        self.notes: list[str] = []

    def compile(self, query: Query, text: str) -> _Test:
        """Return the test for a part of the search `text`."""
        if isinstance(query, Not):
            return partial(_fails, self.compile(query.part, text))
        if isinstance(query, And):
            return self._conjunction(query.parts, text)
        if isinstance(query, Or):
            return _any([self.compile(part, text) for part in query.parts])
        try:
            return self._term(query)
        except InputError as error:
            raise refusal(text, query.place, str(error)) from error

    def _conjunction(self, parts: tuple[Query, ...], text: str) -> _Test:
        others = [self.compile(part, text) for part in parts if not has_only_operators(part)]
        operators = [self.compile(part, text) for part in parts if has_only_operators(part)]
        if others and operators:
            return partial(_and_then, _all(others), _all(operators))
        return _all(others or operators)

    def _term(self, term: Term) -> _Test:
        if term.kind in OPERATORS:
            return self._operator(term)
        if term.kind == "retweet":
            return _is_retweet
        if term.kind in ("from", "retweets_of"):
            return self._account_term(term)
        return self._text_term(term)

    def _operator(self, term: Term) -> _Test:
        test, note = OPERATORS[term.kind](self._corpus, term.text)
        if note and note not in self.notes:
            self.notes.append(note)
        return partial(_passes, test)

    def _account_term(self, term: Term) -> _Test:
        name_column = "user" if term.kind == "from" else "retweeted"
        cause = why_unknowable(self._corpus.shards, name_column, term.text) if self._needs_authors else None
        if cause:
            raise InputError(cause)
        return _any([self._account(column, term.text) for column in account_columns(name_column, term.text)])

    def _account(self, column: str, name: str) -> _Test:
        names = self.accounts.setdefault(column, {})
        number = names.setdefault(_plain_names(strings([name]))[0].as_py(), len(names))
        return partial(_has_account, column, number)

    def _text_term(self, term: Term) -> _Test:
        """Compile text. Its words and symbols must stand together and in order. Its tags and emoji may be anywhere."""
        exact = term.kind == "phrase"
        words = _words(term.text) if _words(EMOJI_RUN.sub(" ", term.text)) else []  # a keycap is no number
        tags = _tags(term.text)
        emoji = EMOJI_RUN.findall(term.text)
        is_literal = has_symbols(_without_tag_signs(term.text))
        if any(map(_has_link, term.text.split())):
            raise InputError("links and addresses are not searched as words: for a link, write url: first")
        if not words and not tags and (is_literal or not emoji):
            raise InputError("there is no word here, and a symbol alone is not searched")
        if len(words) > LONGEST_PHRASE:
            raise InputError(f"a phrase may have {LONGEST_PHRASE} words or pairs of characters")

        tests = [self._tag(tag) for tag in tags]
        tests += [self._emoji(run, exact=exact) for run in emoji]
        is_one_tag = len(tags) == 1 and words == _words(tags[0])
        if words and not is_one_tag:
            tests.append(self._phrase(words, exact=exact or is_literal))
        has_parts = _all(tests)
        if is_literal:
            return partial(_has_literal, LiteralFinder(term.text), has_parts)
        return has_parts

    def _phrase(self, words: list[str], *, exact: bool) -> _Test:
        positions = [
            matching_words(self._corpus, word, exact=exact, starts_phrase=at == 0, ends_phrase=at == len(words) - 1)
            for at, word in enumerate(words)
        ]
        self.phrases.append(positions)
        return partial(_has_phrase, len(self.phrases) - 1)

    def _tag(self, tag: str) -> _Test:
        number = self.tags.setdefault(without_accents(tag), len(self.tags))
        tests: list[_Test] = [partial(_has_tag, number)]
        if tag.startswith("@"):  # a retweet mentions its source, whether or not its format keeps "RT @name" in the text
            tests.append(self._account("retweeted", tag[1:]))
        return _any(tests)

    def _emoji(self, run: str, *, exact: bool) -> _Test:
        return partial(_has_emoji, EmojiFinder(run, exact=exact))


class Searches:
    """Any number of searches, which share one pass over a shard. Any thread may use it. That of an index pickles."""

    def __init__(self, corpus: Corpus, texts: Sequence[str], *, needs_authors: bool = True) -> None:
        """Without `needs_authors`, `from:` finds nothing in posts that name no authors, and is not refused."""
        compiler = _Compiler(corpus, needs_authors=needs_authors)
        self._tests = [compiler.compile(parse(text), text) for text in texts]
        self._phrases = Phrases(len(corpus.words), compiler.phrases)
        self._tags = compiler.tags
        self._accounts = compiler.accounts
        self.notes = compiler.notes  # what a reader should know about the operators' answers

    def find(self, shard: Shard, rows: Int64s) -> Iterator[Bools]:
        """Yield, for each search, a flag for each of these rising rows."""
        phrases = self._phrases.find(shard.tokens_of(rows))
        tags = self._find_tags(shard) if self._tags else None
        accounts = {
            column: _places(_plain_names(shard.take(column, rows)), names) for column, names in self._accounts.items()
        }
        found = _ShardFindings(shard, rows, phrases, tags, accounts)
        return (test(found) for test in self._tests)

    def finds_any(self, shard: Shard) -> Bools:
        """Return, for each post of a shard, whether one of the searches finds it."""
        return reduce(np.logical_or, self.find(shard, np.arange(len(shard))))

    def _find_tags(self, shard: Shard) -> FoundPhrases:
        tokens, names = shard.tags()
        sought = _places(all_without_accents(names), self._tags)
        one_word_phrases = [[np.flatnonzero(sought == number)] for number in self._tags.values()]
        return Phrases(len(names), one_word_phrases).find(tokens)


def find_all(scope: Scope, searches: Sequence[str]) -> list[Matches]:
    """Return the posts that each search finds."""
    if not searches:
        return []
    return find_matches(scope, Searches(scope.corpus, searches, needs_authors=False).find, len(searches))
