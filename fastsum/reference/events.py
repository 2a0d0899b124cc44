"""Event detectors, on a whole list of posts in time order."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

FRONT, BACK, SAMPLE = 6, 8, 512


class Post(NamedTuple):
    time: int
    tokens: Sequence[int]  # every word's number, in reading order
    words: Sequence[int]  # the different ones that are not stop words, rising


class Burst(NamedTuple):
    start: int
    end: int
    row: int
    volume: int
    score: float
    words: list[int]


class _Window(NamedTuple):
    number: int
    rows: list[int]
    fresh: list[int]

    @property
    def volume(self) -> float:
        return len(self.fresh) + (len(self.rows) - len(self.fresh)) / 4

    @property
    def stride(self) -> int:
        return 1 << ((len(self.fresh) - 1) // SAMPLE).bit_length()

    @property
    def sample(self) -> list[int]:
        return self.fresh[:: self.stride]


def _windows(posts: Sequence[Post], size: int) -> list[_Window]:
    """A post opens the next window by itself. A leap goes as far as the post two before; posts beyond are left out."""
    windows: list[_Window] = []
    copies: Counter[tuple[int, ...]] = Counter()
    for row, post in enumerate(posts):
        opening, number = tuple(post.tokens[:5]), post.time // size
        copies[opening] += 1
        if windows and number == windows[-1].number + 1:
            windows.append(_Window(number, [], []))
        elif row >= 2 and (not windows or posts[row - 2].time // size > windows[-1].number):
            windows.append(_Window(posts[row - 2].time // size, [], []))
        if windows and number == windows[-1].number:
            windows[-1].rows.append(row)
            if copies[opening].bit_count() == 1:
                windows[-1].fresh.append(row)
    return [window for window in windows if window.fresh]


def _x_log_x(count: int) -> float:
    return count * math.log(count) if count else 0.0


def _surprises(front: Counter[int], back: Counter[int], odds: float) -> Counter[int]:
    """The log-likelihood ratio of each word whose counts in the front and in the background are above the odds."""
    surprises: dict[int, float] = {}
    for word, c in front.items():
        if c > odds * (b := back[word]):
            entropy = _x_log_x(c) + _x_log_x(b) - _x_log_x(c + b)
            surprises[word] = entropy + c * math.log(1 + 1 / odds) + b * math.log(1 + odds)
    return Counter(surprises)


def _ranked(surprises: Counter[int], front: Counter[int]) -> list[int]:
    common = (word for word in surprises if front[word] >= 3 and surprises[word] > 0)
    return sorted(common, key=lambda word: (-surprises[word], word))[:8]


def _describe(
    posts: Sequence[Post], front: list[_Window], surprises: Counter[int], words: list[int], score: float
) -> Burst:
    def worth(row: int) -> float:
        bag = posts[row].words[-32:]
        total = 0.0
        for word in bag:
            total += math.sqrt(abs(surprises[word]))
        return total * ((3 + min(len(posts[row].tokens) - len(posts[row].words), 3)) / (len(bag) + 16))

    found = [w.stride * sum(posts[row].words[-32:].count(key) for row in w.sample for key in words[:1]) for w in front]
    during = front[next(at for at, count in enumerate(found) if 3 * count >= max(found)) :]
    headline = max((row for window in during[:3] for row in window.sample), key=worth)
    volume = sum(len(window.rows) for window in during)
    return Burst(during[0].number, front[0].number + FRONT, headline, volume, score, words)


def _candidates(posts: Sequence[Post], size: int, periods: Sequence[int]) -> dict[int, Burst]:
    """Each window after the warm-up, by number, as the event that it would be."""
    windows, candidates, typical = _windows(posts, size), dict[int, Burst](), 0.0
    bags = [Counter(word for row in window.sample for word in posts[row].words[-32:]) for window in windows]
    rises, standouts = dict[int, float](), dict[int, list[int]]()
    for at in range(4, len(windows)):
        number, oldest = windows[at].number, max(0, at - BACK)
        front = [window for window in windows[at : at + FRONT] if window.number < number + FRONT]
        now, before = sum(bags[at : at + len(front)], Counter[int]()), sum(bags[oldest:at], Counter[int]())
        odds = sum(len(window.sample) for window in front) / (8 + sum(len(w.sample) for w in windows[oldest:at]))
        surprises = _surprises(now, before, odds)
        standouts[number] = _ranked(surprises, now)
        earlier = [number - period + off for period in periods if period > FRONT for off in (-1, 0, 1)]
        habits = {word for then in earlier for word in standouts.get(then, [])}
        bits = math.log2(sum((surprises[word] for word in standouts[number][:3] if word not in habits), 4.0))
        lead = math.log2(sum((surprises[word] for word in standouts[number][:3]), 4.0)) - typical
        typical += min(lead, 0.5) / min(len(candidates) + 1, 16) if candidates else lead

        count = sum(window.volume for window in front if window.number < number + 2)
        background = windows[max(oldest, 1) : at]
        expected = 2 * sum(window.volume for window in background) / len(background)
        rises[number] = count / expected
        usual = [expected, *(expected * rises[number - period] for period in periods if number - period in rises)]
        allowed = min(max(count, min(usual)), max(usual))
        jitter = 0.3 if periods and not usual[1:] else 0.05
        z = (count - allowed) / math.sqrt(count + allowed + (jitter * (count + allowed) / 2) ** 2)

        surprises = _surprises(now, before, odds / math.sqrt(max(1, rises[number])))
        words = [word for word in _ranked(surprises, now) if word not in habits]
        candidates[number] = _describe(posts, front, surprises, words, bits - typical + 0.3 * z)
    return candidates


def burst_events(posts: Sequence[Post], size: int, periods: Sequence[int] = ()) -> list[Burst]:
    """fastsum's default detector. `periods` are in windows, and so are the results."""
    candidates, events = _candidates(posts, size, periods), []
    scores = {number: candidate.score for number, candidate in candidates.items()}
    last: Burst | None = None
    for number, event in candidates.items():
        is_peak = scores.get(number - 1, -math.inf) < event.score >= scores.get(number + 1, -math.inf)
        if is_peak and event.score > 1.3 and (last is None or event.start > last.start):
            if last is None or event.start > last.start + FRONT or event.words[:1] != last.words[:1]:
                events.append(event)
            last = event
    return events


def jensen_shannon(first: Sequence[str], second: Sequence[str]) -> float:
    """The divergence, in bits, between the distributions of two lists of words."""
    if not first or not second:
        return float(bool(first or second))
    total = 0.0
    for word in sorted({*first, *second}):
        shares = first.count(word) / len(first), second.count(word) / len(second)
        total += sum(share * math.log2(2 * share / sum(shares)) for share in shares if share)
    return round(total / 2, 12)


def sumblr_events(detector: str, volumes: Sequence[int], summaries: Sequence[Sequence[str]]) -> list[int]:
    """The windows that `summary`, `volume` or `sum-vol` picks, given each one's post count and its summary's words."""

    def passes(values: Sequence[float], threshold: float) -> set[int]:
        means = {at: max(sum(values[:at]) / at, 1e-3) for at in range(3, len(values))}
        return {at for at, mean in means.items() if values[at] / mean > threshold}

    changes = [jensen_shannon(summaries[at - 1], summaries[at]) for at in range(1, len(summaries))]
    by_summary, by_volume = {at + 1 for at in passes(changes, 1.10)}, passes(volumes, 1.05)
    return sorted({"summary": by_summary, "volume": by_volume, "sum-vol": by_summary & by_volume}[detector])
