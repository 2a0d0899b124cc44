"""An atlas as the JSON that the page's script reads. Ranges and posts are named by their positions in its lists."""

from typing import Any

import numpy as np

from fastsum._util.wording import readable
from fastsum.report.anonymity import AccountNames, masked
from fastsum.report.contents import Atlas, Gist, Listing, Period, Post, Story, Topic, Word
from fastsum.report.quotes import quote
from fastsum.results.svg import COLOURS, REST

SHOWN_STORIES = 8  # are marked on a chart, and listed before "more"
_LONGEST_WORD = 40

Json = dict[str, Any]


def _story_name(words: list[str]) -> str:
    """Return a story's first key words. A number tells little alone, so it is kept only if it comes first."""
    telling = words[:1] + [word for word in words[1:] if not word.isdecimal()]
    return ", ".join(telling[:3])


class _Writer:
    """Turns the parts of an atlas into JSON, and numbers the posts as it meets them. It leaves out any `names`."""

    def __init__(self, atlas: Atlas, names: AccountNames | None) -> None:
        self.atlas = atlas
        self.names = names
        self.posts: dict[Post, int] = {}
        self.numbers: dict[Period | None, int] = {period: number for number, period in enumerate(atlas.ranges)}
        in_time = [None, *sorted(range(len(atlas.stories)), key=lambda story: atlas.stories[story].time), None]
        self.neighbours = {
            story: (earlier, later) for earlier, story, later in zip(in_time, in_time[1:], in_time[2:], strict=False)
        }

    def words(self, words: list[str]) -> list[str]:
        return [readable(word, _LONGEST_WORD) for word in words if not (self.names and self.names.are_in(word))]

    def search(self, search: str) -> str:
        return self.names.mask_search(search) if self.names else search

    def post(self, post: Post) -> int:
        return self.posts.setdefault(post, len(self.posts))

    def gist(self, gist: Gist) -> Json:
        words = [word for word in gist.words if not self.names or self.names.is_quoted(word)]
        return {"words": self.words(words), "posts": list(map(self.post, gist.posts))}

    def topic(self, topic: Topic) -> Json:
        return self.gist(topic.gist) | {
            "search": self.search(topic.search),
            "count": topic.count,
            "remark": topic.remark,
            "trend": topic.trend.tolist(),
            "subtopics": list(map(self.topic, topic.subtopics)),
        }

    def story(self, number: int, story: Story) -> Json:
        gist = self.gist(story.gist)
        return gist | {
            "name": _story_name(gist["words"]) or f"Story {number + 1}",
            "search": self.search(story.search),
            "onset": story.onset,
            "span": story.span,
            "count": story.count,
            "exact": story.is_exact,
            "home": self.numbers[story.home],
            "start": self.numbers[story.start],
            "neighbours": self.neighbours[number],
            "trend": [series.tolist() for series in story.trend],
            "days": [(self.numbers[day], listing.count, listing.is_exact) for day, listing in story.days],
        }

    def word(self, word: Word) -> Json:
        return self.gist(word.gist) | {
            "forms": self.words(word.forms),
            "count": word.count,
            "trend": word.trend.tolist(),
        }

    def listing(self, listing: Listing, period: Period) -> Json:
        return {
            "story": listing.story,
            "count": listing.count,
            "exact": listing.is_exact,
            "begins": self.atlas.begins_in(listing, period),
            "posts": [] if listing.post is None else [self.post(listing.post)],
        }

    def axis(self, period: Period) -> Json | None:
        if period.axis is None:
            return None
        onsets = self.atlas.onsets(period, SHOWN_STORIES)
        marks = period.axis.marks(list(onsets.values()))
        return {
            "unit": period.axis.unit.name,
            "names": period.axis.names(),
            "ticks": period.axis.labels(),
            "targets": list(map(self.numbers.get, period.targets)),
            "volume": period.volume.tolist(),
            "exact": period.has_exact_bars,
            "marks": [(rank, round(place, 4), row) for rank, (place, row) in zip(onsets, marks, strict=True)],
        }

    def range(self, period: Period) -> Json:
        return {
            "key": period.key,
            "title": period.title,
            "name": period.name,
            "label": period.label,
            "covers": period.covers,
            "depth": period.depth,
            "parent": self.numbers.get(period.parent),
            "children": [self.numbers[child] for child in period.children],
            "total": period.total,
            "exact": period.is_exact,
            "counts": period.counts,
            "rest": period.rest,
            "stories": [self.listing(listing, period) for listing in period.stories],
            "unlisted": period.unlisted,
            "axis": self.axis(period),
            "series": [series.tolist() for series in period.series],
            "gists": {topic: self.gist(gist) for topic, gist in period.gists.items()},
        }

    def bars(self) -> list[int]:
        """Return, for each post that has been written, its bar in the chart of all posts, or one that is not there."""
        axis = self.atlas.ranges[0].axis
        if axis is None:
            return []
        times = [axis.edges[-1] if post.created_at is None else post.created_at for post in self.posts]
        return list(axis.bars(np.array(times, np.int64)).tolist())


def _without_filter(atlas: Atlas) -> Atlas:
    """Return an atlas that repeats no term of `about` and no value of `where`, as any of them may be an account."""
    notes = list(map(masked, atlas.notes)) if atlas.ranges[0].total else ["There are no posts."]
    return atlas._replace(description=" that match a filter" if atlas.description else "", notes=notes)


def page_data(atlas: Atlas, title: str, *, anonymous: bool) -> Json:
    names = None
    if anonymous:
        atlas = _without_filter(atlas)
        names = AccountNames(readable(post.text) for post in atlas.quoted())
    writer = _Writer(atlas, names)
    data = {
        "title": title,
        "description": atlas.description,
        "zone": str(atlas.timezone),
        "colours": [*COLOURS, REST],
        "sampled": atlas.is_sampled,
        "notes": list(dict.fromkeys(atlas.notes)),
        "shownStories": SHOWN_STORIES,
        "capped": atlas.is_capped,
        "ranges": list(map(writer.range, atlas.ranges)),
        "topics": list(map(writer.topic, atlas.topics)),
        "stories": [writer.story(number, story) for number, story in enumerate(atlas.stories)],
        "words": [writer.word(word) for word in atlas.words if len(writer.words(word.forms)) == len(word.forms)],
        "stopWords": writer.words(atlas.stop_words),
    }
    data["posts"] = [quote(post, atlas.timezone, anonymous=anonymous) for post in writer.posts]
    data["postBars"] = writer.bars()
    return data
