"""From a source's own fields to the six columns."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.errors import InputError
from fastsum.io.columns import Column, Get, blank_to_null, longest
from fastsum.io.fields.contents import Sample, any_of, listing
from fastsum.io.fields.layouts import TRUE, USUAL
from fastsum.io.fields.matching import Matching, chosen_values
from fastsum.io.fields.omissions import Screen
from fastsum.io.fields.times import TimeParser
from fastsum.io.fields.withdrawals import FIRST_ROUNDED
from fastsum.io.notices import NAMING_COLUMNS, Screened
from fastsum.io.schema import COLUMNS, LONGEST_POST, RELATED_IDS, ReadOptions, log, nulls
from fastsum.io.values import as_counts, as_text, edited, is_present, matches, retweeted_in, stated

_PRINTED_BYTES = r"""(?s)^(b'.*'|b".*")$"""
_MAX_UNREAD_SHARE = 0.05


def _without_zero_fraction(ids: Column) -> Column:
    """Ids as they were before they went through a float."""
    if not pc.any(pc.ends_with(ids, ".0")).as_py():
        return ids
    return pc.replace_substring_regex(ids, r"^(\d+)\.0$", r"\1")


def _decoded(printed: str) -> str:
    """The text of what Python prints for bytes."""
    with suppress(ValueError, SyntaxError, AttributeError), warnings.catch_warnings(action="ignore"):
        return str(ast.literal_eval(printed).decode())
    return printed


class ColumnMapping(Matching):
    """How one file or frame gives the six columns: it converts the fields that have been matched to them.

    As it converts, it notes which fields gave values and which times could not be read, for the messages afterwards.
    """

    def __init__(
        self, name: str, names: Sequence[str], sample: Sample, options: ReadOptions, *, sampled: bool = False
    ) -> None:
        self._time_parser = TimeParser(options.get("timezone"), options.get("time_format"))
        super().__init__(name, names, sample, options, sampled=sampled)
        if not sampled:
            self.check_options(names)
        self._used: dict[str, dict[str, None]] = {}  # for each column, the fields that have given it values
        self._warned: set[str] = set()
        self.rounded_ids: dict[str, str] = {}
        """For each of `NAMING_COLUMNS` whose ids have lost digits as floats, the field that gave them."""
        self._times = 0
        self._unread_times = 0
        self._time_fault = f"{name}: {any_of(self.rival_times, 'time')}" if self.rival_times else ""
        texts = self.first_texts
        self.has_only_names = len(texts) > 1 and all(text.isascii() and " " not in text for text in texts)
        """Whether the first texts are single words, as in a list of ids, links or labels."""
        self._has_printed_bytes = any(re.match(_PRINTED_BYTES, text) for text in texts)
        self.screen = Screen(
            self.layout,
            self.post_names,
            names,
            texts=self.paths(["text"]),
            private=bool(options.get("private")),
            sampled=sampled,
        )

    def note_seen(self, get: Get) -> None:
        """Take note of the fields that the options name, and that these records are the first to have."""
        self.unseen = {option: path for option, path in self.unseen.items() if not is_present(get(path)).any()}

    def check_options(self, names: Sequence[str]) -> None:
        """Refuse an option that names a field which no record has had."""
        for option, path in self.unseen.items():
            raise InputError(
                f"{self.name}: there is no column {path!r} for --{option}. The columns are {listing(names)}"
            )

    def check_lengths(self, texts: Column) -> None:
        """Refuse a post that is longer than the limit."""
        if texts.get_total_buffer_size() <= LONGEST_POST:
            return
        length = longest(texts)
        if length > LONGEST_POST:
            raise InputError(
                f"{self.name}: a post has {length:,} bytes, and the limit is {LONGEST_POST:,}: "
                "split long documents into posts, or name another column with --text (text=)"
            )

    @property
    def has_ambiguous_times(self) -> bool:
        return bool(self.rival_times) or (self._time_parser.ambiguous and bool(self._time_fault))

    def check_times(self, *, needed: bool) -> None:
        """Warn of times that could not be read, or if they are `needed` and more than a rare one, refuse them."""
        if needed and (self.has_ambiguous_times or self._unread_times > _MAX_UNREAD_SHARE * self._times):
            raise InputError(self._time_fault)
        if self._time_fault:
            self._warn_once("created_at", f"{self._time_fault}. Those posts have no time")

    def describe(self) -> str:
        """Say which field gives each column. Of several fields, the last resort is named."""
        pairs = []
        for name in COLUMNS:
            paths = list(self._used.get(name, self.paths([name])))
            if paths:
                pairs.append(name if paths[-1] == name else f"{name}={paths[-1]!r}")
        guessed = f"; {' and '.join(self.guessed)} told from the values" if self.guessed else ""
        return ", ".join(pairs) + guessed

    def paths_to_screen(self) -> list[str]:
        """The fields that `screened` needs."""
        columns = ["text", "id"] if self.screen.paths else ["text"]
        return list(dict.fromkeys([*self.paths(columns), *self.screen.paths]))

    def screened(self, get: Get, length: int, late_marks: Sequence[str] = ()) -> Screened:
        """Which of `length` posts to leave out. `get` gives the fields in `paths_to_screen` and in `late_marks`."""
        return self.screen.apply(get, partial(self.column, "id", get, length), length, late_marks)

    def column(self, name: str, get: Get, length: int) -> Column:
        """One of `FIELDS`, for `length` records whose fields `get` gives."""
        if name == "created_at":
            return self._created_at(get, length)
        values = self._first_valid(name, get, length)
        if name == "retweeted" and (self.choices["original"] or self.choices["flag"]):
            return self._with_unnamed_retweets(values, get, length)
        return values

    def _filled_choices(self, name: str, get: Get, length: int) -> Iterator[tuple[str, Column]]:
        """Yield the label and the values of each of a column's choices that has any values, the best first."""
        used = self._used.setdefault(name, {})
        for choice in self.choices[name]:
            if get(choice.paths[0]).null_count == length:
                continue
            values = chosen_values(choice, get)
            if values.null_count < length:
                label = " ".join(choice.paths)
                used[label] = None
                yield label, values

    def _first_valid(self, name: str, get: Get, length: int) -> Column:
        """For each record, the value of the first choice that has one. An empty text gives way to a later one."""
        result = None
        for label, raw in self._filled_choices(name, get, length):
            if name in NAMING_COLUMNS and pa.types.is_floating(raw.type):
                used = raw if result is None else raw.filter(result.is_null())
                if (pc.max(used).as_py() or 0) >= FIRST_ROUNDED:
                    self.rounded_ids[name] = label
            values = self._convert(name, raw)
            if result is None:
                result = values
            elif name == "text":
                result = pc.coalesce(blank_to_null(result), values, result)
            else:
                result = pc.coalesce(result, values)
            if not result.null_count and (name != "text" or self.layout is USUAL):
                break
        return nulls(length, "created_at" if name == "received" else name) if result is None else result

    def _created_at(self, get: Get, length: int) -> Column:
        """The first time that can be read for each record, but none later than the server's."""
        times = nulls(length, "created_at")
        failures = []
        for number, (label, raw) in enumerate(self._filled_choices("created_at", get, length)):
            parsed = self._time_parser.read(raw)
            times = pc.coalesce(times, parsed) if number else parsed
            if parsed.null_count > raw.null_count:
                failures.append((label, stated(raw)))
            if not times.null_count:
                break
        self._times += length - times.null_count
        if failures:
            spelled = pc.coalesce(*(values for _, values in failures))
            self._note_unread_times(spelled.filter(times.is_null()).drop_null(), path=failures[0][0])
        if not self.choices["received"] or self._options.get("time") is not None:
            return times
        received = self._first_valid("received", get, length)
        return pc.if_else(pc.less(received, times).fill_null(False), received, times)

    def _note_unread_times(self, unread: Column, path: str) -> None:
        if not len(unread):
            return
        self._times += len(unread)
        self._unread_times += len(unread)
        example = unread[0].as_py()[:60]
        if self._time_parser.ambiguous:
            self._time_fault = (
                f"{self.name}: cannot tell the day from the month or the year in {example!r} of the column {path!r}: "
                "give --time-format (time_format=), such as '%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'"
            )
        else:
            self._time_fault = (
                f"{self.name}: cannot read times such as {example!r} in the column {path!r}: give their --time-format "
                "(time_format=) or --timezone, or another column with --time"
            )

    def _with_unnamed_retweets(self, accounts: Column, get: Get, length: int) -> Column:
        """A record may show a retweet and not name the account. Its own text, which the original's replaces, may."""
        is_unnamed = is_present(self._first_valid("original", get, length))
        for choice in self.choices["flag"]:
            is_unnamed |= matches(get(choice.paths[0]), TRUE)
        is_unnamed &= ~is_present(accounts)
        if not is_unnamed.any():
            return accounts
        texts = reversed(self.paths(["text"])) if self.choices["original"] else ()
        named_in_text = [retweeted_in(as_text(get(path))) for path in texts]
        return pc.if_else(is_unnamed, pc.coalesce(accounts, *named_in_text, ""), accounts)

    def _convert(self, name: str, raw: Column) -> Column:
        if name == "received":
            return self._time_parser.read(raw)
        if name in ("followers", "retweets"):
            counts, unread = as_counts(raw)
            if unread is not None:
                message = f"{self.name}: {name} such as {unread[:60]!r} are not counts, and are left empty"
                self._warn_once(name, message)
            return counts
        try:
            text = stated(raw) if name in ("retweeted", "original") else as_text(raw)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(f"{self.name}: the {name} column holds {raw.type}, not UTF-8 text: {error}") from None
        if name in ("id", *RELATED_IDS) and not pa.types.is_integer(raw.type):
            text = _without_zero_fraction(text)
        if name in ("text", "user") and self._has_printed_bytes:
            text = edited(text, _PRINTED_BYTES, _decoded)
        return self.layout.cleaning[name](text) if name in self.layout.cleaning else text

    def _warn_once(self, column: str, message: str) -> None:
        if column not in self._warned:
            self._warned.add(column)
            log.warning(message)
