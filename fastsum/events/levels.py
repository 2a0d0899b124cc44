"""Make, store and renumber the arrays that the event kernels work on."""

import numpy as np

from fastsum._util.arrays import Array, Int32s, Int64s, distinct
from fastsum.corpus.live_vocabulary import State
from fastsum.events.watch import NEVER, Watch
from fastsum.events.windows import COMMON, EVENT, LEVEL, RING, SEASON, Record, word_count

DAY = 86_400_000_000
_WORKED_OUT = ("gains", "common_count", "common")
_SAMPLES = ("rows", "grammar", "starts", "words")  # `starts` says how many `words` there are, so it comes first
_STORED = [name for name in LEVEL.names or () if name not in _WORKED_OUT + _SAMPLES]


def periods(size: int) -> list[int]:
    """Windows to a day and to a week, or 0 where windows of this size cannot follow that rhythm."""
    if 7 * DAY // size >= SEASON - 1 or 7 * DAY % size:
        return [0, 0]
    return [span // size if span % size == 0 and span // size >= 4 else 0 for span in (DAY, 7 * DAY)]


def new_watch(sizes: tuple[int, ...]) -> Watch:
    levels, drafts = np.zeros(len(sizes), LEVEL), np.zeros(len(sizes), EVENT)
    levels["size"], levels["periods"] = sizes, [periods(size) for size in sizes]
    for name in ("number", "season_number", "last_judged", "last_event"):
        levels[name] = NEVER
    levels["season_words"] = levels["last_word"] = drafts["words"] = -1
    drafts["level"] = np.arange(len(sizes))
    return Watch(levels, np.zeros((len(sizes), 1, 2), np.int16), drafts, np.zeros(0, EVENT))


def with_room(watch: Watch, words: int, posts: int) -> Watch:
    """Room for a vocabulary, and for the events of some posts: a level has at most one for each window it closes."""
    if words > watch.counts.shape[1]:
        counts = np.zeros((len(watch.levels), 2 * words, 2), np.int16)
        counts[:, : watch.counts.shape[1]] = watch.counts
        watch = watch._replace(counts=counts)
    if len(watch.levels) * (posts + RING) > len(watch.events):
        watch = watch._replace(events=np.empty(len(watch.levels) * (posts + RING), EVENT))
    return watch


def _slots(level: Record, first: str, last: str, more: int = 0) -> list[int]:
    return [slot % RING for slot in range(level[first], level[last] + more)]


def _words(level: Record, slots: list[int]) -> Int32s:
    return np.concatenate([np.empty(0, np.int32), *(level["words"][slot, : word_count(level, slot)] for slot in slots)])


def _held(watch: Watch) -> list[tuple[Record, int]]:
    """Each level and slot that holds a window."""
    return [(level, slot) for level in watch.levels for slot in _slots(level, "back", "open", 1)]


def possible_headlines(watch: Watch) -> Int64s:
    """The rows that an event may yet name, rising."""
    rows = [
        level["rows"][slot, : level["sampled"][slot]]
        for level in watch.levels
        for slot in _slots(level, "front", "open", 1)
    ]
    return distinct(np.concatenate([*rows, watch.drafts["row"][watch.levels["drafted"] > 0]]))


def _counted(watch: Watch, vocabulary: int) -> Watch:
    counts = np.zeros((len(watch.levels), vocabulary + 1, 2), np.int16)
    for level, own in zip(watch.levels, counts, strict=True):
        np.add.at(own[:, 0], _words(level, _slots(level, "front", "open")), np.int16(1))
        np.add.at(own[:, 1], _words(level, _slots(level, "back", "front")), np.int16(1))
        common = np.flatnonzero(own[:, 0] >= COMMON)
        level["common"][: len(common)], level["common_count"] = common, len(common)
    return watch._replace(counts=counts)


def renumbered(watch: Watch, numbers: Int32s) -> Watch:
    numbers = np.append(numbers, np.int32(-1))  # so that -1, for no word, stays
    for named in (watch.levels["season_words"], watch.levels["last_word"], watch.drafts["words"]):
        named[...] = numbers[named]
    for level, slot in _held(watch):
        words, starts = numbers[_words(level, [slot])], level["starts"][slot, : level["sampled"][slot] + 1]
        starts[:] = np.concatenate([[0], np.cumsum(words >= 0)])[starts]
        level["words"][slot, : starts[-1]] = words[words >= 0]
    return _counted(watch, int(numbers.max()) + 1)


def _in_use(watch: Watch, name: str) -> list[Array]:
    """Views of the part of each held window's `rows`, `grammar`, `starts` or `words` that its sample fills."""
    return [
        level[name][slot, : word_count(level, slot) if name == "words" else level["sampled"][slot] + (name == "starts")]
        for level, slot in _held(watch)
    ]


def watch_state(watch: Watch) -> State:
    return {
        **{f"level_{name}": watch.levels[name].copy() for name in _STORED},
        **{f"draft_{name}": watch.drafts[name].copy() for name in EVENT.names or ()},
        **{f"sample_{name}": np.concatenate(_in_use(watch, name)) for name in _SAMPLES},
    }


def restored_watch(state: State, vocabulary: int) -> Watch:
    watch = new_watch(tuple(state["level_size"].tolist()))
    for name in _STORED:
        watch.levels[name] = state[f"level_{name}"]
    for name in EVENT.names or ():
        watch.drafts[name] = state[f"draft_{name}"]
    for name in _SAMPLES:
        stored = state[f"sample_{name}"]
        for view in _in_use(watch, name):
            view[:], stored = stored[: len(view)], stored[len(view) :]
    return _counted(watch, vocabulary)
