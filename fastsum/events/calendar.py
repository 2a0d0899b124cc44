"""What a story's date leads one to expect: the traffic of its season, and what comes every day, week or year."""

import numpy as np
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Bools
from fastsum.events.event import Entry, Event
from fastsum.events.rules import StoryRules
from fastsum.events.stories import Stories
from fastsum.events.volumes import Windows, coarsen
from fastsum.events.weights import DAY
from fastsum.io.columns import numbers

_PERIODS = np.array([DAY, 7 * DAY, 36_524 * DAY // 100])
_TURNS = np.array([-2, -1, 1, 2])  # the other days, weeks or years that are looked at
_DRIFT = 0.1  # of the period: enough for a feast that follows the moon
_SEASON = 0.05  # of the time that the posts cover, to each side of a story
_NEARBY_DAYS = 14  # to each side of the busiest
_FEWEST_DAYS = 7


def busiest_day(windows: Windows, rules: StoryRules) -> int | None:
    """Return the start of the day with the most posts, if it stands out from the days around it."""
    starts, posts = coarsen(windows, DAY)
    if len(starts) < _FEWEST_DAYS:
        return None
    busiest = int(posts.argmax())
    nearby = posts[max(0, busiest - _NEARBY_DAYS) : busiest + _NEARBY_DAYS + 1]
    return int(starts[busiest]) if posts[busiest] >= rules.busy_day * np.median(nearby) else None


class Calendar:
    """All the bursts and the `windows` of some posts, and the busiest day of the range that was asked for."""

    def __init__(self, bursts: Stories, windows: Windows, busiest: int | None, rules: StoryRules) -> None:
        self._records = bursts.records
        self._vectors = bursts.vectors()
        encoded = pc.dictionary_encode(bursts.words.flatten())
        self._numbers = {word: number for number, word in enumerate(encoded.dictionary.to_pylist())}
        self._words = numbers(encoded.indices, len(self._numbers)).reshape(self._vectors.shape)
        self._leads = self._words[:, 0].copy()
        self._starts = windows.starts
        self._posts_before = np.concatenate([[0], np.cumsum(windows.posts)])
        self._busiest = busiest
        self._rules = rules

    def leads_to_busiest_day(self, times: Array) -> Bools:
        """Return which of these times are on the busiest day, or in the half day before it."""
        if self._busiest is None:
            return np.zeros(len(times), np.bool_)
        return np.asarray((times >= self._busiest - DAY // 2) & (times < self._busiest + DAY))

    def runs_on_busiest_day(self, event: Event) -> bool:
        return self._busiest is not None and event.time < self._busiest + DAY and event.end > self._busiest

    def traffic(self, time: int) -> float:
        """Return how many posts there are in the tenth of all the time that is most nearly around this one."""
        first, last = self._starts[[0, -1]].tolist()
        length = 2 * _SEASON * (last - first)
        since = min(max(time - length / 2, first), last - length)
        before, after = self._posts_before[np.searchsorted(self._starts, np.array([since, since + length], np.int64))]
        return float(max(after - before, 1))

    def _echoes(self, entry: Entry) -> Array:
        """Return the bursts that have a story's first key word, and much the same others."""
        words = [self._numbers[word] for word in entry.event.words]
        strengths = entry.story["strengths"][: len(words)]
        vector = np.zeros(len(self._numbers) + 1, np.float32)
        vector[words] = np.sqrt(strengths / strengths.sum())
        echoes = np.flatnonzero(vector[self._leads] > 0)
        echoes = echoes[(self._words[echoes] == words[0]).any(axis=1)]
        cosines = (vector[self._words[echoes]] * self._vectors[echoes]).sum(axis=1)
        return np.asarray(echoes[cosines > self._rules.same_echo])

    def recurring_share(self, entry: Entry) -> float:
        """Return the share of a story that was to be expected, as it comes every day, week or year.

        That grows with the importance of its echoes. One may be chance, so the second strongest period counts, unless
        the posts cover only one other. A story that lasts for half a period cannot recur in it.
        """
        event = entry.event
        echoes = self._echoes(entry)
        times = self._records["time"][echoes]
        importances = self._records["importance"][echoes]
        expected = 0.0
        for period in _PERIODS[2 * (event.end - event.time) < _PERIODS]:
            dates = event.time + period * _TURNS
            dates = dates[(dates >= self._starts[0]) & (dates <= self._starts[-1])]
            is_near = abs(times - dates[:, None]) <= _DRIFT * period
            if is_near.any():
                strongest = np.sort((is_near * importances).max(axis=1))[-2:]
                expected = max(expected, float(strongest[0]))
        return min(expected / (self._rules.full_echo * float(entry.story["importance"])), 1.0)
