"""Parse the search syntax of `about=`, which is X's: a space means "and", and binds tighter than OR."""

import re
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from fastsum._util.errors import InputError
from fastsum.text.emoji import EMOJI_RUN
from fastsum.text.folding import fold

LONGEST_QUERY = 10_000  # characters
_MAX_DEPTH = 50  # parentheses

_QUOTES = '"“”„‟＂'
_INVISIBLE = r"\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"  # pasted text has them, even before a minus sign
_PIECE = re.compile(
    rf"""(?P<open>[(（]) | (?P<close>[)）]) | (?P<minus>-(?=[^\s)）]))
    | (?:(?P<operator>[A-Za-z_]{{2,}})[:：][{_INVISIBLE}]*(?=[^\s()（）]))?
      (?: [{_QUOTES}](?P<phrase>(?:\\"|[^{_QUOTES}])*)(?P<closed>[{_QUOTES}])?
        | (?![{_INVISIBLE}])(?P<word>[^\s()（）{_QUOTES}]+) )""",
    re.VERBOSE,
)
_INSTEAD = {
    "since": "use since= (--since)",
    "until": "use until= (--until)",
    "http": "to find a link, write url: before it",
    "https": "to find a link, write url: before it",
    "min_faves": "compare the input's own column with where= (--where 'likes>=100')",
    "min_replies": "compare the input's own column with where= (--where 'replies>=100')",
}
# The operators that take a value, and those that are whole as they stand, with the kind of their term.
_WITH_VALUE = ("from", "retweets_of", "min_retweets", "lang", "url")
_FLAGS = {"is:retweet": "retweet", "is:reply": "reply", "is:spam": "spam", "has:links": "links"}
_OPERATORS = f"the operators are {':, '.join(_WITH_VALUE)}:, {', '.join(_FLAGS)}"
_NO_WILDCARDS = "there are no wildcards, and a word matches its other forms anyway"
# What other search engines take for syntax, and what keyboards make of ours, in a folded word outside quotation marks.
_MISSPELLINGS = {
    r"^or$|\|": "for either word, write OR in capitals, with a space on each side",
    r"^(and|&|\+)$|&&|^\+[^\W\d]": "for both words, write only a space between them",
    r"^not$|^!": "to leave a word out, write a minus sign before it",
    r"^[-\u2010-\u2015−⁃ー]$": "to leave a word out, write a minus sign (-) with no space after it",
    r"^[-\u2010-\u2015−⁃ー]": "this dash is not a minus sign: to leave the word out, write -{rest}",
    r"(?<!\d)[,;、،]|[,;、،](?!\d)": "for both words, write only a space between them, and for either, write OR",
    r"^['`‘’‚‹›«»′「『《〈〝]": 'a phrase stands between two of the sign "',
    r"^[\[{【]": "only parentheses group the parts of a search",
    r"\*|\w\?\w": _NO_WILDCARDS,
    r"^near/\d+$|~\d+$": "there is no search for words near each other, or for similar spellings",
}


class Term(NamedTuple):
    kind: str  # "word", "phrase", an operator that takes a value, or a flag's kind
    text: str
    place: int  # where it starts in the query, from 0


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    parts: "tuple[Query, ...]"


@dataclass(frozen=True)
class Or:
    parts: "tuple[Query, ...]"


Query: TypeAlias = Term | Not | And | Or


def refusal(query: str, place: int, cause: str) -> InputError:
    """Return the error for a search that cannot be made, which shows the place in it."""
    where = f"character {place + 1} ({query[place : place + 30]!r})" if place < len(query) else "its end"
    return InputError(f"cannot search for {query[:100]!r}, at {where}: {cause}")


class _Parser:
    """A recursive descent over a search's pieces, which it takes from the end of a reversed list."""

    def __init__(self, query: str) -> None:
        self._query = query
        self._pieces = list(_PIECE.finditer(query))[::-1]

    def _refuse(self, cause: str, piece: re.Match[str] | None = None) -> InputError:
        piece = piece or (self._pieces[-1] if self._pieces else None)
        return refusal(self._query, piece.start() if piece else len(self._query), cause)

    def _next_is(self, *spellings: str) -> bool:
        return bool(self._pieces) and self._pieces[-1][0] in spellings

    def whole(self) -> Query:
        query = self._alternatives(0)
        if self._pieces:
            raise self._refuse("this parenthesis was never opened")
        return query

    def _alternatives(self, depth: int) -> Query:
        parts = [self._conjunction(depth)]
        while self._next_is("OR"):
            self._pieces.pop()
            parts.append(self._conjunction(depth))
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def _conjunction(self, depth: int) -> Query:
        parts = [self._operand(depth)]
        while self._pieces and not self._next_is("OR", ")", "）"):
            if self._next_is("AND"):
                self._pieces.pop()
            parts.append(self._operand(depth))
        return parts[0] if len(parts) == 1 else And(tuple(parts))

    def _operand(self, depth: int) -> Query:
        if not self._pieces or self._next_is("OR", "AND", ")", "）"):
            raise self._refuse("a word is missing here")
        if depth > _MAX_DEPTH:
            raise self._refuse(f"more than {_MAX_DEPTH} parentheses are open")
        piece = self._pieces.pop()
        if piece["minus"]:
            if self._next_is("-"):
                raise self._refuse("one minus sign is enough", piece)
            return Not(self._operand(depth))
        if not piece["open"]:
            return self._term(piece)
        inside = self._alternatives(depth + 1)
        if not self._pieces:
            raise self._refuse("this parenthesis is never closed", piece)
        self._pieces.pop()
        return inside

    def _term(self, piece: re.Match[str]) -> Term:
        operator = (piece["operator"] or "").lower()
        is_phrase = piece["word"] is None
        text = piece["phrase"].replace('\\"', '"') if is_phrase else piece["word"]
        if is_phrase and not piece["closed"]:
            raise self._refuse("this quotation mark is never closed", piece)
        flag = _FLAGS.get(f"{operator}:{text.lower()}")
        if flag:
            return Term(flag, "", piece.start())
        if operator and operator not in _WITH_VALUE:
            raise self._unsupported(operator, piece)
        if not is_phrase and operator != "url":  # an address may have any sign in it
            self._check_word(piece)
        if operator:
            value = re.sub(f"[{_INVISIBLE}]", "", text).strip().removeprefix("@")
            if not value and operator in ("from", "retweets_of"):
                raise self._refuse(f"{operator}: needs an account's name", piece)
            return Term(operator, value, piece.start())
        if re.search(r"\*$|(^|\s)\*\s", text):
            raise self._refuse(_NO_WILDCARDS, piece)
        return Term("phrase" if is_phrase else "word", text, piece.start())

    def _unsupported(self, operator: str, piece: re.Match[str]) -> InputError:
        cure = _INSTEAD.get(operator, f"{_OPERATORS}; to search for such words, put them in quotation marks")
        return self._refuse(f"{piece[0][:30]} is not supported: {cure}", piece)

    def _check_word(self, piece: re.Match[str]) -> None:
        """Refuse a word outside quotation marks that may have been meant as syntax."""
        if re.fullmatch("[a-z]{4,}", piece[0]) and not self._query.startswith("(", piece.end()):
            return  # a list of topics has hundreds of these
        word = fold(EMOJI_RUN.sub("\ufffd", piece[0]))  # or ‼️ would fold to a sign
        if word.endswith(":") and word[:-1] in (*_WITH_VALUE, "is", "has"):
            raise self._refuse(f"{word} needs a value, with no space before it", piece)
        if re.fullmatch("[a-z_]{2,}:", word):
            raise self._unsupported(word[:-1], piece)
        for pattern, cure in _MISSPELLINGS.items():
            if re.search(pattern, word):
                advice = cure.format(rest=piece[0][1:30])
                raise self._refuse(f"{advice} (in double quotation marks, it is plain text)", piece)
        if self._query.startswith("(", piece.end()):  # as in mask(s) and 401(k)
            raise self._refuse("write a space before the parenthesis, or put the whole in quotation marks", piece)


def parse(query: object) -> Query:
    """Return a search's tree. What cannot be parsed or is not supported is refused, with its place."""
    if not isinstance(query, str) or not query.strip():
        raise InputError(f"about must be a search such as 'masks OR ppe', not {query!r:.100}")
    if len(query) > LONGEST_QUERY:
        raise InputError(f"about has {len(query):,} characters, and the limit is {LONGEST_QUERY:,}")
    return _Parser(query).whole()


def sought_text(query: Query) -> str:
    """Return the words and phrases of a search, but for those that it rules out."""
    if isinstance(query, Term):
        return query.text if query.kind in ("word", "phrase") else ""
    if isinstance(query, Not):
        return ""
    return " ".join(filter(None, map(sought_text, query.parts)))
