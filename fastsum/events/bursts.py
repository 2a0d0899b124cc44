"""How far the front of a level stands out from its background, and which words and which post say why."""

import math

import numpy as np

from fastsum._jit.decorators import step
from fastsum._util.arrays import Array, Int32s
from fastsum.events.windows import BACK, FRONT, GRAMMAR, KEY_WORDS, RING, SAMPLE, SEASON, Record, word_count

SCORED_WORDS = 3
UNSEEN_POSTS = 8  # added to the background, so that a thin one is weak evidence and not none
NOVELTY_FLOOR = 4.0
MEMORY = 16  # windows
MOST_PULL = 0.5  # bits, so that an event does not become the norm
ONSET = 2  # the windows whose volume is judged
JITTER = 0.05  # the share of the volume that no number of posts makes significant
WIDE_JITTER = 0.3  # the same where a rise may be the daily or weekly rhythm, until that is known
COPY_WEIGHT = 0.25  # in the volume, of a post that is not fresh
VOLUME_WEIGHT = 0.3
WARM_UP = 4
HEADLINE_WINDOWS = 3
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


@step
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


@step
def is_habit(level: Record, number: int, word: int) -> bool:
    """Whether the word stood out a day or a week before window `number`, give or take a window. Reads only."""
    found = False
    for period in level["periods"]:
        for then in range(number - period - 1, number - period + 2):
            if period > FRONT and _is_known(level, then):  # a shorter period's front would overlap this one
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


@step
def _word_score(level: Record, counts: Array, number: int) -> float:
    best, novelty, habits = level["season_words"][number % SEASON], NOVELTY_FLOOR, 0.0
    rank_words(level, counts, _sample_odds(level), best)
    for at in range(SCORED_WORDS):
        if best[at] >= 0 and is_habit(level, number, best[at]):
            habits += level["gains"][at]
        else:
            novelty += level["gains"][at]
    level["judged"] += 1
    lead = math.log2(novelty + habits) - level["typical"]
    level["typical"] += (min(lead, MOST_PULL) if level["judged"] > 1 else lead) / min(level["judged"], MEMORY)
    return float(math.log2(novelty) - level["typical"])


@step
def _volume_score(level: Record, number: int) -> float:
    volume, expected = _volumes(level)
    least, most, jitter = expected, expected, WIDE_JITTER if level["periods"][1] else JITTER
    for period in level["periods"]:
        if period and _is_known(level, number - period):
            usual = expected * level["season_rise"][(number - period) % SEASON]
            least, most, jitter = min(least, usual), max(most, usual), JITTER
    level["season_number"][number % SEASON], level["season_rise"][number % SEASON] = number, volume / expected
    expected = min(max(volume, least), most)
    wobble = jitter * (volume + expected) / 2
    return float((volume - expected) / math.sqrt(volume + expected + wobble * wobble))


@step
def score_front(level: Record, counts: Array) -> float:
    """Score the front's first window as the start of an event: log2(novelty / typical novelty) + VOLUME_WEIGHT · z.

    Novelty is the surprise of the `SCORED_WORDS` most surprising words. Those that are a habit at this time of the day
    or week add only to what is typical. z = (n - e) / √(n + e + (JITTER · (n + e) / 2)²) for a volume n where e was
    expected: the background's rate, or as near to n as the rise or fall at this time a day or a week ago allows. The
    cost is that of `rank_words`. One thread a level.
    """
    if level["front"] < WARM_UP:
        return -math.inf
    number = level["number"][level["front"] % RING]
    return _word_score(level, counts, number) + VOLUME_WEIGHT * _volume_score(level, number)


@step
def _posts_with(level: Record, slot: int, word: int) -> int:
    """An estimate, from the sample, of a window's fresh posts that have the word."""
    found = 0
    for at in range(word_count(level, slot)):
        found += int(level["words"][slot, at] == word)
    return int(found * level["stride"][slot])


@step
def _headline(level: Record, counts: Array, start: int, odds: float) -> int:
    costs, most, row = _costs(odds), -1.0, -1
    for turn in range(start, min(start + HEADLINE_WINDOWS, level["open"])):
        slot = turn % RING
        for place in range(level["sampled"][slot]):
            first, stop, worth = level["starts"][slot, place], level["starts"][slot, place + 1], 0.0
            for at in range(np.uint64(first), np.uint64(stop)):
                worth += math.sqrt(abs(surprise(counts, level["words"][slot, at], odds, costs)))
            worth *= (GRAMMAR + level["grammar"][slot, place]) / (stop - first + USUAL_LENGTH)
            if worth > most:
                most, row = worth, level["rows"][slot, place]
    return row


@step
def describe_front(level: Record, counts: Array, event: Record) -> None:
    """Fill in an event's key words, windows, volume and headline. Linear in the front's words. One thread a level.

    Here a word is also surprising for keeping its share while the volume rises. The event starts in the first window
    where its first key word has a third of its peak. The headline is the post of its first `HEADLINE_WINDOWS` with the
    most surprise for its length, Σ √surprise / (words + USUAL_LENGTH), times GRAMMAR + its `grammar`, so that a
    sentence beats a string of hashtags. The first wins a tie.
    """
    volume, expected = _volumes(level)
    odds = _sample_odds(level) / math.sqrt(max(1.0, volume / expected))
    number, words, kept = level["number"][level["front"] % RING], event["words"][:], 0
    rank_words(level, counts, odds, words)
    for at in range(KEY_WORDS):
        word, words[at] = words[at], -1
        if word >= 0 and not is_habit(level, number, word):
            words[kept] = word
            kept += 1

    start, peak, posts = level["front"], 0, 0
    for slot in range(level["open"] - 1, level["front"] - 1, -1):
        found = _posts_with(level, slot % RING, words[0])
        peak, posts = max(peak, found), posts + level["posts"][slot % RING]
        if 3 * found >= peak:
            start, event["volume"] = slot, posts
    event["window"], event["end"] = level["number"][start % RING], number + FRONT
    event["row"] = _headline(level, counts, start, odds)
