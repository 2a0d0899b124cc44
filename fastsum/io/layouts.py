"""Where each source keeps its fields.

A cell lists dotted paths, best first, and a post takes the first that has a value. `{a} {b}` joins fields.
"""

import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Any

import pyarrow.compute as pc

from fastsum.io.columns import Column, strings


@dataclass(frozen=True)
class Layout:
    name: str
    marks: str
    """A file is of this source if it has one of these fields and one of those for the text."""
    text: str
    id: str = ""
    created_at: str = ""
    user: str = ""
    followers: str = ""
    retweets: str = ""
    only: Mapping[str, str] = field(default_factory=dict)
    """The values that fields must have for a JSON record to be a post."""
    edits: Mapping[str, Callable[[Column], Column]] = field(default_factory=dict)
    """How to clean a column's values."""

    def cell(self, column: str) -> list[str]:
        return [choice for choice in getattr(self, column).split(", ") if choice]


def _without(pattern: str) -> Callable[[Column], Column]:
    return partial(pc.replace_substring_regex, pattern=pattern, replacement="")


def _without_html(texts: Column) -> Column:
    for pattern, replacement in ((r"</p>\s*<p\b[^>]*>", "\n\n"), (r"<br\b[^>]*>", "\n"), (r"<[^>]*>", "")):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return strings([text and html.unescape(text) for text in texts.to_pylist()])


def _original_first(original: str, paths: str) -> str:
    """A retweet takes these fields from the post that it repeats."""
    return ", ".join([*(f"{original}.{path}" for path in paths.split(", ")), paths])


_REDDIT: dict[str, Any] = {
    "created_at": "created_utc",
    "user": "author",
    "edits": {"text": _without(r"\n\n(\[removed\]|\[deleted\])?$")},
}
LAYOUTS = (
    Layout(
        "Twitter API v1.1",
        "id_str, user.screen_name, extended_tweet.full_text, retweeted_status.text, retweeted_status.full_text",
        text=_original_first("retweeted_status", "extended_tweet.full_text, full_text, text"),
        id="id_str, id",
        created_at="created_at",
        user="user.screen_name, user.id_str",
        followers="user.followers_count",
        retweets=_original_first("retweeted_status", "retweet_count"),
    ),
    Layout(
        "Twitter API v2",
        "author_id, edit_history_tweet_ids, referenced_tweets, public_metrics.retweet_count, note_tweet.text",
        text=_original_first("referenced_tweets", "note_tweet.text, text"),
        id="id",
        created_at="created_at",
        user="author.username, username, author_id",
        followers="author.public_metrics.followers_count",
        retweets=_original_first("referenced_tweets", "public_metrics.retweet_count"),
    ),
    Layout(
        "snscrape",
        "renderedContent, rawContent, user.followersCount",
        text=_original_first("retweetedTweet", "rawContent, content"),
        id="id",
        created_at="date",
        user="user.username, username",
        followers="user.followersCount",
        retweets=_original_first("retweetedTweet", "retweetCount"),
    ),
    Layout(
        "twint",
        "retweets_count, nretweets, user_rt_id",
        text="tweet",
        created_at="created_at, {date} {time} {timezone}",
        user="username",
    ),
    Layout(
        "rtweet",
        "status_id, retweet_text",
        text="retweet_text, text",
        id="status_id",
        user="screen_name",
        retweets="retweet_retweet_count, retweet_count",
        edits={"id": _without("^x"), "text": _without("^NA$")},
    ),
    Layout(
        "Bluesky Jetstream",
        "commit.collection",
        text="commit.record.text",
        id="at://{did}/{commit.collection}/{commit.rkey}",
        created_at="commit.record.createdAt, time_us",
        user="did",
        only={"commit.collection": "app.bsky.feed.post"},
    ),
    Layout(
        "Bluesky",
        "uri",
        text="record.text, value.text",
        id="uri",
        created_at="record.createdAt, value.createdAt, indexedAt",
        user="author.handle",
        followers="author.followersCount",
        retweets="repostCount",
    ),
    Layout(
        "Mastodon",
        "account.acct, reblogs_count, spoiler_text",
        text=_original_first("reblog", "content"),
        user="account.acct",
        followers="account.followers_count",
        retweets=_original_first("reblog", "reblogs_count"),
        edits={"text": _without_html},
    ),
    Layout(
        "Mastodon archive",
        "object.attributedTo",
        text="object.content",
        id="object.id",
        created_at="published",
        user="object.attributedTo",
        edits={"text": _without_html},
    ),
    Layout(
        "Reddit submissions",
        "comms_num, upvote_ratio, {subreddit} {num_comments}",
        text="{title}\n\n{selftext}, {title}\n\n{body}, {title}\n\n{text}, body, text, title, selftext",
        **_REDDIT,
    ),
    Layout(
        "Reddit",
        "subreddit, selftext, created_utc",
        text="body, {title}\n\n{selftext}, text, title, selftext",
        **_REDDIT,
    ),
)

USUAL = Layout(
    "",
    "",
    text="full_text, text, tweet_text, content, tweet, tweets, original_tweet, tweet_content, tweet_body, raw_content, "
    "post_text, post, body, message, selftext, comment, comment_text, sentiment_text, status_text, caption, title",
    id="id_str, id, tweet_id, status_id, post_id, ids, text_id, uri",
    created_at="created_at, tweet_created, tweet_created_at, created_utc, datetime, {date} {time} {timezone}, "
    "{date} {time}, timestamp, date, {tweet_date} {tweet_time}, tweet_date, tweet_time, date_created, creation_date, "
    "created, created_time, posted_at, posted_time, published_at, publish_date, post_date, tweet_at, time",
    user="user.screen_name, screen_name, username, user, author, user_screen_name, user.username, author.username, "
    "author.handle, handle, author_name, user.name, author.name, name, user_id, author_id",
    followers="followers, followers_count, user.followers_count, user_followers, follower_count, author_followers, "
    "author.followers_count, user_follower_count, num_followers, user_no_of_followers",
    retweets="retweets, retweet_count, retweets_count, repost_count, reposts, nretweets, num_retweets, reblogs_count, "
    "number_of_retweets, shares, share_count",
)
"""The names in any other table. Of these only the first that a table has is used."""

WRAPPERS = ("", "tweet.", "data.", "post.", "_source.")
"""Where a record may hold its post."""

PAGES = ("data", "statuses", "feed", "posts", "tweets", "results", "items", "orderedItems", "data.children")
"""Where a record may hold a list of posts."""

HEADER_ROWS = 20

SENTIMENT140 = ("polarity", "id", "date", "query", "user", "text")
SENTIMENT140_ROW = re.compile(r'"?[024]"?,[^,]+,"?\w{3} \w{3} \d\d \d\d:\d\d:\d\d \w+ \d{4}"?,')


@cache
def split_choice(choice: str) -> tuple[str, ...]:
    """Fixed text and paths in turn, as in ("", "date", " ", "time", "")."""
    return tuple(re.split(r"\{(.*?)\}", choice if "{" in choice else f"{{{choice}}}"))


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """What is left of a name without case, spaces and punctuation: "Retweet Count" is `retweet_count`."""
    return re.sub(r"[\W_]+", "", name).lower()


TEXT_NAMES = {plain_name(path) for layout in (*LAYOUTS, USUAL) for path in layout.cell("text")}


class Names:
    """A source's own field names, looked up under a wrapper by their usual spellings."""

    def __init__(self, names: Iterable[str], wrapper: str = "") -> None:
        self.wrapper = wrapper
        self._exact = dict.fromkeys(name for name in names if name.startswith(wrapper))
        self._loose = {plain_name(name[len(wrapper) :]): name for name in reversed(self._exact)}

    def find(self, path: str) -> str | None:
        return self.wrapper + path if self.wrapper + path in self._exact else self._loose.get(plain_name(path) or "?")

    def spell(self, path: str) -> str:
        return self.find(path) or self.wrapper + path

    def has_any(self, plain_names: set[str]) -> bool:
        return not plain_names.isdisjoint(self._loose)

    def has(self, choice: str) -> bool:
        return all(map(self.find, split_choice(choice)[1::2]))


def find_layout(names: Iterable[str], text: str | None = None) -> tuple[Layout, Names] | None:
    """The source that has these fields, or None if none of them holds text. `text` is a field known to hold it."""
    names = list(names)
    named = text is not None and Names(names).find(text) is not None
    for wrapper in WRAPPERS:
        own = Names(names, wrapper)
        if text is None and not own.has_any(TEXT_NAMES):
            continue
        if text is not None and not named and not own.find(text):
            continue
        for layout in LAYOUTS:
            if any(map(own.has, layout.cell("marks"))) and (text or any(map(own.has, layout.cell("text")))):
                return layout, own
        if any(map(own.has, USUAL.cell("text"))) or (text is not None and not named):
            return USUAL, own
    return (USUAL, Names(names)) if named else None


def column_names(header: Sequence[str]) -> list[str]:
    """A header's cells as names. One that is empty or a repeat is named by its position: `column3`."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column{position}"
        while name in names:
            name += f"_{position}"
        names[name] = None
    return list(names)


def find_header(rows: Sequence[Sequence[str]], text: str | None) -> int | None:
    """Which of a table's first rows names its columns, since titles may stand above it."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    headers = [at for at, row in enumerate(rows) if find_layout(column_names(row), text)]
    best = max(headers, key=filled.__getitem__, default=None)
    # Below a row that is as full, the name of a column is only a word that somebody posted.
    return None if best is None or sum(count >= filled[best] for count in filled[:best]) > (filled[best] > 2) else best
