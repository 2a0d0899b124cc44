"""From a source's own fields to the six columns."""

import ast
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.errors import InputError
from fastsum.io.columns import Column, blank_to_null, keep_where, longest
from fastsum.io.fields.contents import Sample, any_of, listing
from fastsum.io.fields.layouts import TRUE, USUAL
from fastsum.io.fields.marks import PLACEHOLDER, is_placeholder
from fastsum.io.fields.matching import Get, Matching, chosen_values
from fastsum.io.fields.omissions import Screen
from fastsum.io.fields.times import Clock
from fastsum.io.notices import Screened
from fastsum.io.schema import COLUMNS, LONGEST_POST, RELATED_IDS, ReadOptions, log, nulls
from fastsum.io.values import as_counts, as_text, edited, matches, retweeted_in, stated

_BYTES = r"""(?s)^(b'.*'|b".*")$"""
_UNREAD_SHARE = 0.05


def _decoded(printed: str) -> str:
    """The text of what Python prints for bytes."""
    with suppress(ValueError, SyntaxError, AttributeError), warnings.catch_warnings(action="ignore"):
        return str(ast.literal_eval(printed).decode())
    return printed


class Mapping(Matching):
    """How one file or frame gives the six columns: it converts the fields that have been matched to them."""

    def __init__(
        self, name: str, names: Sequence[str], sample: Sample, options: ReadOptions, sampled: bool = False
    ) -> None:
        self._clock = Clock(options.get("timezone"), options.get("time_format"))
        super().__init__(name, names, sample, options, sampled)
        if not sampled:
            self.check_options(names)
        self.wrapper = self.own.wrapper
        self._used: dict[str, dict[str, None]] = {}
        self._warned: set[str] = set()
        self._times = self._unread_times = 0
        self._time_fault = self._failed = ""
        if self.rival_times:
            self._clock.ambiguous = True
            self._time_fault = f"{name}: {any_of(self.rival_times, 'time')}"
        first = self.first_texts
        self.has_only_names = len(first) > 1 and all(text.isascii() and " " not in text for text in first)
        self._has_bytes = any(re.match(_BYTES, text) for text in first)
        has_removed = any(map(PLACEHOLDER.holds, first))
        private = bool(options.get("private"))
        self.screen = Screen(self.layout, self.own, names, self.paths(["text"]), has_removed, private, sampled)

    def check_options(self, names: Sequence[str]) -> None:
        for option, path in self.unseen.items():
            raise InputError(
                f"{self.name}: there is no column {path!r} for --{option}. The columns are {listing(names)}"
            )

    def describe(self) -> str:
        """Which fields give which column: of several, the last resort."""
        used = {name: list(self._used.get(name, self.paths([name]))) for name in COLUMNS}
        last = {name: paths[-1] for name, paths in used.items() if paths}
        told = f"; {' and '.join(self.guessed)} told from the values" * bool(self.guessed)
        return ", ".join(name if path == name else f"{name}={path!r}" for name, path in last.items()) + told

    def screened(self, get: Get, length: int, more: Sequence[str] = ()) -> Screened:
        """`get` gives the fields in `screen.paths` and `more`, and those of the id."""
        return self.screen.apply(get, partial(self.column, "id", get, length), length, more)

    def column(self, name: str, get: Get, length: int) -> Column:
        """One of `FIELDS`, for `length` records whose fields `get` gives."""
        result = self._first_valid(name, get, length)
        if name == "created_at" and self.choices["received"] and self._options.get("time") is None:
            received = self._first_valid("received", get, length)
            return pc.if_else(pc.less(received, result).fill_null(False), received, result)
        if name == "retweeted" and (self.choices["original"] or self.choices["flag"]):
            return self._with_unnamed(result, get, length)
        if name == "text" and (removed := is_placeholder(result)).any():  # it may not have been screened
            return keep_where(~removed, result)
        return result

    def _with_unnamed(self, names: Column, get: Get, length: int) -> Column:
        """A record may show a retweet and not name the account. Its own text, which the original's replaces, may."""
        flags = matches(self._first_valid("original", get, length), "")
        for choice in self.choices["flag"]:
            flags |= matches(get(choice[1]), TRUE)
        if not (flags := flags & ~matches(names, "")).any():
            return names
        own = [retweeted_in(as_text(get(path))) for path in self.paths(["text"])[::-1] if self.choices["original"]]
        return pc.if_else(flags, pc.coalesce(names, *own, ""), names)

    def _first_valid(self, name: str, get: Get, length: int) -> Column:
        result, unread, used = None, None, self._used.setdefault(name, {})
        for choice in self.choices[name]:
            if get(choice[1]).null_count == length or (raw := chosen_values(choice, get)).null_count == length:
                continue
            used[" ".join(choice[1::2])] = None
            values = self._convert(name, raw)
            if name == "text" and result is not None:
                result = pc.coalesce(blank_to_null(result), values, result)
            else:
                result = values if result is None else pc.coalesce(result, values)
            if name == "created_at" and values.null_count > raw.null_count:
                self._failed = " ".join(choice[1::2]) if unread is None else self._failed
                unread = stated(raw) if unread is None else pc.coalesce(unread, stated(raw))
            if not result.null_count and (name != "text" or self.layout is USUAL):
                break
        if result is None:
            return nulls(length, "created_at" if name == "received" else name)
        if name == "created_at":
            self._count_times(result, unread)
        return result

    @property
    def has_ambiguous_times(self) -> bool:
        return self._clock.ambiguous and bool(self._time_fault)

    def check_times(self, needed: bool) -> None:
        """Warn of times that could not be read, or if they are `needed` and more than a rare one, refuse them."""
        if needed and (self.has_ambiguous_times or self._unread_times > _UNREAD_SHARE * self._times):
            raise InputError(self._time_fault)
        if self._time_fault:
            self._warn("created_at", f"{self._time_fault}. Those posts have no time")

    def _convert(self, name: str, raw: Column) -> Column:
        if name in ("created_at", "received"):
            return self._clock.read(raw)
        if name in ("followers", "retweets"):
            counts, unread = as_counts(raw)
            if unread is not None:
                self._warn(name, f"{self.name}: {name} such as {unread[:60]!r} are not counts, and are left empty")
            return counts
        try:
            text = stated(raw) if name in ("retweeted", "original") else as_text(raw)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(f"{self.name}: the {name} column holds {raw.type}, not UTF-8 text: {error}") from None
        if (
            name in ("id", *RELATED_IDS)
            and not pa.types.is_integer(raw.type)
            and pc.any(pc.ends_with(text, ".0")).as_py()
        ):
            text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")  # it has been through a float
        if name in ("text", "user") and self._has_bytes:
            text = edited(text, _BYTES, _decoded)
        return self.layout.cleaning[name](text) if name in self.layout.cleaning else text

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

    def check_lengths(self, texts: Column) -> None:
        if texts.get_total_buffer_size() > LONGEST_POST and (length := longest(texts)) > LONGEST_POST:
            raise InputError(
                f"{self.name}: a post has {length:,} bytes, and the limit is {LONGEST_POST:,}: "
                "split long documents into posts, or name another column with --text (text=)"
            )

    def _warn(self, column: str, message: str) -> None:
        if column not in self._warned:
            self._warned.add(column)
            log.warning(message)
