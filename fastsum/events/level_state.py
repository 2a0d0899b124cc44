"""Store, restore and renumber a level."""

import numpy as np

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.saved import require, saved_array, within
from fastsum.events.level import (
    AUTHOR_SLOTS,
    BACKGROUND,
    BLOCK,
    KEPT,
    NEVER,
    Level,
    enter_span,
    slot_of,
)
from fastsum.events.rules import StoryRules
from fastsum.events.watch import WARM_UP
from fastsum.events.weights import LEAST_VOLUME, UNIT

_WHOLE = ("clock", "windows", "burst_words", "burst_surprises", "precedents", "surges")


def _held(level: Level) -> list[int]:
    """The slots whose samples may yet be read."""
    clock = level.clock[0]
    turns = [*range(0 if clock["opened"] else KEPT), *range(max(0, clock["open"] + 1 - KEPT), clock["open"] + 1)]
    return sorted({slot_of(turn) for turn in turns})


def _samples(level: Level) -> list[tuple[Array, Array]]:
    """Views of each held window's posts and words."""
    return [
        (level.posts[slot, : level.windows["sampled"][slot]], level.words[slot, : level.windows["words"][slot]])
        for slot in _held(level)
    ]


def sampled_rows(level: Level) -> Int64s:
    return np.concatenate([posts["row"] for posts, _ in _samples(level)])


def _counted(level: Level, words: int, known: Array, background: Array, rules: StoryRules) -> Level:
    level = level._replace(counts=np.zeros((words, 2), np.float32))
    level.counts[known, BACKGROUND], level.common[0] = background, 0
    for turn in range(level.clock[0]["first"], level.clock[0]["open"]):
        enter_span(level, turn, rules.least_weight)
    return level


def renumbered(level: Level, numbers: Int32s, rules: StoryRules) -> Level:
    level.burst_words[:] = np.append(numbers, -1)[level.burst_words]
    for slot, (posts, words) in zip(_held(level), _samples(level), strict=True):
        new = numbers[words]
        posts["end"] = np.concatenate([[0], np.cumsum(new >= 0)])[posts["end"]]
        level.windows["words"][slot] = size = np.count_nonzero(new >= 0)
        words[:size] = new[new >= 0]
    kept = np.flatnonzero(numbers[: len(level.counts)] >= 0)
    return _counted(level, int(numbers.max()) + 1, numbers[kept], level.counts[kept, BACKGROUND], rules)


def arrays(level: Level) -> dict[str, Array]:
    """Copies of all that `restored` needs."""
    known, (posts, words) = np.flatnonzero(level.counts[:, BACKGROUND]), zip(*_samples(level), strict=True)
    return {
        **{name: getattr(level, name).copy() for name in _WHOLE},
        "sample_posts": np.concatenate(posts),
        "sample_words": np.concatenate(words),
        "background_words": known,
        "background": level.counts[known, BACKGROUND],
    }


def _check_windows(level: Level, size: int, words: int) -> None:
    clock, windows = level.clock[0], level.windows
    require(clock["size"] == size and max(0, clock["open"] - 1) <= clock["first"] <= clock["open"], "clock")
    require(clock["opened"] or clock["open"] < WARM_UP, "clock")
    require(clock["first"] == 0 or min(clock["usual"], clock["recent"]) > 0, "clock")
    for name in ("open", "timely", "overdue", "passed", "remembered", "usual", "recent"):
        within(level.clock[name], 0, 1 << 48, "clock")
    within(level.clock["scale"], 1, 1e30, "clock")
    within(level.clock["weight"], -1e30, 1e30, "clock")
    within(windows["stride"], 1, 1 << 40, "windows")
    within(posts := windows["posts"], 0, 1 << 48, "windows")
    within(windows["words"], 0, level.words.shape[1] - BLOCK, "windows")
    within(windows["sampled"], 0, level.posts.shape[1], "windows")
    require(windows["sampled"] == -(-posts // windows["stride"]), "windows")
    require((windows["number"] == NEVER) | (abs(windows["number"]) <= LATEST // size + 1), "windows")
    require((windows["volume"] >= posts * LEAST_VOLUME) & (windows["volume"] <= posts * UNIT), "windows")
    require((windows["weight"] >= 0) & (windows["weight"] <= posts * UNIT), "windows")
    within(level.surges, NEVER, -NEVER, "surges")
    within(level.burst_words, -1, words - 1, "burst_words")


def restored(level: Level, stored: dict[str, Array], words: int, rules: StoryRules) -> Level:
    """Fill in a new level. Arrays that disagree raise `ValueError`."""
    size = int(level.clock[0]["size"])
    for name in _WHOLE:
        array = getattr(level, name)
        array[...] = saved_array(stored, name, array.dtype, *array.shape)
    _check_windows(level, size, words)
    for name, views in zip(("sample_posts", "sample_words"), zip(*_samples(level), strict=True), strict=True):
        left = saved_array(stored, name, views[0].dtype, sum(map(len, views)))
        for view in views:
            view[:], left = left[: len(view)], left[len(view) :]
    for posts, own in _samples(level):
        ends = np.concatenate([[0], posts["end"]])
        require(ends[-1] == len(own) and (np.diff(ends) >= 0).all(), "sample_posts")
        within(posts["weight"], 0, UNIT, "sample_posts")
        within(posts["author"], -1, AUTHOR_SLOTS - 1, "sample_posts")
        within(posts["time"], EARLIEST, LATEST, "sample_posts")
        within(posts["row"], 0, 1 << 60, "sample_posts")
        within(own, 0, words - 1, "sample_words")
    known = saved_array(stored, "background_words", np.int64)
    background = saved_array(stored, "background", np.float32, len(known))
    within(known, 0, words - 1, "background_words")
    within(background, -1e30, 1e30, "background")
    return _counted(level, words, known, background, rules)
