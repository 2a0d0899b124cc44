"""How far the front of a level stands out from its background, and which words and which post say why."""

import math

import numpy as np

from fastsum.arrays import Array, Int32s
from fastsum.kernels.jit import kernel, step
from fastsum.kernels.windows import BACK, FRONT, GRAMMAR, KEY_WORDS, RING, SAMPLE, SEASON, Record, word_count

SCORED_WORDS = 3
UNSEEN_POSTS = 8  # added to the background, so that a thin one is weak evidence and not none
NOVELTY_FLOOR = 4.0
MEMORY = 16  # windows
MOST_PULL = 0.5  # bits, so that an event does not become the norm
ONSET = 2  # the windows whose volume is judged
JITTER = 0.05  # of the volume, which no number of posts makes significant
COPY_WEIGHT = 0.25  # in the volume, of a post that is not fresh
VOLUME_WEIGHT = 0.3
WARM_UP = 4
USUAL_LENGTH = 16

_X_LOG_X = np.array([count * math.log(max(count, 1)) for count in range((FRONT + BACK) * SAMPLE + 1)])


@step
def surprise(counts: Array, word: int, odds: float, costs: tuple[float, float]) -> float:
    """The log-likelihood ratio of a word's c posts in the front and b in the background, if c : b is above `odds`.

    With q = odds / (1 + odds), it is c ln(c / q(c + b)) + b ln(b / (1 - q)(c + b)). `costs` is -ln q and -ln(1 - q).
    """
    c, b = np.uint32(counts[np.uint32(word), 0]), np.uint32(counts[np.uint32(word), 1])
    ratio: float = _X_LOG_X[c] + _X_LOG_X[b] - _X_LOG_X[c + b] + c * costs[0] + b * costs[1]
    return ratio * (c > odds * b)


@step
def _costs(odds: float) -> tuple[float, float]:
    return math.log(1 + 1 / odds), math.log(1 + odds)


@step
def _sample_odds(level: Record) -> float:
    front, back = 0, UNSEEN_POSTS
    for slot in range(level["front"], level["open"]):
        front += level["sampled"][slot % RING]
    for slot in range(level["back"], level["front"]):
        back += level["sampled"][slot % RING]
    return front / back


@kernel
def rank_words(level: Record, counts: Array, odds: float, best: Int32s) -> None:
    """Put the most surprising common words in `best`, padded with -1, and their surprise in the level's `gains`.

    The lower number wins a tie. Linear in the common words. One thread a level.
    """
    gains, costs = level["gains"], _costs(odds)
    for at in range(KEY_WORDS):
        best[at], gains[at] = -1, 0.0
    for index in range(level["common_count"]):
        word, at = level["common"][index], KEY_WORDS
        gain = surprise(counts, word, odds, costs)
        while at and gain >= gains[at - 1] and (gain > gains[at - 1] or word < best[at - 1]):
            at -= 1
            if at + 1 < KEY_WORDS:
                best[at + 1], gains[at + 1] = best[at], gains[at]
        if at < KEY_WORDS:
            best[at], gains[at] = word, gain


@step
def _is_known(level: Record, number: int) -> bool:
    return bool(level["season_number"][number % SEASON] == number)


@kernel
def is_habit(level: Record, number: int, word: int) -> bool:
    """Whether the word stood out a day or a week before window `number`, give or take a window. Reads only."""
    found = False
    for period in level["periods"]:
        for then in range(number - period - 1, number - period + 2 if period else number - 1):
            if _is_known(level, then):
                for at in range(KEY_WORDS):
                    found |= level["season_words"][then % SEASON, at] == word
    return found


@step
def _volume(level: Record, slot: int) -> float:
    return float(level["fresh"][slot] + COPY_WEIGHT * (level["posts"][slot] - level["fresh"][slot]))


@step
def _volumes(level: Record) -> tuple[float, float]:
    """The volume of the first `ONSET` windows of the front, and as many windows' worth of the background."""
    number, onset, before = level["number"][level["front"] % RING], 0.0, 0.0
    for slot in range(level["front"], level["open"]):
        onset += _volume(level, slot % RING) * (level["number"][slot % RING] < number + ONSET)
    oldest = max(level["back"], 1)  # the stream may have begun late in its first window
    for slot in range(oldest, level["front"]):
        before += _volume(level, slot % RING)
    return onset, ONSET * before / (level["front"] - oldest)


@kernel
def score_front(level: Record, counts: Array) -> float:
    """Score the front's first window as the start of an event: log2(novelty / typical novelty) + VOLUME_WEIGHT · z.

    Novelty is the surprise of the `SCORED_WORDS` most surprising words, less those that are a habit at this time of
    the day or week. z = (n - e) / √(n + e + (JITTER · (n + e) / 2)²) for a volume n where e was expected: the
    background's rate, or as near to n as the rise or fall at this time a day or a week ago allows. The cost is that
    of `rank_words`.
    """
    if level["front"] < WARM_UP:
        return -math.inf
    number = level["number"][level["front"] % RING]
    best, novelty = level["season_words"][number % SEASON], NOVELTY_FLOOR
    rank_words(level, counts, _sample_odds(level), best)
    for at in range(SCORED_WORDS):
        if best[at] >= 0 and not is_habit(level, number, best[at]):
            novelty += level["gains"][at]
    level["judged"] += 1
    bits = math.log2(novelty)
    lead = bits - level["typical"]
    level["typical"] += (min(lead, MOST_PULL) if level["judged"] > 1 else lead) / min(level["judged"], MEMORY)

    posts, expected = _volumes(level)
    least = most = expected
    for period in level["periods"]:
        if period and _is_known(level, number - period):
            usual = expected * level["season_rise"][(number - period) % SEASON]
            least, most = min(least, usual), max(most, usual)
    level["season_number"][number % SEASON], level["season_rise"][number % SEASON] = number, posts / expected
    expected = min(max(posts, least), most)
    both = posts + expected
    z = (posts - expected) / math.sqrt(both + (JITTER * both / 2) * (JITTER * both / 2))
    return float(bits - level["typical"] + VOLUME_WEIGHT * z)


@step
def _posts_with(level: Record, slot: int, word: int) -> int:
    """An estimate, from the sample, of a window's fresh posts that have the word."""
    found = 0
    for at in range(word_count(level, slot)):
        found += int(level["words"][slot, at] == word)
    return int(found * level["stride"][slot])


@kernel
def describe_front(level: Record, counts: Array, event: Record) -> None:
    """Fill in an event's key words, first window, volume and headline. Linear in the front's words.

    Here a word is also surprising for keeping its share while the volume rises. The event starts in the first window
    where its first key word has a third of its peak. The headline is the post from there on with the most surprise
    for its length, Σ √surprise / (words + USUAL_LENGTH), times GRAMMAR + its stop words up to GRAMMAR, so that a
    sentence beats a string of hashtags. The first wins a tie.
    """
    posts, expected = _volumes(level)
    odds = _sample_odds(level) / math.sqrt(max(1.0, posts / expected))
    words, costs, kept = event["words"], _costs(odds), 0
    rank_words(level, counts, odds, words)
    for at in range(KEY_WORDS):
        word, words[at] = words[at], -1
        if word >= 0 and not is_habit(level, level["number"][level["front"] % RING], word):
            words[kept] = word
            kept += 1

    start, peak = level["front"], 0
    for slot in range(level["open"] - 1, level["front"] - 1, -1):
        found = _posts_with(level, slot % RING, words[0])
        peak = max(peak, found)
        if 3 * found >= peak:
            start = slot
    event["window"], event["end"] = level["number"][start % RING], level["number"][level["front"] % RING] + FRONT
    event["volume"], most = 0, -1.0
    for slot in range(start, level["open"]):
        event["volume"] += level["posts"][slot % RING]
        starts, sample = level["starts"][slot % RING], level["words"][slot % RING]
        for place in range(level["sampled"][slot % RING]):
            length, worth = starts[place + 1] - starts[place], 0.0
            for at in range(np.uint64(starts[place]), np.uint64(starts[place + 1])):
                worth += math.sqrt(abs(surprise(counts, sample[at], odds, costs)))
            worth *= (GRAMMAR + level["grammar"][slot % RING, place]) / (length + USUAL_LENGTH)
            if worth > most:
                most, event["row"] = worth, level["rows"][slot % RING, place]
