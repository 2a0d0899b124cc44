"""Tell what a column holds from its first values, where its name does not say."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.columns import Column, strings
from fastsum.io.fields.times import Clock
from fastsum.io.values import as_text

Sample: TypeAlias = Callable[[list[str]], dict[str, list[str]]]
"""Gives these fields' first values as text, without the empty ones."""

SAMPLE_ROWS = 200
_MOST_LISTED = 100
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")  # Thai, Chinese and the like
_BYLINE = r".*\n@\w+\n·\n.*"
_PRINTED = r"""\[?\{\s*u?['"][\w$]+['"]: ?.*|[A-Z]\w+\(\w+=.*\)"""
_IS_PRINTED = re.compile(_PRINTED, re.DOTALL)
_NOT_POSTS = re.compile(rf"(?s:{_PRINTED}|\[['\"].*\])|{_BYLINE}|https?://\S+|[\d.]+")
_OTHER_TIMES = r"(?i)user|account|author|join|profile|updat|edit|modif|collect|scrap|crawl|retriev|quot|retweet|birth"


class NoTextError(InputError):
    """A file has no posts that can be found, as the files that describe a data set have none."""


def listing(names: Sequence[str]) -> str:
    """Names for a message, the least nested first. `repr` keeps control characters off the terminal."""
    shown = [repr(name[:60]) for name in sorted(names, key=lambda name: name.count("."))[:_MOST_LISTED]]
    return ", ".join(shown) + (f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else "") or "none"


def no_text(name: str, names: Sequence[str], text: str | None) -> NoTextError:
    cause = "cannot tell which column holds the text" if text is None else f"there is no column {text!r}"
    return NoTextError(f"{name}: {cause}: name one with --text (text=). The columns are {listing(names)}")


def first_texts(columns: dict[str, Column]) -> dict[str, list[str]]:
    """A sample of columns of any type. What cannot be text, such as an image, counts as empty."""
    sample: dict[str, list[str]] = {name: [] for name in columns}
    for name, column in columns.items():
        with suppress(pa.ArrowException, UnicodeError):
            sample[name] = [text for text in as_text(column.slice(0, SAMPLE_ROWS)).to_pylist() if text]
    return sample


def _mostly(values: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(value)) for value in values) > len(values)


def is_sentence(value: str) -> bool:
    words = value[:400].split()
    wordy = len(words) >= 4 or len(_UNSPACED.findall(value[:400])) >= 8
    return wordy and 4 * sum(map(str.isdigit, value[:400])) < sum(map(len, words)) and not _NOT_POSTS.fullmatch(value)


def is_prose(values: Sequence[str]) -> bool:
    """Whether most values are sentences, and they vary as a page's title or an app's name does not."""
    return _mostly(values, is_sentence) and len(set(values)) >= min(len(values), max(2, len(values) / 10))


def is_printed(values: Sequence[str]) -> bool:
    """Whether the values are whole records, as Python prints them or as JSON."""
    return _mostly(values, _IS_PRINTED.fullmatch)


def holds_no_posts(values: Sequence[str]) -> bool:
    """Whether a column holds bylines, links, numbers or printed records, whatever its name."""
    return _mostly(values, _NOT_POSTS.fullmatch)


def prose_columns(columns: dict[str, list[str]]) -> list[str]:
    """The columns that could be the text. Of titles alone, even short ones will do."""
    prose = [name for name, values in columns.items() if is_prose(values)]
    return prose or [name for name in columns if name.lower() == "title"]


def time_columns(columns: dict[str, list[str]], time_format: str | None) -> list[str]:
    """The columns that could be the posts' times. Those with a time of day go before dates."""

    def reads(name: str, values: list[str]) -> bool:
        named = re.search(r"(?i)time|date|creat|posted|publish|(\b|_)ts$", name)  # an id can look like seconds
        if not _mostly(values, re.compile(r".{,20}\d[-/:年 ,]|.{,4}\.\d\d?\.\d" + r"|\d{9}" * bool(named)).match):
            return False
        clock = Clock("UTC", time_format)
        return 2 * clock.read(strings(values)).null_count < len(values) or clock.ambiguous

    fitting = [name for name, values in columns.items() if not re.search(_OTHER_TIMES, name) and reads(name, values)]
    return [name for name in fitting if any(re.search(r":\d\d|\d{9}", value) for value in columns[name])] or fitting
