"""Event detectors, on a whole list of posts in time order."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

MINUTE = 60_000_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MONDAY = 4 * DAY


class Post(NamedTuple):
    time: int  # in microseconds since 1970
    tokens: Sequence[str]  # every word, in reading order
    words: Sequence[str]  # the different ones that are not stop words
    author: str | None = None
    is_retweet: bool = False


class Burst(NamedTuple):
    time: int
    end: int
    posts: int
    importance: float
    words: dict[str, float]  # the key words and their strengths, the one that leads first
    headlines: dict[int, int]  # the rows of its best posts, best first, and how many posts have the words of each


class _Window(NamedTuple):
    number: int
    volume: float
    stride: int
    sample: list[int]


class _Span(NamedTuple):
    before: list[_Window]  # the window in which a burst may have begun, if there is one
    windows: list[_Window]
    background: dict[int, float]  # what is left of each earlier sampled post
    usual: float
    recent: float
    carries_on: bool = False  # whether it shares a window with the span before
    is_opening: bool = False


class _Counts(NamedTuple):
    """What a span's words weigh, in it and in its background."""

    total: float  # the weight of its sampled posts
    odds: float  # that, over the background's
    rise: float  # its volume over the usual
    now: dict[str, float]
    past: dict[str, float]

    def surprise_of(self, word: str) -> float:
        return surprise(self.now[word], self.past[word], self.odds)

    def expected(self, word: str) -> float:
        return self.odds * self.past[word]

    def lift(self, word: str) -> float:
        return self.now[word] / self.expected(word)


def weights(posts: Sequence[Post]) -> list[float]:
    """The nth post with an opening weighs 1 / n², times 1 / √m if it is its author's mth. Counts halve each day."""
    tallies: dict[object, tuple[int, int]] = {}

    def tally(key: object, day: int) -> int:
        count, last_day = tallies.get(key, (0, day))
        count = (count >> abs(day - last_day)) + 1
        tallies[key] = count, day
        return count

    found = []
    for post in posts:
        day = post.time // DAY
        copies = tally(tuple(post.tokens[:6]), day) if len(post.tokens) >= 4 or post.is_retweet else 1
        authors_posts = tally(post.author, day) if post.author else 1
        weight = int(256 / (copies**2 * math.sqrt(authors_posts))) / 256
        found.append(weight if weight > 0.05 else 0)
    return found


def surprise(now: float, past: float, odds: float) -> float:
    """Return the log-likelihood ratio of so many posts in a span and its background, or 0 if below the `odds`."""
    if now <= odds * past:
        return 0
    share = odds / (1 + odds)
    return now * math.log(now / (now + past) / share) + past * math.log(past / (now + past) / (1 - share))


def _is_figure(word: str) -> bool:
    return word[0] in "0123456789"


def _windows(posts: Sequence[Post], weight: list[float], size: int, rules: Any) -> Iterator[_Window]:
    def fits(sample: list[int]) -> bool:
        max_words = max(rules.max_sampled_posts * rules.words_per_post, 512)
        return len(sample) <= rules.max_sampled_posts and sum(len(posts[row].words) for row in sample) <= max_words

    by_window: dict[int, list[int]] = {}
    for row, post in enumerate(posts):
        by_window.setdefault((post.time - MONDAY) // size, []).append(row)
    for turn, (number, rows) in enumerate(by_window.items()):
        if turn >= rules.skip_thin_after and size < HOUR and len(rows) < rules.min_window_posts:
            continue
        stride = 1
        while not fits(rows[::stride]):
            stride *= 2
        yield _Window(number, sum(max(weight[row], 1 / 16) for row in rows), stride, rows[::stride])


def _mean_volume(windows: Sequence[_Window], memory: float) -> float:
    """Return a running mean that leaves out the first window, as the posts may have begun late in it."""
    mean = 0.0
    for count, window in enumerate(windows[1:], 1):
        mean += (window.volume - mean) / min(count, memory)
    return mean


def _faded(windows: Sequence[_Window], rules: Any) -> dict[int, float]:
    return {row: (1 - 1 / rules.memory) ** age for age, window in enumerate(windows[::-1]) for row in window.sample}


def _follows(windows: list[_Window], turn: int) -> bool:
    return turn > 0 and windows[turn].number == windows[turn - 1].number + 1


def _opening(windows: list[_Window], rules: Any) -> _Span:
    """Return the span of up to three first windows, whose background is the others."""
    length = 1
    while length < 3 and _follows(windows, length):
        length += 1
    later = windows[length:]
    volume = _mean_volume(windows, rules.memory) * (len(windows) - 1)
    volume -= sum(window.volume for window in windows[1:length])
    usual = max(volume / len(later), 1 / 16)
    return _Span([], windows[:length], _faded(later, rules), usual, usual, is_opening=True)


def _spans(windows: list[_Window], rules: Any) -> Iterator[_Span]:
    """Yield the spans in the order in which they are judged."""
    warm_up = min(len(windows), 16) if len(windows) >= 6 else None
    for last in range(len(windows)):
        carries_on = _follows(windows, last) and last != warm_up
        first = last - 1 if carries_on else last
        if first >= 2:
            earlier = windows[:first]
            yield _Span(
                before=earlier[-1:] if _follows(windows, first) else [],
                windows=windows[first : last + 1],
                background=_faded(earlier, rules),
                usual=_mean_volume(earlier, rules.memory),
                recent=_mean_volume(earlier, rules.recent_memory),
                carries_on=carries_on,
            )
        if last + 1 == warm_up:
            yield _opening(windows[:warm_up], rules)


def _end_of(span: _Span, size: int) -> int:
    return MONDAY + (span.windows[-1].number + 1) * size


def _surges(spans: list[_Span], size: int, rules: Any) -> Iterator[float]:
    """Yield from 0 to 1 for each span: how far its volume is above the recent, unless that fades or comes hourly."""
    low, high = rules.surge_range
    last_deviations = 0.0
    ends: dict[int, int] = {}  # of the spans that surged, by their minute
    for span in spans:
        volume = sum(window.volume for window in span.windows)
        expected = max(2, len(span.windows)) * span.recent
        wander = rules.jitter * math.sqrt(2 * size / MINUTE) * (volume + expected) / 2
        deviations = (volume - expected) / math.sqrt(volume + expected + wander**2)
        surge = min(max((deviations - low) / (high - low), 0), 1) if deviations >= last_deviations else 0
        last_deviations = deviations
        if surge and size < HOUR:
            end = _end_of(span, size)
            ends.setdefault(end // MINUTE, end)
            if any(end - ends.get(end // MINUTE - 60 * hours, -math.inf) <= DAY for hours in range(1, 25)):
                surge = 0
        yield surge


def _count(posts: Sequence[Post], weighted: Iterable[tuple[int, float]]) -> dict[str, float]:
    counts: dict[str, list[float]] = {}
    for row, weight in weighted:
        for word in posts[row].words:
            counts.setdefault(word, []).append(weight)
    return {word: math.fsum(parts) for word, parts in counts.items()}


def _counts(posts: Sequence[Post], weight: list[float], span: _Span, size: int, rules: Any) -> _Counts:
    sample = {row: weight[row] for window in span.windows for row in window.sample}
    background = {row: weight[row] * left for row, left in span.background.items()}
    total = sum(sample.values())
    odds = total / (sum(background.values()) + 8)
    rise = sum(window.volume for window in span.windows) / (max(2, len(span.windows)) * span.usual)
    if span.is_opening and size < HOUR and rise > 1:
        odds /= rise
        rise = 1
    now = _count(posts, sample.items())
    past = _count(posts, background.items())
    return _Counts(total, odds, rise, now, {word: past.get(word, 0) + 0.5 for word in now})


def _surprising_words(span: _Span, counts: _Counts, rules: Any, order: Callable[[str], Any]) -> dict[str, float]:
    """Return the 32 most surprising words that burst, each with its surprise."""
    surprises = {}
    for word, weight in counts.now.items():
        is_subject = not span.is_opening and counts.expected(word) > rules.subject_share * counts.total
        min_lift = rules.min_lift * (2 if is_subject else 1)
        if weight >= max(rules.min_weight, min_lift * counts.expected(word)) and not _is_figure(word):
            surprises[word] = counts.surprise_of(word)
    ranked = sorted(surprises, key=lambda word: (-surprises[word], order(word)))
    return {word: surprises[word] for word in ranked[:32] if surprises[word] >= rules.min_surprise}


def _importance(lead: str, span: _Span, counts: _Counts, size: int, rules: Any) -> float:
    rise = max(min(counts.rise, counts.lift(lead)), 1)
    importance = surprise(counts.now[lead], counts.past[lead], counts.odds / rise)
    importance += rules.excess_weight * (counts.now[lead] - counts.expected(lead))
    importance *= rules.scale * min(counts.rise, 1) * max(size / (2 * MINUTE), 1) ** rules.size_power
    importance /= (counts.total + rules.quiet_posts) ** rules.traffic_power
    if not span.is_opening:
        importance /= 1 + counts.expected(lead) / rules.everyday_posts
    return float(importance)


def _onset(times: list[int], weights: list[float], rate: float, lift: float) -> int:
    """Return the time at which the rate of these posts most likely stepped up `lift` times, to `rate`."""
    slope = rate * (1 - 1 / lift) / math.log(lift)
    places = (at for at in range(len(times)) if weights[at])
    return times[max(places, key=lambda at: (times[at] - times[0]) * slope - sum(weights[:at]))]


def _key_words(
    lead: str, in_burst: dict[str, float], counts: _Counts, rules: Any, order: Callable[[str], Any]
) -> dict[str, float]:
    strengths = {word: counts.surprise_of(word) * weight / counts.now[word] for word, weight in in_burst.items()}
    others = [word for word in strengths if word != lead and strengths[word] >= rules.min_strength]
    others.sort(key=lambda word: (-round(strengths[word], 9), order(word)))
    return {word: strengths[word] for word in [lead, *others][:12]}


def _headline_values(lead: str, in_burst: dict[str, float], counts: _Counts, rules: Any) -> dict[str, float]:
    values = {}
    for word, weight in in_burst.items():
        value = surprise(weight, counts.past[word], counts.odds * in_burst[lead] / counts.total)
        if value >= rules.min_headline_value or word == lead:
            values[word] = math.floor(256 * (value * weight / in_burst[lead]) ** 0.25) / 256
    return values


def _headlines(
    posts: Sequence[Post], strides: dict[int, int], onset: int, values: dict[str, float], rules: Any
) -> dict[int, int]:
    def merit(bag: frozenset[str]) -> float:
        return round(sum(values.get(word, 0) for word in bag) / math.sqrt(len(bag) + 8), 7)

    firsts: dict[frozenset[str], int] = {}
    copies = Counter[frozenset[str]]()
    for earlier, (row, stride) in enumerate(strides.items()):
        if earlier < rules.min_early_posts or posts[row].time - onset <= rules.early_hours * HOUR:
            bag = frozenset(posts[row].words)
            firsts.setdefault(bag, row)
            copies[bag] += stride
    best = sorted(firsts, key=merit, reverse=True)[:8]
    return {firsts[bag]: copies[bag] for bag in best if merit(bag)}


def _strides(posts: Sequence[Post], windows: list[_Window], word: str) -> dict[int, int]:
    """Return the sampled posts of these windows that have a word, and how many posts each stands for."""
    return {row: window.stride for window in windows for row in window.sample if word in posts[row].words}


def _bursts(
    posts: Sequence[Post],
    weight: list[float],
    span: _Span,
    counts: _Counts,
    *,
    leads: list[str],
    size: int,
    surge: float,
    rules: Any,
    order: Callable[[str], Any],
) -> list[Burst]:
    """Return the bursts of a span. `leads` are the words whose surprise is rising, the most surprising first."""
    bursts: list[Burst] = []
    absorbed: set[str] = set()
    for lead in leads:
        importance = _importance(lead, span, counts, size, rules)
        if not bursts:
            importance += rules.surge_bonus * surge
        if lead in absorbed or importance < rules.min_importance or len(bursts) == 6:
            continue

        strides = _strides(posts, span.before + span.windows, lead)
        inside = [row for row in _strides(posts, span.windows, lead) if weight[row]]
        onset = posts[inside[0]].time
        if not span.is_opening:
            rate = sum(weight[row] * strides[row] for row in inside) / (2 * size)
            times = [posts[row].time for row in strides]
            onset = _onset(times, [weight[row] * strides[row] for row in strides], rate, counts.lift(lead))
        strides = {row: stride for row, stride in strides.items() if posts[row].time >= onset}

        in_burst = _count(posts, ((row, weight[row]) for row in inside))
        absorbed |= {word for word in in_burst if 2 * in_burst[word] > counts.now[word]}
        in_burst = {word: value for word, value in in_burst.items() if value >= 1.5}
        authors = {posts[row].author or row for row in inside}
        burst = Burst(
            time=onset,
            end=_end_of(span, size),
            posts=sum(strides.values()),
            importance=importance * (len(authors) / len(inside)),
            words=_key_words(lead, in_burst, counts, rules, order),
            headlines=_headlines(posts, strides, onset, _headline_values(lead, in_burst, counts, rules), rules),
        )
        bursts.append(burst)
    return bursts


def _less_precedents(burst: Burst, earlier: list[Burst], size: int) -> float:
    def leads(burst: Burst) -> list[str]:
        return [word for word in burst.words if not _is_figure(word)][:4]

    def is_precedent(old: Burst) -> bool:
        is_timely = any(abs(burst.time - old.time - days * DAY) <= max(size // 2, HOUR) for days in range(1, 8))
        return is_timely and (leads(old)[0] == leads(burst)[0] or len({*leads(old)} & {*leads(burst)}) >= 2)

    remembered = [old for old in earlier if old.importance >= 0.5][-255:] if size < DAY else []
    return burst.importance - sum(old.importance for old in remembered if is_precedent(old))


def burst_events(posts: Sequence[Post], size: int, rules: Any, order: Callable[[str], Any] = str) -> list[Burst]:
    """Return one window size's bursts, as they settle. `rules` is a `StoryRules`, and `order` breaks ties of words."""
    weight = weights(posts)
    spans = list(_spans(list(_windows(posts, weight, size, rules)), rules))
    surprises: dict[str, float] = {}
    earlier: list[Burst] = []
    kept = []
    for span, surge in zip(spans, _surges(spans, size, rules), strict=True):
        last_surprises = surprises if span.carries_on else {}
        counts = _counts(posts, weight, span, size, rules)
        surprises = _surprising_words(span, counts, rules, order)
        leads = [word for word in surprises if surprises[word] > last_surprises.get(word, 0)]
        for burst in _bursts(
            posts, weight, span, counts, leads=leads, size=size, surge=surge, rules=rules, order=order
        ):
            kept.append(burst._replace(importance=_less_precedents(burst, earlier, size)))
            earlier.append(burst)
    return [burst for burst in kept if burst.importance >= rules.min_importance]


def jensen_shannon(first: Sequence[str], second: Sequence[str]) -> float:
    """Return the divergence, in bits, between the distributions of two lists of words."""
    if not first or not second:
        return float(bool(first or second))
    total = 0.0
    for word in sorted({*first, *second}):
        shares = first.count(word) / len(first), second.count(word) / len(second)
        total += sum(share * math.log2(2 * share / sum(shares)) for share in shares if share)
    return round(total / 2, 12)


def sumblr_events(detector: str, volumes: Sequence[int], summaries: Sequence[Sequence[str]]) -> list[int]:
    """Return the windows that a detector picks, given each one's post count and its summary's words."""

    def passes(values: Sequence[float], threshold: float) -> set[int]:
        means = {at: max(sum(values[:at]) / at, 1e-3) for at in range(3, len(values))}
        return {at for at, mean in means.items() if values[at] / mean > threshold}

    changes = [jensen_shannon(summaries[at - 1], summaries[at]) for at in range(1, len(summaries))]
    by_summary = {at + 1 for at in passes(changes, 1.10)}
    by_volume = passes(volumes, 1.05)
    return sorted({"summary": by_summary, "volume": by_volume, "sum-vol": by_summary & by_volume}[detector])
