"""Picks of which none is a near-copy of another, or of a known post."""

from collections.abc import Sequence

import numpy as np

from fastsum._util.arrays import Bools, Floats, Int64s
from fastsum.corpus.copy_groups import Known, copy_groups
from fastsum.corpus.scope import Scope
from fastsum.methods.batches import Batch, map_batches


class UniquePicks:
    """Offers a method one post of each group of near-copies, and then checks its picks against each other.

    Posts of different groups can still be alike, where one of them is not its group's first.
    """

    def __init__(self, scope: Scope, known: Known, given: Int64s) -> None:
        """`given` are the places of the known posts that are in the scope."""
        self._scope, self._known, self._accepted = scope, known, np.empty(0, np.int64)
        self._groups, self._cut_off = copy_groups(scope, known=known, links=False)
        self._barred = scope.hashes() == 0
        self._taken = np.zeros(len(scope) + 1, np.bool_)  # by group; the last is for the copies of known posts
        self._taken[-1] = self._taken[self._groups[given]] = True

    def fill(self, batches: Sequence[Batch], method: str) -> None:
        """Fill the batches. One that loses picks in the check goes on from those that it keeps."""

        def extend(batch: Batch) -> Int64s:
            places, before = batch.places(), len(batch.picks.rows)
            batch.extend(method, self._offer(places, batch.job.weights), fill=True)
            picks = places[batch.picks.rows[before:]]
            self._taken[self._groups[picks]] = True
            return picks

        first = batches[0].job if len(batches) == 1 else None  # the models of many groups would fill the memory
        if first:
            first.fitted = {}
        while batches:
            fresh = map_batches(extend, batches)
            verdicts = np.split(self._check(np.concatenate(fresh)), np.cumsum(list(map(len, fresh[:-1]))))
            failed = [(batch, unlike) for batch, unlike in zip(batches, verdicts, strict=True) if not unlike.all()]
            for batch, unlike in failed:
                batch.drop(np.flatnonzero(~unlike) - len(unlike))
            batches = [batch for batch, _ in failed]
        if first:
            first.fitted = None

    def _offer(self, places: Int64s, weights: Floats | None) -> Int64s:
        """Positions in `places`, rising: of each group without a pick the heaviest post, and of those a whole one."""
        groups = self._groups[places]
        free = np.flatnonzero(~(self._taken[groups] | self._barred[places]))
        order = free[np.argsort(self._cut_off[places[free]], kind="stable")]
        if weights is not None:
            order = order[np.argsort(-weights[order], kind="stable")]
        return np.sort(order[np.unique(groups[order], return_index=True)[1]])

    def _check(self, places: Int64s) -> Bools:
        """Which of these new picks are unlike the accepted ones and the new ones before them. Those are accepted."""
        old, picks = len(self._accepted), np.concatenate([self._accepted, places])
        tokens = self._scope.corpus.tokens(self._scope.rows_at(picks))
        unlike: Bools = (self._known.leaders(tokens, fixed=old) == np.arange(len(picks)))[old:]
        self._accepted = np.concatenate([self._accepted, places[unlike]])
        return unlike
