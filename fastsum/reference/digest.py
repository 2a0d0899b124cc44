"""The digest, without sampling. docs/methods.md gives the reasons for its constants."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, median_low

from fastsum.reference.greedy import plain_greedy
from fastsum.reference.text import kind_of

Term = tuple[str, ...]


@dataclass
class _Post:
    row: int
    weight: float
    tokens: Sequence[str]
    text: str
    stems: list[str]
    account: tuple[str, str] | None
    copies: int = 0
    voice: float = 0.0

    def words(self) -> set[str]:
        return {stem for stem in self.stems if not stem[0].isdigit()}

    def terms(self) -> list[Term]:
        return list(dict.fromkeys([*zip(self.stems), *pairwise(self.stems)]))


def overlap(a: Collection[object], b: Collection[object]) -> float:
    """The share of the smaller set that the other has too. A set of under 6 must equal the other to reach 1."""
    return len(set(a) & set(b)) / max(1, median([len(a), len(b), 6]))


def longest_version(posts: Sequence[Sequence[object]], row: int, among: Sequence[int]) -> int:
    """The first longest of `among` that has more words than the row, and begins with all of them but the last."""
    start = posts[row][:-1]
    versions = [other for other in among if len(start) >= 5 and posts[other][: len(start)] == start]
    return max([row, *versions], key=lambda version: len(posts[version]))


def _is_cut(text: str) -> bool:
    ends_so = re.search(r"(…|\.\.\.)\s*(http\S*|\S*/\S*)?\s*$", text, re.ASCII)
    return bool(ends_so) and (text.startswith("RT ") or len(text) >= 80)


def _part(stem: str) -> float:
    return 1.0 if kind_of(stem[0]) != "unspaced" else 0.25 if stem[0] < "\u3000" else 0.5


def _quality(post: _Post, stems: Mapping[str, str], usual_run: float) -> float:
    text, length, retweet = post.text, len(post.tokens), post.text.startswith("RT ")
    limit, run, keywords = max(4 if len(post.stems) == length else 8, 2 * usual_run), 0, 0
    for token in post.tokens:
        run = 0 if token not in stems else run + 1 if _part(token) == 1 else 1
        keywords += run > limit
    tags, mentions = text.count("#") + text.count("["), max(0, text.count("@") - retweet)
    prose = 1 - max(0, tags + mentions - 2) / (max(length, tags) + mentions + 1)
    loud = re.search("[?!？！؟]|([A-Z]{2,} ){6}", text)
    manner = (1.4 if retweet else 1) * (0.5 if _is_cut(text) else 1) * (0.8 if loud else 1)
    return manner * prose**3 * (1 - keywords / (length + 1))


def _length_factor(post: _Post, per_word: bool) -> float:
    size, density = sum(map(_part, post.stems)), min((len(post.stems) + 1) / (len(post.tokens) + 1), 0.7)
    return min(1, size / 8) / (len(post.tokens) + 3 if per_word else math.pow(size + 10, 0.6) / math.sqrt(density))


def _worth(pool: list[_Post], qualities: list[float]) -> dict[Term, float]:
    shapes = [set(pairwise("0" if stem[0].isdigit() else stem for stem in post.stems)) for post in pool]
    sharing: Counter[Term] = Counter()
    for post, pairs in zip(pool, shapes, strict=True):
        sharing.update(dict.fromkeys(pairs, post.copies))
    votes: dict[Term, float] = {}
    for post, pairs, quality in zip(pool, shapes, qualities, strict=True):
        family = max(1, median_low([sharing[pair] for pair in pairs] or [post.copies]))
        for term in post.terms():
            votes[term] = votes.get(term, 0) + post.voice * quality / family**0.85
    worth = {}
    for term in sorted(votes, key=len):
        pair, scale = len(term) == 2, min(map(_part, term)) ** 2
        root = math.sqrt(min(max(1, votes[term] - pair * votes.get(term[::-1], 0)), 200))
        worth[term] = 10 * scale * (root - 1) if pair else scale * (root - 1) + 0.01
    return worth


def _pick(pool: list[_Post], worth: dict[Term, float], merits: list[float], k: int) -> list[tuple[_Post, float]]:
    columns = {term: column for column, term in enumerate(worth)}
    left, picks = list(range(len(pool))), list[tuple[_Post, float]]()

    def closeness(post: _Post) -> float:
        return max((overlap(post.words(), pick.words()) for pick, _ in picks), default=0)

    def factor(at: int) -> float:
        same = sum(pick.account == pool[at].account for pick, _ in picks if pick.account)
        return merits[at] * (1 - closeness(pool[at])) / (1 + max(0, same - len(picks) // 5)) ** 3

    while len(picks) < k and left:
        size = min(max(1, len(picks) // 8), k - len(picks))
        rows = [{columns[term]: 1.0 for term in pool[at].terms()} for at in left]
        curve = [0.5**times for times in range(size + 1)]
        places, gains = plain_greedy(rows, size, list(worth.values()), list(map(factor, left)), curve)
        for place, gain in zip(places, gains, strict=True):
            if closeness(post := pool[left[place]]) <= 0.8:
                picks.append((post, gain))
                worth.update({term: worth[term] * 0.5 for term in post.terms()})
        left = [at for place, at in enumerate(left) if place not in places and closeness(pool[at]) <= 0.8]
    return picks


def digest(
    posts: Sequence[Sequence[str]],
    texts: Sequence[str],
    stems: Mapping[str, str],
    k: int,
    users: Sequence[str | None] | None = None,
    weights: Sequence[float] | None = None,
    per_word: bool = False,
) -> tuple[list[int], list[float]]:
    """Return the picks and their gains. `posts` are the tokens of `texts`; a token not in `stems` is a stop word."""
    users, weights = users or [None] * len(posts), weights or [1.0] * len(posts)
    worded = [row for row, tokens in enumerate(posts) if tokens]
    by_user = Counter(user for user in users if user is not None)
    usual = median(by_user.values() or [1])

    # Copies give way to their heaviest, and then a cut-off post to its whole.
    heaviest = [max((at for at in worded if posts[at] == posts[row]), key=weights.__getitem__) for row in worded]
    among = [row for row in worded if weights[row] > 0]
    wholes = {row: longest_version(posts, row, among) if _is_cut(texts[row]) else row for row in heaviest}
    merged: dict[Term, _Post] = {}
    for row in sorted(wholes, key=lambda row: (-weights[row], wholes[row])):
        whole = wholes[row]
        source, user = re.match(r"RT @(\w+)", texts[whole], re.ASCII), users[whole]
        account = ("source", source[1]) if source else None if user is None else ("user", user)
        own = [stems[token] for token in posts[whole] if token in stems]
        merged.setdefault(tuple(posts[whole]), _Post(whole, weights[row], posts[whole], texts[whole], own, account))
    for row, best in zip(worded, heaviest, strict=True):
        post, user = merged[tuple(posts[wholes[best]])], users[row]
        post.copies += 1
        post.voice += 1 if user is None else math.sqrt(usual / max(usual, by_user[user]))

    pool = sorted(merged.values(), key=lambda post: post.row)
    kept, total = sum(len(post.stems) for post in pool), sum(len(post.tokens) for post in pool)
    qualities = [_quality(post, stems, kept / max(1, total - kept)) for post in pool]
    merits = [
        quality * _length_factor(post, per_word) * max(1, post.voice) ** 0.15 * post.weight
        for post, quality in zip(pool, qualities, strict=True)
    ]
    picks = _pick(pool, _worth(pool, qualities), merits, k)
    return [post.row for post, _ in picks], [gain for _, gain in picks]
