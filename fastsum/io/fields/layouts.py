"""Where each source keeps its fields.

A cell lists dotted paths, best first, and a post takes the first that has a value. `{a} {b}` joins fields, and
`{a}?{b}` is `a` where `b` has a value.
"""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import pyarrow.compute as pc

from fastsum.io.columns import Column
from fastsum.io.schema import COLUMNS, RELATED_IDS
from fastsum.io.values import edited

TRUE = r"(?i)^(true|t|1|1\.0|yes|y)$"
BLUESKY_POST = "app.bsky.feed.post"


@dataclass(frozen=True)
class Layout:
    """One source. Each string but its name is a cell, whose entries are separated by a comma and a space."""

    name: str
    signs: str
    """A file is of this source if it has one of these fields and one of those for the text."""
    text: str
    id: str = ""
    created_at: str = ""
    user: str = ""
    followers: str = ""
    retweets: str = ""
    retweeted: str = ""
    original: str = ""  # the id of the post that a retweet repeats
    account: str = ""  # the author's id, as a notice about the account gives it
    original_account: str = ""  # the same for the post that a retweet repeats
    received: str = ""  # the server's time, after which the post cannot have been made
    versions: str = ""  # the ids of an edited post's versions, oldest first
    audience: str = ""  # whom the post is addressed to
    protected: str = ""  # flags that are true if it is not public, where their names do not show it
    labels: str = ""  # the lists of labels that may hide it, where their names do not show it
    edited: Mapping[str, str] = field(default_factory=dict)  # patterns in a post that replaces one with its id
    only: Mapping[str, str] = field(default_factory=dict)  # patterns without which a record is no post
    cleaning: Mapping[str, Callable[[Column], Column]] = field(default_factory=dict)

    def cell(self, column: str) -> list[str]:
        """The entries of one cell, the best first."""
        return [choice for choice in getattr(self, column).split(", ") if choice]


def _without(pattern: str) -> Callable[[Column], Column]:
    """A cleaning that removes whatever matches the pattern."""
    return partial(pc.replace_substring_regex, pattern=pattern, replacement="")


def _without_html(texts: Column) -> Column:
    block_tags = r"(?:\s*</?(?:p|ul|ol|li|blockquote|pre|div|h\d)\b[^>]*>)+"
    replacements = {
        f"^{block_tags}|{block_tags}$": "",
        r"</li>\s*<li\b[^>]*>|<br\b[^>]*>": "\n",
        block_tags: "\n\n",
        "<[^>]*>": "",
    }
    for pattern, replacement in replacements.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return edited(texts, "&", html.unescape)


def _joined_pieces(text: str) -> str:
    """Telegram cuts a text with links or styles into a list of strings and objects."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        return "".join(piece if isinstance(piece, str) else piece["text"] for piece in json.loads(text))
    return text


def _under(heads: str, paths: str) -> str:
    """The cell that has each of these paths under each of these heads."""
    return ", ".join(f"{head}.{path}" for head in heads.split(", ") for path in paths.split(", "))


def _original_first(originals: str, paths: str) -> str:
    """A retweet takes these fields from the post that it repeats."""
    return f"{_under(originals, paths)}, {paths}"


def _jetstream(*, commit: str, time: str) -> Layout:
    """Bluesky's stream, with the fields of a commit under the prefix `commit` and the server's time in `time`."""
    return Layout(
        "Bluesky Jetstream",
        signs=f"{commit}collection",
        text=f"{commit}record.text",
        id=f"at://{{did}}/{{{commit}collection}}/{{{commit}rkey}}",
        created_at=f"{commit}record.createdAt, {time}",
        user="did",
        account="did",
        labels=f"{commit}record.labels.values",
        received=time,
        edited={f"{commit}operation": "^update$"},
        only={f"{commit}collection": f"^{BLUESKY_POST}$"},
    )


_REDDIT: dict[str, Any] = {
    "created_at": "created_utc",
    "user": "author",
    "edited": {"edited": r"^\d{9}"},
    "cleaning": {"text": _without(r"\n\n$")},
}
_V2_ORIGINAL = "referenced_tweets, referenced_posts"
_GRAPH_ORIGINAL = "legacy.retweeted_status_result.result"
_GRAPH_USER = "core.user_results.result"
_GRAPH_ACCOUNT = f"{_GRAPH_USER}.rest_id, legacy.user_id_str"
LAYOUTS = (
    Layout(
        "Twitter API v1.1",
        signs="id_str, user.screen_name, extended_tweet.full_text, retweeted_status.text, retweeted_status.full_text",
        text=_original_first("retweeted_status", "extended_tweet.full_text, full_text, text"),
        id="id_str, id",
        created_at="created_at",
        user="user.screen_name, user.id_str",
        followers="user.followers_count",
        retweets=_original_first("retweeted_status", "retweet_count"),
        retweeted="retweeted_status.user.screen_name",
        original="retweeted_status.id_str",
        account="user.id_str",
        original_account="retweeted_status.user.id_str",
        versions=_original_first("retweeted_status", "edit_history.edit_tweet_ids")
        + ", edit_info.initial.editTweetIds, edit_info.edit.editControlInitial.editTweetIds",
    ),
    Layout(
        "Twitter API v2",
        signs=f"{{author_id}} {{text}}, edit_history_tweet_ids, edit_history_post_ids, {_V2_ORIGINAL}, "
        "public_metrics.retweet_count, public_metrics.repost_count, note_tweet.text, note_post.text",
        text=_original_first(_V2_ORIGINAL, "note_tweet.text, note_post.text, text"),
        id="id",
        created_at="created_at",
        user="author.username, username, author_id",
        followers="author.public_metrics.followers_count",
        retweets=_original_first(_V2_ORIGINAL, "public_metrics.retweet_count, public_metrics.repost_count"),
        original=_under(_V2_ORIGINAL, "id"),
        account="author_id, author.id",
        original_account=_under(_V2_ORIGINAL, "author_id"),
        versions=_original_first(_V2_ORIGINAL, "edit_history_tweet_ids, edit_history_post_ids"),
        protected="author.protected",
    ),
    Layout(
        "X GraphQL",
        signs="rest_id",
        text=_original_first(_GRAPH_ORIGINAL, "note_tweet.note_tweet_results.result.text, legacy.full_text"),
        id="rest_id",
        created_at="legacy.created_at",
        user=_under(_GRAPH_USER, "core.screen_name, legacy.screen_name"),
        followers=f"{_GRAPH_USER}.legacy.followers_count",
        retweets=_original_first(_GRAPH_ORIGINAL, "legacy.retweet_count"),
        original=f"{_GRAPH_ORIGINAL}.rest_id",
        account=_GRAPH_ACCOUNT,
        original_account=_under(_GRAPH_ORIGINAL, _GRAPH_ACCOUNT),
        versions=_original_first(
            _GRAPH_ORIGINAL, "edit_control.edit_tweet_ids, edit_control.edit_control_initial.edit_tweet_ids"
        ),
        protected=_under(_GRAPH_USER, "privacy.protected, legacy.protected"),
    ),
    Layout(
        "snscrape",
        signs="renderedContent, rawContent, user.followersCount",
        text=_original_first("retweetedTweet", "rawContent, content"),
        id="id",
        created_at="date",
        user="user.username, username",
        followers="user.followersCount",
        retweets=_original_first("retweetedTweet", "retweetCount"),
        retweeted="retweetedTweet.user.username",
        original="retweetedTweet.id",
        account="user.id",
        original_account="retweetedTweet.user.id",
    ),
    Layout(
        "twint",
        signs="retweets_count, nretweets, user_rt_id",
        text="tweet",
        created_at="{created_at} {timezone}, created_at, {date} {time} {timezone}",
        user="username",
        original="retweet_id",
        original_account="user_rt_id",
    ),
    Layout(
        "rtweet",
        signs="status_id, retweet_text",
        text="retweet_text, text",
        id="status_id",
        user="screen_name",
        retweets="retweet_retweet_count, retweet_count",
        cleaning=dict.fromkeys(("id", *RELATED_IDS), _without("^x")) | {"text": _without("^NA$")},
    ),
    _jetstream(commit="commit.", time="time_us"),
    _jetstream(commit="", time="time"),
    Layout(
        "Bluesky feed",
        signs="post.uri",
        text="post.record.text",
        id="reason.uri, post.uri",
        created_at="reason.indexedAt, post.record.createdAt, post.indexedAt",
        user="reason.by.handle, post.author.handle",
        followers="reason.by.followersCount, post.author.followersCount",
        retweets="post.repostCount",
        retweeted="{post.author.handle}?{reason.by.handle}",
        original="{post.uri}?{reason.by.handle}",
        account="reason.by.did, post.author.did",
        original_account="{post.author.did}?{reason.by.handle}",
        received="reason.indexedAt, post.indexedAt",
        labels="post.labels, post.author.labels, post.record.labels.values, reason.by.labels",
    ),
    Layout(
        "Bluesky",
        signs="uri",
        text="record.text, value.text",
        id="uri",
        created_at="record.createdAt, value.createdAt, indexedAt",
        user="author.handle",
        followers="author.followersCount",
        retweets="repostCount",
        account="author.did, uri",
        received="indexedAt",
        labels="labels, author.labels, record.labels.values, value.labels.values",
        cleaning={"account": _without("^at://|/.*")},
    ),
    Layout(
        "Mastodon",
        signs="account.acct, reblogs_count, spoiler_text",
        text=_original_first("reblog", "content"),
        user="account.acct",
        followers="account.followers_count",
        retweets=_original_first("reblog", "reblogs_count"),
        retweeted="reblog.account.acct",
        original="reblog.id",
        account="account.uri",
        original_account="reblog.account.uri",
        edited={"edited_at": r"\d"},
        cleaning={"text": _without_html},
    ),
    Layout(
        "ActivityPub",
        signs="object.attributedTo, attributedTo, {actor} {object.type}",
        text="object.content, content",
        id="object.id, id",
        created_at="object.published, published",
        user="object.attributedTo, attributedTo, actor",
        account="object.attributedTo, attributedTo, actor",
        audience=_original_first("object", "to, cc"),
        edited={"type": "^Update$", "updated": r"\d", "object.updated": r"\d"},
        cleaning={"text": _without_html},
    ),
    Layout(
        "Telegram",
        signs="date_unixtime, text_entities",
        text="text",
        created_at="date_unixtime, date",
        user="from",
        retweeted="forwarded_from",
        only={"text": r"\S"},  # not a photo alone, or a note that someone joined
        cleaning={"text": partial(edited, pattern=r'^\[["{]', edit=_joined_pieces)},
    ),
    Layout(
        "Reddit submissions",
        signs="comms_num, upvote_ratio, {subreddit} {num_comments}",
        text="{title}\n\n{selftext}, {title}\n\n{body}, {title}\n\n{text}, body, text, title, selftext",
        **_REDDIT,
    ),
    Layout(
        "Reddit",
        signs="subreddit, selftext, created_utc",
        text="body, {title}\n\n{selftext}, text, title, selftext",
        **_REDDIT,
    ),
)

USUAL = Layout(
    name="",
    signs="",
    text="full_text, text, tweet_text, content, tweet, tweets, original_tweet, tweet_content, tweet_body, raw_content, "
    "post_text, post, body, message, selftext, comment, comment_text, sentiment_text, status_text, "
    "text_original, caption",
    id="id_str, id, tweet_id, status_id, comment_id, post_id, ids, text_id, uri",
    created_at="created_at, tweet_created, tweet_created_at, created_utc, datetime, {date} {time} {timezone}, "
    "{date} {time}, timestamp, date, {tweet_date} {tweet_time}, tweet_date, tweet_time, date_created, creation_date, "
    "created, created_time, posted_at, posted_time, published_at, publish_date, post_date, tweet_at, time, ts",
    user="user.screen_name, screen_name, username, user, author, user_screen_name, user.username, author.username, "
    "author.handle, handle, from_user, user_posted, author_name, author_display_name, user.name, author.name, name, "
    "user_id, author_id, owner.username, owner_username, sender_name, sender, from.name, user.nickname",
    followers="followers, followers_count, user.followers_count, user_followers, follower_count, author_followers, "
    "author.followers_count, user_follower_count, num_followers, user_no_of_followers",
    retweets="retweets, retweet_count, retweets_count, repost_count, reposts, nretweets, num_retweets, reblogs_count, "
    "number_of_retweets, shares, share_count",
    retweeted="retweeted_status.user.screen_name, retweet_screen_name, retweeted_screen_name, retweeted_username",
    original="retweeted_status.id, referenced_tweets.retweeted.id, retweet_status_id, retweeted_id",
    account="user.id_str, user.id, author_id, from_user_id_str, author.did, did",
    original_account="retweeted_status.user.id_str, retweeted_status.user.id, retweeted_user_id, retweet_user_id",
)
"""The names in any other table. Of these only the first that a table has is used."""


class Choice(NamedTuple):
    """One entry of a cell: the fields that it is made from, and what stands before each and after the last."""

    paths: tuple[str, ...]
    joints: tuple[str, ...] = ("", "")


@cache
def split_choice(choice: str) -> Choice:
    """Take an entry apart: "{date} {time}" has the paths ("date", "time") and the joints ("", " ", "")."""
    if "{" not in choice:
        return Choice((choice,))
    pieces = re.split(r"\{(.*?)\}", choice)
    return Choice(paths=tuple(pieces[1::2]), joints=tuple(pieces[::2]))


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """What is left of a name without case, spaces and punctuation: "Retweet Count" is `retweet_count`."""
    return re.sub(r"\.\$(date|oid|number\w+)|[\W_]", "", name).lower()  # MongoDB wraps a time as `created_at.$date`


TEXT_NAMES = {plain_name(path) for layout in (*LAYOUTS, USUAL) for path in layout.cell("text")}
USUAL_NAMES = {plain_name(path) for column in COLUMNS for path in USUAL.cell(column)}
POST_NAMES = {"text", "fulltext", "content", "body"}


class FieldNames:
    """The names of the fields under a wrapper such as `data.`, which can be looked up by their usual spellings."""

    def __init__(self, names: Iterable[str], wrapper: str = "") -> None:
        self.wrapper = wrapper
        self.all = dict.fromkeys(name for name in names if name.startswith(wrapper))
        ranked = sorted(self.all, key=lambda name: name.startswith("_", len(wrapper)))  # `id` before `_id`
        self._by_plain_name = {plain_name(name[len(wrapper) :]): name for name in reversed(ranked)}

    def find(self, path: str) -> str | None:
        """The whole name of the field at a path within the wrapper, however it is spelled, or None."""
        if self.wrapper + path in self.all:
            return self.wrapper + path
        return self._by_plain_name.get(plain_name(path)) if plain_name(path) else None

    def spell(self, path: str) -> str:
        """As `find`, with the usual spelling for a field that is not there."""
        return self.find(path) or self.wrapper + path

    def levels(self) -> list[str]:
        """The prefixes of the post's own fields and of those of each object around it, the innermost first."""
        return [*reversed(_wrappers_of(self.wrapper)), ""]

    def has_any(self, plain_names: set[str]) -> bool:
        return not plain_names.isdisjoint(self._by_plain_name)

    def has(self, choice: str) -> bool:
        """Whether all the fields of a cell's entry are there."""
        return all(map(self.find, split_choice(choice).paths))


def _wrappers_of(name: str) -> list[str]:
    """The prefixes of a dotted name, the shortest first: "a.b.c" has "a." and "a.b."."""
    return [name[: dot.end()] for dot in re.finditer(r"\.", name)]


def layout_of(names: FieldNames, text: str | None) -> Layout | None:
    """The source that has these fields, or None if no name means text. `text` is a field known to hold it."""

    def has_text(layout: Layout) -> bool:
        return bool(text) or any(map(names.has, layout.cell("text")))

    if text and not (names.find(text) or text in names.all):
        return None
    if not text and not names.has_any(TEXT_NAMES):
        return None
    for layout in LAYOUTS:
        if any(map(names.has, layout.cell("signs"))) and has_text(layout):
            return layout
    return USUAL if has_text(USUAL) else None


def wrapped(names: Sequence[str]) -> Iterator[FieldNames]:
    """The names as they are, and then those within each nested object, the outermost first."""
    yield FieldNames(names)
    within: dict[str, list[str]] = {}
    for name in names:
        for wrapper in _wrappers_of(name):
            within.setdefault(wrapper, []).append(name)
    for wrapper in sorted(within, key=lambda wrapper: wrapper.count(".")):
        yield FieldNames(within[wrapper], wrapper)


def find_layout(names: Sequence[str], text: str | None = None) -> tuple[Layout, FieldNames] | None:
    """The outermost object that has a text, unless it only wraps a post of a known source."""
    usual = None
    for level in wrapped(names):
        if usual and (text or usual.has_any(POST_NAMES)):
            holds_that_text = usual.spell(text or "?").startswith(level.wrapper)
            if not holds_that_text:
                continue
        layout = layout_of(level, text)
        if layout is USUAL:
            usual = usual or level
        elif layout is not None:
            return layout, level
    return (USUAL, usual) if usual else None
