"""From the stories of all window sizes to one list, in which an affair is one entry until it takes a new turn."""

import math
from typing import Any, NamedTuple

import numpy as np

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Array, Bools, Int64s
from fastsum.events.event import Entry, Event
from fastsum.events.headlines import Headlines, PostsOf, choose_headlines
from fastsum.events.rules import StoryRules
from fastsum.events.searches import exactly
from fastsum.events.stories import INHERITED, Stories, excess_posts

_OWED_BURSTS = 64


class Outline(NamedTuple):
    """What tells one story from another."""

    time: int
    end: int
    size: int
    words: dict[str, float]  # the square roots of the key words' shares of their strength: a unit vector


def outlines(stories: Stories) -> list[Outline]:
    vectors = stories.vectors().tolist()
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
    """Return a story as the detector saw it. Its search is its first key word."""
    story = stories.records[at].copy()
    post = headlines.posts.slice(at, 1).to_pylist()[0]
    words = list(outline.words)
    event = Event(
        time=outline.time,
        end=outline.end,
        text=post["text"],
        volume=int(story["posts"]),
        words=words,
        score=float(story["importance"] * headlines.credit[at]),
        row=int(headlines.rows[at]),
        id=post["id"],
    )
    if story["stride"] != INHERITED:
        event = event._replace(search=exactly(words[0]), excess=round(float(excess_posts(story))))
    return Entry(event, story)


def in_proportion(stories: Stories, total: int, rules: StoryRules) -> Stories:
    """Scale each story's importance by posts / (posts + a blip's posts), for a range of `total` posts."""
    records = stories.records.copy()
    blip = min(total // rules.posts_a_blip, rules.largest_blip)
    factors = (1 + blip / rules.neutral_posts) / (1 + blip / records["posts"].clip(1))
    records["importance"] *= np.where(records["stride"] == INHERITED, 1, factors)
    return stories._replace(records=records)


class Candidate(NamedTuple):
    entry: Entry
    score: float  # its own, or less if it is likely a reaction to another story


def _greatest(values: Array, count: int) -> Bools:
    """Return flags for the `count` greatest values that are above 0. The first wins a tie."""
    flags = np.zeros(len(values), np.bool_)
    flags[np.argsort(-values, kind="stable")[:count]] = True
    return flags & (values > 0)


def _pool(stories: Stories, size: int, least: float, is_owed: Bools) -> Int64s:
    """Return the most sudden and the largest bursts that may score `least`, and the largest of those owed a look."""
    importances = stories.records["importance"]
    sizes = importances * excess_posts(stories.records)
    is_eligible = importances >= least
    is_kept = _greatest(importances * is_eligible, size) | _greatest(sizes * is_eligible, size)
    kept = np.flatnonzero(is_kept | _greatest(importances * is_owed, _OWED_BURSTS))
    return kept[np.argsort(-importances[kept], kind="stable")]


def candidates(
    stories: Stories, k: int, least: float, is_owed: Bools, posts_of: PostsOf, rules: StoryRules
) -> list[Candidate]:
    """Return one burst for each event that may be among the `k` that matter most.

    It must score `least`, or less if it `is_owed` a look. Bursts are picked by falling score, and each strikes out
    those that are one with it or have a near-copy of its headline. So an event's most sudden burst dates and heads it.
    """
    pool = _pool(stories, rules.bursts_per_story * max(k, rules.page), least, is_owed)
    if not len(pool):
        return []
    stories = stories.only(pool)
    records = stories.records
    least_scores = np.where(is_owed[pool], min(least, rules.min_score_of_day), least)
    headlines = choose_headlines(stories, posts_of, rules)
    shapes = outlines(stories)
    is_inherited = records["stride"] == INHERITED
    headlines.credit[is_inherited & (headlines.credit > 0)] = 1
    scores = records["importance"] * headlines.credit
    starts = records["time"] - rules.reach * records["size"]
    ends = records["end"] + rules.reach * records["size"]

    found = []
    while scores.any():
        at = int(scores.argmax())
        score = scores[at]
        scores[at] = 0
        if score < least_scores[at]:
            continue
        story = entry(stories, headlines, at, shapes[at])
        found.append(Candidate(story, score))
        rivals = ~(is_inherited[at] & is_inherited & (records["size"] == records["size"][at]))
        scores[rivals & (headlines.groups == headlines.groups[at])] = 0
        scores *= np.where(rivals, beside(records["time"], scores, records["time"][at], score, rules), 1)
        for other in np.flatnonzero(rivals & (scores > 0) & (starts <= ends[at]) & (ends >= starts[at])).tolist():
            if are_one(shapes[at], shapes[other], rules):
                scores[other] = 0
    return found
