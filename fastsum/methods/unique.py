"""Picks of which none has the template of another, or of a known post."""

from collections.abc import Sequence

import numpy as np

from fastsum._util.arrays import Bools, Floats, Int64s
from fastsum.corpus.copy_groups import Known, template_groups
from fastsum.corpus.scope import Scope
from fastsum.methods.picker import Picker, map_pickers


class UniquePicks:
    """Offers a method one post of each template, and then checks its picks against each other.

    Posts of different groups can still be alike, where one of them is not its group's first.
    """

    def __init__(self, scope: Scope, threshold: float, known: Known, given: Int64s) -> None:
        """`given` are the places of the known posts that are in the scope."""
        self._scope = scope
        self._threshold = threshold
        self._known = known
        self._accepted = np.empty(0, np.int64)
        self._groups, self._truncation = template_groups(scope, threshold, known, links=False)
        self._has_words = scope.hashes() != 0
        self._taken = np.zeros(len(scope) + 1, np.bool_)  # by group; the last is for the copies of known posts
        self._taken[-1] = True
        self._taken[self._groups[given]] = True

    def fill(self, pickers: Sequence[Picker], method: str) -> None:
        """Fill the pickers. One that loses picks in the check goes on from those that it keeps."""

        def extend(picker: Picker) -> Int64s:
            places = picker.places()
            before = len(picker.picks.rows)
            picker.extend(method, self._offer(places, picker.job.weights), fill=True)
            picks = places[picker.picks.rows[before:]]
            self._taken[self._groups[picks]] = True
            return picks

        while pickers:
            new_picks = map_pickers(extend, pickers)
            starts = np.cumsum([len(picks) for picks in new_picks[:-1]])
            verdicts = np.split(self._check(np.concatenate(new_picks)), starts)
            failed = [(picker, unlike) for picker, unlike in zip(pickers, verdicts, strict=True) if not unlike.all()]
            for picker, unlike in failed:
                picker.drop(np.flatnonzero(~unlike) - len(unlike))  # the new picks are the last
            pickers = [picker for picker, _ in failed]

    def _offer(self, places: Int64s, weights: Floats | None) -> Int64s:
        """Return rising positions in `places`: each free group's heaviest post, and of those the least cut off."""
        groups = self._groups[places]
        free = np.flatnonzero(~self._taken[groups] & self._has_words[places])
        order = free[np.argsort(self._truncation[places[free]], kind="stable")]
        if weights is not None:
            order = order[np.argsort(-weights[order], kind="stable")]
        return np.sort(order[np.unique(groups[order], return_index=True)[1]])

    def _check(self, places: Int64s) -> Bools:
        """Accept the new picks that are unlike the accepted ones and the new ones before them, and return which."""
        accepted = len(self._accepted)
        picks = np.concatenate([self._accepted, places])
        tokens = self._scope.corpus.tokens(self._scope.rows_at(picks))
        leaders = self._known.template_leaders(tokens, self._threshold, fixed=accepted)
        unlike: Bools = (leaders == np.arange(len(picks)))[accepted:]
        self._accepted = np.concatenate([self._accepted, places[unlike]])
        return unlike
