"""The operators of a search that ask about a post itself, and not about its words or accounts."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Bools, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.post_links import check_destinations, links_in_texts
from fastsum.corpus.query import Not, Query, Term
from fastsum.corpus.shard import Shard, has_value
from fastsum.corpus.spam import find_spam
from fastsum.corpus.stated import (
    REPLY,
    PostFlags,
    columns_of,
    posts_without,
    stated_language,
    stated_links,
    stated_replies,
)
from fastsum.io.columns import flags, numbers, whole
from fastsum.text.detection import detect_languages, detectable_codes, language_code
from fastsum.text.find_links import START, Links

RowTest: TypeAlias = Callable[[Shard, Int64s], Bools]
"""Gives a flag for each of some rising rows of a shard. It must pickle."""

_SEPARATOR = r"[^\pL\pN]"


class Operator(NamedTuple):
    test: RowTest
    note: str | None = None  # what a reader should know about its answers


def check_retweet_counts(corpus: Corpus) -> None:
    """Refuse posts of which none says how often it was retweeted."""
    if corpus.shards and not has_value(corpus.shards, "retweets"):
        raise InputError("these posts have no counts of retweets: name their column with retweets= (--retweets)")


def _has_retweets(min_retweets: int, shard: Shard, rows: Int64s) -> Bools:
    return np.asarray(numbers(shard.take("retweets", rows), -1) >= min_retweets)


def _min_retweets(corpus: Corpus, value: str) -> Operator:
    if not re.fullmatch("[0-9]{1,18}", value):
        raise InputError("min_retweets: needs a whole number, such as min_retweets:100")
    check_retweet_counts(corpus)
    return Operator(partial(_has_retweets, int(value)))


def _is_in_language(code: str, in_this: PostFlags, in_any: PostFlags, shard: Shard, rows: Int64s) -> Bools:
    passed = in_this(shard, rows)
    unstated = ~in_any(shard, rows)
    if unstated.any():
        detected = detect_languages(whole(shard.take("text", rows[unstated])))
        passed[unstated] = flags(pc.equal(detected, code))
    return passed


def _lang(corpus: Corpus, value: str) -> Operator:
    code = language_code(value)
    if not code or not value.isalpha():
        raise InputError("lang: needs a language's code without a region, such as lang:en")
    in_this, in_any = stated_language(corpus, code)
    in_any[corpus.blanked] = True
    unstated = len(corpus) - int(np.count_nonzero(in_any))
    if not unstated:
        return Operator(PostFlags.of(in_this))
    if code not in detectable_codes() and not in_this.any():
        raise InputError(f"no language that can be detected has the code {code}: write one such as en, es, ja or zh")
    note = f"The input states no language for {counted(unstated, 'post')}, so it is detected, and may be wrong."
    return Operator(partial(_is_in_language, code, PostFlags.of(in_this), PostFlags.of(in_any)), note)


def _reply(corpus: Corpus, _: str) -> Operator:
    if len(corpus) and not columns_of(corpus, REPLY):
        raise InputError(
            "these posts do not say which are replies: there is no column such as in_reply_to_status_id or is_reply"
        )
    test = PostFlags.of(stated_replies(corpus))
    unstated = posts_without(corpus, REPLY)
    note = f"{counted(unstated, 'post')} from files that do not mark replies, and so taken for none."
    return Operator(test, note if unstated else None)


def _spam(corpus: Corpus, _: str) -> Operator:
    spam = find_spam(corpus)
    note = f"{counted(spam.without_author, 'post')} without an author, and so spam only if most of their copies are."
    return Operator(spam.flags, note if spam.without_author else None)


def _posts_with(pattern: str, links: Links, posts: int) -> Bools:
    """Return which of so many posts have a link that matches a pattern."""
    passed = np.zeros(posts, np.bool_)
    passed[links.posts[flags(pc.match_substring_regex(links.addresses, pattern))]] = True
    return passed


def _has_link(pattern: str, in_columns: PostFlags, shard: Shard, rows: Int64s) -> Bools:
    return in_columns(shard, rows) | _posts_with(pattern, links_in_texts(shard, rows), len(rows))


def _link_test(corpus: Corpus, pattern: str) -> RowTest:
    in_columns = _posts_with(pattern, stated_links(corpus), len(corpus))
    return partial(_has_link, pattern, PostFlags.of(in_columns))


def _links(corpus: Corpus, _: str) -> Operator:
    return Operator(_link_test(corpus, ""))


def _url(corpus: Corpus, value: str) -> Operator:
    """As on X, a link must have the value's words whole and in a row."""
    address = pa.array([re.sub(START, "", value)])
    words = [word for word in pc.split_pattern_regex(address, _SEPARATOR)[0].as_py() if word]
    if not words:
        raise InputError("url: needs some part of an address, such as url:bbc.co.uk")
    in_a_row = f"{_SEPARATOR}+".join(words)
    pattern = f"(?i)(^|{_SEPARATOR}){in_a_row}($|{_SEPARATOR})"
    is_for_wrapped_link = [word.lower() for word in words[:2]] == ["t", "co"]
    note = None if is_for_wrapped_link else check_destinations(corpus)
    return Operator(_link_test(corpus, pattern), note)


OPERATORS: dict[str, Callable[[Corpus, str], Operator]] = {
    "min_retweets": _min_retweets,
    "lang": _lang,
    "reply": _reply,
    "spam": _spam,
    "links": _links,
    "url": _url,
}
"""For each kind of term, what prepares its test from its value. That refuses what the posts cannot answer."""


def has_only_operators(query: Query) -> bool:
    """Return whether a part of a search is made of `OPERATORS` alone."""
    if isinstance(query, Term):
        return query.kind in OPERATORS
    return has_only_operators(query.part) if isinstance(query, Not) else all(map(has_only_operators, query.parts))
