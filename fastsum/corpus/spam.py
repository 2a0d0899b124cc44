"""Which posts `is:spam` finds: what an account keeps repeating, the accounts that send little else, and what they push.

That many accounts send the same words is no sign, as it is also true of a viral post and of a headline. It matters who
they are: the accounts that repeat one advert also pass on many others, once each.
"""

from typing import NamedTuple

import numpy as np

from fastsum._util.arrays import Bools, Int32s, Int64s
from fastsum._util.errors import InputError
from fastsum.corpus.copies import first_equal, first_equal_pair
from fastsum.corpus.copy_groups import FEW_WORDS, TEMPLATE_THRESHOLD, template_groups
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.corpus.stated import PostFlags


class SpamRule(NamedTuple):
    min_repeats: int = 5  # a template is repeated if one account sent it this often
    min_posts: int = 3  # of repeated templates, before an account is judged by them
    min_flood: int = 20  # so many repeats are spam from anyone. Fewer are mostly reminders and news links
    min_words: int = FEW_WORDS + 1  # people say "thank you" and "good morning" again and again
    min_repeaters: int = 10  # among a template's senders, for it to be spam from anyone. A few carry headlines too
    repeater_share: float = 0.1  # of its senders, which those must exceed


RULE = SpamRule()


def _count(keys: Int32s, among: Bools) -> Int64s:
    """For each post, return how many posts of `among` have its key. A key is the place of some post."""
    return np.bincount(keys[among], minlength=len(keys))[keys]


def _is_majority(keys: Int32s, among: Bools) -> Bools:
    """For each post, return whether more than half of the posts with its key are in `among`."""
    return _count(keys, among) > _count(keys, ~among)


def spam_flags(templates: Int32s, authors: Int64s, lengths: Int64s, rule: SpamRule = RULE) -> Bools:
    """Return which posts are spam.

    Args:
        templates: For each post, the place of the first post of its template.
        authors: A hash of each post's author, or 0 if that is unknown.
        lengths: Each post's number of words.
    """
    has_author = authors != 0
    can_repeat = has_author & (lengths >= rule.min_words)
    firsts_of_author = first_equal_pair(authors, templates)
    times_sent = _count(firsts_of_author, can_repeat)
    is_repeat = can_repeat & (times_sent >= rule.min_repeats)
    is_flood = can_repeat & (times_sent >= rule.min_flood)

    accounts = first_equal(authors)
    has_repeated_template = has_author & (_count(templates, is_repeat) > 0)
    has_enough_posts = _count(accounts, has_repeated_template) >= rule.min_posts
    is_by_repeater = has_enough_posts & _is_majority(accounts, has_repeated_template)
    is_spam: Bools = is_by_repeater | is_flood

    is_sender = np.zeros(len(authors), np.bool_)  # one post for each account that sent a template
    is_sender[firsts_of_author[can_repeat]] = True
    senders = _count(templates, is_sender)
    repeaters = _count(templates, is_sender & is_by_repeater)
    is_pushed = (repeaters >= rule.min_repeaters) & (repeaters > rule.repeater_share * senders)
    return is_spam | _is_majority(templates, is_spam) | is_pushed


class Spam(NamedTuple):
    flags: PostFlags
    without_author: int  # how many posts could not be judged by their accounts


def _author_hashes(shard: Shard, rows: Int64s) -> Int64s:
    return hash_strings(shard.take("user", rows))


def find_spam(corpus: Corpus) -> Spam:
    """Return the spam among all the posts of a corpus. It is worked out once."""

    def find() -> Spam:
        scope = Scope.whole(corpus)
        authors = scope.gather(_author_hashes, np.int64)
        if len(scope) and not authors.any():
            raise InputError(
                "spam is told by what each account repeats, and these posts name no authors: "
                "name their column with user= (--user)"
            )
        templates = template_groups(scope, TEMPLATE_THRESHOLD).firsts
        places = np.flatnonzero(spam_flags(templates, authors, scope.lengths()))
        by_row = np.zeros(len(corpus), np.bool_)
        by_row[scope.rows_at(places)] = True
        by_row[scope.repeats.rows] = by_row[scope.repeats.firsts]
        return Spam(PostFlags.of(by_row), without_author=int(np.count_nonzero(authors == 0)))

    return corpus.memo("spam", find)
