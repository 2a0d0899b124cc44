"""Store, restore and renumber a level."""

import numpy as np

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.saved import require, saved_array, within
from fastsum.events.level import (
    AUTHOR_SLOTS,
    BACKGROUND,
    KEPT_WINDOWS,
    NEVER,
    SCAN_WORDS,
    Level,
    enter_span,
    new_level,
    slot_of,
)
from fastsum.events.rules import StoryRules
from fastsum.events.watch import WARM_UP
from fastsum.events.weights import MIN_VOLUME, UNIT

_STORED_WHOLE = ("clock", "windows", "burst_words", "burst_surprises", "precedents", "surges")
NAMES = (*_STORED_WHOLE, "sample_posts", "sample_words", "background_words", "background")
"""Those of the arrays that store a level."""


def _held_slots(level: Level) -> list[int]:
    """Return the slots whose samples may yet be read: the latest, and the first until the opening has been judged."""
    clock = level.clock[0]
    opening = range(0 if clock["opened"] else KEPT_WINDOWS)
    latest = range(max(0, clock["open"] + 1 - KEPT_WINDOWS), clock["open"] + 1)
    return sorted({slot_of(turn) for turn in (*opening, *latest)})


def _held_posts(level: Level) -> list[Array]:
    """Return a view of each held window's posts."""
    return [level.posts[slot, : level.windows["sampled"][slot]] for slot in _held_slots(level)]


def _held_words(level: Level) -> list[Array]:
    """Return a view of each held window's words."""
    return [level.words[slot, : level.windows["words"][slot]] for slot in _held_slots(level)]


def sampled_rows(level: Level) -> Int64s:
    return np.concatenate([posts["row"] for posts in _held_posts(level)])


def _recounted(level: Level, word_count: int, words: Array, background: Array, rules: StoryRules) -> Level:
    """Return the level with new counts: this `background` for these `words`, and a span counted from its samples."""
    level = level._replace(counts=np.zeros((word_count, 2), np.float32))
    level.counts[words, BACKGROUND] = background
    level.common[0] = 0
    for turn in range(level.clock[0]["first"], level.clock[0]["open"]):
        enter_span(level, turn, rules.min_weight)
    return level


def renumbered(level: Level, numbers: Int32s, rules: StoryRules) -> Level:
    """Return the level with each word's new number, and without the words that have -1. The old level is spoilt."""
    level.burst_words[:] = np.append(numbers, -1)[level.burst_words]
    for slot, posts, words in zip(_held_slots(level), _held_posts(level), _held_words(level), strict=True):
        new_words = numbers[words]
        stays = new_words >= 0
        staying_before = np.concatenate([[0], np.cumsum(stays)])
        posts["end"] = staying_before[posts["end"]]
        level.windows["words"][slot] = staying_before[-1]
        words[: staying_before[-1]] = new_words[stays]
    kept = np.flatnonzero(numbers[: len(level.counts)] >= 0)
    return _recounted(level, int(numbers.max()) + 1, numbers[kept], level.counts[kept, BACKGROUND], rules)


def arrays(level: Level) -> dict[str, Array]:
    """Return copies of all that `restored` needs."""
    background_words = np.flatnonzero(level.counts[:, BACKGROUND])
    return {
        **{name: getattr(level, name).copy() for name in _STORED_WHOLE},
        "sample_posts": np.concatenate(_held_posts(level)),
        "sample_words": np.concatenate(_held_words(level)),
        "background_words": background_words,
        "background": level.counts[background_words, BACKGROUND],
    }


def _check_clock(level: Level, size: int) -> None:
    clock = level.clock[0]
    require(clock["size"] == size, "clock")
    require(max(0, clock["open"] - 1) <= clock["first"] <= clock["open"], "clock")
    require(clock["opened"] or clock["open"] < WARM_UP, "clock")
    require(clock["first"] == 0 or min(clock["usual"], clock["recent"]) > 0, "clock")
    for name in ("open", "timely", "overdue", "passed", "remembered", "usual", "recent"):
        within(level.clock[name], 0, 1 << 48, "clock")
    within(level.clock["scale"], 1, 1e30, "clock")
    within(level.clock["weight"], -1e30, 1e30, "clock")


def _check_windows(level: Level, size: int) -> None:
    windows = level.windows
    posts = windows["posts"]
    within(posts, 0, 1 << 48, "windows")
    within(windows["stride"], 1, 1 << 40, "windows")
    within(windows["words"], 0, level.words.shape[1] - SCAN_WORDS, "windows")
    within(windows["sampled"], 0, level.posts.shape[1], "windows")
    require(windows["sampled"] == (posts + windows["stride"] - 1) // windows["stride"], "windows")
    require((windows["number"] == NEVER) | (abs(windows["number"]) <= LATEST // size + 1), "windows")
    require((windows["volume"] >= posts * MIN_VOLUME) & (windows["volume"] <= posts * UNIT), "windows")
    require((windows["weight"] >= 0) & (windows["weight"] <= posts * UNIT), "windows")


def _check_samples(level: Level, word_count: int) -> None:
    for posts, words in zip(_held_posts(level), _held_words(level), strict=True):
        ends = np.concatenate([[0], posts["end"]])
        require(ends[-1] == len(words) and (np.diff(ends) >= 0).all(), "sample_posts")
        within(posts["weight"], 0, UNIT, "sample_posts")
        within(posts["author"], -1, AUTHOR_SLOTS - 1, "sample_posts")
        within(posts["time"], EARLIEST, LATEST, "sample_posts")
        within(posts["row"], 0, 1 << 60, "sample_posts")
        within(words, 0, word_count - 1, "sample_words")


def _fill(views: list[Array], stored: dict[str, Array], name: str) -> None:
    """Copy the stored array of that name into these views, end to end."""
    values = saved_array(stored, name, views[0].dtype, sum(map(len, views)))
    start = 0
    for view in views:
        view[:] = values[start : start + len(view)]
        start += len(view)


def restored(stored: dict[str, Array], size: int, word_count: int, rules: StoryRules) -> Level:
    """Return the level whose `arrays` were stored. Arrays that disagree raise `ValueError`."""
    level = new_level(size, rules)
    for name in _STORED_WHOLE:
        array = getattr(level, name)
        array[...] = saved_array(stored, name, array.dtype, *array.shape)
    _check_clock(level, size)
    _check_windows(level, size)
    within(level.surges, NEVER, -NEVER, "surges")
    within(level.burst_words, -1, word_count - 1, "burst_words")

    _fill(_held_posts(level), stored, "sample_posts")
    _fill(_held_words(level), stored, "sample_words")
    _check_samples(level, word_count)

    words = saved_array(stored, "background_words", np.int64)
    background = saved_array(stored, "background", np.float32, len(words))
    within(words, 0, word_count - 1, "background_words")
    within(background, -1e30, 1e30, "background")
    return _recounted(level, word_count, words, background, rules)
