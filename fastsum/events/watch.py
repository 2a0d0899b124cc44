"""Take posts into a level, move its clock, and judge each span as it closes."""

import math

import numpy as np

from fastsum._jit.decorators import kernel, routine, step
from fastsum._util.arrays import Int64s
from fastsum.events.bursts import find_bursts
from fastsum.events.describe import BURSTS_PER_SPAN, Workspace
from fastsum.events.level import (
    BACKGROUND,
    BURST_WORDS,
    CURRENT,
    KEPT_WINDOWS,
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
from fastsum.events.span import UNSEEN_POSTS, Span, WordFacts
from fastsum.events.volumes import HOUR, MINUTE, ORIGIN
from fastsum.events.weights import MIN_VOLUME, UNIT

WARM_UP = 16  # the opening, which is the first few windows, is judged once there have been so many
END = -1  # in place of a post: there will be no more

# How the clock of a stream follows times that may be wrong.
PACE_POSTS = 16  # the posts before each one that set the pace
_MAX_PACE = 8  # one post may move the clock so many times as far as those did together
_WITNESSES = 3  # the posts in a row that it takes to move it further
_LEAP = 16  # a move of more windows than this is a leap
_MAX_OVERDUE = 1000  # after so many posts in a row from a leap behind, the clock goes back

_LAST_ROW = 1 << 62
_LARGEST_SCALE = 2.0**40


@step
def _follows(level: Level, turn: int) -> bool:
    """Return whether a window comes right after the one of the turn before, with no silence between."""
    return turn > 0 and bool(level.windows[slot_of(turn)]["number"] == level.windows[slot_of(turn - 1)]["number"] + 1)


@step
def _scale_down(level: Level) -> None:
    """Divide the background and its scale alike, before they outgrow a float."""
    for word in range(len(level.counts)):
        faded = level.counts[word, BACKGROUND] / _LARGEST_SCALE
        level.counts[word, BACKGROUND] = faded * (faded > 1e-3)
    level.clock[0]["scale"] /= _LARGEST_SCALE
    level.clock[0]["weight"] /= _LARGEST_SCALE


@step
def _retire(level: Level, rules: StoryRules) -> None:
    """Move the span's first window to the background."""
    clock = level.clock[0]
    turn = clock["first"]
    clock["scale"] /= 1 - 1 / rules.memory
    leave_span(level, turn, rules.min_weight, clock["scale"])

    volume = level.windows[slot_of(turn)]["volume"] / UNIT
    windows = max(turn, 1)  # the means forget turn 0, as the posts may have begun late in it
    clock["usual"] += (volume - clock["usual"]) / min(windows, rules.memory)
    clock["recent"] += (volume - clock["recent"]) / min(windows, rules.recent_memory)
    clock["first"] += 1
    if clock["scale"] > _LARGEST_SCALE:
        _scale_down(level)


@step
def _span(level: Level, before: int, first: int, last: int, usual: float, recent: float, rules: StoryRules) -> Span:
    """Return the span of these turns, given a window's `usual` and `recent` volume."""
    clock = level.clock[0]
    weight = 0.0
    volume = 0.0
    for turn in range(first, last + 1):
        weight += level.windows[slot_of(turn)]["weight"] / UNIT
        volume += level.windows[slot_of(turn)]["volume"] / UNIT
    windows = max(2, last + 1 - first)  # a span has two, even if a silence left one of them empty
    expected = windows * recent
    wander = (rules.jitter * (volume + expected) / 2) ** 2 * clock["size"] / (MINUTE / 2)  # as a variance
    unit = clock["scale"] * UNIT
    return Span(
        before=before,
        first=first,
        last=last,
        end=ORIGIN + (level.windows[slot_of(last)]["number"] + 1) * clock["size"],
        weight=weight,
        odds=weight / (max(clock["weight"] / unit, 0.0) + UNSEEN_POSTS),
        unit=unit,
        rise=volume / (windows * usual),
        surge=(volume - expected) / math.sqrt(volume + expected + wander),
    )


@step
def _scale_of(turn: int, rules: StoryRules) -> float:
    """Return the scale at which one of the first windows went into the background."""
    return float((1 - 1 / rules.memory) ** (-1.0 - turn))


@step
def _set_aside_opening(level: Level, rules: StoryRules) -> Span:
    """Make the first windows the span, and all that came after them its background.

    A capture of breaking news is all about one thing, and only its volume falls. So in windows too short for a daily
    rhythm, a word is set against its later count and not its later share.
    """
    clock = level.clock[0]
    while clock["first"] < clock["open"]:
        _retire(level, rules)
    last = 0
    while last + 1 < KEPT_WINDOWS and _follows(level, last + 1):
        last += 1

    volume = 0.0  # of the opening, as far as `usual` counts it
    for turn in range(last + 1):
        # The first two calls take the window out of the background, by adding it again at a negative scale.
        enter_span(level, turn, rules.min_weight)
        leave_span(level, turn, rules.min_weight, -_scale_of(turn, rules))
        enter_span(level, turn, rules.min_weight)
        if turn > 0:
            volume += level.windows[turn]["volume"] / UNIT
    later_volume = clock["usual"] * (clock["open"] - 1) - volume
    usual = max(later_volume / (clock["open"] - 1 - last), MIN_VOLUME / UNIT)

    first = 0  # no turn comes before it
    span = _span(level, first, first, last, usual, usual, rules)
    fall = max(span.rise, 1.0) if clock["size"] < HOUR else 1.0
    return Span(
        before=span.before,
        first=span.first,
        last=span.last,
        end=span.end,
        weight=span.weight,
        odds=span.odds / fall,
        unit=span.unit,
        rise=span.rise / fall,
        surge=span.surge,
    )


@step
def _forget_bursts(level: Level) -> None:
    """Let every burst of the next span count as rising."""
    for rank in range(BURST_WORDS):
        level.burst_words[CURRENT, rank] = -1


@step
def _judge_opening(level: Level, facts: WordFacts, work: Workspace, rules: StoryRules, row: int) -> None:
    """Find the bursts of the first windows. They have no past, so they are judged against the windows after them."""
    span = _set_aside_opening(level, rules)
    _forget_bursts(level)
    find_bursts(level, span, facts, work, rules, row)
    _forget_bursts(level)
    for turn in range(span.last + 1):
        leave_span(level, turn, rules.min_weight, _scale_of(turn, rules))
    level.clock[0]["opened"] = 1


@step
def _close_window(level: Level, facts: WordFacts, work: Workspace, rules: StoryRules, row: int) -> None:
    """Find the bursts of the span that ends with the open window, and go on to the next turn."""
    clock = level.clock[0]
    last = clock["open"]
    if clock["first"] < last and not _follows(level, last):
        _retire(level, rules)
        _forget_bursts(level)
    enter_span(level, last, rules.min_weight)
    first = clock["first"]
    if first >= 2:  # before that, there is no usual volume
        before = first - int(_follows(level, first))
        span = _span(level, before, first, last, clock["usual"], clock["recent"], rules)
        find_bursts(level, span, facts, work, rules, row)
    if first < last:
        _retire(level, rules)
    clock["open"] += 1


@routine
def _open_window(level: Level, facts: WordFacts, work: Workspace, rules: StoryRules, number: int, row: int) -> None:
    """Close the open window, and open window `number`, or `NEVER` at the very end. `row` is the post that opens it.

    The workspace needs room for the bursts of two spans.
    """
    clock = level.clock[0]
    skips_thin = clock["open"] >= rules.skip_thin_after and clock["size"] < HOUR
    if level.windows[slot_of(clock["open"])]["posts"] >= (rules.min_window_posts if skips_thin else 1):
        _close_window(level, facts, work, rules, row)
    warm_up = 2 * KEPT_WINDOWS if number == NEVER else WARM_UP
    if not clock["opened"] and clock["open"] >= warm_up:
        _judge_opening(level, facts, work, rules, row)

    window = level.windows[slot_of(clock["open"])]
    window["number"] = number
    window["stride"] = 1
    window["posts"] = window["volume"] = window["sampled"] = window["words"] = window["weight"] = 0


@step
def _keeps_pace(times: Int64s, post: int, window_end: int) -> bool:
    """Return whether a post is no further ahead than the pace of the `PACE_POSTS` ones makes likely."""
    reached = min(times[post - 1], window_end)
    earlier = times[post - PACE_POSTS]
    return bool(earlier != NEVER and times[post] - reached <= _MAX_PACE * (reached - earlier))


@step
def _window_to_open(clock: Record, times: Int64s, post: int, number: int) -> int:
    """Return the window that should be open, if window `number` is and a post is outside it and the one before it.

    A post of the next window opens it, as does one that keeps to the pace of those before. Otherwise the clock moves
    only as far as `_WITNESSES` posts in a row have all come. It goes back once the posts from far behind it outnumber
    those taken since it last leapt, or `_MAX_OVERDUE`.
    """
    size = clock["size"]
    target = int(times[post] // size)
    if target == number + 1 or number == NEVER:
        return target
    if target > number and _keeps_pace(times, post, (number + 1) * size):
        return target
    if target < number:
        clock["overdue"] = clock["overdue"] + 1 if target < number - _LEAP else 0
        if clock["overdue"] <= min(clock["timely"] + _WITNESSES, _MAX_OVERDUE):
            return number

    agreed = times[post]
    for witness in range(post + 1 - _WITNESSES, post):
        agreed = min(agreed, times[witness])
    if agreed == NEVER:
        return number
    if target > number:
        target = max(int(agreed // size), number)
    if abs(target - number) > _LEAP:
        clock["timely"] = clock["overdue"] = 0
    return target


@step
def _times_taken(number: int, size: int) -> tuple[int, int]:
    """Return the range of times that an open window takes: its own, and those of the window before."""
    if number == NEVER:
        return 0, 0
    return (number - 1) * size, (number + 1) * size


@kernel
def watch_posts(
    level: Level, facts: WordFacts, work: Workspace, rules: StoryRules, arrivals: Arrivals, post: int
) -> int:
    """Put the posts from `post` on in their windows. Return the first that is left, once the workspace is nearly full.

    A post that is too far from the clock, and does not move it, is passed over. A `post` of `END` closes the last
    window. Linear in the words. One thread a level and a workspace.
    """
    if post == END:  # not a kernel of its own, which would compile all of this once more
        _open_window(level, facts, work, rules, NEVER, _LAST_ROW)
        return post
    clock = level.clock[0]
    size = clock["size"]
    times = arrivals.clock_times[PACE_POSTS:]
    number = level.windows[slot_of(clock["open"])]["number"]
    since, until = _times_taken(number, size)
    while post < len(times) and work.found[0] + 2 * BURSTS_PER_SPAN <= len(work.bursts):
        if times[post] != NEVER and not since <= times[post] < until:
            target = times[post] // size
            if not arrivals.is_sorted:
                target = _window_to_open(clock, arrivals.clock_times, PACE_POSTS + post, number)
            if target != number:
                number = target
                _open_window(level, facts, work, rules, number, arrivals.posts.rows[post])
                since, until = _times_taken(number, size)

        stop = post
        while stop < len(times) and since <= times[np.uint64(stop)] < until:
            stop += 1
        if stop > post:
            clock["timely"] += stop - post
            clock["overdue"] = 0
            take_posts(level, arrivals, post, stop)
            post = stop
        else:
            clock["passed"] += int(times[post] != NEVER)
            post += 1
    return post
