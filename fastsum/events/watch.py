"""Take posts into every level, move each level's clock, and report the events that this settles."""

import math
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import SEED, mix, prefetch
from fastsum._util.arrays import Array, Int64s
from fastsum.events.bursts import describe_front, score_front
from fastsum.events.windows import FRONT, KEY_WORDS, RING, Arrivals, Record, enter_front, leave_front, take_posts

THRESHOLD = 1.3
OPENING = 5  # the words by which a post is a copy
OPENINGS = 1 << 16
WITNESSES = 3  # the posts in a row that it takes to move the clock by more than a window
MOST_OVERDUE = 1000
NEVER = -(1 << 62)  # as a time and as a window's number


class Watch(NamedTuple):
    levels: Array  # of LEVEL
    counts: Array  # int16 [level, word, front or background]
    drafts: Array  # of EVENT, one a level
    events: Array  # of EVENT: room for what one call finds


@kernel
def mark_fresh(openings: Array, posts: Arrivals) -> None:
    """Fill in `fresh` and `fresh_before` with the 1st, 2nd, 4th, 8th... post to open with the same words.

    `openings` is int32 [a power of two, (hash, posts)], where a newer opening replaces an older. Linear in the
    posts. One thread for each `openings`.
    """
    indptr, count, mask = posts.tokens.indptr, len(posts.fresh), len(openings) - 1
    for post in range(count):
        key = SEED
        for at in range(np.uint64(indptr[post]), np.uint64(min(indptr[post] + OPENING, indptr[post + 1]))):
            key = mix(key, posts.tokens.ids[at])
        posts.fresh_before[post] = key
        prefetch(openings, 2 * (key & mask))
    found = 0
    for post in range(count):
        slot, check = posts.fresh_before[post] & mask, posts.fresh_before[post] >> 32
        before = int(openings[slot, 1]) * int(openings[slot, 0] == check) % (1 << 30)
        openings[slot, 0], openings[slot, 1] = check, before + 1
        posts.fresh[found], posts.fresh_before[post] = post, found
        found += int(before & (before + 1) == 0)
    posts.fresh_before[count] = found


@step
def _publish(level: Record, draft: Record, events: Array, found: int) -> int:
    """Report the draft, unless it starts no later than the last event, or has its first word and follows on from it."""
    level["drafted"] = 0
    gap = draft["window"] - level["last_event"]
    is_echo = gap <= FRONT and draft["words"][0] == level["last_word"]
    if gap <= 0:
        return found
    level["last_event"], level["last_word"] = draft["window"], draft["words"][0]
    if is_echo:
        return found
    event = events[found]
    event["level"], event["window"], event["end"] = draft["level"], draft["window"], draft["end"]
    event["row"], event["volume"], event["score"] = draft["row"], draft["volume"], draft["score"]
    for at in range(KEY_WORDS):
        event["words"][at] = draft["words"][at]
    return found + 1


@kernel
def open_window(watch: Watch, index: int, number: int, found: int) -> int:
    """Close a level's open window, judge those that `number` is `FRONT` past, and open `number`. Going back judges all.

    A window is an event if it scores above `THRESHOLD`, above the window before and no less than the one after. Events
    go to `watch.events` from `found` on; returns the new count. One thread a watch.
    """
    level, counts, draft = watch.levels[index], watch.counts[index], watch.drafts[index]
    now = number if number > level["number"][level["open"] % RING] else -NEVER
    if level["fresh"][level["open"] % RING]:
        enter_front(level, counts, level["open"] % RING)
        level["open"] += 1
    while True:
        first = level["number"][level["front"] % RING] if level["front"] < level["open"] else now
        follows = first == level["last_judged"] + 1
        is_due = first + FRONT <= now
        score = score_front(level, counts) if is_due else -math.inf
        rises = not follows or score > level["last_score"]
        if level["drafted"] and (not follows or (is_due and not rises)):
            found = _publish(level, draft, watch.events, found)
        if not is_due:
            break
        level["last_judged"], level["last_score"], level["drafted"] = first, score, rises and score > THRESHOLD
        if level["drafted"]:
            draft["score"] = score
            describe_front(level, counts, draft)
        leave_front(level, counts)
    if now != number:
        level["last_event"] = NEVER
    slot = level["open"] % RING
    level["number"][slot], level["posts"][slot], level["fresh"][slot] = number, 0, 0
    level["sampled"][slot], level["stride"][slot] = 0, 1
    return found


@step
def _window_to_open(level: Record, times: Int64s, post: int, number: int) -> int:
    """The window that should be open, given a post from outside the open window `number` and the one before it."""
    own = times[post + WITNESSES - 1] // level["size"]
    if own == number + 1:
        return int(own)
    if own < number:
        level["overdue"] = level["overdue"] + 1 if own < number - RING else 0
        if level["overdue"] <= min(level["timely"] + WITNESSES, MOST_OVERDUE):
            return number
    agreed = times[post]
    for witness in range(post + 1, post + WITNESSES):
        agreed = min(agreed, times[witness])
    if agreed == NEVER or (own > number and agreed // level["size"] <= number):
        return number
    target = int(agreed // level["size"] if own > number else own)
    if abs(target - number) > RING:
        level["timely"] = level["overdue"] = 0
    return target


@kernel
def watch_posts(watch: Watch, posts: Arrivals) -> int:
    """Put each post in each level's open window, and return how many events were written to `watch.events`.

    A post of the next window opens it, and one of the window before joins the open one. The clock moves further only
    as far as `WITNESSES` posts in a row have all come, and goes back once the posts from far behind it outnumber those
    taken since it last leapt, or `MOST_OVERDUE`. Other posts are passed over. Linear in levels times words. One thread
    a watch.
    """
    found = int(np.int64(0))  # a literal would have `open_window` compiled twice
    for index in range(len(watch.levels)):
        level = watch.levels[index]
        size, number = level["size"], level["number"][level["open"] % RING]
        start, stop = (0, 0) if number == NEVER else ((number - 1) * size, (number + 1) * size)
        post, times = 0, posts.times[WITNESSES - 1 :]
        while post < len(times):
            if times[post] != NEVER and not start <= times[post] < stop:
                target = _window_to_open(level, posts.times, post, number)
                if target != number:
                    found = open_window(watch, index, target, found)
                    number, start, stop = target, (target - 1) * size, (target + 1) * size
            last = post
            while last < len(times) and start <= times[np.uint64(last)] < stop:
                last += 1
            if last > post:
                level["timely"], level["overdue"] = level["timely"] + last - post, 0
                take_posts(level, posts, post, last)
            else:
                level["passed"] += int(times[post] != NEVER)
            post = max(last, post + 1)
    return found
