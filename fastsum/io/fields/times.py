"""Times, from whatever type or spelling a source has them in."""

import re
from contextlib import suppress
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum._util.errors import InputError
from fastsum.io.columns import Column, blank_to_null, integers, keep_where, numbers, spans, strings, whole
from fastsum.io.schema import SCHEMA
from fastsum.io.values import as_text, stated

_UTC, _LOCAL = SCHEMA.field("created_at").type, pa.timestamp("us")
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
    floats = text.cast(pa.float64())
    values = np.where(numbers(floats.is_valid()), np.frombuffer(floats.buffers()[1], np.float64, len(text)), 0)
    values = np.nan_to_num(values).clip(0, 1e20)
    scale = np.select([values < 1e11, values < 1e14, values < 1e17], [1e6, 1e3, 1], 1e-3)
    days = (values >= 36_526) & (values < 73_051)
    micros = np.where(days, np.round((values - 25_569) * 86_400) * 1e6, np.round(values * scale))
    valid = days | ((micros >= 1e14) & (micros < 4.2e15))
    return integers(np.where(valid, micros, 0), valid).cast(_UTC)


def _from_twitter(text: pa.Array) -> pa.Array | None:
    """Times that are all as long as `_TWITTER`. Moving their letters into ISO's order is far quicker than strptime."""
    present = text.drop_null()
    if (numbers(pc.binary_length(present)) != len(_TWITTER)).any():
        return None
    fixed = pa.concat_arrays([present]).cast(pa.binary(len(_TWITTER)))
    letters = np.frombuffer(fixed.buffers()[1], np.uint8, len(fixed) * len(_TWITTER)).reshape(len(fixed), -1)
    names = letters[:, 4:7].copy().view("S3")[:, 0]
    months = np.searchsorted(_MONTH_NAMES, names) % 12
    if (_MONTH_NAMES[months] != names).any() or (letters[:, 19:26].copy().view("S7") != b" +0000 ").any():
        return None
    iso = np.hstack([letters[:, 26:], _MONTH_NUMBERS[months], letters[:, 8:19]])
    times = spans(iso.tobytes(), iso.shape[1] * np.arange(1, len(iso) + 1)).cast(_LOCAL).cast(_UTC)
    is_present = numbers(text.is_valid())
    return times.take(integers(np.cumsum(is_present) - 1, is_present)) if text.null_count else times


class TimeParser:
    """Reads one source's times. It remembers the order of day, month and year, once the dates have shown it."""

    def __init__(self, timezone: str | None, time_format: str | None) -> None:
        self._timezone = timezone
        self._spellings = _SPELLINGS if time_format is None else (_from_format(time_format),)
        self._guided = time_format is not None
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
        if not self._guided and (times := self._read_common(text)) is not None:
            return times
        distinct = text.dictionary_encode()
        return self._read_any(pc.utf8_lower(pc.utf8_trim(stated(distinct.dictionary), "\"'"))).take(distinct.indices)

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
        times = pa.nulls(len(text), _UTC)
        for spelling in self._spellings:
            if times.null_count > text.null_count:
                times = pc.coalesce(times, self._read_spelling(keep_where(times.is_null(), text), spelling))
        if self._guided or times.null_count == text.null_count:
            return times
        times = pc.coalesce(times, _from_numbers(keep_where(pc.match_substring_regex(text, _NUMBER), text)))
        readings = {order: self._read_spelling(keep_where(times.is_null(), text), order) for order in _ORDERS}
        fits = np.array([numbers(reading.is_valid()) for reading in readings.values()])
        shown = (fits == fits.max(axis=0)).all(axis=1).tolist()
        if self._order is None and sum(shown) == 1 and not shown[-1] and not self.ambiguous:
            self._order = _ORDERS[shown.index(True)]
        if self._order is None:
            self.ambiguous |= bool(fits.any())
            return times
        return pc.coalesce(times, readings[self._order])

    def _read_spelling(self, text: pa.Array, spelling: str) -> pa.Array:
        parts = pc.extract_regex(text, _pattern(spelling))
        if parts.null_count == len(parts):
            return pa.nulls(len(text), _UTC)
        groups = {child.name: blank_to_null(pc.struct_field(parts, child.name)) for child in parts.type}

        def group(name: str) -> pa.Array:
            return groups.get(name, pa.nulls(len(text), pa.string()))

        def place(name: str, choices: list[str]) -> Int64s:
            return numbers(pc.index_in(group(name), strings(choices)), -1)

        year, month, day, hour, minute, second, zone_hour, zone_minute = (
            numbers(group(name))
            for name in ("year", "month", "day", "hour", "minute", "second", "zone_hour", "zone_minute")
        )
        year = np.where(year < 100, 1969 + (year + 31) % 100, year)
        month = month + place("month_name", _MONTHS.split()) + 1
        half = place("half", ["a", "p"])
        hour = np.where(half < 0, hour, hour % 12 + 12 * half)
        months = (12 * (year - 1970) + month - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
        valid: Bools = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
        valid &= (hour <= 24) & (minute < 60) & (second <= 60) & (numbers(parts.is_valid()) > 0)
        seconds = ((days.astype(np.int64) * 24 + hour) * 60 + minute) * 60 + second
        micros = seconds * 1_000_000 + numbers(pc.utf8_rpad(group("fraction"), 6, "0"))

        sign, zone = place("sign", ["-", "+"]), place("zone", list(_ZONE_HOURS))
        named = 60 * np.array([*_ZONE_HOURS.values(), 0])[zone]
        minutes = np.where(sign < 0, named, (2 * sign - 1) * (60 * zone_hour + zone_minute))  # PST is Manila's too
        fixed = (sign >= 0) | (zone >= 0)
        if self._timezone is None:
            valid &= fixed | (numbers(group("zone").is_null()) > 0)
        local = self._localized(integers(micros, valid & ~fixed).cast(_LOCAL))
        return pc.coalesce(integers(micros - minutes * 60_000_000, valid & fixed).cast(_UTC), local)

    def _localized(self, times: Column) -> Column:
        if self._timezone is not None:
            times = pc.assume_timezone(times, self._timezone, ambiguous="earliest", nonexistent="latest")
        return times.cast(_UTC)
