"""From a source's own fields to the six columns."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.errors import InputError
from fastsum.io.columns import RETWEETED, Column, blank_to_null, keep_where, longest
from fastsum.io.layouts import USUAL, Layout, Names, find_layout, split_choice
from fastsum.io.schema import COLUMNS, LONGEST_POST, TYPES, ReadOptions, log
from fastsum.io.times import Clock
from fastsum.io.values import as_counts, as_text, joined, stated

_OPTIONS = {
    "text": "text",
    "created_at": "time",
    "user": "user",
    "id": "id",
    "followers": "followers",
    "retweets": "retweets",
}
_TIME_OF_DAY = r"[1-9]\d?:\d\d|:[1-9]\d|:\d[1-9]|^\d{9}"
_MOST_LISTED = 100
_LATE_NAMES = 4
_UNREAD_SHARE = 0.05


def listing(names: Sequence[str]) -> str:
    """Names for a message, the least nested first. `repr` keeps control characters off the terminal."""
    shown = [repr(name[:60]) for name in sorted(names, key=lambda name: name.count("."))[:_MOST_LISTED]]
    return ", ".join(shown) + (f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else "") or "none"


def no_text(name: str, names: Sequence[str], text: str | None) -> InputError:
    cause = "cannot tell which column holds the text" if text is None else f"there is no column {text!r}"
    if names and all(re.search(r"\.\d+$", name) for name in names):
        return InputError(f"{name} holds a table by columns: save it from pandas with to_json(orient='records')")
    return InputError(f"{name}: {cause}: name one with --text (text=). The columns are {listing(names)}")


def _unless_cut_short(times: Column, lone: Column | None, failed: Column) -> Column:
    """Where a date with its time or zone `failed`, fewer fields would give a wrong time, unless a `lone` one has it."""
    if lone is not None:
        failed = pc.and_not(failed, pc.match_substring_regex(as_text(lone), _TIME_OF_DAY))
    return keep_where(pc.invert(failed), times)


class _Plan(NamedTuple):
    layout: Layout
    own: Names
    choices: dict[str, tuple[tuple[str, ...], ...]]


@lru_cache(maxsize=64)
def _plan(names: tuple[str, ...], text: str | None, sampled: bool) -> _Plan | None:
    if (found := find_layout(names, text)) is None:
        return None
    layout, own = found
    choices = {}
    for column in COLUMNS:
        known = [] if layout is USUAL else layout.cell(column)
        present = [choice for choice in known if own.has(choice.split(".")[0] if RETWEETED in choice else choice)]
        usual = [] if present else [choice for choice in USUAL.cell(column) if own.has(choice)]
        usual = usual[: next((at + 1 for at, choice in enumerate(usual) if "{" not in choice), None)]
        usual += ["text"] * (usual == ["full_text"] and own.has("text"))  # some tools fill it only for long posts
        late = USUAL.cell(column)[:_LATE_NAMES] if layout is USUAL else []
        cell = map(split_choice, [*known, *usual, *late] if sampled else [*present, *usual])
        spelled = (tuple(own.spell(part) if at % 2 else part for at, part in enumerate(choice)) for choice in cell)
        choices[column] = tuple(dict.fromkeys(spelled))
    return _Plan(layout, own, choices)


class Mapping:
    """How one file or frame gives the six columns.

    With `sampled`, `names` come from the first records only, so the fields that the source may yet show are read too.
    """

    def __init__(self, name: str, names: Sequence[str], options: ReadOptions, *, sampled: bool = False) -> None:
        plan = _plan(tuple(names), options.get("text"), sampled)
        if plan is None:
            raise no_text(name, names, options.get("text"))
        self.name, self.layout, self.choices = name, plan.layout, dict(plan.choices)
        self.unseen: dict[str, str] = {}
        """The options that name a field which the sample does not have."""
        for column, option in _OPTIONS.items():
            if isinstance(path := options.get(option), str):
                found = Names(names).find(path) or plan.own.find(path)
                if found is None:
                    self.unseen[option] = path
                self.choices[column] = (("", found or path, ""),)
        if not sampled:
            self.check_options(names)
        self._clock = Clock(options.get("timezone"), options.get("time_format"))
        self._used: dict[str, dict[str, None]] = {}
        self._warned: set[str] = set()
        self._times = self._unread_times = 0
        self._time_fault = self._failed = ""
        self._is_zoned = options.get("timezone") is not None

    def check_options(self, names: Sequence[str]) -> None:
        for option, path in self.unseen.items():
            raise InputError(
                f"{self.name}: there is no column {path!r} for --{option}. The columns are {listing(names)}"
            )

    def paths(self, columns: Sequence[str] = COLUMNS) -> list[str]:
        return list(dict.fromkeys(path for name in columns for choice in self.choices[name] for path in choice[1::2]))

    def post_paths(self) -> list[str]:
        """The fields that say whether a record is a post."""
        return [*self.paths(["text"]), *self.layout.only]

    def describe(self) -> str:
        """Which fields give which column: of several, the last resort."""
        used = {name: list(self._used.get(name, self.paths([name]))) for name in COLUMNS}
        last = {name: paths[-1] for name, paths in used.items() if paths}
        return ", ".join(name if path == name else f"{name}={path!r}" for name, path in last.items())

    def column(self, name: str, get: Callable[[str], Column], length: int) -> Column:
        """One of the six columns, for `length` records whose fields `get` gives."""
        result, unread, failures = None, None, list[tuple[set[str], Column]]()
        for choice in self.choices[name]:
            raw = (
                get(choice[1]) if len(choice) == 3 else joined([get(p) if at % 2 else p for at, p in enumerate(choice)])
            )
            used = self._used.setdefault(name, {})
            if raw.null_count == length:
                continue
            used[" ".join(choice[1::2])] = None
            values, fields = self._convert(name, raw), set(choice[1::2])
            for failed in (failed for more, failed in failures if fields < more):
                values = _unless_cut_short(values, raw if len(fields) == 1 else None, failed)
            if result is None:
                result = values
            else:
                result = (
                    pc.coalesce(blank_to_null(result), values, result)
                    if name == "text"
                    else pc.coalesce(result, values)
                )
            if name == "created_at" and values.null_count > raw.null_count:
                if len(fields) < 3 or not self._is_zoned:  # a zone that was given stands in for one that is unknown
                    failures.append((fields, pc.and_(values.is_null(), raw.is_valid())))
                self._failed = " ".join(choice[1::2]) if unread is None else self._failed
                unread = stated(raw) if unread is None else pc.coalesce(unread, stated(raw))
            if not result.null_count and (name != "text" or self.layout is USUAL):
                break
        if result is None:
            return pa.nulls(length, TYPES[name])
        if name == "created_at":
            self._count_times(result, unread)
        elif name == "text" and result.get_total_buffer_size() > LONGEST_POST:
            self._check_lengths(result)
        return result

    @property
    def has_ambiguous_times(self) -> bool:
        return self._clock.ambiguous

    def check_times(self, needed: bool) -> None:
        """Warn of times that could not be read, or if they are `needed` and more than a rare one, refuse them."""
        if (
            needed
            and self._time_fault
            and (self.has_ambiguous_times or self._unread_times > _UNREAD_SHARE * self._times)
        ):
            raise InputError(self._time_fault)
        if self._time_fault:
            self._warn("created_at", f"{self._time_fault}. Those posts have no time")

    def _convert(self, name: str, raw: Column) -> Column:
        if name == "created_at":
            return self._clock.read(raw)
        if name in ("followers", "retweets"):
            counts, unread = as_counts(raw)
            if unread is not None:
                self._warn(name, f"{self.name}: {name} such as {unread[:60]!r} are not counts, and are left empty")
            return counts
        try:
            text = as_text(raw)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(f"{self.name}: the {name} column holds {raw.type}, not UTF-8 text: {error}") from None
        if name == "id" and pc.any(pc.ends_with(text, ".0")).as_py():  # it has been through a float
            text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
        return self.layout.edits[name](text) if name in self.layout.edits else text

    def _count_times(self, times: Column, unread: Column | None) -> None:
        self._times += len(times) - times.null_count
        if unread is not None and len(unread := unread.filter(times.is_null()).drop_null()):
            self._times += len(unread)
            self._unread_times += len(unread)
            value, column = unread[0].as_py()[:60], self._failed
            self._time_fault = f"{self.name}: " + (
                f"cannot tell the day from the month or the year in {value!r} of the column {column!r}: "
                "give --time-format (time_format=), such as '%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'"
                if self._clock.ambiguous
                else f"cannot read times such as {value!r} in the column {column!r}: give their --time-format "
                "(time_format=) or --timezone, or another column with --time"
            )

    def _check_lengths(self, texts: Column) -> None:
        if (length := longest(texts)) > LONGEST_POST:
            raise InputError(
                f"{self.name}: a post has {length:,} bytes, and the limit is {LONGEST_POST:,}: "
                "split long documents into posts, or name another column with --text (text=)"
            )

    def _warn(self, column: str, message: str) -> None:
        if column not in self._warned:
            self._warned.add(column)
            log.warning(message)
