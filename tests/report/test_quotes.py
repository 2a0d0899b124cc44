from datetime import UTC
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.reference.markup import links
from fastsum.reference.text import fold, kind_of, tags
from fastsum.report.contents import Post
from fastsum.report.originals import address_from_id
from fastsum.report.posts import read_posts
from fastsum.report.quotes import quote
from fastsum.text.pieces import LINK, MENTION, pieces

TIME = 1_600_000_000_000_000
TWEET = str((TIME // 1000 - 1_288_834_974_657 << 22) + 77)


@pytest.mark.parametrize(
    ("id", "time", "address"),
    [
        (TWEET, TIME, f"https://x.com/i/status/{TWEET}"),
        (TWEET, TIME + 86_400 * 10**6, None),
        (TWEET, None, None),
        ("900000000000000001", 1_503_411_695_871_000, "https://x.com/i/status/900000000000000001"),
        (str(TIME // 1000 << 16), TIME, None),  # Mastodon's ids hold a time too
        ("12345", TIME, None),
        (None, TIME, None),
        ("at://did:plc:abc123/app.bsky.feed.post/3kxyz", None, "https://bsky.app/profile/did:plc:abc123/post/3kxyz"),
        ("at://did:plc:abc123/app.bsky.feed.repost/3kxyz", None, None),
        ("at://did:plc:a/../b/app.bsky.feed.post/3kxyz", None, None),
        ("t3_abc12", TIME, "https://www.reddit.com/comments/abc12"),
        ("https://example.org/notes/1", TIME, None),
        ("javascript:alert(1)", TIME, None),
    ],
)
def test_only_an_id_that_shows_its_source_gives_a_link(id, time, address):
    assert address_from_id(id, time) == address


def addresses(ids, **columns):
    times = pa.array([TIME] * len(ids), pa.timestamp("us", "UTC"))
    posts = pa.table({"id": ids, "text": [f"post {at}" for at in range(len(ids))], "created_at": times, **columns})
    return [post.address for post in read_posts(fastsum.Corpus(posts), np.arange(len(ids)))]


@pytest.mark.parametrize("rounding", ["{:.0f}", "{:.16e}", "{:.14e}"])
def test_rounded_ids_get_no_link_and_round_true_ones_do(rounding):
    true = [int(TWEET) + at for at in range(1000)]
    rounded = [int(Decimal(rounding.format(id))) for id in true[:100]]
    assert addresses(list(map(str, true + rounded))) == [f"https://x.com/i/status/{id}" for id in true] + [None] * 100


@pytest.mark.parametrize(
    ("column", "cell", "address"),
    [
        ("permalink", "/r/news/comments/abc12/x/", "https://www.reddit.com/r/news/comments/abc12/x/"),
        ("permalink", "javascript:alert(1)", None),
        ("url", "https://example.org/@ana/123456", "https://example.org/@ana/123456"),
        ("url", "https://example.org/an-article", None),
    ],
)
def test_the_inputs_own_link_is_used_if_it_is_the_posts(column, cell, address):
    assert addresses(["123456"], **{column: [cell]}) == [address]


@pytest.mark.parametrize(
    ("text", "user", "shown", "author"),
    [
        ("RT @ana: fog &amp; ice", "bo", "fog & ice", "@ana, reposted by @bo"),
        ("RT : fog", None, "fog", "reposted"),
        ("fog https://t.co/x https://www.Example.org/a?b", "17", "fog [link] [link to example.org]", "account 17"),
        ("Wowwww....this is it.Really", None, "Wowwww....this is it.Really", ""),
        ("see example.org/a, (https://t.co/x) é", None, "see [link to example.org] ([link]) é", ""),
        ("fog pic.twitter.com/x", "Ana Bo", "fog [link]", "Ana Bo"),
    ],
)
def test_a_quote_names_its_author_and_its_links(text, user, shown, author):
    found = quote(Post(None, text, TIME, user, None), UTC, anonymous=False)
    assert (found.text, found.author, found.time) == (shown, author, "13 Sep 2020, 12:26")


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("@some_long_name مرحبا بكم", "rtl"),
        ("BBC: שלום עולם https://example.org/x", "rtl"),
        ("שלום means peace", "ltr"),
    ],
)
def test_most_letters_decide_the_direction(text, direction):
    assert quote(Post(None, text, None, None, None), UTC, anonymous=False).direction == direction


def test_an_anonymous_page_names_nobody():
    texts = ["RT @wren_a: ferry late, says @wren_b", "ferry late https://wrenc.example/x", "ferry wrend@example.org"]
    ids = [str(int(TWEET) + at) for at in range(3)]
    times = pa.array([TIME] * 3, pa.timestamp("us", "UTC"))
    posts = pa.table({"id": ids, "text": texts, "user": ["wren_e", "wren_f", "wren_g"], "created_at": times})
    named, anonymous = fastsum.report.render(posts), fastsum.report.render(posts, anonymous=True)
    assert all(part in named for part in ("@wren_a", "@wren_b", "wrenc", "@wren_e", f"x.com/i/status/{TWEET}"))
    assert "ferry late" in anonymous
    assert not any(part in anonymous for part in ("wren", "x.com", TWEET))


@pytest.mark.parametrize("narrowing", [{"about": "from:wren"}, {"where": {"user": "wren"}}, {"about": "from:wren zzz"}])
def test_an_anonymous_page_does_not_repeat_its_filter(narrowing):
    posts = pa.table({"text": ["ferry late", "ferry early"], "user": ["wren", "bo"]})
    assert "wren" not in fastsum.report.render(posts, anonymous=True, **narrowing)


@given(st.lists(st.sampled_from(["www.", "a", ".", "org", "/", "@", " ", "http://", "t.co/", "é", "<f0>", "海"])))
def test_a_posts_pieces_are_the_references_markup(parts):
    text = "".join(parts)
    found = list(pieces(text))
    assert "".join(piece for _, piece in found) == text
    assert [piece for kind, piece in found if kind == LINK] == links(text, kind_of)
    assert [fold(piece) for kind, piece in found if kind == MENTION] == tags(text)
