"""A user's own topics, each a name and a search, and their TOML file. docs/own-topics.md has its format."""

import os
import re
import tomllib
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from fastsum._util.errors import InputError
from fastsum._util.wording import readable
from fastsum.corpus.query import parse
from fastsum.io import atomic_path

Using: TypeAlias = str | os.PathLike[str] | Mapping[str, str]
_Keys: TypeAlias = tuple[str | int, ...]  # the way to a value in a TOML document

VERSION = 1
MAX_TOPICS = 500
_MAX_BYTES = 1_000_000
_LONGEST_NAME = 200
_EXAMPLE = "each topic is three lines: [[topic]], name = 'Masks' and search = 'masks OR ppe'"
_HEADER = f"""\
# Topics for fastsum's --using. Rename, reorder, drop or add them. To merge two, join their searches with OR.
# A post counts for every search that finds it, and is labelled with the first of them.
# fastsum saves topics in the order in which it labels posts, so not always by size, as it prints them.
version = {VERSION}
"""


class OwnTopics(NamedTuple):
    """Topics in the user's order. `source` and `text` are the name and the contents of their file, if they have one."""

    names: list[str]
    searches: list[str]
    source: str = "using"
    text: str = ""

    def refusal(self, keys: _Keys, cause: object) -> InputError:
        """Return the error for a mistake in the value that these keys lead to."""
        line = f", line {_line_of(self.text, keys)}" if self.text else ""
        return InputError(f"{self.source}{line}: {cause}")

    def check_searches(self, check: Callable[[str], object]) -> None:
        """Refuse the first search for which `check` raises an error."""
        for number, (name, search) in enumerate(zip(self.names, self.searches, strict=True)):
            try:
                check(search)
            except InputError as error:
                raise self.refusal(("topic", number, "search"), f"in the topic {name!r}, {error}") from error


def _is_begun(lines: list[str], keys: _Keys, count: int) -> bool:
    """Return whether the statement that gives these keys a value begins within the first `count` lines."""
    for stop in range(count, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):  # the cut is inside a value of several lines
            value: Any = tomllib.loads("\n".join(lines[:stop]))
            break
    try:
        for key in keys:
            value = value[key]
    except LookupError:
        return False
    return True


def _line_of(text: str, keys: _Keys) -> int:
    """Return the line that gives these keys a value. tomllib keeps no places, so it is asked about ever fewer lines."""
    lines = text.split("\n")
    return max(1, bisect_left(range(len(lines)), True, key=partial(_is_begun, lines, keys)))


def _checked(topics: OwnTopics) -> OwnTopics:
    if not topics.names:
        raise InputError(f"{topics.source} has no topics")
    if len(topics.names) > MAX_TOPICS:
        raise topics.refusal(("topic", MAX_TOPICS), f"there can be at most {MAX_TOPICS} topics")
    for number, (name, search) in enumerate(zip(topics.names, topics.searches, strict=True)):
        if not isinstance(name, str) or not name.strip() or len(name) > _LONGEST_NAME:
            cause = f"a name must be a text of 1 to {_LONGEST_NAME} characters, not {name!r:.100}"
            raise topics.refusal(("topic", number, "name"), cause)
        if name in topics.names[:number]:
            cause = f"two topics are called {name!r}: rename one, or join their searches with OR"
            raise topics.refusal(("topic", number, "name"), cause)
        if not isinstance(search, str) or not search.strip():
            cause = f"the search of {name!r} must be a text such as 'masks OR ppe', not {search!r:.100}"
            raise topics.refusal(("topic", number, "search"), cause)
    topics.check_searches(parse)
    return topics


def _read_text(path: str) -> str:
    file = Path(path).expanduser()
    if not file.exists() or file.is_dir():
        raise InputError(f"there is no topics file {path}: 'fastsum topics FILE --save topics.toml' writes one")
    with file.open("rb") as stream:
        data = stream.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise InputError(f"{path} is too large for a topics file, which has at most {_MAX_BYTES:,} bytes")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: a topics file must be text that is saved as UTF-8") from error


def _parsed(path: str, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        numbered = re.match(r"line (\d+)", place)
        line = numbered[1] if numbered else text.rstrip().count("\n") + 1
        raise InputError(
            f"{path}, line {line}: this is not TOML ({cause}): {_EXAMPLE}, with straight quotation marks, "
            "and with ''' at each end of a text that has an apostrophe"
        ) from error


def _read_file(path: str) -> OwnTopics:
    text = _read_text(path)
    document = _parsed(path, text)
    topics = OwnTopics(names=[], searches=[], source=path, text=text)
    version = document.pop("version", 1)
    if type(version) is not int or version != VERSION:
        cause = f"this fastsum reads version {VERSION} of topics files, not {version!r:.100}: a newer one may read it"
        raise topics.refusal(("version",), cause)
    tables = document.pop("topic", [])
    if document:
        unknown = next(iter(document))
        raise topics.refusal((unknown,), f"{unknown!r:.100} is unknown here: {_EXAMPLE}")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise topics.refusal(("topic",), f"topic needs two brackets on each side: {_EXAMPLE}")

    for number, table in enumerate(tables):
        for key in table:
            if key not in ("name", "search"):
                raise topics.refusal(("topic", number, key), f"a topic has a name and a search, and no {key!r:.100}")
        for key in ("name", "search"):
            if key not in table:
                raise topics.refusal(("topic", number), f"this topic has no {key}: {_EXAMPLE}")
    return topics._replace(names=[table["name"] for table in tables], searches=[table["search"] for table in tables])


def read_topics(using: Using | None) -> OwnTopics | None:
    """Return the topics of a file or of a dict from names to searches. A mistake in a file is refused with its line."""
    if using is None:
        return None
    if isinstance(using, Mapping):
        return _checked(OwnTopics(list(using), list(using.values())))
    if not isinstance(using, str | os.PathLike):
        raise InputError(f"using must be a topics file's path or a dict from names to searches, not {using!r:.100}")
    return _checked(_read_file(os.fspath(using)))


def _toml_string(text: str) -> str:
    """Return a literal string where TOML has one, so that a phrase's quotation marks need no backslashes."""
    if text.isprintable() and "'''" not in text:
        return f"'''{text}'''" if "'" in text else f"'{text}'"
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda match: f"\\u{ord(match[0]):04x}", text)
    return f'"{escaped}"'


def check_topics_path(path: str | os.PathLike[str]) -> None:
    if not os.fspath(path).lower().endswith(".toml"):
        raise InputError(f"a topics file is TOML, so its name must end in .toml, unlike {os.fspath(path)}")


def write_topics(path: str | os.PathLike[str], topics: OwnTopics, comments: Sequence[str]) -> None:
    """Write a topics file atomically, with a comment above each topic."""
    check_topics_path(path)
    tables = [
        f"\n# {readable(comment)}\n[[topic]]\nname = {_toml_string(name)}\nsearch = {_toml_string(search)}\n"
        for name, search, comment in zip(topics.names, topics.searches, comments, strict=True)
    ]
    with atomic_path(path) as temporary:
        temporary.write_text(_HEADER + "".join(tables), "utf-8")
