"""Take posts into a level, move its clock, and judge each span as it closes."""

import math

from numpy import uint64

from fastsum._jit.decorators import kernel, routine, step
from fastsum._util.arrays import Int64s
from fastsum.events.bursts import find_stories
from fastsum.events.describe import STORIES_A_SPAN, Desk
from fastsum.events.level import (
    BACKGROUND,
    KEPT,
    NEVER,
    Arrivals,
    Level,
    Record,
    enter_span,
    leave_span,
    slot_of,
    take_posts,
)
from fastsum.events.rules import StoryRules
from fastsum.events.span import UNSEEN_POSTS, Lexicon, Span
from fastsum.events.volumes import ORIGIN
from fastsum.events.weights import HOUR, LEAST_VOLUME, MINUTE, UNIT

WARM_UP = 16  # the windows against which the first are judged
EARLIER, PACES = 16, 8  # a post may move the clock 8 times as far as the 16 before it did
WITNESSES = 3  # the posts in a row that it takes to move it further
LEAP, MOST_OVERDUE = 16, 1000  # windows, and posts
END, _LAST_ROW = -1, 1 << 62
_LARGEST_SCALE = 2.0**40


@step
def _follows(level: Level, turn: int) -> bool:
    return turn > 0 and bool(level.windows[slot_of(turn)]["number"] == level.windows[slot_of(turn - 1)]["number"] + 1)


@step
def _retire(level: Level, rules: StoryRules) -> None:
    """Move the span's first window to the background."""
    clock = level.clock[0]
    turn, volume = clock["first"], level.windows[slot_of(clock["first"])]["volume"] / UNIT
    clock["scale"] /= 1 - 1 / rules.memory
    leave_span(level, turn, rules.least_weight, clock["scale"])
    clock["usual"] += (volume - clock["usual"]) / min(max(turn, 1), rules.memory)  # the first may have begun late
    clock["recent"] += (volume - clock["recent"]) / min(max(turn, 1), rules.recent_memory)
    clock["first"] += 1
    if clock["scale"] > _LARGEST_SCALE:
        for word in range(len(level.counts)):
            faded = level.counts[word, BACKGROUND] / _LARGEST_SCALE
            level.counts[word, BACKGROUND] = faded * (faded > 1e-3)
        clock["scale"] /= _LARGEST_SCALE
        clock["weight"] /= _LARGEST_SCALE


@step
def _span(level: Level, before: int, first: int, last: int, usual: float, recent: float, rules: StoryRules) -> Span:
    clock, weight, volume = level.clock[0], 0.0, 0.0
    for turn in range(first, last + 1):
        weight += level.windows[slot_of(turn)]["weight"] / UNIT
        volume += level.windows[slot_of(turn)]["volume"] / UNIT
    unit, windows = clock["scale"] * UNIT, max(2, last + 1 - first)
    expected = windows * recent
    wander = (rules.jitter * (volume + expected) / 2) ** 2 * clock["size"] / (MINUTE / 2)
    surge = (volume - expected) / math.sqrt(volume + expected + wander)
    end = ORIGIN + (level.windows[slot_of(last)]["number"] + 1) * clock["size"]
    odds = weight / (max(clock["weight"] / unit, 0.0) + UNSEEN_POSTS)
    return Span(before, first, last, end, weight, odds, unit, volume / (windows * usual), surge)


@step
def _set_aside_opening(level: Level, rules: StoryRules) -> Span:
    """Make the first windows the span, and all that came after them its background.

    A capture of breaking news is all about one thing, and only its volume falls. So in windows too short for a daily
    rhythm, a word is set against its later count and not its later share.
    """
    clock, last, volume = level.clock[0], 0, 0.0
    while clock["first"] < clock["open"]:
        _retire(level, rules)
    while last + 1 < KEPT and _follows(level, last + 1):
        last += 1
    for turn in range(last + 1):
        enter_span(level, turn, rules.least_weight)
        leave_span(level, turn, rules.least_weight, -((1 - 1 / rules.memory) ** (-1.0 - turn)))
        enter_span(level, turn, rules.least_weight)
        volume += level.windows[turn]["volume"] / UNIT * (turn > 0)
    later = max((clock["usual"] * (clock["open"] - 1) - volume) / (clock["open"] - 1 - last), LEAST_VOLUME / UNIT)
    span = _span(level, 0, 0, last, later, later, rules)
    fall = max(span.rise, 1.0) if clock["size"] < HOUR else 1.0
    return Span(0, 0, last, span.end, span.weight, span.odds / fall, span.unit, span.rise / fall, span.surge)


@step
def _forget_bursts(level: Level) -> None:
    for at in range(level.burst_words.shape[1]):
        level.burst_words[0, at] = -1


@routine
def open_window(level: Level, lexicon: Lexicon, desk: Desk, rules: StoryRules, number: int, row: int) -> None:
    """Close the open window, judge the span that ends with it, and open window `number`, or NEVER at the very end.

    The first windows have no past, so they are judged against the rest of the first `WARM_UP`. The desk needs room for
    the stories of two spans. One thread a level and a desk.
    """
    clock = level.clock[0]
    last = clock["open"]
    is_thrifty = last >= rules.thrifty_after and clock["size"] < HOUR
    if level.windows[slot_of(last)]["posts"] >= (rules.least_posts if is_thrifty else 1):
        if clock["first"] < last and not _follows(level, last):
            _retire(level, rules)
            _forget_bursts(level)
        enter_span(level, last, rules.least_weight)
        first = clock["first"]
        if first >= 2:
            before = first - int(_follows(level, first))
            span = _span(level, before, first, last, clock["usual"], clock["recent"], rules)
            find_stories(level, span, lexicon, desk, rules, row)
        if first < last:
            _retire(level, rules)
        clock["open"] += 1
    if not clock["opened"] and clock["open"] >= (2 * KEPT if number == NEVER else WARM_UP):
        span, clock["opened"] = _set_aside_opening(level, rules), 1
        _forget_bursts(level)
        find_stories(level, span, lexicon, desk, rules, row)
        _forget_bursts(level)
        for turn in range(span.last + 1):
            leave_span(level, turn, rules.least_weight, (1 - 1 / rules.memory) ** (-1.0 - turn))
    window = level.windows[slot_of(clock["open"])]
    window["number"], window["stride"] = number, 1
    window["posts"] = window["volume"] = window["sampled"] = window["words"] = window["weight"] = 0


@step
def _window_to_open(clock: Record, times: Int64s, post: int, number: int) -> int:
    """The window that should be open, given `times[post]`, which is outside the open window and the one before it."""
    own = times[post] // clock["size"]
    if own == number + 1 or number == NEVER:
        return int(own)
    reached = min(times[post - 1], (number + 1) * clock["size"])
    if (
        own > number
        and times[post - EARLIER] != NEVER
        and times[post] - reached <= PACES * (reached - times[post - EARLIER])
    ):
        return int(own)
    if own < number:
        clock["overdue"] = clock["overdue"] + 1 if own < number - LEAP else 0
        if clock["overdue"] <= min(clock["timely"] + WITNESSES, MOST_OVERDUE):
            return number
    agreed = times[post]
    for witness in range(post + 1 - WITNESSES, post):
        agreed = min(agreed, times[witness])
    if agreed == NEVER or (own > number and agreed // clock["size"] <= number):
        return number
    target = int(agreed // clock["size"] if own > number else own)
    if abs(target - number) > LEAP:
        clock["timely"] = clock["overdue"] = 0
    return target


@kernel
def watch_posts(level: Level, lexicon: Lexicon, desk: Desk, rules: StoryRules, arrivals: Arrivals, post: int) -> int:
    """Put the posts from `post` on in the open window. Return the first that is left, once the desk is nearly full.

    A post of the next window opens it, as does one that keeps to the pace of those before. One of the window before
    joins the open one. Otherwise the clock moves only as far as `WITNESSES` posts in a row have all come, and goes back
    once the posts from far behind it outnumber those taken since it last leapt, or `MOST_OVERDUE`. Other posts are
    passed over. A `post` of `END` closes the last window. Linear in the words. One thread a level and a desk.
    """
    if post == END:  # not a kernel of its own, which would compile all of this once more
        open_window(level, lexicon, desk, rules, NEVER, _LAST_ROW)
        return post
    clock, times = level.clock[0], arrivals.clock_times[EARLIER:]
    size, number = clock["size"], level.windows[slot_of(clock["open"])]["number"]
    start, stop = (0, 0) if number == NEVER else ((number - 1) * size, (number + 1) * size)
    while post < len(times) and desk.found[0] + 2 * STORIES_A_SPAN <= len(desk.stories):
        if times[post] != NEVER and not start <= times[post] < stop:
            target = times[post] // size
            if not arrivals.is_sorted:
                target = _window_to_open(clock, arrivals.clock_times, EARLIER + post, number)
            if target != number:
                open_window(level, lexicon, desk, rules, target, arrivals.posts.rows[post])
                number, start, stop = target, (target - 1) * size, (target + 1) * size
        last = post
        while last < len(times) and start <= times[uint64(last)] < stop:
            last += 1
        if last > post:
            clock["timely"], clock["overdue"] = clock["timely"] + last - post, 0
            take_posts(level, arrivals, post, last)
        else:
            clock["passed"] += int(times[post] != NEVER)
        post = max(last, post + 1)
    return post
