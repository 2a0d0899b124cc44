"""The result of `Duplicates.pairs`."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import whole_number
from fastsum._util.arrays import Int64s
from fastsum._util.wording import counted, spell_span
from fastsum.corpus.campaigns import AccountPairs, TimedCopies
from fastsum.io.columns import integers, numbers
from fastsum.results.display import Row, Shown, View

_NAMES_SHOWN = 6
_NO_VERDICT = (
    "Accounts also post alike when they follow one news feed or have one owner: this shows timing, not intent."
)


class Timing(NamedTuple):
    """What `within` asked for, and the posts that another account copied so soon."""

    within: int  # microseconds
    co_retweets: bool
    copies: TimedCopies
    names: pa.Array  # by account

    def spelled(self) -> str:
        return f"within {spell_span(timedelta(microseconds=self.within))}"

    def verb(self) -> str:
        return "retweeted" if self.co_retweets else "posted"


def _clusters(pairs: AccountPairs, account_count: int) -> Int64s:
    """Return each pair's connected component, numbered from 1 for the one with the most accounts."""
    from scipy import sparse  # it is slow to import, and the groups alone do without it
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_array((pairs.posts, (pairs.accounts, pairs.others)), shape=(account_count, account_count))
    _, components = connected_components(graph, directed=False)
    by_size = np.argsort(-np.bincount(components), kind="stable")
    clusters: Int64s = np.argsort(by_size)[components[pairs.accounts]] + 1
    return clusters


@dataclass(eq=False, repr=False)
class Pairs(Shown):
    """Pairs of accounts that sent the same messages at nearly the same times. It prints the clusters that they form."""

    _pairs: pa.Table
    _examples: pa.DictionaryArray  # by pair: a message that both sent
    _condition: str  # what each pair did, as the end of a sentence
    notes: list[str] = field(default_factory=list)
    """What a reader should know about this result."""
    _listed: int | None = None

    @classmethod
    def of(cls, pairs: AccountPairs, timing: Timing, groups: pa.Table, condition: str, notes: list[str]) -> Self:
        table = pa.table(
            {
                "account": timing.names.take(pairs.accounts),
                "other": timing.names.take(pairs.others),
                "posts": integers(pairs.posts),
                "other_posts": integers(pairs.other_posts),
                "cluster": integers(_clusters(pairs, len(timing.names))),
                "row": groups["row"].take(pairs.groups),
            }
        )
        used, positions = np.unique(pairs.groups, return_inverse=True)
        examples = pa.DictionaryArray.from_arrays(positions, groups["text"].take(used).combine_chunks())
        return cls(table, examples, condition, [*notes, _NO_VERDICT] if len(table) else list(notes))

    def __len__(self) -> int:
        return len(self.to_arrow())

    def head(self, k: int) -> Self:
        """Return the same result, which tabulates only its first `k` pairs and prints only its `k` largest clusters."""
        return replace(self, _listed=whole_number("k", k))

    def to_arrow(self) -> pa.Table:
        """Return the pairs, with those first that copied together most often.

        `posts` is how many posts of `account` have a copy by `other` within the window, and `other_posts` is the
        reverse. Pairs that share an account have the same `cluster`. `row` is that of a message which both sent.
        """
        return self._pairs.slice(0, self._listed)

    def _cluster_count(self) -> int:
        return int(numbers(self._pairs["cluster"]).max(initial=0))

    def _title(self, view: View) -> str:
        is_cut = len(view.rows) < self._cluster_count()
        return f"{view.title} (the {len(view.rows):,} largest shown)" if is_cut else view.title

    def _row(self, positions: Int64s) -> Row:
        """Return the line of the cluster that has the pairs at these rising positions."""
        pairs = self._pairs.take(positions)
        names = pc.unique(pa.chunked_array([*pairs["account"].chunks, *pairs["other"].chunks]))
        heading = ", ".join(names[:_NAMES_SHOWN].to_pylist())
        if len(names) > _NAMES_SHOWN:
            heading += f" and {len(names) - _NAMES_SHOWN:,} more"
        [top] = pairs.slice(0, 1).to_pylist()
        aside = f"From the top pair: {top['account']} has {counted(top['posts'], 'such post')} in all"
        aside += f", and {top['other']} has {top['other_posts']:,}"
        return Row(
            figures=(f"{len(names):,}", f"{len(pairs):,}"),
            text=self._examples[int(positions[0])].as_py(),
            aside=aside,
            heading=heading,
        )

    def _view(self, max_rows: int) -> View:
        clusters = numbers(self._pairs["cluster"])
        order = np.argsort(clusters, kind="stable")
        shown = min(max_rows, self._listed or max_rows, self._cluster_count())
        ends = np.searchsorted(clusters[order], np.arange(1, shown + 1), side="right")
        rows = [self._row(positions) for positions in np.split(order, ends)[:-1]]
        title = f"No two accounts {self._condition}"
        if len(self._pairs):
            title = f"{counted(len(self._pairs), 'pair')} of accounts {self._condition}."
            title += f" They make {counted(self._cluster_count(), 'cluster')}"
        return View(title, ("accounts", "pairs", "names, and one of the messages"), rows)
