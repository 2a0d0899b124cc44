"""Make, store and renumber the arrays that the event kernels work on."""

import numpy as np

from fastsum.arrays import Array, Bools, Int32s, Int64s
from fastsum.kernels.watch import NEVER, Watch
from fastsum.kernels.windows import COMMON, EVENT, LEVEL, POST_WORDS, RING, SAMPLE, SEASON
from fastsum.stream.vocabulary import State

DAY = 86_400_000_000
_WORKED_OUT = ("gains", "common_count", "common")
_SAMPLES = ("rows", "grammar", "lengths", "words")
_STORED = [name for name in LEVEL.names or () if name not in _WORKED_OUT + _SAMPLES]


def periods(size: int) -> list[int]:
    """Windows to a day and to a week, or 0 where windows of this size cannot follow that rhythm."""
    if 7 * DAY // size >= SEASON - 1:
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


def _sampled(levels: Array, first: Int64s, stop: Int64s) -> Bools:
    """A mask, by level, slot and place, of the sampled posts of each level's slots from `first` to before `stop`."""
    inside = (np.arange(RING) - first[:, None]) % RING < (stop - first)[:, None]
    mask: Bools = np.arange(SAMPLE) < (levels["fresh"] * inside)[..., None]
    return mask


def _held(levels: Array) -> Bools:
    return _sampled(levels, levels["back"], levels["open"] + 1)


def _entries(lengths: Int32s) -> Bools:
    return np.arange(POST_WORDS) < lengths[:, None]


def _words(levels: Array, posts: Bools) -> Int32s:
    words: Int32s = levels["words"][posts][_entries(levels["lengths"][posts])]
    return words


def possible_headlines(watch: Watch) -> Int64s:
    """The rows that an event may yet name, rising."""
    levels = watch.levels
    rows = levels["rows"][_sampled(levels, levels["front"], levels["open"] + 1)]
    return np.unique(np.concatenate([rows, watch.drafts["row"][levels["drafted"] > 0]]))


def _refill(watch: Watch, lengths: Int32s, words: Int32s, vocabulary: int) -> Watch:
    """Give the sampled posts these words, and count them afresh."""
    levels, padded = watch.levels, np.zeros((len(lengths), POST_WORDS), np.int32)
    padded[_entries(lengths)] = words
    levels["lengths"][_held(levels)], levels["words"][_held(levels)] = lengths, padded
    counts = np.zeros((len(levels), vocabulary + 1, 2), np.int16)
    for side, (first, stop) in enumerate([("front", "open"), ("back", "front")]):
        for index, posts in enumerate(_sampled(levels, levels[first], levels[stop])):
            seen, times = np.unique(_words(levels[index], posts), return_counts=True)
            counts[index, seen, side] = times
            if first == "front":
                common = seen[times >= COMMON]
                levels["common"][index, : len(common)], levels["common_count"][index] = common, len(common)
    return watch._replace(counts=counts)


def renumbered(watch: Watch, numbers: Int32s) -> Watch:
    levels, held, numbers = watch.levels, _held(watch.levels), np.append(numbers, np.int32(-1))
    for named in (levels["season_words"], levels["last_word"], watch.drafts["words"]):
        named[...] = numbers[named]
    lengths, words = levels["lengths"][held], numbers[_words(levels, held)]
    kept = np.bincount(np.repeat(np.arange(len(lengths)), lengths)[words >= 0], minlength=len(lengths))
    return _refill(watch, kept.astype(np.int32), words[words >= 0], int(numbers.max()) + 1)


def watch_state(watch: Watch) -> State:
    levels, held = watch.levels, _held(watch.levels)
    return {
        **{f"level_{name}": levels[name].copy() for name in _STORED},
        **{f"draft_{name}": watch.drafts[name].copy() for name in EVENT.names or ()},
        **{f"sample_{name}": levels[name][held] for name in ("rows", "grammar", "lengths")},
        "sample_words": _words(levels, held),
    }


def restored_watch(state: State, vocabulary: int) -> Watch:
    watch = new_watch(tuple(state["level_size"].tolist()))
    for name in _STORED:
        watch.levels[name] = state[f"level_{name}"]
    for name in EVENT.names or ():
        watch.drafts[name] = state[f"draft_{name}"]
    for name in ("rows", "grammar"):
        watch.levels[name][_held(watch.levels)] = state[f"sample_{name}"]
    return _refill(watch, state["sample_lengths"], state["sample_words"], vocabulary)
