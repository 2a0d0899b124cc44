"""Copies that different accounts sent at nearly the same time: the bursts of a group, and the pairs of accounts.

The weight from one account to another is that of the Coordination Network Toolkit (Graham and QUT's Digital
Observatory): the number of its posts that have a post of the same group by the other within the window, on either side.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._util.arrays import Bools, Int64s
from fastsum._util.errors import InputError
from fastsum._util.progress import report_progress

MAX_STEPS = 1 << 30
MAX_PAIRS = 5_000_000
_STEPS_PER_CALL = 1 << 22


class TimedCopies(NamedTuple):
    """Posts in the order of their groups, and within each group in the order of their times."""

    groups: Int64s
    times: Int64s
    accounts: Int64s  # numbered from 0

    @classmethod
    def sorting(cls, groups: Int64s, times: Int64s, accounts: Int64s) -> "TimedCopies":
        return cls(groups, times, accounts).take(np.lexsort((times, groups)))

    def take(self, which: Int64s | Bools) -> "TimedCopies":
        return TimedCopies(self.groups[which], self.times[which], self.accounts[which])

    def account_count(self) -> int:
        return int(self.accounts.max(initial=-1)) + 1


class PostWindows(NamedTuple):
    """For each post, the range of the posts of its group that are near it in time. The post itself is among them."""

    starts: Int64s
    stops: Int64s


@kernel
def find_windows(copies: TimedCopies, within: int, windows: PostWindows) -> None:
    """Write each post's window, which reaches `within` to either side, ends included. Linear. One thread."""
    groups = copies.groups
    times = copies.times
    start = stop = 0
    for post in range(len(times)):
        while groups[start] != groups[post] or times[post] - times[start] > within:
            start += 1
        while stop < len(times) and groups[stop] == groups[post] and times[stop] - times[post] <= within:
            stop += 1
        windows.starts[post] = start
        windows.stops[post] = stop


def _windows(copies: TimedCopies, within: int) -> PostWindows:
    windows = PostWindows(np.empty_like(copies.times), np.empty_like(copies.times))
    find_windows(copies, within, windows)
    return windows


@kernel
def count_accounts_ahead(accounts: Int64s, stops: Int64s, inside: Int64s, counts: Int64s) -> None:
    """For each post, write how many different accounts sent the posts from it up to its stop.

    `inside` is zeros, one for each account. Linear, as the stops never fall. One thread.
    """
    stop = different = 0
    for post in range(len(accounts)):
        while stop < stops[post]:
            different += int(inside[accounts[stop]] == 0)
            inside[accounts[stop]] += 1
            stop += 1
        counts[post] = different
        inside[accounts[post]] -= 1
        different -= int(inside[accounts[post]] == 0)


class Bursts(NamedTuple):
    """Both arrays go by group."""

    accounts: Int64s  # the most that sent its posts within one window, or 0 if it has no posts
    starts: Int64s  # the time of the first post of the earliest such window


def largest_bursts(copies: TimedCopies, within: int, group_count: int) -> Bursts:
    """Return for each group the most accounts whose posts lie no more than `within` apart."""
    counts = np.empty_like(copies.times)
    inside = np.zeros(copies.account_count(), np.int64)
    count_accounts_ahead(copies.accounts, _windows(copies, within).stops, inside, counts)

    bursts = Bursts(accounts=np.zeros(group_count, np.int64), starts=np.full(group_count, np.iinfo(np.int64).max))
    np.maximum.at(bursts.accounts, copies.groups, counts)
    is_largest = counts == bursts.accounts[copies.groups]
    np.minimum.at(bursts.starts, copies.groups[is_largest], copies.times[is_largest])
    return bursts


def in_company(copies: TimedCopies, within: int) -> TimedCopies:
    """Return the posts that have another account's post in their window. No other post adds to a pair."""
    windows = _windows(copies, within)
    changes_of_account = np.cumsum(np.diff(copies.accounts, prepend=0) != 0)
    return copies.take(changes_of_account[windows.stops - 1] > changes_of_account[windows.starts])


class ByAccount(NamedTuple):
    """Some positions, listed account by account."""

    indptr: Int64s
    positions: Int64s

    @classmethod
    def of(cls, accounts: Int64s, account_count: int, order: Int64s) -> "ByAccount":
        """List each account's positions in the given `order` of all positions."""
        positions = order[np.argsort(accounts[order], kind="stable")]
        return cls(np.searchsorted(accounts[positions], np.arange(account_count + 1)), positions)


class PairIndex(NamedTuple):
    """The *partners* are those of the posts that a window must be searched for."""

    posts: ByAccount  # from the smallest window to the largest
    windows: PostWindows  # by post, as ranges of partners
    partner_accounts: Int64s
    partners: ByAccount  # rising


class RunningWeights(NamedTuple):
    """One account's weights to the others. Between accounts, all weights are 0."""

    weights: Int64s  # by other account
    last_posts: Int64s  # by other account: the last post that added to its weight, or -1
    candidates: Int64s  # the other accounts that have a weight


class Edges(NamedTuple):
    sources: Int64s
    targets: Int64s
    weights: Int64s
    examples: Int64s  # a post of the source that has one of the target in its window


@step
def _has_post_in_window(index: PairIndex, account: int, post: int) -> bool:
    """Return whether an account is in a post's window, by binary search among its partners."""
    low = index.partners.indptr[account]
    end = high = index.partners.indptr[account + 1]
    while low < high:
        middle = (low + high) // 2
        if index.partners.positions[middle] < index.windows.starts[post]:
            low = middle + 1
        else:
            high = middle
    return bool(low < end and index.partners.positions[low] < index.windows.stops[post])


@step
def _weigh_windows(index: PairIndex, account: int, posts: Int64s, running: RunningWeights) -> int:
    """Add 1 to the weight of each other account in each post's window, and return how many candidates there are."""
    candidates = 0
    for post in posts:
        for other in index.partner_accounts[index.windows.starts[post] : index.windows.stops[post]]:
            if other != account and running.last_posts[other] != post:
                if running.weights[other] == 0:
                    running.candidates[candidates] = other
                    candidates += 1
                running.weights[other] += 1
                running.last_posts[other] = post
    return candidates


@kernel
def weigh_edges(index: PairIndex, first: int, stop: int, min_posts: int, running: RunningWeights, edges: Edges) -> int:
    """Write the edges of at least `min_posts` from the accounts `first` to `stop`, and return how many there are.

    The target of such an edge must be in some window other than the source's `min_posts - 1` largest. So those are
    never read, but only searched for the accounts that the others have. One thread.
    """
    size = 0
    for account in range(first, stop):
        posts = index.posts.positions[index.posts.indptr[account] : index.posts.indptr[account + 1]]
        read = max(0, len(posts) - min_posts + 1)
        candidates = _weigh_windows(index, account, posts[:read], running)
        for other in running.candidates[:candidates]:
            weight = running.weights[other]
            running.weights[other] = 0
            for place in range(read, len(posts)):
                if weight + len(posts) - place < min_posts:
                    break
                weight += int(_has_post_in_window(index, other, posts[place]))
            if weight >= min_posts:
                edges.sources[size] = account
                edges.targets[size] = other
                edges.weights[size] = weight
                edges.examples[size] = running.last_posts[other]
                size += 1
    return size


def _partners(copies: TimedCopies, within: int) -> Int64s:
    """Return, rising, each account's first and last post of a group in each stretch of time as long as `within`.

    A window with a post between those two has one of them too. So an account that floods a group costs no more time.
    """
    order = np.argsort(copies.accounts, kind="stable")
    keys = np.stack([copies.accounts[order], copies.groups[order], copies.times[order] // within])
    is_boundary = np.ones(len(order) + 1, np.bool_)
    is_boundary[1:-1] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return np.sort(order[is_boundary[:-1] | is_boundary[1:]])


def _pair_index(copies: TimedCopies, within: int) -> PairIndex:
    partners = _partners(copies, within)
    partner_accounts = copies.accounts[partners]
    among_posts = _windows(copies, within)
    windows = PostWindows(np.searchsorted(partners, among_posts.starts), np.searchsorted(partners, among_posts.stops))
    by_size = np.argsort(windows.stops - windows.starts, kind="stable")
    return PairIndex(
        posts=ByAccount.of(copies.accounts, copies.account_count(), by_size),
        windows=windows,
        partner_accounts=partner_accounts,
        partners=ByAccount.of(partner_accounts, copies.account_count(), np.arange(len(partners))),
    )


def _steps_before(index: PairIndex, min_posts: int) -> Int64s:
    """Return how many partners `weigh_edges` reads before it comes to each account, and in all."""
    indptr, posts = index.posts
    sizes = (index.windows.stops - index.windows.starts)[posts]
    posts_left = np.repeat(indptr[1:], np.diff(indptr)) - np.arange(len(posts))
    sizes[posts_left < min_posts] = 0
    steps: Int64s = np.append(0, np.cumsum(sizes))[indptr]
    return steps


def _too_many(what: str) -> InputError:
    return InputError(
        f"so many accounts sent the same messages at once that there are {what}: "
        "shorten within= (--within), raise min_posts= (--min-posts) or narrow the posts"
    )


def _edges(copies: TimedCopies, within: int, min_posts: int) -> Edges:
    """Return every edge whose weight is at least `min_posts`."""
    index = _pair_index(copies, within)
    steps = _steps_before(index, min_posts)
    if steps[-1] > MAX_STEPS:
        raise _too_many(f"{steps[-1]:,} pairs of posts to compare, and the limit is {MAX_STEPS:,}")

    accounts = copies.account_count()
    running = RunningWeights(
        weights=np.zeros(accounts, np.int64), last_posts=np.full(accounts, -1), candidates=np.empty(accounts, np.int64)
    )
    cuts = np.searchsorted(steps, np.arange(0, steps[-1], _STEPS_PER_CALL))
    parts = [np.empty((len(Edges._fields), 0), np.int64)]
    total = 0
    for first, stop in pairwise([*cuts.tolist(), accounts]):
        report_progress("Pairing", int(steps[first]), int(steps[-1]))
        max_edges = min(steps[stop] - steps[first], (stop - first) * accounts)
        room = np.empty((len(Edges._fields), max_edges), np.int64)
        size = weigh_edges(index, first, stop, min_posts, running, Edges(*room))
        parts.append(room[:, :size].copy())
        total += size
        if total > 2 * MAX_PAIRS:
            raise _too_many(f"more than {MAX_PAIRS:,} pairs of accounts to weigh")
    return Edges(*np.concatenate(parts, axis=1))


class AccountPairs(NamedTuple):
    """Each pair has the account with the lower number first."""

    accounts: Int64s
    others: Int64s
    posts: Int64s  # the weight from the account to the other
    other_posts: Int64s  # the weight back
    groups: Int64s  # one that both sent within a window


def account_pairs(copies: TimedCopies, within: int, min_posts: int) -> AccountPairs:
    """Return the pairs with a weight of at least `min_posts` both ways, by their lesser weight, the heaviest first."""
    copies = copies.take(np.bincount(copies.accounts)[copies.accounts] >= min_posts)
    edges = _edges(copies, within, min_posts)
    keys = np.minimum(edges.sources, edges.targets) << 32 | np.maximum(edges.sources, edges.targets)
    order = np.argsort(keys, kind="stable")  # the edges come by source, so the one from the lower number stays first
    mutual = np.flatnonzero(np.diff(keys[order]) == 0)
    forth = order[mutual]
    back = order[mutual + 1]

    ranking = np.argsort(-np.minimum(edges.weights[forth], edges.weights[back]), kind="stable")
    forth = forth[ranking]
    back = back[ranking]
    return AccountPairs(
        accounts=edges.sources[forth],
        others=edges.targets[forth],
        posts=edges.weights[forth],
        other_posts=edges.weights[back],
        groups=copies.groups[edges.examples[forth]],
    )
