"""From the stories of all window sizes to one list, in which an affair is one entry until it takes a new turn."""

import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Array
from fastsum.events.event import Entry, Event
from fastsum.events.headlines import Headlines, PostsOf, choose_headlines
from fastsum.events.rules import StoryRules
from fastsum.events.stories import INHERITED, Stories

_POOL = 16  # stories whose posts are read, at first, for each that is wanted


class Outline(NamedTuple):
    """What tells one story from another."""

    time: int
    end: int
    size: int
    words: dict[str, float]  # the square roots of the key words' shares of their strength: a unit vector


def outlines(stories: Stories) -> list[Outline]:
    strengths = stories.records["strengths"].astype(np.float64)
    vectors = np.sqrt(strengths / strengths.sum(axis=1, keepdims=True).clip(1e-30)).tolist()
    spans, words = stories.records[["time", "end", "size"]].tolist(), stories.words.to_pylist()
    return [
        Outline(time, end, size, {word: value for word, value in zip(own, vector, strict=True) if word is not None})
        for (time, end, size), own, vector in zip(spans, words, vectors, strict=True)
    ]


def are_one(story: Outline, other: Outline, rules: StoryRules) -> bool:
    """Whether two stories are near in time and have much the same key words, or start together and share some."""
    if max(story.time - other.end, other.time - story.end) > rules.reach * max(story.size, other.size):
        return False
    cosine = math.fsum(value * other.words.get(word, 0) for word, value in story.words.items())
    together = abs(story.time - other.time) <= min(story.size, other.size)
    return cosine > (rules.same_moment if together else rules.same_affair)


def beside(time: Any, score: Any, listed_time: Any, listed_score: Any, rules: StoryRules) -> Any:
    """The share of its score that a story keeps beside a listed one. The numbers may be arrays.

    A lesser story that starts at the same instant is likely a reaction to the same thing; one as great is not.
    """
    keeps = np.minimum(score / listed_score, 1) ** rules.reaction
    return np.where(abs(time - listed_time) <= rules.instant * SECOND, keeps, 1)


def entry(stories: Stories, headlines: Headlines, at: int, outline: Outline) -> Entry:
    story, post = stories.records[at].copy(), headlines.posts.slice(at, 1).to_pylist()[0]
    time, end, posts, importance = story[["time", "end", "posts", "importance"]].item()
    score, row = float(importance * headlines.credit[at]), int(headlines.rows[at])
    return Entry(Event(time, end, post["text"], posts, list(outline.words), score, row, post["id"]), story)


def _pick(stories: Stories, k: int, least: float, posts_of: PostsOf, rules: StoryRules) -> list[Entry]:
    headlines, shapes, records = choose_headlines(stories, posts_of, rules), outlines(stories), stories.records
    inherited = records["stride"] == INHERITED
    headlines.credit[inherited & (headlines.credit > 0)] = 1
    scores, picks = records["importance"] * headlines.credit, list[int]()
    starts, ends = records["time"] - rules.reach * records["size"], records["end"] + rules.reach * records["size"]
    while len(picks) < k and scores[at := int(scores.argmax())] >= max(least, 1e-9):
        picks.append(at)
        rivals = ~(inherited[at] & inherited & (records["size"] == records["size"][at]))
        score, scores[at] = scores[at], 0
        scores[rivals & (headlines.groups == headlines.groups[at])] = 0
        scores *= np.where(rivals, beside(records["time"], scores, records["time"][at], score, rules), 1)
        for other in np.flatnonzero(rivals & (scores > 0) & (starts <= ends[at]) & (ends >= starts[at])).tolist():
            if are_one(shapes[at], shapes[other], rules):
                scores[other] = 0
    return [entry(stories, headlines, at, shapes[at]) for at in picks]


def _prolonged(entry: Entry, records: Array, leads: pa.Array, rules: StoryRules) -> Entry:
    """End a story with the longest span that has it too: one that starts about then with the same first key word."""
    event, story = entry
    same = records[np.asarray(pc.equal(leads, event.words[0]).fill_null(False))]
    same = same[(same["lift"] >= rules.lasting_lift) & (abs(same["time"] - event.time) <= same["size"] // 16)]
    if same["end"].max(initial=event.end) == event.end:
        return entry
    longest = same[same["end"].argmax()]
    story["end"], story["posts"] = longest["end"], longest["posts"]
    story["stride"] = max(longest["stride"], 1 + (longest["time"] != event.time))
    return Entry(event._replace(end=int(story["end"]), volume=int(story["posts"])), story)


def in_proportion(stories: Stories, total: int, rules: StoryRules) -> Stories:
    """Scale each story's importance by posts / (posts + a blip's posts), for a range of `total` posts."""
    records, blip = stories.records.copy(), min(total // rules.posts_a_blip, rules.largest_blip)
    factors = (1 + blip / rules.neutral_posts) / (1 + blip / records["posts"].clip(1))
    records["importance"] *= np.where(records["stride"] == INHERITED, 1, factors)
    return stories._replace(records=records)


def front_page(stories: Stories, k: int, least: float, posts_of: PostsOf, rules: StoryRules) -> list[Entry]:
    """The `k` stories that matter most and score at least `least`, in time order.

    They are picked by falling score, and each strikes out those that are one with it or have a near-copy of its
    headline. A score is at most the story's importance, so the posts of unimportant stories are never read.
    """
    importances, size, entries = stories.records["importance"], _POOL * k, list[Entry]()
    order = np.argsort(-importances, kind="stable")[: np.count_nonzero(importances >= least)]
    while len(order):
        entries = _pick(stories.only(order[:size]), k, least, posts_of, rules)
        if size >= len(order) or (len(entries) == k and entries[-1].event.score >= importances[order[size]]):
            break
        size *= 4
    leads = pc.list_element(stories.words, 0)
    entries = [_prolonged(entry, stories.records, leads, rules) if entry.is_story else entry for entry in entries]
    return sorted(entries, key=lambda entry: (entry.event.time, -entry.event.score))
