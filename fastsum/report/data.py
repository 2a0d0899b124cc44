"""An atlas as the JSON that the page's script reads. Ranges and posts are named by their positions in its lists."""

from typing import Any

from fastsum._util.wording import readable
from fastsum.report.anonymity import Names, masked
from fastsum.report.atlas import Atlas, Gist, Post, Range, Story, Topic
from fastsum.report.quotes import quote

SHOWN_STORIES = 8  # are marked on a chart, and listed before "more"
_LONGEST_WORD = 40

Json = dict[str, Any]


def _words(words: list[str]) -> list[str]:
    return [readable(word, _LONGEST_WORD) for word in words]


def _story_name(words: list[str]) -> str:
    """A number tells little without its sentence, so it is used only if the story is counted by it."""
    return ", ".join(_words([*words[:1], *(word for word in words[1:] if not word.isdecimal())][:3]))


class _Writer:
    def __init__(self, atlas: Atlas, names: Names | None) -> None:
        self.names = names
        self.atlas, self.posts = atlas, dict[Post, int]()
        self.numbers: dict[Range | None, int] = {own: number for number, own in enumerate(atlas.ranges)}
        in_time = [None, *sorted(range(len(atlas.stories)), key=lambda story: atlas.stories[story].time), None]
        self.neighbours = {
            own: (earlier, later) for earlier, own, later in zip(in_time, in_time[1:], in_time[2:], strict=False)
        }

    def words(self, words: list[str]) -> list[str]:
        return [word for word in words if self.names is None or not self.names.are_in(word)]

    def gist(self, gist: Gist) -> Json:
        return {
            "words": _words(self.words(gist.words)),
            "posts": [self.posts.setdefault(post, len(self.posts)) for post in gist.posts],
        }

    def topic(self, topic: Topic) -> Json:
        facts = {"count": topic.count, "remark": topic.remark, "trend": topic.trend.tolist()}
        return {**facts, **self.gist(topic.gist), "subtopics": list(map(self.topic, topic.subtopics))}

    def story(self, number: int, story: Story) -> Json:
        return {
            **self.gist(story.gist),
            "name": _story_name(self.words(story.gist.words)) or f"Story {number + 1}",
            **{"onset": story.onset, "span": story.span, "count": story.count, "exact": story.is_exact},
            **{"home": self.numbers[story.home], "start": self.numbers[story.start]},
            "search": self.names.mask_search(story.search) if self.names else story.search,
            "neighbours": self.neighbours[number],
            "trend": [series.tolist() for series in story.trend],
        }

    def axis(self, own: Range) -> Json | None:
        if own.axis is None:
            return None
        marks = own.axis.marks([self.atlas.stories[story].time for story in own.stories[:SHOWN_STORIES]])
        return {
            **{"unit": own.axis.unit.name, "names": own.axis.names(), "ticks": own.axis.labels()},
            "targets": list(map(self.numbers.get, own.targets)),
            "exact": own.has_exact_bars,
            "marks": [(rank, round(place, 4), row) for rank, (place, row) in enumerate(marks)],
        }

    def range(self, own: Range) -> Json:
        return {
            **{"key": own.key, "title": own.title, "name": own.name, "label": own.label, "covers": own.covers},
            "depth": own.depth,
            **{"parent": self.numbers.get(own.parent), "children": [self.numbers[child] for child in own.children]},
            **{"total": own.total, "exact": own.is_exact, "counts": own.counts, "stories": own.stories},
            "axis": self.axis(own),
            "series": [series.tolist() for series in own.series],
            "gists": {topic: self.gist(gist) for topic, gist in own.gists.items()},
        }


def _quoted(atlas: Atlas) -> set[Post]:
    topics = [*atlas.topics, *(subtopic for topic in atlas.topics for subtopic in topic.subtopics)]
    gists = [topic.gist for topic in topics]
    gists += [story.gist for story in atlas.stories]
    gists += [word.gist for word in atlas.words]
    gists += [gist for period in atlas.ranges for gist in period.gists.values()]
    return {post for gist in gists for post in gist.posts}


def _without_filter(atlas: Atlas) -> Atlas:
    """Any term of `about` and any value of `where` may be an account, so an anonymous page repeats none."""
    notes = list(map(masked, atlas.notes)) if atlas.ranges[0].total else ["There are no posts."]
    return atlas._replace(description=" that match a filter" if atlas.description else "", notes=notes)


def page_data(atlas: Atlas, title: str, *, anonymous: bool) -> Json:
    names = None
    if anonymous:
        atlas = _without_filter(atlas)
        names = Names(readable(post.text) for post in _quoted(atlas))
    writer = _Writer(atlas, names)
    return {
        **{"title": title, "description": atlas.description, "zone": str(atlas.timezone), "colours": atlas.colours},
        **{"sampled": atlas.is_sampled, "notes": list(dict.fromkeys(atlas.notes)), "shownStories": SHOWN_STORIES},
        "ranges": list(map(writer.range, atlas.ranges)),
        "topics": list(map(writer.topic, atlas.topics)),
        "stories": [writer.story(*numbered) for numbered in enumerate(atlas.stories)],
        "words": [
            {"forms": _words(word.forms), "count": word.count, "trend": word.trend.tolist(), **writer.gist(word.gist)}
            for word in atlas.words
            if writer.words(word.forms) == word.forms
        ],
        "posts": [quote(post, atlas.timezone, anonymous=anonymous) for post in writer.posts],
    }
