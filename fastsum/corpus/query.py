"""Parse the search syntax of `about=`, which is X's: a space means "and", and binds tighter than OR."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from fastsum._util.errors import InputError

LONGEST_QUERY = 10_000  # characters
DEEPEST = 50  # parentheses

_PIECE = re.compile(
    r"""(?P<open>[(（]) | (?P<close>[)）]) | (?P<minus>-(?=[^\s)）]))
    | (?:(?P<operator>[A-Za-z_]{2,}):(?=[^\s()（）]))?
      (?: ["“„](?P<phrase>(?:\\"|[^"“”])*)(?P<closed>["“”])? | (?P<word>[^\s()（）"“„]+) )""",
    re.VERBOSE,
)
_INSTEAD = {
    "lang": "use where= (--where lang=en)",
    "since": "use since= (--since)",
    "until": "use until= (--until)",
    "http": "links are not searched",
    "https": "links are not searched",
}
_OPERATORS = "the operators are from:, retweets_of: and is:retweet"


class Term(NamedTuple):
    kind: Literal["word", "phrase", "from", "retweets_of", "retweet"]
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
    where = f"character {place + 1} ({query[place : place + 30]!r})" if place < len(query) else "its end"
    return InputError(f"cannot search for {query[:100]!r}, at {where}: {cause}")


class _Parser:
    def __init__(self, query: str) -> None:
        self._query, self._pieces = query, list(_PIECE.finditer(query))[::-1]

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
        if depth > DEEPEST:
            raise self._refuse(f"more than {DEEPEST} parentheses are open")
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
        text, operator = piece["word"] or piece["phrase"], (piece["operator"] or "").lower()
        if piece["word"] is None and not piece["closed"]:
            raise self._refuse("this quotation mark is never closed", piece)
        if operator == "from" or operator == "retweets_of":
            if not (name := text.strip().removeprefix("@")):
                raise self._refuse(f"{operator}: needs an account's name", piece)
            return Term("from" if operator == "from" else "retweets_of", name, piece.start())
        if (operator, text.lower()) == ("is", "retweet"):
            return Term("retweet", "", piece.start())
        if operator:
            cure = _INSTEAD.get(operator, f"{_OPERATORS}; to search for such words, put them in quotation marks")
            raise self._refuse(f"{piece[0][:30]} is not supported: {cure}", piece)
        if text.lower() in ("from:", "retweets_of:", "is:") and piece["word"]:
            raise self._refuse(f"{text} needs a value, with no space before it", piece)
        if piece["word"] in ("or", "Or", "NOT"):
            meant = "a minus sign before a word" if text == "NOT" else "OR in capitals"
            raise self._refuse(f"write {meant}, or put {text} in quotation marks to search for it", piece)
        if text.endswith("*") or re.search(r"(^|\s)\*(\s|$)", text):
            raise self._refuse("there are no wildcards: a word matches its other forms anyway", piece)
        return Term("word" if piece["word"] else "phrase", text, piece.start())


def parse(query: object) -> Query:
    """Refuses what it cannot parse or does not support, and names the place."""
    if not isinstance(query, str) or not query.strip():
        raise InputError(f"about must be a search such as 'masks OR ppe', not {query!r:.100}")
    if len(query) > LONGEST_QUERY:
        raise InputError(f"about has {len(query):,} characters, and the limit is {LONGEST_QUERY:,}")
    return _Parser(query).whole()
