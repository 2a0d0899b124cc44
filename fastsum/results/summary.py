"""The result of `summarize`, `subset` and `Stream.summary`."""

import os
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted, share, span
from fastsum.io import Origin, write_posts
from fastsum.io.columns import integers
from fastsum.methods.question import Line, Mention, Remainder
from fastsum.results.display import Row, Shown, View
from fastsum.results.labels import Labels

_NAME_WORDS = 3


class Tally(NamedTuple):
    """The posts under each pick."""

    lines: list[Line]
    labels: Labels | None = None  # None for a stream, which does not keep its posts
    remainder: Remainder = Remainder()


@dataclass(eq=False, repr=False)
class Summary(Shown):
    """Picked posts, largest topic or best pick first. It holds nothing else of the input, and can be pickled."""

    rows: Int64s
    """Row numbers into the input; for a stream, counts of arrivals."""
    scores: Floats
    """Each pick's gain at its turn, on the method's own scale."""
    method: str
    total: int
    """How many posts were summarized."""
    _posts: pa.Table
    _tally: Tally | Callable[[], Tally]  # counting takes longer than picking a subset, so it may wait for a question
    _origin: Origin | None = None  # None where the six columns are the whole records
    since: datetime | None = None
    until: datetime | None = None
    """The range that `total` and `counts` cover, where there is one."""
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""
    estimated: bool = False
    """Whether `counts` are estimates, as a stream's are."""
    description: str = ""
    """What was asked beside the range, as the title has it."""
    _by: str = ""  # what the posts were grouped by, if this is the summary of one group

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        # A slice of a table would take all the table's bytes along.
        return {**vars(self), "_tally": self._tallied, "_posts": self._posts.take(integers(np.arange(len(self))))}

    @property
    def _tallied(self) -> Tally:
        if callable(self._tally):
            self._tally = self._tally()
        return self._tally

    @property
    def texts(self) -> list[str]:
        """The picks' texts, as the source has them."""
        return [text or "" for text in self._posts["text"].to_pylist()]

    @property
    def names(self) -> list[str]:
        """Each line's name: the one that you gave it, or else its first key words."""
        return list(map(line_name, self._tallied.lines))

    @property
    def searches(self) -> list[str]:
        """Each line's search, for `about=`; "" where a line is no search, such as the copies of one post."""
        return [line.search for line in self._tallied.lines]

    @property
    def matches(self) -> Int64s:
        """How many posts each line finds, which is the number that is printed. A post may match several searches."""
        return np.array([line.matches for line in self._tallied.lines], np.int64)

    @property
    def counts(self) -> Int64s:
        """How many posts `assign` puts under each pick, itself included."""
        return np.array([line.labelled for line in self._tallied.lines], np.int64)

    @property
    def unassigned(self) -> int:
        """How many posts are under no pick."""
        return max(0, self.total - int(self.counts.sum()))

    @property
    def words(self) -> list[list[str]]:
        """A few key words or phrases for each pick."""
        return [line.words for line in self._tallied.lines]

    @property
    def remarks(self) -> list[str]:
        """For each pick: "" for a subject, or that its posts are copies, a flood, or only similar to it."""
        return [line.remark for line in self._tallied.lines]

    @property
    def next_subjects(self) -> list[Mention]:
        """The `words`, `search` and `matches` of the few subjects that come after those with a line."""
        return list(self._tallied.remainder.subjects)

    def assign(self) -> Int32s:
        """Return for every input row the position in `rows` of the pick that it is counted under, or -1."""
        labels = self._tallied.labels
        if labels is None:
            raise InputError(
                "a stream does not keep its posts, so it cannot assign them: use the ids that update returns"
            )
        return labels.by_row()

    def to_arrow(self) -> pa.Table:
        """Return the picks' columns, and `row`, `score`, `count`, `words`, `remark`, `name`, `search` and `matches`."""
        added = {
            "row": pa.array(self.rows),
            "score": pa.array(self.scores),
            "count": pa.array(self.counts),
            "words": pa.array(self.words, pa.list_(pa.string())),
            "remark": pa.array(self.remarks, pa.string()),
            "name": pa.array(self.names, pa.string()),
            "search": pa.array(self.searches, pa.string()),
            "matches": pa.array(self.matches),
        }
        table = self._posts
        for name, values in added.items():
            table = table.append_column(name, values)
        return table

    def write(self, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False) -> None:
        """Write the picked records whole, in input order, as Parquet, CSV or JSON Lines by the extension.

        CSV cells that a spreadsheet would run as formulas are made safe, unless `exact`.
        """
        if self._origin is None:
            write_posts(self._posts.take(np.argsort(self.rows)), path, format, exact=exact)
        else:
            self._origin.write(self.rows, path, format, exact=exact)

    @property
    def _subject(self) -> str:
        """Which posts were summarized, as a title says it."""
        return f"{counted(self.total, 'post')}{self.description}{span(self.since, self.until)}"

    def _view(self, max_rows: int) -> View:
        method = "" if self.method == "digest" else f", by {self.method}"
        title = f"{len(self):,} of {self._subject}{method}"
        return tally_view(title, self.texts[:max_rows], self._tallied, self.total, estimated=self.estimated)

    def _banner(self, width: int) -> list[str]:
        return textwrap.wrap(self._tallied.remainder.caveat, width)


def topic_name(words: list[str]) -> str:
    return ", ".join(words[:_NAME_WORDS])


def line_name(line: Line) -> str:
    return line.name or topic_name(line.words) or line.remark or line.search


def _lacking_words(line: Line) -> str:
    return "It lacks: " + ", ".join(f"{word.search} (+{word.adds:,})" for word in line.suggestions)


def tally_view(title: str, texts: Sequence[str], tally: Tally, total: int, *, estimated: bool = False) -> View:
    """Return a row for each of the first picks, and one for the remainder."""

    def figures(count: int) -> tuple[str, ...]:
        return share(count, total), f"~{count:,}" if estimated else f"{count:,}"

    def row(text: str, line: Line) -> Row:
        if line.subjects:  # no one post speaks for them all
            parts = [
                Row(figures(posts), ", ".join(words), f"Search: {search}") for words, search, posts in line.subjects
            ]
            return Row(figures(line.matches), "", heading=f"{len(parts)} subjects", parts=parts)
        aside = f"Search: {line.search}" if line.search else ""
        heading = line.name or line.remark or ", ".join(line.words)
        lacking = [Row(("", ""), "", _lacking_words(line))] if line.suggestions else []
        return Row(figures(line.matches), text, aside, heading, lacking)

    rows = [row(text, line) for text, line in zip(texts, tally.lines, strict=False)]
    are_single = all(line.is_single for line in tally.lines)
    relation = "similar to this one" if are_single else "on this subject"
    header = ("share", "posts", f"{relation} (estimated)" if estimated else relation)
    rest = max(0, total - sum(line.labelled for line in tally.lines))
    if not rest or not rows:
        return View(title, header, rows)

    remainder = tally.remainder
    text = "Similar to none of these" if are_single else "On none of these subjects"
    if remainder.subjects:
        text += (
            f". Of all posts, {share(remainder.on_no_subject, total)} are chatter or on rare subjects. "
            f"The others here are on {counted(remainder.subject_count, 'further subject')}, such as:"
        )
    parts = [Row(figures(subject.matches), topic_name(subject.words)) for subject in remainder.subjects]
    return View(title, header, rows, Row(figures(rest), text, parts=parts))
