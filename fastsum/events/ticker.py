"""Which of a live stream's stories to tell as they settle. The answer depends only on the posts and their order."""

from dataclasses import dataclass, field

import numpy as np

from fastsum.events.burst_records import Bursts
from fastsum.events.event import Entry
from fastsum.events.front_page import are_same_event, first_entry, profiles_of, share_kept
from fastsum.events.headlines import PostsOf, choose_headlines
from fastsum.events.rules import StoryRules
from fastsum.events.volumes import DAY
from fastsum.events.watch import WARM_UP

SLOWEST = DAY  # a story of longer windows would be told weeks late
_REMEMBERED = 128


@dataclass(eq=False)
class Ticker:
    """A story is told the first time that it passes the threshold, at whichever window size that happens."""

    rules: StoryRules
    finest: int  # window size
    untold: Bursts = field(default_factory=Bursts.joined)  # in the order in which they settled
    told: Bursts = field(default_factory=Bursts.joined)  # the latest, each with its score as its importance
    size: int | None = None  # the one window size to listen to, if not all up to `SLOWEST`
    threshold: float = np.inf

    def offer(self, bursts: Bursts) -> None:
        """Queue those of some new bursts that may pass the threshold.

        As in a timeline, a longer window size counts only once the stream has lasted `WARM_UP` of them.
        """
        sizes = bursts.records["size"]
        if self.size:
            is_heard = sizes == self.size
        else:
            is_heard = (sizes == self.finest) | ((sizes <= SLOWEST) & (bursts.records["turn"] >= WARM_UP))
        is_heard &= bursts.records["importance"] >= self.threshold
        if is_heard.any():
            self.untold = Bursts.joined([self.untold, bursts.only(is_heard)])

    def next(self, posts_of: PostsOf) -> Entry | None:
        """Take the next story to tell off the queue, and return it under the best headline that is not deleted."""
        if not len(self.untold.records):
            return None
        told = profiles_of(self.told)
        while len(self.untold.records):
            burst = self.untold.part(slice(1))
            self.untold = self.untold.part(slice(1, None))
            [profile] = profiles_of(burst)
            if any(are_same_event(profile, old, self.rules) for old in told):
                continue
            entry = first_entry(burst, choose_headlines(burst, posts_of, self.rules), 0, profile)
            score = entry.event.score
            shares = share_kept(
                profile.time, score, self.told.records["time"], self.told.records["importance"], self.rules
            )
            if score * shares.prod() >= self.threshold:
                self._remember(burst, score)
                return entry
        return None

    def _remember(self, burst: Bursts, score: float) -> None:
        told = Bursts.joined([self.told, burst])
        told.records["importance"][-1] = score
        self.told = told.part(slice(-_REMEMBERED, None))
