"""Tell what a column holds from its first values, where its name does not say."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.columns import Column, strings
from fastsum.io.fields.layouts import USUAL, FieldNames
from fastsum.io.fields.roles import (
    is_beside_text,
    is_biography,
    is_never_text,
    is_other_time,
    is_text_name,
    is_time_name,
)
from fastsum.io.fields.times import TimeParser
from fastsum.io.schema import ReadOptions
from fastsum.io.values import as_text

Sample: TypeAlias = Callable[[list[str]], dict[str, list[str]]]
"""Gives these fields' first values as text, one for each record, and "" where there is none."""

SAMPLE_ROWS = 200
_MAX_LISTED_NAMES = 100
_LONGEST_NAME = 1000
_WORD = re.compile(r"[^\W\d_]")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")  # Thai, Chinese and the like
_BYLINE = r".*\n@\w+\n·\n.*"
_PRINTED = r"""\[?\{\s*u?['"][\w$]+['"]: ?.*|[A-Z]\w+\(\w+=.*\)"""
_IS_PRINTED = re.compile(_PRINTED, re.DOTALL)
_NOT_POSTS = re.compile(rf"(?s:{_PRINTED}|\[['\"].*\])|{_BYLINE}|https?://\S+|[\d.]+")
_LIKE_A_TIME = r".{,20}\d[-/:年 ,]|.{,4}\.\d\d?\.\d"


class NoTextError(InputError):
    """A file has no posts that can be found, as the files that describe a data set have none."""


def listing(names: Sequence[str]) -> str:
    """FieldNames for a message, the least nested first. `repr` keeps control characters off the terminal."""
    listed = sorted(names, key=lambda name: name.count("."))[:_MAX_LISTED_NAMES]
    shown = [repr(name) if len(name) <= _LONGEST_NAME else f"{name[:60]!r} (cut short)" for name in listed]
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return ", ".join(shown) + more if shown else "none"


def any_of(names: Sequence[str], option: str = "text") -> str:
    """The end of a message that leaves the choice among these fields to the user."""
    return f"the {option} may be in any of {listing(names)}: name one with --{option} ({option}=)"


def no_text(name: str, names: Sequence[str], text: str | None) -> NoTextError:
    """The error for a file with these columns, in which no text is found, or not the one that was named."""
    cause = "cannot tell which column holds the text" if text is None else f"there is no column {text!r}"
    return NoTextError(f"{name}: {cause}: name one with --text (text=). The columns are {listing(names)}")


def first_texts(columns: dict[str, Column]) -> dict[str, list[str]]:
    """A sample of columns of any type. What cannot be text, such as an image, counts as empty."""
    sample = {}
    for name, column in columns.items():
        first = column.slice(0, SAMPLE_ROWS)
        try:
            sample[name] = [text or "" for text in as_text(first).to_pylist()]
        except (pa.ArrowException, UnicodeError):
            sample[name] = [""] * len(first)
    return sample


def _share(values: Sequence[str], test: Callable[[str], object]) -> float:
    """The share of the values that pass a test, among those that are not empty."""
    filled = list(filter(None, values))
    return sum(bool(test(value)) for value in filled) / max(len(filled), 1)


def _mostly(values: Sequence[str], test: Callable[[str], object]) -> bool:
    return _share(values, test) > 1 / 2


def count_distinct(values: Iterable[str]) -> int:
    return len(set(values) - {""})


def is_sentence(value: str) -> bool:
    """Whether a value has four words or more, of which at least two have letters."""
    opening = value[:400]
    words = opening.split()
    is_wordy = len(words) >= 4 and sum(bool(_WORD.search(word)) for word in words[:20]) >= 2
    if not is_wordy and len(_UNSPACED.findall(opening)) < 8:
        return False
    has_few_digits = 4 * sum(map(str.isdigit, opening)) < sum(map(len, words))
    return has_few_digits and not _NOT_POSTS.fullmatch(value)


def is_prose(values: Sequence[str]) -> bool:
    """Whether most values are sentences, and they vary as a page's title or an app's name does not."""
    filled = sum(map(bool, values))
    return count_distinct(values) >= min(filled, max(2, filled / 10)) and _mostly(values, is_sentence)


def could_be_posts(name: str, values: Sequence[str]) -> bool:
    """Whether a field may be the text, though it need not be prose: most comments are shorter than a sentence."""
    if is_beside_text(name) or holds_no_posts(values):
        return False
    has_words = _mostly(values, _WORD.search) and any(" " in value or not value.isascii() for value in values)
    return _share(values, is_sentence) >= 1 / 4 or (is_text_name(name) and has_words)


def fault_of_text(texts: Sequence[str]) -> str | None:
    """What makes it doubtful that these are the first records' posts, in words for a message."""
    counts = Counter(texts)
    if 2 * counts.pop("", 0) > len(texts):
        return "is empty in most of the first records"
    repeated = sum(count for text, count in counts.items() if count > 1 and not re.search("(?m)^RT @", text))
    return "repeats in most of the first records" if len(texts) > 2 and 2 * repeated > len(texts) else None


def rivals_of_text(texts: Sequence[str], others: dict[str, list[str]]) -> list[str]:
    """The fields that have words of their own for most of the records, and clearly more of them than the text."""
    min_distinct = max(len(texts) // 2 + 1, 1.5 * count_distinct(texts))
    varied = [name for name, values in others.items() if count_distinct(values) >= min_distinct]
    return [name for name in varied if could_be_posts(name, others[name])]


def is_printed(values: Sequence[str]) -> bool:
    """Whether the values are whole records, as Python prints them or as JSON."""
    return _mostly(values, _IS_PRINTED.fullmatch)


def holds_no_posts(values: Sequence[str]) -> bool:
    """Whether a column holds bylines, links, numbers or printed records, whatever its name."""
    return _mostly(values, _NOT_POSTS.fullmatch)


def _lists_accounts(names: FieldNames) -> bool:
    """Whether a table counts followers and no reposts, and names no biography, so that its `description` is one."""
    has_followers = any(map(names.has, USUAL.cell("followers")))
    has_retweets = any(map(names.has, USUAL.cell("retweets")))
    return has_followers and not has_retweets and not any(map(is_biography, names.all))


def prose_columns(columns: dict[str, list[str]]) -> list[str]:
    """The columns that could be the text. Of titles alone, even short ones will do."""
    names = FieldNames(columns)
    biography = names.find("description") if _lists_accounts(names) else None
    prose = [name for name in columns if name != biography and not is_never_text(name) and is_prose(columns[name])]
    return prose or [name for name in columns if name.lower() == "title"]


def are_times(values: Column, options: ReadOptions, *, ambiguous: bool = False) -> bool:
    """Whether most of the values can be read as times, or with `ambiguous`, could be if the dates' order were known."""
    parser = TimeParser("UTC" if ambiguous else options.get("timezone"), options.get("time_format"))
    read = len(values) - parser.read(values).null_count
    return 2 * read > len(values) - values.null_count or (ambiguous and parser.ambiguous)


def time_columns(columns: dict[str, list[str]], options: ReadOptions, *, ambiguous: bool) -> list[str]:
    """The columns that could be the posts' times. Those that most records have go first, then those with a clock."""

    def fits(name: str, values: list[str]) -> bool:
        pattern = rf"{_LIKE_A_TIME}|\d{{9}}" if is_time_name(name) else _LIKE_A_TIME  # an id can look like seconds
        if is_other_time(name) or not _mostly(values, re.compile(pattern).match):
            return False
        return are_times(strings(list(filter(None, values))), options, ambiguous=ambiguous)

    fitting = [name for name, values in columns.items() if fits(name, values)]
    filled = [name for name in fitting if 2 * columns[name].count("") < len(columns[name])] or fitting
    return [name for name in filled if any(re.search(r":\d\d|\d{9}", value) for value in columns[name])] or filled
