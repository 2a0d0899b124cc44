"""The digest's sample, what it reads off a post's text, and its choice of posts."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

_HEAD = 5
_SHORTEST_CUT = 80


def priority_sample(hashes: Iterable[int], size: int, uniform: Callable[[int], float]) -> list[int]:
    """Return the `size` different hashes, but for 0, whose `uniform` number over their copies is lowest."""
    copies = Counter(value for value in hashes if value)
    return sorted(copies, key=lambda value: uniform(value) / copies[value])[:size]


def form(text: str) -> tuple[int, bool, bool, bool]:
    """Return a post's number of marks, and whether it is a reply, is loud and is cut off."""
    message = re.sub(r"\ART (?:[@:][^ ]*)? ?(?<!\ART )|\ART ", "", text)
    marks = len(re.findall(r"[#$@\[]|://", message))
    capitals = len(re.findall("[A-Z]", message))
    letters = sum(byte >= 0x41 for byte in message.encode())
    loud = bool(re.search("[?!？！]", message)) or 2 * capitals > letters
    body = re.sub(r"[\0- ]+\Z", "", re.sub(r"[!-~]*/[!-~]*\Z", "", message))
    cut = len(body.encode()) >= _SHORTEST_CUT and body.endswith(("…", "..."))
    return marks, message.startswith("@"), loud, cut


def longest_version(posts: Sequence[Sequence[object]], row: int, among: Iterable[int]) -> int:
    """Return the first longest post that has more words than this and begins with all but its last, or else this."""
    words = posts[row]
    longer = [at for at in among if len(posts[at]) > len(words) > _HEAD and posts[at][: len(words) - 1] == words[:-1]]
    return max(longer, key=lambda at: len(posts[at]), default=row)


def choose(
    texts: Sequence[Collection[int]],
    weights: Sequence[float],
    merits: Sequence[float],
    k: int,
    *,
    groups: Sequence[int],
    authors: Sequence[int | None],
    saturation: float = 0.5,
    min_gain: float = 0.01,
) -> list[int]:
    """Choose by plain greedy. A group has one pick, and an author is held back after a fifth of the picks."""
    picks: list[int] = []

    def gain(text: int) -> float:
        total = min_gain
        for term in texts[text]:
            total += weights[term] * saturation ** sum(term in texts[pick] for pick in picks)
        by_author = sum(authors[pick] == authors[text] is not None for pick in picks)
        return merits[text] * total / max(1, by_author + 2 - max(1, k // 5)) ** 2

    while len(picks) < k:
        left = [at for at, merit in enumerate(merits) if merit > 0 and all(groups[at] != groups[p] for p in picks)]
        if not left:
            break
        picks.append(max(left, key=gain))
    return picks
