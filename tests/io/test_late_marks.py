"""A mark or a notice counts wherever in JSON its key first appears."""

import json

import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import fastsum
from fastsum.io.formats import byte_search
from fastsum.io.lines import LineReader
from fastsum.reference import json_keys

FIRST = 260
MARKS = [
    {"deleted": True},
    {"Deleted": True, "deleted": False},
    {"IS-PRIVATE": "yes"},
    {"is_d_e_l_e_t_e_d": 1},
    {"user": {"screen_name": "quiet", "protected": True}},
    {"user.protected": True},
    {"author": {"isPrivate": True}},
    {"retweeted_status": {"user": {"protected": True}}},
    {"retweeted_status.user": {"protected": True}},
    {"visibility": "followers"},
    {"privacy": {"value": "SELF"}},
    {"visibility": {"com.linkedin.ugc.MemberNetworkVisibility": "CONNECTIONS"}},
    {"is_public": False},
    {"chat": {"type": "private"}},
    {"dm_conversation_id": "1-2"},
    {"deleted_at": {"$date": {"$numberLong": "1710495005000"}}},
    {"_meta": {"was_deleted_later": True}},
    {"removed_by_category": "moderator"},
    {"author": {"labels": [{"val": "!no-unauthenticated"}]}},
    {"labels": [{"val": "!hide"}]},
]
NO_MARKS = [
    {"quoted_status": {"user": {"protected": True}}},
    {"user": {"screen_name": "open", "protected": False}},
    {"visibility": "public"},
    {"note": 'it said "deleted": true'},
    {"reactions": {chr(0x1F600 + at): {"private": 1} for at in range(30)}},
    {"": {"deleted": False}, "\0": 1, "\ud83d": {"deleted": False}},
]
SHAPES = {
    "lines": lambda posts: posts,
    "wrapped": lambda posts: [{"_source": post} for post in posts],
    "wrapped under a number": lambda posts: [{"v2": post} for post in posts],
    "pages": lambda posts: [{"items": posts[at : at + 1], "next": at} for at in range(len(posts))],
    "tweets": lambda posts: [{"id_str": post["id"], **post} for post in posts],
    "v2 pages": lambda posts: [{"data": [{"author_id": "7", **post}]} for post in posts],
    "keyed": lambda posts: [{f"list {post['id']}": [post]} for post in posts],
}


def post(number, **fields):
    return {"id": str(number), "text": f"Ferry {number} is late at the pier", "user": "rider", **fields}


def first_posts():
    return [post(number) for number in range(FIRST)]


def late_ids(path, **options):
    return fastsum.read(path, **options)["id"].to_pylist()[FIRST:]


@pytest.mark.parametrize("shape", SHAPES)
def test_late_marks_count_in_every_shape(save, shape):
    marked = [post(1000 + at, **fields) for at, fields in enumerate(MARKS)]
    shown = [post(2000 + at, **fields) for at, fields in enumerate(NO_MARKS)]
    path = save("posts.jsonl", SHAPES[shape]([*first_posts(), *marked, *shown]))
    assert late_ids(path) == [one["id"] for one in shown]
    assert "1004" in late_ids(path, private=True)
    assert sum(map(len, fastsum.read_batches(path))) == FIRST + len(shown)


@pytest.mark.parametrize("fields", MARKS)
def test_each_late_mark_counts_alone_in_a_followed_file(fields):
    reader = LineReader("posts.jsonl")
    assert len(reader.parse("\n".join(map(json.dumps, first_posts()[:20])).encode())) == 20
    assert len(reader.parse(json.dumps(post(1000, **fields)).encode())) == 0


@pytest.mark.parametrize(
    "spell",
    [
        lambda posts: json.dumps(posts, indent=4, separators=(",", "  :\n   ")),
        lambda posts: "\n".join(map(json.dumps, posts)).replace('"protected"', r'"pr\u006ftected"'),
        lambda posts: "\n".join(map(repr, posts)),
    ],
)
def test_late_marks_count_however_the_json_is_spelled(save, spell):
    posts = [*first_posts(), post(1000, author={"protected": True}), post(1001)]
    assert late_ids(save("posts.json", spell(posts))) == ["1001"]


@pytest.mark.parametrize(
    "around",
    [{"is_private": True}, {"channel": {"is_im": True}}, {"participants": ["ann", "bo"]}, {"type": "personal_chat"}],
)
def test_a_late_mark_on_a_page_holds_for_its_posts(save, tmp_path, around):
    pages = [{"messages": [one]} for one in first_posts()]
    pages += [{"messages": [post(1000), post(1001)], **around}, {"messages": [post(1002)], "is_private": False}]
    path = save("pages.jsonl", pages)
    assert late_ids(path) == ["1002"]
    assert late_ids(path, private=True) == ["1000", "1001", "1002"]
    fastsum.subset(path, ratio=1, method="random").write(tmp_path / "all.jsonl")
    assert late_ids(tmp_path / "all.jsonl", private=True) == ["1002"]


def test_a_late_mark_on_the_chat_around_a_page_holds(save):
    pages = [{"chat": {"items": [one]}} for one in first_posts()]
    pages += [{"chat": {"type": kind, "items": [post(kind)]}} for kind in ("private", "channel")]
    assert late_ids(save("pages.jsonl", pages)) == ["channel"]


@pytest.mark.parametrize("wrap", [dict, lambda one: [one]])
def test_a_late_mark_on_an_included_author_holds(save, wrap):
    records = [{"data": wrap({"author_id": "1", **one})} for one in first_posts()]
    for author in ({"id": "2", "protected": True}, {"id": "3", "isPrivate": True}, {"id": "4", "protected": False}):
        records.append({"data": wrap(post(author["id"] * 4, author_id=author["id"])), "includes": {"users": [author]}})
    assert late_ids(save("v2.jsonl", records)) == ["4444"]


def test_a_late_field_with_a_number_can_be_asked_for(save):
    path = save("posts.jsonl", [*first_posts(), post(1000, team1={"rider2": "ann"})])
    assert fastsum.read(path, user="team1.rider2")["user"].to_pylist()[-1] == "ann"


def test_a_notice_beside_a_pages_posts_counts(save):
    pages = [{"items": [one]} for one in [*first_posts(), post(1000)]]
    pages.append({"items": [post(1001)], "events": [{"delete": {"status": {"id_str": "1000"}}}]})
    assert late_ids(save("pages.jsonl", pages)) == ["1001"]


def test_late_ids_let_notices_reach_a_post(save):
    late = [
        post(1000, retweeted_status={"id": 5000}),
        post(1001, author_id="77"),
        post(1002),
        post(1003, editHistoryTweetIds=["1002", "1003"]),
        {"delete": {"status": {"id_str": "5000"}}},
        {"user_delete": {"id": 77}},
    ]
    assert late_ids(save("posts.jsonl", [*first_posts(), *late])) == ["1003"]


PIECES = st.sampled_from([b'"', b'":', b":", b" ", b"\n", b"{", b'"id":', b'"id": {', b"key", b"k" * 39, b"x" * 70])


@given(st.lists(PIECES, max_size=120).map(b"".join))
@example(b"".join(b'"%d":1,' % number for number in range(400)))
def test_the_search_for_keys_matches_the_reference(data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(byte_search, "_PLACES_AT_ONCE", 5)
        assert byte_search.keys_in(pa.py_buffer(data)).every == {key.decode() for key in json_keys.keys_in(data)}
        assert byte_search.places_of(b":", data).tolist() == [at for at, byte in enumerate(data) if byte == ord(":")]


KEYS = st.text("ab_é/\\", max_size=3) | st.text("ab", min_size=38, max_size=43)
KEYS |= st.text("ab", max_size=3).map(lambda end: "k" * 15 + end)


@given(
    st.lists(st.dictionaries(KEYS, st.just({}) | st.integers() | st.text('":{'), max_size=9), max_size=9),
    st.sampled_from([":", ": ", " :", ":\n ", " :   "]),
)
def test_no_key_and_no_object_is_missed(records, colon):
    seen = byte_search.keys_in(pa.py_buffer(json.dumps(records, separators=(",", colon)).encode()))
    assert seen.every >= {key for record in records for key in record}
    assert seen.of_objects >= {key for record in records for key, value in record.items() if value == {}}
