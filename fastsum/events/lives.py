"""How long a story lasts, and how many of its posts were not to be expected."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from fastsum._util.arguments import EARLIEST, LATEST, SECOND
from fastsum._util.arrays import Floats, Int64s
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.search import Searches
from fastsum.events.burst_records import Bursts, excess_posts
from fastsum.events.counting import DatedPosts
from fastsum.events.event import Entry
from fastsum.events.rules import StoryRules
from fastsum.events.searches import write_searches
from fastsum.io.columns import numbers

_GROWTH = 1.1  # from each age at which a story may end to the next
_SHORTEST_LIFE = 8  # a story lasts for at least one part in so many of a window
_SAME_ONSET = 16  # two bursts start together if they are one part in so many of a window apart
_PRIOR_POSTS = 20  # the weight of the detector's own estimate of a story's usual share
_ENDS = 2  # the row of `_edges` that has a story's possible ends


def _ages(shortest: int, longest: int) -> Int64s:
    """Return the ages at which a story may end. The last is at least `longest`."""
    count = np.log(max(longest / shortest, 1)) / np.log(_GROWTH)
    return np.ceil(shortest * _GROWTH ** np.arange(count + 2)).astype(np.int64)


def _edges(entry: Entry, headline_time: int, until: int, rules: StoryRules) -> Int64s:
    """Return four rows of times, with a column for each age at which a story may end.

    They are the start of its background, its onset, its end, and the end of the time by which that end is judged.
    """
    onset = entry.event.time
    size = int(entry.burst["size"])
    ages = _ages(max(size // _SHORTEST_LIFE, headline_time - onset), until - onset)
    backgrounds = onset - np.maximum(int(rules.memory * size), ages)
    ends = np.minimum((onset + ages) // SECOND * SECOND + SECOND, until)
    horizons = ends + np.maximum(size, rules.patience * ages).astype(np.int64)
    return np.stack([backgrounds, np.full(len(ages), onset), ends, horizons])


def _logarithmic_mean(high: Floats, low: Floats) -> Floats:
    """Return the rate at which counts are as likely to come from one of these rates as from the other."""
    high = np.maximum(high, 1.001 * low)
    return np.asarray((high - low) / np.log(high / low))


def _ended(entry: Entry, edges: Int64s, found: Int64s, posts: Int64s) -> Entry:
    """End a story once its share of the posts is clearly nearer to the usual than to its height so far.

    `found` and `posts` tell how many posts its search finds before each of its `_edges`, and how many there are.
    Shares are compared, and not rates, so that a night or a weekend ends no story.
    """
    # All these arrays are by age.
    found_before, volumes, found_next = np.diff(found, axis=0)
    posts_before, posts_inside, posts_next = np.diff(posts, axis=0)
    shares = volumes.clip(1) / posts_inside.clip(1)
    usual_shares = (found_before + _PRIOR_POSTS * shares / entry.burst["lift"]) / (posts_before + _PRIOR_POSTS)
    # The mean alone sinks with a long tail and would never let it end, and the peak alone is noisy.
    heights = np.sqrt(shares * np.maximum.accumulate(shares))
    min_shares = _logarithmic_mean(heights, usual_shares)
    needed = posts_next * min_shares
    has_subsided = found_next < needed - np.sqrt(needed)
    has_subsided[-1] = True

    subsided = int(has_subsided.argmax())
    likelihoods = volumes - min_shares[subsided] * posts_inside
    likeliest = int(likelihoods[: subsided + 1].argmax())
    last = min(likeliest + 1, len(volumes) - 1)  # it may have gone on for a part of the next step

    excess = max(round(volumes[last] - usual_shares[last] * posts_inside[last]), 0)
    counted = entry._replace(is_estimated=False)
    return counted.changed(end=int(edges[_ENDS, last]), volume=int(volumes[last]), excess=excess)


def follow_in_corpus(entries: Sequence[Entry], corpus: Corpus, posts: DatedPosts, rules: StoryRules) -> list[Entry]:
    """Give each story its search, and follow that until it subsides. One that no search tells apart has no excess."""
    searches = write_searches(entries, corpus, posts.row_set, rules)
    sought = [at for at, search in enumerate(searches) if search]
    _, until = posts.span()
    headlines = corpus.take(np.array([entry.event.row for entry in entries], np.int64), ["created_at"])
    headline_times = numbers(headlines["created_at"]).clip(EARLIEST, LATEST).tolist()
    all_edges = [_edges(entries[at], headline_times[at], until, rules) for at in sought]
    counts = posts.count_before(Searches(corpus, [searches[at] for at in sought]).find, all_edges)

    followed = [entry.changed(excess=0) for entry in entries]
    for at, edges, (found, all_posts) in zip(sought, all_edges, counts, strict=True):
        followed[at] = _ended(entries[at].changed(search=searches[at]), edges, found, all_posts)
    return followed


def follow_in_stream(entries: Sequence[Entry], bursts: Bursts, rules: StoryRules) -> list[Entry]:
    """End each story with the longest burst that starts about then with the same first key word.

    A stream has not kept the posts that a search would need.
    """
    leads = pc.list_element(bursts.words, 0)
    followed = []
    for entry in entries:
        event = entry.event
        same = bursts.records[np.asarray(pc.equal(leads, event.words[0]).fill_null(False))]
        starts_together = abs(same["time"] - event.time) <= same["size"] // _SAME_ONSET
        longer = same[starts_together & (same["lift"] >= rules.lasting_lift) & (same["end"] > event.end)]
        if not len(longer):
            followed.append(entry)
            continue
        longest = longer[longer["end"].argmax()]
        has_other_onset = longest["time"] != event.time
        lasting = Entry(event, entry.burst, is_estimated=bool(longest["stride"] > 1 or has_other_onset))
        excess = round(float(excess_posts(longest)))
        followed.append(lasting.changed(end=int(longest["end"]), volume=int(longest["posts"]), excess=excess))
    return followed
