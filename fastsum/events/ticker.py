"""Which of a live stream's stories to tell as they settle. The answer depends only on the posts and their order."""

from dataclasses import dataclass, field

import numpy as np

from fastsum.events.event import Entry
from fastsum.events.front_page import are_one, beside, entry, outlines
from fastsum.events.headlines import PostsOf, choose_headlines
from fastsum.events.rules import StoryRules
from fastsum.events.stories import Stories
from fastsum.events.watch import WARM_UP
from fastsum.events.weights import DAY

SLOWEST = DAY  # a story of longer windows would be told weeks late
_REMEMBERED = 128


@dataclass(eq=False)
class Ticker:
    """A story is told the first time that it passes the threshold, at whichever window size that happens."""

    rules: StoryRules
    finest: int  # window size
    untold: Stories = field(default_factory=Stories.joined)  # in the order in which they settled
    told: Stories = field(default_factory=Stories.joined)  # the latest, each with its score as its importance
    size: int | None = None  # the one window size to listen to, if not all up to `SLOWEST`
    threshold: float = np.inf

    def offer(self, stories: Stories) -> None:
        """As in a timeline, a longer window size counts only once the stream has lasted `WARM_UP` of them."""
        sizes, turns = stories.records["size"], stories.records["turn"]
        heard = sizes == self.size if self.size else (sizes == self.finest) | ((sizes <= SLOWEST) & (turns >= WARM_UP))
        heard &= stories.records["importance"] >= self.threshold
        if heard.any():
            self.untold = Stories.joined([self.untold, stories.only(heard)])

    def next(self, posts_of: PostsOf) -> Entry | None:
        """The next story to tell, under the best headline that has not been deleted."""
        told = outlines(self.told) if len(self.untold.records) else []
        while len(self.untold.records):
            story, self.untold = (Stories(*(part[cut] for part in self.untold)) for cut in (slice(1), slice(1, None)))
            [outline] = outlines(story)
            if any(are_one(outline, old, self.rules) for old in told):
                continue
            news = entry(story, choose_headlines(story, posts_of, self.rules), 0, outline)
            score, old = news.event.score, self.told.records
            if score * beside(outline.time, score, old["time"], old["importance"], self.rules).prod() >= self.threshold:
                story.records["importance"] = score
                self.told = Stories(*(part[-_REMEMBERED:] for part in Stories.joined([self.told, story])))
                return news
        return None
