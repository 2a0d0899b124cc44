"""Times, from whatever type or spelling a source has them in."""

import re
from contextlib import suppress
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum._util.errors import InputError
from fastsum.io.columns import (
    Column,
    blank_to_null,
    integers,
    keep_where,
    numbers,
    scattered,
    spans,
    strings,
    whole,
)
from fastsum.io.schema import SCHEMA
from fastsum.io.values import as_text, is_present, stated

_UTC = SCHEMA.field("created_at").type
_LOCAL = pa.timestamp("us")
_SPREADSHEET_DAYS = range(36_526, 73_051)  # from 2000 to 2099
_SPREADSHEET_EPOCH = 25_569  # the number of the first day of 1970
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_TWITTER = "Wed Oct 10 20:19:24 +0000 2018"
_MONTH_NAMES, _MONTH_PLACES = np.unique(np.array(_MONTHS.title().split(), "S3"), return_index=True)
_MONTH_NUMBERS = np.array([list(b"-%02d-" % (place + 1)) for place in _MONTH_PLACES], np.uint8)
# Only abbreviations with one meaning: CST, IST and BST have several.
_ZONE_HOURS = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8}
_ZONE_HOURS |= {"pdt": -7, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}

_OFFSET = r"(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?(?: ?[(\[]?[a-z][^\d]*)?"
_ZONE = rf"(?P<zone>[a-z][a-z /_()&.]*?)? ?(?:{_OFFSET})?"
_CODES = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<year>\d\d)",
    "m": r"(?P<month>\d\d?)",
    "d": r"(?P<day>\d\d?)",
    "M": r"(?P<minute>\d\d?)",
    "S": r"(?P<second>\d\d?)",
    "f": r"(?P<fraction>\d{1,6})\d*",
    "p": r"(?P<half>[ap])\.?m\.?",
    "%": "%",
    **dict.fromkeys("HI", r"(?P<hour>\d\d?)"),
    **dict.fromkeys("bB", rf"(?P<month_name>{_MONTHS.replace(' ', '|')})[a-z]*\.?"),
    **dict.fromkeys("aA", r"\pL+\.?"),
    **dict.fromkeys("zZ", _ZONE),
}
_CLOCK = r"%H:%M(?::%S(?:[.,]%f)?)? ?(?:%p)? ?%z?"
# A worksheet's date has a time of midnight, and its time of day has a date in 1899.
_THEN_CLOCK = rf"(?:(?: 00:00:00)?(?: 1899-12-3\d)?(?:t|,? |,? at | [·-] ){_CLOCK})?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = (
    rf"%Y[-/.年]%m[-/.月]%d日?{_THEN_CLOCK}",
    rf"%a %b +%d {_CLOCK} %Y",
    rf"(?:%a,? )?%d\.?[ -]%b,?[ -]{_YEAR}{_THEN_CLOCK}",
    rf"(?:%a,? )?%b %d(?:st|nd|rd|th)?,? %Y{_THEN_CLOCK}",
    rf"{_CLOCK} [·-] %d %b %Y",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:t?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)%z?)?",
)
_NUMBER = r"^\d+(\.\d+|\.\d{6,}e\+?\d\d?)?$"  # a spreadsheet's 1.58E+12 has lost the hour
_EPOCH = re.compile(r"(\d{9,13}|\d{16,19})(\.\d+)?")
# The last is never chosen, as one mistyped date could seem to show it. It only makes the others ambiguous.
_ORDERS = tuple(date + _THEN_CLOCK for date in (f"%d[-/.]%m[-/.]{_YEAR}", f"%m[-/.]%d[-/.]{_YEAR}", "%y[-/]%m[-/]%d"))


def _from_format(time_format: str) -> str:
    """A `strptime` format as one of the spellings above."""
    parts = re.split("(%.)", time_format.replace("%T", "%H:%M:%S").replace("%F", "%Y-%m-%d").replace("%-", "%"))
    if any(code[1] not in _CODES for code in parts[1::2]):
        raise InputError(f"time_format {time_format!r} may use only {' '.join('%' + code for code in sorted(_CODES))}")
    parts[::2] = [re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text.lower()).replace(" ", " +") for text in parts[::2]]
    spelling = "".join(parts)
    with suppress(re.error):
        groups = re.compile(_pattern(spelling).replace(r"\pL", "a")).groupindex.keys()
        if {"year", "day"} <= groups and len({"month", "month_name"} & groups) == 1:
            return spelling
    raise InputError(f"time_format {time_format!r} needs a year, a month and a day, once each, as in '%d/%m/%Y %H:%M'")


@cache
def _pattern(spelling: str) -> str:
    return "^" + re.sub("%(.)", lambda code: f"(?:{_CODES[code[1]]})", spelling) + "$"


def _from_numbers(text: pa.Array) -> pa.Array:
    """Seconds to nanoseconds since 1970, told apart by size, or a spreadsheet's days for this century."""
    values = np.nan_to_num(text.cast(pa.float64()).to_numpy(zero_copy_only=False)).clip(0, 1e20)
    micros_per_unit = np.select([values < 1e11, values < 1e14, values < 1e17], [1e6, 1e3, 1], default=1e-3)
    is_day = (values >= _SPREADSHEET_DAYS.start) & (values < _SPREADSHEET_DAYS.stop)
    seconds_of_day = np.round((values - _SPREADSHEET_EPOCH) * 86_400)
    micros = np.where(is_day, seconds_of_day * 1e6, np.round(values * micros_per_unit))
    is_valid = is_day | ((micros >= 1e14) & (micros < 4.2e15))  # from 1973 to 2103
    return integers(np.where(is_valid, micros, 0), is_valid).cast(_UTC)


def _from_twitter(text: pa.Array) -> pa.Array | None:
    """Times that are all spelled as `_TWITTER`, or None. Moving letters into ISO's order is quicker than strptime."""
    present = text.drop_null()
    if (numbers(pc.binary_length(present)) != len(_TWITTER)).any():
        return None
    fixed = pa.concat_arrays([present]).cast(pa.binary(len(_TWITTER)))
    letters = np.frombuffer(fixed.buffers()[1], np.uint8, len(fixed) * len(_TWITTER)).reshape(len(fixed), -1)
    month_names = letters[:, 4:7].copy().view("S3")[:, 0]
    day_and_clock = letters[:, 8:19]
    zones = letters[:, 19:26].copy().view("S7")
    years = letters[:, 26:]
    months = np.searchsorted(_MONTH_NAMES, month_names) % 12
    if (_MONTH_NAMES[months] != month_names).any() or (zones != b" +0000 ").any():
        return None
    iso = np.hstack([years, _MONTH_NUMBERS[months], day_and_clock])
    times = spans(iso.tobytes(), iso.shape[1] * np.arange(1, len(iso) + 1)).cast(_LOCAL).cast(_UTC)
    return scattered(times, is_present(text)) if text.null_count else times


class _Groups:
    """What the named groups of a spelling's pattern have matched in each time. A missing group is empty."""

    def __init__(self, matched: pa.StructArray) -> None:
        self._texts = {child.name: blank_to_null(pc.struct_field(matched, child.name)) for child in matched.type}
        self._empty = pa.nulls(len(matched), pa.string())

    def text(self, name: str) -> pa.Array:
        return self._texts.get(name, self._empty)

    def number(self, name: str) -> Int64s:
        return numbers(self.text(name))

    def place(self, name: str, choices: list[str]) -> Int64s:
        """Which of the choices a group holds, or -1."""
        return numbers(pc.index_in(self.text(name), strings(choices)), null=-1)

    def local_micros(self) -> tuple[Int64s, Bools]:
        """The time on the wall as microseconds since 1970, and whether there is such a day and time."""
        year = self.number("year")
        year = np.where(year < 100, 1969 + (year + 31) % 100, year)
        month = self.number("month") + self.place("month_name", _MONTHS.split()) + 1  # only one of the two is given
        half = self.place("half", ["a", "p"])
        hour = np.where(half < 0, self.number("hour"), self.number("hour") % 12 + 12 * half)
        minute = self.number("minute")
        second = self.number("second")
        months = (12 * (year - 1970) + month - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (self.number("day") - 1).astype("m8[D]")
        is_day = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
        is_time = (hour <= 24) & (minute < 60) & (second <= 60)
        seconds = ((days.astype(np.int64) * 24 + hour) * 60 + minute) * 60 + second
        return seconds * 1_000_000 + numbers(pc.utf8_rpad(self.text("fraction"), 6, "0")), is_day & is_time

    def offset_minutes(self) -> tuple[Int64s, Bools]:
        """The zone's offset from UTC, and whether that is known. Digits go before a name, as PST is Manila's too."""
        sign = self.place("sign", ["-", "+"])
        zone = self.place("zone", list(_ZONE_HOURS))
        by_digits = (2 * sign - 1) * (60 * self.number("zone_hour") + self.number("zone_minute"))
        by_name = 60 * np.array([*_ZONE_HOURS.values(), 0])[zone]
        return np.where(sign < 0, by_name, by_digits), (sign >= 0) | (zone >= 0)


class TimeParser:
    """Reads one source's times. It remembers the order of day, month and year, once the dates have shown it."""

    def __init__(self, timezone: str | None, time_format: str | None) -> None:
        self._timezone = timezone
        self._spellings = _SPELLINGS if time_format is None else (_from_format(time_format),)
        self._has_format = time_format is not None
        self._order: str | None = None
        self.ambiguous = False
        """Whether there were dates that can be read in more than one order."""
        if timezone is not None:
            try:
                self._localized(integers(np.zeros(1)).cast(_LOCAL))
            except pa.ArrowInvalid:
                raise InputError(f"unknown timezone {timezone!r}: give a name such as 'Europe/London'") from None

    def read(self, values: Column) -> Column:
        """UTC times, null where there is none or it cannot be read."""
        kind = values.type
        if pa.types.is_timestamp(kind) and kind.tz:
            return values if kind == _UTC else values.cast(_UTC, safe=False)
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return self._localized(values.cast(_LOCAL, safe=False))
        text = whole(as_text(values))
        if text.null_count == len(text):
            return pa.nulls(len(text), _UTC)
        times = None if self._has_format else self._read_common(text)
        if times is not None:
            return times
        distinct = text.dictionary_encode()
        plain = pc.utf8_lower(pc.utf8_trim(stated(distinct.dictionary), "\"'"))
        return self._read_any(plain).take(distinct.indices)

    def _read_common(self, text: pa.Array) -> pa.Array | None:
        """A column that is all in ISO's spelling, in Twitter's or in numbers, which is read many times faster."""
        first = text.drop_null()[:1]
        for kind in (_UTC, _LOCAL):
            with suppress(pa.ArrowInvalid):
                first.cast(kind)  # a cast that fails is slow, so one value goes ahead
                return text.cast(kind) if kind == _UTC else self._localized(text.cast(kind))
        with suppress(pa.ArrowInvalid):
            if _EPOCH.fullmatch(first[0].as_py()):
                return _from_numbers(text)
            if " +0000 " in first[0].as_py():
                return _from_twitter(text)
        return None

    def _read_any(self, text: pa.Array) -> pa.Array:
        """Try each spelling on the times that no earlier one has read."""
        times = pa.nulls(len(text), _UTC)
        for spelling in self._spellings:
            if times.null_count > text.null_count:
                times = pc.coalesce(times, self._read_spelling(keep_where(times.is_null(), text), spelling))
        if self._has_format or times.null_count == text.null_count:
            return times
        times = pc.coalesce(times, _from_numbers(keep_where(pc.match_substring_regex(text, _NUMBER), text)))
        return pc.coalesce(times, self._read_numeric_dates(keep_where(times.is_null(), text)))

    def _read_numeric_dates(self, text: pa.Array) -> pa.Array:
        """Dates such as 13/02/2024. The order is settled once just one reads every date that any does."""
        readings = {order: self._read_spelling(text, order) for order in _ORDERS}
        is_readable = np.any([is_present(times) for times in readings.values()], axis=0)
        fitting = [order for order, times in readings.items() if is_present(times)[is_readable].all()]
        if self._order is None and not self.ambiguous and len(fitting) == 1 and fitting[0] != _ORDERS[-1]:
            self._order = fitting[0]
        if self._order is None:
            self.ambiguous |= bool(is_readable.any())
            return pa.nulls(len(text), _UTC)
        return readings[self._order]

    def _read_spelling(self, text: pa.Array, spelling: str) -> pa.Array:
        matched = pc.extract_regex(text, _pattern(spelling))
        if matched.null_count == len(matched):
            return pa.nulls(len(text), _UTC)
        groups = _Groups(matched)
        micros, is_valid = groups.local_micros()
        minutes, has_offset = groups.offset_minutes()
        is_valid &= is_present(matched)
        if self._timezone is None:  # a zone that is named and not known must not pass for UTC
            is_valid &= has_offset | ~is_present(groups.text("zone"))
        with_offset = integers(micros - minutes * 60_000_000, is_valid & has_offset).cast(_UTC)
        without_offset = self._localized(integers(micros, is_valid & ~has_offset).cast(_LOCAL))
        return pc.coalesce(with_offset, without_offset)

    def _localized(self, times: Column) -> Column:
        if self._timezone is not None:
            times = pc.assume_timezone(times, self._timezone, ambiguous="earliest", nonexistent="latest")
        return times.cast(_UTC)
