"""Date a story by its event, and not by the talk that came before it.

People talk of a speech, a vote or an invasion before it happens, and long windows take that *run-up* for the start.
The event itself then shows in shorter windows, as a later burst of the same word. That is the story's *climax*.
"""

from collections.abc import Sequence

import numpy as np

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Array, Bools, Int64s
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.row_set import RowSet
from fastsum.corpus.search import Searches
from fastsum.events.counting import DatedPosts
from fastsum.events.event import Entry, Event
from fastsum.events.rules import StoryRules


def may_be_climaxes(records: Array, at: int, rules: StoryRules) -> Bools:
    """Return which bursts are in shorter windows than the one `at` a place, and start well into its course."""
    burst = records[at]
    min_run_up = max(rules.min_run_up_seconds * SECOND, rules.min_run_up_windows * burst["size"])
    is_later = (records["time"] - burst["time"] > min_run_up) & (records["time"] < burst["end"])
    return np.asarray(is_later & (records["size"] < burst["size"]))


def _finds_headline(search: str, event: Event, corpus: Corpus) -> bool:
    headline = RowSet.of(corpus.shards, np.array([event.row]))
    return len(headline.passing(Searches(corpus, [search]).finds_any)) > 0


def _started_at(climax: Entry, entry: Entry, run_up_posts: int) -> Entry:
    """Return a story with the time and the quotes of its climax, and without the posts of its run-up."""
    burst = entry.burst.copy()
    for field in ("time", "rows", "merits", "copies"):
        burst[field] = climax.burst[field]
    volume = entry.event.volume - run_up_posts
    return Entry(entry.event, burst).changed(
        time=climax.event.time,
        text=climax.event.text,
        row=climax.event.row,
        id=climax.event.id,
        volume=volume,
        excess=round((entry.event.excess or 0) * volume / entry.event.volume),
    )


def _is_run_up(found: Int64s, posts: Int64s, volume: int, rules: StoryRules) -> bool:
    """Return whether a story was small and faint before its climax.

    `found` and `posts` count its posts and all posts: before the climax, and in it.
    """
    share_before, share_inside = found / posts.clip(1)
    return bool(found[0] <= rules.max_run_up_share * volume and share_inside >= rules.climax_lift * share_before)


def without_run_ups(entries: Sequence[Entry], corpus: Corpus, posts: DatedPosts, rules: StoryRules) -> list[Entry]:
    """Start each of some followed stories at its climax, if it has one and what came before was only a run-up."""
    trimmed = list(entries)
    sought = [
        (at, entry, entry.climax)
        for at, entry in enumerate(entries)
        if entry.climax is not None and entry.event.excess and entry.climax.event.end <= entry.event.end
    ]
    searches = Searches(corpus, [entry.event.search for _, entry, _ in sought])
    edges = [np.array([entry.event.time, climax.event.time, climax.event.end]) for _, entry, climax in sought]
    for (at, entry, climax), counts in zip(sought, posts.count_before(searches.find, edges), strict=True):
        found, all_posts = np.diff(counts)
        event = entry.event
        if _is_run_up(found, all_posts, event.volume, rules) and _finds_headline(event.search, climax.event, corpus):
            trimmed[at] = _started_at(climax, entry, run_up_posts=int(found[0]))
    return trimmed
