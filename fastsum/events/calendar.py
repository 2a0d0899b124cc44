"""What a story's date leads one to expect: the traffic of its season, and what comes every day, week or year."""

import numpy as np
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum.events.burst_records import Bursts, key_word_vectors
from fastsum.events.event import Entry, Event
from fastsum.events.rules import StoryRules
from fastsum.events.volumes import DAY, WEEK, WindowCounts, coarsen
from fastsum.io.columns import numbers

_YEAR = 36_524 * DAY // 100
_OTHER_PERIODS = np.array([-2, -1, 1, 2])  # the days, weeks or years that are looked at
_DRIFT = 0.1  # of the period: enough for a feast that follows the moon
_SEASON = 0.1  # of the time that the posts cover
_NEARBY_DAYS = 14  # to each side of the busiest
_MIN_DAYS = 7


def busiest_day(windows: WindowCounts, rules: StoryRules) -> int | None:
    """Return the start of the day with the most posts, if it stands out from the days around it."""
    starts, posts = coarsen(windows, DAY)
    if len(starts) < _MIN_DAYS:
        return None
    busiest = int(posts.argmax())
    nearby = posts[max(0, busiest - _NEARBY_DAYS) : busiest + _NEARBY_DAYS + 1]
    return int(starts[busiest]) if posts[busiest] >= rules.busy_day * np.median(nearby) else None


class Calendar:
    """It knows all the bursts and the `windows` of some posts, and the busiest day of the range that was asked for."""

    def __init__(self, bursts: Bursts, windows: WindowCounts, busiest: int | None, rules: StoryRules) -> None:
        self._records = bursts.records
        # A stream renumbers its words as it goes, so they are numbered afresh by their spelling.
        encoded = pc.dictionary_encode(bursts.words.flatten())
        self._numbers = {word: number for number, word in enumerate(encoded.dictionary.to_pylist())}
        self._words = numbers(encoded.indices, len(self._numbers)).reshape(self._records["words"].shape)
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
        length = _SEASON * (last - first)
        since = min(max(time - length / 2, first), last - length)
        edges = np.searchsorted(self._starts, np.array([since, since + length], np.int64))
        before, after = self._posts_before[edges]
        return float(max(after - before, 1))

    def _echoes(self, entry: Entry) -> Int64s:
        """Return the places of the bursts that have a story's first key word, and much the same others."""
        words = [self._numbers[word] for word in entry.event.words]
        vector = np.zeros(len(self._numbers) + 1)
        vector[words] = key_word_vectors(entry.burst)[: len(words)]
        places = np.flatnonzero(vector.take(self._leads) > 0)
        places = places[(self._words[places] == words[0]).any(axis=1)]
        cosines = (vector[self._words[places]] * key_word_vectors(self._records.take(places))).sum(axis=1)
        return np.asarray(places[cosines > self._rules.same_echo])

    def recurring_share(self, entry: Entry) -> float:
        """Return the share of a story that was to be expected, as it comes every day, week or year.

        That grows with the importance of its echoes. One may be chance, so the second strongest period counts, unless
        the posts cover only one other. A story that lasts for half a period cannot recur in it.
        """
        event = entry.event
        echoes = self._records.take(self._echoes(entry))
        expected = 0.0
        for period in (DAY, WEEK, _YEAR):
            if 2 * (event.end - event.time) >= period:
                continue
            dates = event.time + period * _OTHER_PERIODS
            dates = dates[(dates >= self._starts[0]) & (dates <= self._starts[-1])]
            is_near = abs(echoes["time"] - dates[:, None]) <= _DRIFT * period  # by date and echo
            if is_near.any():
                two_strongest = np.sort((is_near * echoes["importance"]).max(axis=1))[-2:]
                expected = max(expected, float(two_strongest[0]))
        return min(expected / (self._rules.full_echo * float(entry.burst["importance"])), 1.0)
