"""How long a story lasts, and how many of its posts were not to be expected."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from fastsum._util.arguments import EARLIEST, LATEST, SECOND
from fastsum._util.arrays import Floats, Int64s
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.search import Searches
from fastsum.events.counting import TimeCounts
from fastsum.events.event import Entry
from fastsum.events.rules import StoryRules
from fastsum.events.searches import write_searches
from fastsum.events.stories import Stories, excess_posts
from fastsum.io.columns import numbers

_GROWTH = 1.1  # from each age at which a story may end to the next
_PRIOR_POSTS = 20  # the weight of the detector's own estimate of a story's usual share


def _ages(shortest: int, longest: int) -> Int64s:
    """Return the ages at which a story may end. The last is at least `longest`."""
    count = np.log(max(longest / shortest, 1)) / np.log(_GROWTH)
    return np.ceil(shortest * _GROWTH ** np.arange(count + 2)).astype(np.int64)


def _edges(entry: Entry, headline_time: int, until: int, rules: StoryRules) -> Int64s:
    """Return four times for each age: the start of the background, the onset, the end, and the end of what follows."""
    time = entry.event.time
    size = int(entry.story["size"])
    ages = _ages(max(size // 8, headline_time - time), until - time)
    ends = np.minimum((time + ages) // SECOND * SECOND + SECOND, until)
    backgrounds = time - np.maximum(int(rules.memory * size), ages)
    ahead = ends + np.maximum(size, rules.patience * ages).astype(np.int64)
    return np.stack([backgrounds, np.full(len(ages), time), ends, ahead])


def _logarithmic_mean(high: Floats, low: Floats) -> Floats:
    """Return the rate at which counts are as likely to come from one of these rates as from the other."""
    high = np.maximum(high, 1.001 * low)
    return np.asarray((high - low) / np.log(high / low))


def _lived(entry: Entry, edges: Int64s, found: Int64s, posts: Int64s) -> Entry:
    """End a story once its share of the posts is clearly nearer to the usual than to its height so far.

    `found` and `posts` tell how many posts its search finds before each of its `_edges`, and how many there are.
    Shares are compared, and not rates, so that a night or a weekend ends no story.
    """
    found_before, volumes, found_next = np.diff(found, axis=0)
    posts_before, posts_inside, posts_next = np.diff(posts, axis=0)
    shares = volumes.clip(1) / posts_inside.clip(1)
    usual = (found_before + _PRIOR_POSTS * shares / entry.story["lift"]) / (posts_before + _PRIOR_POSTS)
    # The mean alone sinks with a long tail and would never let it end, and the peak alone is noisy.
    heights = np.sqrt(shares * np.maximum.accumulate(shares))
    bars = _logarithmic_mean(heights, usual)
    needed = posts_next * bars
    has_subsided = found_next < needed - np.sqrt(needed)
    has_subsided[-1] = True
    known = int(has_subsided.argmax())
    likeliest = int((volumes - bars[known] * posts_inside)[: known + 1].argmax())
    last = min(likeliest + 1, len(volumes) - 1)  # it may have gone on for a part of the next step

    excess = max(round(volumes[last] - usual[last] * posts_inside[last]), 0)
    story = entry.story.copy()
    story["stride"] = 1
    return Entry(entry.event._replace(end=int(edges[2, last]), volume=int(volumes[last]), excess=excess), story)


def follow_in_corpus(entries: Sequence[Entry], corpus: Corpus, posts: TimeCounts, rules: StoryRules) -> list[Entry]:
    """Give each story its search, and follow that until it subsides. One that no search tells apart has no excess."""
    searches = write_searches(entries, corpus, posts, rules)
    sought = [at for at, search in enumerate(searches) if search]
    until = posts.span()[1]
    headlines = corpus.take(np.array([entry.event.row for entry in entries], np.int64), ["created_at"])
    headline_times = numbers(headlines["created_at"]).clip(EARLIEST, LATEST).tolist()
    edges = [_edges(entries[at], headline_times[at], until, rules) for at in sought]
    counts = posts.count_before(Searches(corpus, [searches[at] for at in sought]).find, edges)

    followed = [entry._replace(event=entry.event._replace(excess=0)) for entry in entries]
    for at, times, (found, everyone) in zip(sought, edges, counts, strict=True):
        entry = entries[at]._replace(event=entries[at].event._replace(search=searches[at]))
        followed[at] = _lived(entry, times, found, everyone)
    return followed


def follow_in_stream(entries: Sequence[Entry], bursts: Stories, rules: StoryRules) -> list[Entry]:
    """End each story with the longest burst that starts about then with the same first key word.

    A stream has not kept the posts that a search would need.
    """
    leads = pc.list_element(bursts.words, 0)
    followed = []
    for event, story in entries:
        same = bursts.records[np.asarray(pc.equal(leads, event.words[0]).fill_null(False))]
        same = same[(same["lift"] >= rules.lasting_lift) & (abs(same["time"] - event.time) <= same["size"] // 16)]
        if same["end"].max(initial=event.end) > event.end:
            longest = same[same["end"].argmax()]
            story["stride"] = max(longest["stride"], 1 + (longest["time"] != event.time))
            excess = round(float(excess_posts(longest)))
            event = event._replace(end=int(longest["end"]), volume=int(longest["posts"]), excess=excess)
        followed.append(Entry(event, story))
    return followed
