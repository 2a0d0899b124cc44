"""The rows of `Topics.over_time` as a table of topics by period, for people to read."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, NamedTuple, Self

from fastsum._util.wording import readable, share

PERIODS = ("hour", "day", "week", "month", "quarter", "year")
_LONGEST_NAME = 32
_GAP = "  "


def period_label(start: date | datetime, period: str) -> str:
    """Return a period's short name, such as "2020 Q1". A week has that of its Monday."""
    if period == "quarter":
        return f"{start.year} Q{(start.month + 2) // 3}"
    return start.strftime({"hour": "%Y-%m-%d %H:%M", "month": "%Y-%m", "year": "%Y"}.get(period, "%Y-%m-%d"))


def group_name(key: object, by: str) -> str:
    """Return the name of one group of `by=`."""
    return period_label(key, by) if by in PERIODS and isinstance(key, date) else readable(str(key))


def dates_note(first: date, last: date) -> str:
    """Return the sentence that tells a reader whether a table's first and last periods are whole."""
    return f"The posts run from {first} to {last}."


class TrendGrid(NamedTuple):
    """The header, a row with each period's number of posts, and a row of shares for each topic."""

    title: str
    rows: list[list[str]]

    @classmethod
    def of(cls, records: Sequence[dict[str, Any]], period: str) -> Self:
        firsts = [record for record in records if record["topic"] == 0]
        header = ["topic", *(period_label(record["time"], period) for record in firsts)]
        totals = ["all posts", *(f"{record['total']:,}" for record in firsts)]
        topics: dict[int, list[str]] = {}
        for record in records:
            cell = "-" if record["share"] is None else share(record["share"], 1)
            topics.setdefault(record["topic"], [record["name"]]).append(cell)
        zone = f" ({firsts[0]['time'].tzinfo})" if firsts and period == "hour" else ""
        return cls(f"Each topic's share of the posts, by {period}{zone}", [header, totals, *topics.values()])

    def text(self, width: int) -> str:
        """Return the table in as many blocks, one under another, as a terminal of this width needs."""
        names = [readable(row[0], _LONGEST_NAME) for row in self.rows]
        name_width = max(map(len, names))
        cell_width = max((len(cell) for row in self.rows for cell in row[1:]), default=0)
        per_block = max(1, (width - name_width) // (cell_width + len(_GAP)))
        lines = [self.title]
        for start in range(1, len(self.rows[0]), per_block):
            lines.append("")
            for name, row in zip(names, self.rows, strict=True):
                cells = [cell.rjust(cell_width) for cell in row[start : start + per_block]]
                lines.append(_GAP.join([name.ljust(name_width), *cells]))
        return "\n".join(lines)
