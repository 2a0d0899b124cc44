"""Spam, bursts of copies and the accounts that copy together, by comparing every post with every other."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple


class Copy(NamedTuple):
    group: int
    time: int
    account: int


def largest_burst(copies: Sequence[Copy], group: int, within: int) -> tuple[int, int]:
    """Return the most accounts that sent a group's posts within a window, and when the earliest such window starts."""

    def accounts_from(start: int) -> int:
        return len({post.account for post in posts if start <= post.time <= start + within})

    posts = [post for post in copies if post.group == group]
    start = max(sorted(post.time for post in posts), key=accounts_from)
    return accounts_from(start), start


def account_pairs(copies: Sequence[Copy], within: int, min_posts: int) -> dict[tuple[int, int], tuple[int, int]]:
    """Return for each pair of accounts how many posts of each have a copy by the other nearby, if both have enough."""
    weights: Counter[tuple[int, int]] = Counter()
    for post in copies:
        nearby = {copy.account for copy in copies if copy.group == post.group and abs(copy.time - post.time) <= within}
        weights.update((post.account, other) for other in nearby)
    return {
        (account, other): (weight, weights[other, account])
        for (account, other), weight in weights.items()
        if account < other and min(weight, weights[other, account]) >= min_posts
    }


def spam_flags(
    templates: Sequence[Hashable],
    authors: Sequence[Hashable | None],
    lengths: Sequence[int],
    *,
    min_repeats: int,
    min_posts: int,
    min_flood: int,
    min_words: int,
    min_repeaters: int,
    repeater_share: float,
) -> list[bool]:
    """Return which posts are spam, from each one's template, its author or None, and its number of words."""
    posts = range(len(templates))
    counted = [post for post in posts if authors[post] is not None and lengths[post] >= min_words]
    times_sent = Counter((authors[post], templates[post]) for post in counted)
    repeated = {template for (_, template), times in times_sent.items() if times >= min_repeats}

    def is_repeater(author: Hashable | None) -> bool:
        sent = [templates[post] in repeated for post in posts if authors[post] == author]
        return author is not None and sum(sent) >= min_posts and sum(sent) > len(sent) / 2

    def is_pushed(template: Hashable) -> bool:
        senders = {authors[post] for post in counted if templates[post] == template}
        repeaters = sum(map(is_repeater, senders))
        return repeaters >= min_repeaters and repeaters > repeater_share * len(senders)

    def is_mostly_spam(template: Hashable) -> bool:
        verdicts = [post in spam for post in posts if templates[post] == template]
        return sum(verdicts) > len(verdicts) / 2

    floods = {post for post in counted if times_sent[authors[post], templates[post]] >= min_flood}
    spam = floods | {post for post in posts if is_repeater(authors[post])}
    return [post in spam or is_mostly_spam(templates[post]) or is_pushed(templates[post]) for post in posts]
