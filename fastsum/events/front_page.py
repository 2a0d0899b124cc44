"""From the bursts of all window sizes to one list, in which an event is one entry until it takes a new turn."""

import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Array, Bools, Int64s
from fastsum.events.burst_records import Bursts, are_inherited, excess_posts, key_word_vectors
from fastsum.events.event import Entry, Event
from fastsum.events.headlines import Headlines, PostsOf, choose_headlines
from fastsum.events.rules import StoryRules
from fastsum.events.run_ups import may_be_climaxes
from fastsum.events.searches import exact_search
from fastsum.io.columns import numbers

_MAX_BURSTS_OF_DAY = 64


class BurstProfile(NamedTuple):
    """What tells one burst from another."""

    time: int
    end: int
    size: int
    words: dict[str, float]  # its key words, as a unit vector


class ScoredEntry(NamedTuple):
    entry: Entry
    score: float  # its event's, or less if it is likely a reaction to another story


def profiles_of(bursts: Bursts) -> list[BurstProfile]:
    spans = bursts.records[["time", "end", "size"]].tolist()
    vectors = key_word_vectors(bursts.records).tolist()
    profiles = []
    for (time, end, size), words, vector in zip(spans, bursts.words.to_pylist(), vectors, strict=True):
        values = {word: value for word, value in zip(words, vector, strict=True) if word is not None}
        profiles.append(BurstProfile(time, end, size, values))
    return profiles


def are_same_event(burst: BurstProfile, other: BurstProfile, rules: StoryRules) -> bool:
    """Return whether two bursts are near in time and have much the same key words, or start together and share some."""
    gap = max(burst.time - other.end, other.time - burst.end)
    if gap > rules.reach * max(burst.size, other.size):
        return False
    cosine = math.fsum(burst.words[word] * other.words[word] for word in burst.words.keys() & other.words.keys())
    start_together = abs(burst.time - other.time) <= min(burst.size, other.size)
    return cosine > (rules.same_moment if start_together else rules.same_affair)


def share_kept(time: Any, score: Any, listed_time: Any, listed_score: Any, rules: StoryRules) -> Any:
    """Return the share of its score that a burst keeps beside a listed one. The numbers may be arrays.

    A lesser burst that starts at the same instant is likely a reaction to the same thing; one as great is not.
    """
    is_same_instant = abs(time - listed_time) <= rules.instant_seconds * SECOND
    return np.where(is_same_instant, np.minimum(score / listed_score, 1) ** rules.reaction_power, 1)


def first_entry(bursts: Bursts, headlines: Headlines, at: int, profile: BurstProfile) -> Entry:
    """Return a story as the detector saw it, before it is followed. Its search is its first key word."""
    burst = bursts.records[at].copy()
    words = list(profile.words)
    event = Event(
        time=profile.time,
        end=profile.end,
        text=headlines.posts["text"][at].as_py(),
        volume=int(burst["posts"]),
        words=words,
        score=float(burst["importance"] * headlines.credit[at]),
        row=int(headlines.rows[at]),
        id=headlines.posts["id"][at].as_py(),
    )
    entry = Entry(event, burst, is_estimated=bool(burst["stride"] > 1))
    if not entry.is_story:
        return entry
    return entry.changed(search=exact_search(words[0]), excess=round(float(excess_posts(burst))))


def in_proportion(bursts: Bursts, total: int, rules: StoryRules) -> Bursts:
    """Scale each burst's importance by posts / (posts + noise), where a range of `total` posts sets the noise."""
    records = bursts.records.copy()
    noise = min(total // rules.posts_per_noise_post, rules.max_noise_posts)
    factors = (1 + noise / rules.neutral_posts) / (1 + noise / records["posts"].clip(1))
    records["importance"] *= np.where(are_inherited(records), 1, factors)
    return bursts._replace(records=records)


def _greatest(values: Array, count: int) -> Int64s:
    """Return the places of the `count` greatest values that are above 0. The first wins a tie."""
    places = np.flatnonzero(values > 0)
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _pool(bursts: Bursts, count: int, min_score: float, is_near_busiest_day: Bools) -> Int64s:
    """Return the places of the bursts that are worth a headline, by falling importance.

    They are the `count` most sudden and the `count` largest that may score `min_score`, and the most sudden of those
    that start on the busiest day or just before it.
    """
    importances = bursts.records["importance"].copy()
    eligible = importances * (importances >= min_score)
    most_sudden = _greatest(eligible, count)
    largest = _greatest(eligible * excess_posts(bursts.records), count)
    of_day = _greatest(importances * is_near_busiest_day, _MAX_BURSTS_OF_DAY)
    places = np.unique(np.concatenate([most_sudden, largest, of_day]))
    return places[np.argsort(-importances[places], kind="stable")]


def candidates(
    bursts: Bursts, *, k: int, min_score: float, is_near_busiest_day: Bools, posts_of: PostsOf, rules: StoryRules
) -> list[ScoredEntry]:
    """Return one burst for each event that may be among the `k` that matter most.

    It must score `min_score`, or less near the busiest day. Bursts are picked by falling score, and each strikes out
    those of the same event or with a near-copy of its headline. So an event's most sudden burst dates and heads it.
    """
    pool = _pool(bursts, rules.bursts_per_story * max(k, rules.page), min_score, is_near_busiest_day)
    if not len(pool):
        return []
    bursts = bursts.only(pool)
    min_scores = np.where(is_near_busiest_day[pool], min(min_score, rules.min_score_of_day), min_score)
    headlines = choose_headlines(bursts, posts_of, rules)
    profiles = profiles_of(bursts)
    records = bursts.records
    scores = records["importance"] * headlines.credit
    leads = numbers(pc.list_element(bursts.words, 0).dictionary_encode().indices, -1)
    is_inherited = are_inherited(records)
    near_since = records["time"] - rules.reach * records["size"]
    near_until = records["end"] + rules.reach * records["size"]

    found = []
    while scores.any():
        at = int(scores.argmax())
        score = scores[at]
        scores[at] = 0
        if score < min_scores[at]:
            continue
        entry = first_entry(bursts, headlines, at, profiles[at])
        is_climax = may_be_climaxes(records, at, rules) & (leads == leads[at]) & (scores >= rules.threshold)
        if is_climax.any():
            climax = int((scores * is_climax).argmax())
            entry = entry._replace(climax=first_entry(bursts, headlines, climax, profiles[climax]))
        found.append(ScoredEntry(entry, score))

        # A state of version 1 listed its events of one size side by side, so they stay so.
        is_rival = ~(is_inherited[at] & is_inherited & (records["size"] == records["size"][at]))
        scores[is_rival & (headlines.groups == headlines.groups[at])] = 0
        scores[is_rival] *= share_kept(records["time"], scores, records["time"][at], score, rules)[is_rival]
        is_near = (near_since <= near_until[at]) & (near_until >= near_since[at])
        for other in np.flatnonzero(is_rival & is_near & (scores > 0)).tolist():
            if are_same_event(profiles[at], profiles[other], rules):
                scores[other] = 0
    return found
