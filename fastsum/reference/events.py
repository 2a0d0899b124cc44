"""Event detectors, on a whole list of posts in time order."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

HALF_MINUTE, MINUTE, HOUR, DAY = 30_000_000, 60_000_000, 3_600_000_000, 86_400_000_000
MONDAY = 4 * DAY


class Post(NamedTuple):
    time: int  # in microseconds since 1970
    tokens: Sequence[str]  # every word, in reading order
    words: Sequence[str]  # the different ones that are not stop words
    author: str | None = None
    is_retweet: bool = False


class Story(NamedTuple):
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
    before: list[_Window]  # the window in which a story may have begun, if there is one
    windows: list[_Window]
    background: dict[int, float]  # what is left of each earlier sampled post
    usual: float
    recent: float
    is_opening: bool = False


def weights(posts: Sequence[Post]) -> list[float]:
    """The nth post with an opening weighs 1 / n², times 1 / √m if it is its author's mth. Counts halve each day."""

    def tally(key: object, day: int) -> int:
        count, last = tallies.get(key, (0, day))
        tallies[key] = (count >> abs(day - last)) + 1, day
        return tallies[key][0]

    tallies, found = dict[object, tuple[int, int]](), []
    for post in posts:
        day = post.time // DAY
        copies = tally(tuple(post.tokens[:6]), day) if len(post.tokens) >= 4 or post.is_retweet else 1
        found.append(int(256 / (copies**2 * math.sqrt(tally(post.author, day) if post.author else 1))) / 256)
    return [weight if weight > 0.05 else 0 for weight in found]


def surprise(c: float, b: float, odds: float) -> float:
    """The log-likelihood ratio of c posts in a span and b in its background, if c : b is above the `odds`."""
    share = odds / (1 + odds)
    return c * math.log(c / (c + b) / share) + b * math.log(b / (c + b) / (1 - share)) if c > odds * b else 0


def _windows(posts: Sequence[Post], weight: list[float], size: int, rules: Any) -> Iterator[_Window]:
    rows, room = dict[int, list[int]](), max(rules.sample * rules.words_a_post, 512)
    for row, post in enumerate(posts):
        rows.setdefault((post.time - MONDAY) // size, []).append(row)
    for turn, (number, own) in enumerate(rows.items()):
        if turn >= rules.thrifty_after and size < HOUR and len(own) < rules.least_posts:
            continue
        stride = 1
        while len(own[::stride]) > rules.sample or sum(len(posts[row].words) for row in own[::stride]) > room:
            stride *= 2
        yield _Window(number, sum(max(weight[row], 1 / 16) for row in own), stride, own[::stride])


def _mean_volume(windows: Sequence[_Window], memory: float) -> float:
    """A running mean that leaves out the first window, as the posts may have begun late in it."""
    mean = 0.0
    for count, window in enumerate(windows[1:], 1):
        mean += (window.volume - mean) / min(count, memory)
    return mean


def _faded(windows: Sequence[_Window], rules: Any) -> dict[int, float]:
    return {row: (1 - 1 / rules.memory) ** age for age, window in enumerate(windows[::-1]) for row in window.sample}


def _spans(windows: list[_Window], rules: Any) -> Iterator[tuple[_Span, bool]]:
    """Each span, and whether it carries on from the one before. The opening's background is what follows it."""

    def follows(turn: int) -> bool:
        return turn > 0 and windows[turn].number == windows[turn - 1].number + 1

    opening = min(len(windows), 16) if len(windows) >= 6 else None
    for last in range(len(windows)):
        joined = follows(last) and last != opening
        if (first := last - joined) >= 2:
            earlier = windows[:first]
            usual, recent = (_mean_volume(earlier, memory) for memory in (rules.memory, rules.recent_memory))
            yield (
                _Span(earlier[-1:] * follows(first), windows[first : last + 1], _faded(earlier, rules), usual, recent),
                joined,
            )
        if last + 1 == opening:
            own = windows[: next(turn for turn in (1, 2, 3) if turn == 3 or not follows(turn))]
            later = windows[len(own) : opening]
            total = _mean_volume(windows[:opening], rules.memory) * last - sum(window.volume for window in own[1:])
            mean = max(total / len(later), 1 / 16)
            yield _Span([], own, _faded(later, rules), mean, mean, True), False


def _count(posts: Sequence[Post], weighted: Iterable[tuple[int, float]]) -> dict[str, float]:
    counts = dict[str, list[float]]()
    for row, weight in weighted:
        for word in posts[row].words:
            counts.setdefault(word, []).append(weight)
    return {word: math.fsum(parts) for word, parts in counts.items()}


def _onset(times: list[int], weights: list[float], rate: float, lift: float) -> int:
    """The time at which the rate of these posts most likely stepped up `lift` times, to `rate`."""
    slope = rate * (1 - 1 / lift) / math.log(lift)
    places = (at for at in range(len(times)) if weights[at])
    return times[max(places, key=lambda at: (times[at] - times[0]) * slope - sum(weights[:at]))]


def _headlines(posts: Sequence[Post], strides: dict[int, int], values: dict[str, float]) -> dict[int, int]:
    def merit(bag: frozenset[str]) -> float:
        return round(sum(values.get(word, 0) for word in bag) / math.sqrt(len(bag) + 8), 7)

    firsts, copies = dict[frozenset[str], int](), Counter[frozenset[str]]()
    for row, stride in strides.items():
        firsts.setdefault(bag := frozenset(posts[row].words), row)
        copies[bag] += stride
    return {firsts[bag]: copies[bag] for bag in sorted(firsts, key=merit, reverse=True)[:8] if merit(bag)}


def _less_precedents(story: Story, earlier: list[Story], size: int) -> float:
    def leads(story: Story) -> list[str]:
        return [word for word in story.words if word[0] not in "0123456789"][:4]

    def is_precedent(old: Story) -> bool:
        timely = any(abs(story.time - old.time - days * DAY) <= max(size // 2, HOUR) for days in range(1, 8))
        return timely and (leads(old)[0] == leads(story)[0] or len({*leads(old)} & {*leads(story)}) >= 2)

    remembered = [old for old in earlier if old.importance >= 0.5][-255:] if size < DAY else []
    return story.importance - sum(old.importance for old in remembered if is_precedent(old))


def _surges(spans: list[_Span], size: int, rules: Any) -> Iterator[float]:
    """From 0 to 1 for each span: how far its volume is above the recent, unless that is fading or comes every hour."""
    last, minutes, (low, high) = 0.0, dict[int, int](), rules.surges
    for span in spans:
        volume, expected = sum(window.volume for window in span.windows), max(2, len(span.windows)) * span.recent
        wander = rules.jitter * math.sqrt(size / HALF_MINUTE) * (volume + expected) / 2
        deviations = (volume - expected) / math.sqrt(volume + expected + wander**2)
        surge, last = min(max((deviations - low) / (high - low), 0), 1) * (deviations >= last), deviations
        if surge and size < HOUR:
            end = MONDAY + (span.windows[-1].number + 1) * size
            minutes.setdefault(minute := end // MINUTE, end)
            surge *= not any(end - minutes.get(minute - 60 * hours, -math.inf) <= DAY for hours in range(1, 25))
        yield surge


def _judge(
    posts: Sequence[Post],
    weight: list[float],
    span: _Span,
    size: int,
    surge: float,
    last: dict[str, float],
    rules: Any,
    order: Callable[[str], Any],
) -> tuple[dict[str, float], list[Story]]:
    """The surprise of the words that burst in a span, and its stories. `last` is that of the span before."""
    rows = [row for window in span.windows for row in window.sample]
    total, volume = sum(weight[row] for row in rows), sum(window.volume for window in span.windows)
    odds = total / (sum(weight[row] * left for row, left in span.background.items()) + 8)
    rise = volume / (max(2, len(span.windows)) * span.usual)
    if span.is_opening and size < HOUR and rise > 1:
        odds, rise = odds / rise, 1
    subject, everyday = (math.inf, math.inf) if span.is_opening else (rules.subject_share * total, rules.everyday_posts)
    c = _count(posts, ((row, weight[row]) for row in rows))
    past = _count(posts, ((row, weight[row] * left) for row, left in span.background.items()))
    b = {word: past.get(word, 0) + 0.5 for word in c}
    bursts = {
        word: surprise(c[word], b[word], odds)
        for word in c
        if c[word] >= rules.least_weight
        and c[word] >= rules.least_lift * odds * b[word] * (2 if odds * b[word] > subject else 1)
        and word[0] not in "0123456789"
    }
    ranked = sorted(
        (word for word in bursts if bursts[word] >= rules.least_surprise), key=lambda w: (-bursts[w], order(w))
    )

    stories, taken = list[Story](), set[str]()
    for lead in ranked[:32]:
        lift = c[lead] / (odds * b[lead])
        importance = surprise(c[lead], b[lead], odds / max(min(rise, lift), 1))
        importance = rules.scale * (importance + rules.excess * (c[lead] - odds * b[lead]))
        importance *= (
            min(rise, 1) * max(size / (2 * MINUTE), 1) ** rules.lasting / (total + rules.quiet_posts) ** rules.crowding
        )
        importance /= 1 + odds * b[lead] / everyday
        importance += 0 if stories else rules.surge * surge
        if (
            lead in taken
            or importance < rules.least_importance
            or bursts[lead] <= last.get(lead, 0)
            or len(stories) == 6
        ):
            continue
        strides = {r: w.stride for w in span.before + span.windows for r in w.sample if lead in posts[r].words}
        inside = [row for row in rows if row in strides and weight[row]]
        rate = sum(weight[row] * strides[row] for row in inside) / (2 * size)
        time = _onset([posts[row].time for row in strides], [weight[r] * strides[r] for r in strides], rate, lift)
        time = posts[inside[0]].time if span.is_opening else time
        strides = {row: stride for row, stride in strides.items() if posts[row].time >= time}

        own = _count(posts, ((row, weight[row]) for row in inside))
        taken |= {word for word in own if 2 * own[word] > c[word]}
        strength = {w: surprise(c[w], b[w], odds) * own[w] / c[w] for w in own if own[w] >= 1.5}
        strength = {word: value for word, value in strength.items() if value >= rules.least_strength or word == lead}
        words = sorted(strength, key=lambda word: (word != lead, -round(strength[word], 9), order(word)))[:12]
        values = {word: surprise(own[word], b[word], odds * own[lead] / total) for word in own if own[word] >= 1.5}
        values = {
            word: math.floor(256 * (value * own[word] / own[lead]) ** 0.25) / 256
            for word, value in values.items()
            if value >= rules.least_value or word == lead
        }
        importance *= len({posts[row].author or row for row in inside}) / len(inside)
        end, key_words = MONDAY + (span.windows[-1].number + 1) * size, {word: strength[word] for word in words}
        early = {
            row: stride
            for earlier, (row, stride) in enumerate(strides.items())
            if earlier < rules.min_early_posts or posts[row].time - time <= rules.early_hours * HOUR
        }
        stories.append(Story(time, end, sum(strides.values()), importance, key_words, _headlines(posts, early, values)))
    return {word: bursts[word] for word in ranked[:32]}, stories


def burst_events(posts: Sequence[Post], size: int, rules: Any, order: Callable[[str], Any] = str) -> list[Story]:
    """The stories of one window size, as they settle. `rules` is a `StoryRules`, and `order` breaks ties of words."""
    weight, last, earlier, kept = weights(posts), dict[str, float](), list[Story](), list[Story]()
    spans = list(_spans(list(_windows(posts, weight, size, rules)), rules))
    for (span, carries_on), surge in zip(spans, _surges([span for span, _ in spans], size, rules), strict=True):
        last, stories = _judge(posts, weight, span, size, surge, last if carries_on else {}, rules, order)
        for story in stories:
            kept.append(story._replace(importance=_less_precedents(story, earlier, size)))
            earlier.append(story)
    return [story for story in kept if story.importance >= rules.least_importance]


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
