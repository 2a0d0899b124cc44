"""A guess at the text, time, author or id is tested by what it leaves behind."""

import json
import re
from datetime import UTC, datetime

import pandas as pd
import pytest

import fastsum
from fastsum import InputError
from fastsum.io import LineReader

TEXTS = ["The ferry is back in port", "The library stays open late", "Road works end a week early"]
OTHERS = ["Harbour pilot and amateur baker", "I write about buses and trams", "Retired teacher who cycles everywhere"]
SHORT = ["so true", "wow", "same here", "lovely view", "not again", "thanks"]
WHEN, ISO, SECONDS = datetime(2024, 3, 5, 9, 30, tzinfo=UTC), "2024-03-05T09:30:00Z", 1709631000
PARENT = "Tell us how your trip went today"


def texts(tweets, **options):
    return fastsum.read(tweets, **options)["text"].to_pylist()


def choices(tweets):
    """The names that a refusal offers."""
    with pytest.raises(InputError, match="may be in any of") as refusal:
        texts(tweets)
    return re.findall("'(.*?)'", str(refusal.value).partition("any of")[2])


def tables(save, tmp_path, columns):
    frame = pd.DataFrame(columns)
    frame.to_csv(tmp_path / "posts.csv", index=False)
    frame.to_parquet(tmp_path / "posts.parquet")
    return [frame, tmp_path / "posts.csv", tmp_path / "posts.parquet", save("posts.jsonl", frame.to_dict("records"))]


DOUBTFUL = {
    "a repeated parent": ({"Post Text": PARENT, "Comment Text": TEXTS}, "Comment Text"),
    "two parents": ({"text": [PARENT] * 3 + [OTHERS[0]] * 3, "reply": SHORT}, "reply"),
    "no usual name": ({"message": PARENT, "respuesta": TEXTS}, "respuesta"),
    "a guessed parent": ({"pregunta": [PARENT] * 3 + [OTHERS[0]] * 3, "user_answer": SHORT}, "user_answer"),
    "reddit": ({"subreddit": "r", "title": "Trips", "selftext": PARENT, "comment_body": TEXTS}, "comment_body"),
    "mostly empty": ({"caption": [PARENT, "", "", "", "", ""], "said": TEXTS + OTHERS}, "said"),
}


@pytest.mark.parametrize(("columns", "other"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_text_that_leaves_another_behind_is_refused(save, tmp_path, columns, other):
    for tweets in tables(save, tmp_path, columns):
        assert choices(tweets)[-1] == other
        assert texts(tweets, text=other) == columns[other]


ORDINARY = {
    "retweets": {"text": [f"RT @ann: {PARENT}"] * 3, "context": OTHERS},
    "copies and biographies": {"text": [PARENT] * 3, "description": OTHERS, "user_location": OTHERS},
    "copies and names": {"text": [PARENT] * 3, "user": ["a b", "c d", "e f"], "comments": ["1", "2", "3"]},
    "labels": {"text": [PARENT] * 4, "label": ["not about the flood"] * 2 + ["gives news of damage"] * 2},
    "links": {"message": [PARENT, None, None], "link_text": TEXTS, "Image Text": OTHERS},
    "two that vary": {"text": TEXTS, "reply": OTHERS},
}


@pytest.mark.parametrize("columns", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_tables_are_read(save, tmp_path, columns):
    for tweets in tables(save, tmp_path, columns)[:3]:
        assert texts(tweets) == next(iter(columns.values()))


def test_a_reply_has_its_own_id_time_and_author():
    parent = {"id": "p", "date": "2020-01-01", "author": "ann", "Post Text": PARENT}
    reply = {"Comment ID": list("abc"), "Comment Date": ISO, "Comment Author": "bo", "Comment Text": TEXTS}
    first = fastsum.read(pd.DataFrame(parent | reply), text="Comment Text").to_pylist()[0]
    assert (first["id"], first["created_at"], first["user"]) == ("a", WHEN, "bo")
    assert fastsum.read({"post_id": ["p"] * 3, "comment": TEXTS})["id"].null_count == 3


def test_the_id_of_the_post_above_does_not_delete_its_other_comments(save, tmp_path):
    for tweets in tables(save, tmp_path, {"post_id": "p", "subreddit": "r", "body": [*TEXTS, "[deleted]"]}):
        assert texts(tweets) == TEXTS


def comments(key, words):
    return [{"likes": 0, "username": "bo", key: word, "create_time": ISO} for word in words]


@pytest.mark.parametrize("key", ["comment", "text"])
def test_one_caption_gives_way_to_its_comments(save, key):
    path = save("video.json", json.dumps({"caption": PARENT, "comments": comments(key, SHORT)}, indent=1))
    assert texts(path) == SHORT


@pytest.mark.parametrize(("outer", "inner"), [("caption", "comment"), ("text", "text"), ("caption", "textDisplay")])
def test_many_captions_with_more_comments_are_refused(save, tmp_path, outer, inner):
    videos = [
        {"id": at, outer: TEXTS[at], "url": "", "views": 1, "comments": comments(inner, [*SHORT[at::2], OTHERS[at]])}
        for at in range(2)
    ]
    path = save("videos.jsonl", videos)
    assert choices(path) == [outer, f"comments.{inner}"]
    assert texts(path, text=outer) == TEXTS[:2]
    expected = [*SHORT[0::2], OTHERS[0], *SHORT[1::2], OTHERS[1]]
    assert texts(path, text=f"comments.{inner}") == expected
    fastsum.subset(path, ratio=1, text=f"comments.{inner}").write(out := tmp_path / "out.csv")
    assert texts(out, text=inner) == expected


@pytest.mark.parametrize("holder", ["attachments", "embeds", "link_previews", "og"])
def test_previews_do_not_replace_short_messages(save, holder):
    previews = [[{"text": text, "title": "A page"}] for text in TEXTS]
    messages = [{"user": "ann", "ts": SECONDS, "text": text, f"only{at}": 1} for at, text in enumerate(SHORT)]
    for message, preview in zip(messages, previews, strict=False):
        message[holder] = preview
    assert texts(save("day.json", json.dumps(messages))) == SHORT


def test_previews_do_not_replace_a_text_without_a_usual_name(save):
    pairs = zip(TEXTS, OTHERS, strict=True)
    messages = [{"author": "ann", "said": text, "embeds": [{"text": other}]} for text, other in pairs]
    assert texts(save("day.jsonl", messages)) == TEXTS


def test_comments_without_a_usual_name_or_a_record_are_not_passed_over(save):
    listed = [{"texto": text, "fecha": ISO} for text in TEXTS]
    assert choices(save("a.jsonl", [{"caption": PARENT, "comentarios": listed}])) == ["caption", "comentarios.texto"]
    with pytest.raises(InputError, match="in lists under 'comments'"):
        texts(save("b.jsonl", [{"caption": PARENT, "comments": TEXTS}]))
    assert texts(save("c.jsonl", [{"caption": PARENT, "replies": ["k1", "k2", "k3"]}])) == [PARENT]


def test_a_preview_is_never_guessed(save):
    for record in ({"link_preview": "{}"}, {"preview": {"description": "{}"}}, {"embeds": [{"text": "{}"}]}):
        lines = "".join(json.dumps({"said": "wow"} | record).replace("{}", text) + "\n" for text in TEXTS)
        with pytest.raises(InputError, match="cannot tell which column"):
            texts(save("day.jsonl", lines))


SIGNED = {"id": "7", "user": {"username": "ann"}, "taken_at": SECONDS}
AROUND = {
    "an object": lambda text: SIGNED | {"caption": {"text": text}},
    "an envelope": lambda text: {"timestamp": 1, "data": SIGNED | {"caption": {"text": text}}},
    "a list": lambda text: SIGNED | {"data": [{"post": text}, {"update_timestamp": 1}]},
    "edges": lambda text: SIGNED | {"edge_media_to_caption": {"edges": [{"node": {"text": text}}]}},
    "a page": lambda text: {"id": "page", "items": [SIGNED | {"body": {"content": text}}]},
}


@pytest.mark.parametrize("record", AROUND.values(), ids=AROUND)
def test_a_nested_text_takes_what_the_record_around_it_says(save, tmp_path, record):
    path = save("posts.jsonl", list(map(record, TEXTS)))
    expected = {"id": ["7"] * 3, "text": TEXTS, "created_at": [WHEN] * 3, "user": ["ann"] * 3}
    assert fastsum.read(path).select(range(4)).to_pydict() == expected
    fastsum.subset(path, ratio=1).write(out := tmp_path / "out.jsonl")
    assert fastsum.read(out) == fastsum.read(path)


def test_what_is_not_a_text_s_own_is_not_taken(save):
    posts = [{"text": text} for text in TEXTS]
    page = fastsum.read(save("page.jsonl", [{"id": "page", "timestamp": SECONDS, "posts": posts}]))
    replies = fastsum.read(save("video.jsonl", [SIGNED | {"comments": posts}]))
    assert all(table[name].null_count == 3 for table in (page, replies) for name in ("id", "created_at", "user"))
    thread = fastsum.read(save("thread.jsonl", [SIGNED | {"parts": posts}]))
    assert (thread["id"].null_count, thread["user"].to_pylist()) == (3, ["ann"] * 3)


def test_a_nested_text_is_deleted_with_its_record(save):
    records = [{"timestamp": SECONDS, "deleted": text != TEXTS[0], "data": [{"post": text}]} for text in TEXTS]
    assert texts(save("posts.jsonl", records)) == TEXTS[:1]


@pytest.mark.parametrize(
    "times",
    [
        {"timestamp": SECONDS * 1000, "datetime": "Tue Mar 05 16:30:00 WIB 2024"},
        {"date": "2 hours ago", "posted_on_utc": ISO, "scraped_at": "2025-01-01T00:00:00Z"},
        {"created_at": "05/03/2024 09:30", "unix_time": SECONDS},
        {"sent": ISO, "pinned": [ISO, None, None]},
    ],
)
def test_a_time_that_can_be_read_is_preferred(save, tmp_path, caplog, times):
    for tweets in tables(save, tmp_path, {"text": TEXTS} | times)[:3]:
        assert fastsum.read(tweets)["created_at"].to_pylist() == [WHEN] * 3
    assert not caplog.text


def test_an_attached_file_s_times_are_not_the_post_s(save):
    records = [{"text": text, "sent": ISO, "file": {"created": 1, "timestamp": SECONDS - 9}} for text in TEXTS]
    assert fastsum.read(save("posts.jsonl", records))["created_at"].to_pylist() == [WHEN] * 3


@pytest.mark.parametrize("name", ["biography", "Bio", "user_description", "authorBio", "profile.description", "about"])
def test_a_biography_is_never_the_post(name):
    assert texts({"said": TEXTS, name: OTHERS}) == TEXTS
    with pytest.raises(InputError, match="cannot tell which column"):
        texts({"said": SHORT[:3], name: OTHERS})


def test_nor_in_a_list_of_accounts(save):
    for record in ({"followers_count": 1, "description": "{}"}, {"handle": "ann", "bio": {"text": "{}"}}):
        lines = "".join(json.dumps(record).replace("{}", text) + "\n" for text in OTHERS)
        with pytest.raises(InputError, match="cannot tell which column"):
            texts(save("accounts.jsonl", lines))


def test_emoji_are_not_prose():
    assert texts({"said": TEXTS, "emoji": ["⛴ 🌫 🌫 ☕", "🌫 🌫 ☕ 😎", "☕ ☕ ☕ ☕"]}) == TEXTS


def test_long_names_are_offered_in_full(save):
    names = [f"{opening} your journey into town this week, and why was it so, in your view?" for opening in "AB"]
    path = save("survey.csv", pd.DataFrame({"Timestamp": ISO, names[0]: TEXTS, names[1]: OTHERS}).to_csv(index=False))
    assert choices(path) == names
    assert texts(path, text=names[1]) == OTHERS


CHATS = [
    "3/15/24, 09:30 - Mara Venn: {}",
    "3/15/24, 9:30\u202fAM - +44 7700 900123: {}\nand on\nand on\nand on",
    "\u200e[15.03.24, 09:30:05] Mara Venn: {}",
    "15/03/2024 à 09:30 - Mara : {}",
    "09:30:05\t From Mara Venn : {}",
    "00:30:05\tMara Venn:\t{}",
    "09:30:05 From Mara Venn to Everyone:\n\t{}",
    "[09:30] <mara> {}",
    "2024-03-15T09:30:05Z <mara> {}",
    "Mar 15 09:30:05 <mara> {}",
    "[2024-03-15 09:30:05 UTC] #pier mara: {}",
    "(9:30:05 AM) Mara: {}",
    "[15-Mar-24 09:30 AM] mara#0001\n{}\n",
    "Mara Venn, [15.03.2024 09:30]\n{}\n",
    "Mara Venn (09:30): {}",
    "Mara Venn  9:30 AM\n{}",
    "Mara — Today at 9:30 AM\n{}",
    "[Mara] [오전 9:30] {}",
    "2024. 3. 15. 오전 9:30, Mara : {}",
    "2024-03-15 09:30:05 Mara Venn\n{}\n",
    "09:30 Mara: {}",
    "[15/03 09:30] Venn, Mara: {}",
    "[3/15 9:30 AM] Venn, Mara\n{}",
    "2024/3/15 上午9:30 - 玛拉：{}",
    "Fri Mar 15 09:30:05 2024 mara: {}",
    "1710495005 mara: {}",
    "1765000000001 2024-03-15 09:30:05 +0000 <mara> {}",
    "00:00:05.000,00:00:08.000\nMara Venn: {}\n",
]


@pytest.mark.parametrize("line", CHATS)
def test_a_chat_log_is_refused(save, line):
    log = "".join(line.format(text) + "\n" for text in TEXTS)
    for name in ("log.txt", "log.csv"):
        with pytest.raises(InputError, match="looks like a chat log"):
            texts(save(name, log))
    reader = LineReader("pipe")
    with pytest.raises(InputError, match="looks like a chat log"):
        [reader.parse(line.encode()) for line in log.splitlines(keepends=True)]


def test_a_chat_log_with_tabs_and_headings_is_refused(save):
    log = "Chat history\nSaved on a Friday\n\n2024/03/15\n" + "".join(f"09:30\tMara\t{text}\n" for text in TEXTS)
    with pytest.raises(InputError, match="looks like a chat log"):
        texts(save("log.txt", log))


def test_a_chat_log_is_read_as_it_is_on_request(save):
    lines = [CHATS[0].format(text) for text in TEXTS]
    assert texts(save("log.txt", "\n".join(lines)), text="text") == lines


def test_posts_may_open_with_a_time(save):
    posts = ["09:30 Update: the ferry is back", *TEXTS, "10:15 and still no bus", "John 3:16 says so", *OTHERS]
    assert texts(save("posts.txt", "\n".join(posts))) == posts
    replies = [f"Ann: {text}" for text in TEXTS]
    for header, row in (("time\ttext\n", "09:30\t{}\n"), ("", f"{ISO},{{}}\n"), ("", f"{ISO}\tann\t{{}}\n")):
        assert texts(save("posts.csv", header + "".join(map(row.format, replies)))) == replies


@pytest.mark.parametrize(
    "content",
    [
        '<?xml version="1.0"?>\n<rows/>',
        '<comments>\n  <row Text="a" />\n</comments>',
        '<row Id="1" Text="a" />\n<row Id="2" Text="b" />',
        "<rss><channel><title>News</title></channel></rss>",
    ],
)
def test_xml_is_named_as_the_cause(save, content):
    with pytest.raises(InputError, match="is XML"):
        texts(save("posts.txt", content))


def test_posts_may_open_with_a_tag(save):
    for posts in (["<p><b>Ferry</b> is back</p>", "<p>Hi</p>"], ["<user> <user> the ferry is back <url>", "<3 it"]):
        assert texts(save("posts.txt", "\n".join(posts))) == posts
