"""Files, frames, indexes and streams agree on which posts are the same, and on which are withdrawn."""

import gc
import gzip
import json
import pickle
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsum
from fastsum import Corpus, Stream
from fastsum.io import attachments
from fastsum.stream import storage

WORDS = ["ferry", "bridge", "harbour", "market", "library", "festival"]


def author(number):
    return {"id_str": str(number), "screen_name": f"user{number}", "protected": number == 4}


def tweet(number):
    """The same number always gives the same record. Posts and accounts share their numbers."""
    created = f"Fri Mar 15 09:{number:02}:00 +0000 2024"
    text = f"News of the {WORDS[number % 6]} today"
    return {"id_str": str(number), "text": text, "created_at": created, "user": author(number % 5)}


def retweet(number):
    original = tweet(number % 6)
    return tweet(number) | {"text": f"RT @{original['user']['screen_name']}: News", "retweeted_status": original}


def post(number):
    return tweet(number) if number < 6 else retweet(number)


def deletion(number):
    return {"delete": {"status": {"id_str": str(number)}}}


def account_deletion(number):
    return {"user_delete": {"id": number}}


def shown(records):
    """The ids of the posts that count, by the rules as the manual gives them."""
    deleted = {record["delete"]["status"]["id_str"] for record in records if "delete" in record}
    accounts = {str(record["user_delete"]["id"]) for record in records if "user_delete" in record}
    kept = set()
    for record in records:
        posts = [record, record.get("retweeted_status", record)]
        if "text" in record and not any(
            one["id_str"] in deleted or one["user"]["id_str"] in accounts or one["user"]["protected"] for one in posts
        ):
            kept.add(record["id_str"])
    return kept


def save(path, records):
    lines = "".join(json.dumps(record) + "\n" for record in records).encode()
    path.write_bytes(gzip.compress(lines) if path.suffix == ".gz" else lines)
    return path


def stored_ids(stream):
    state = storage.unpack(stream._pack({}), "")[2]
    return {id for part in ("pyramid", "sample", "events") for id in state[part]["posts"]["id"].to_pylist()}


def fed(*updates):
    stream = Stream()
    for posts in updates:
        stream.update(posts)
        stream = pickle.loads(pickle.dumps(stream))
    return stream


posts = st.integers(0, 17).map(post)
notices = st.one_of(st.integers(0, 17).map(deletion), st.integers(0, 4).map(account_deletion))
records = st.lists(st.one_of(posts, posts, posts, notices), max_size=14)


@settings(max_examples=settings().max_examples // 8)
@given(records, records)
def test_every_path_gives_the_same_posts(tmp_path, earlier, later):
    earlier, later = [tweet(20), *earlier], [tweet(21), *later]
    folder, both, expected = Path(tempfile.mkdtemp(dir=tmp_path)), earlier + later, shown(earlier + later)
    whole = save(folder / "whole.jsonl", both)
    parts = [save(folder / "earlier.jsonl", earlier), save(folder / "later.jsonl.gz", later)]
    pd.json_normalize([json.loads(json.dumps(record), parse_int=str) for record in both]).to_parquet(folder / "flat.pq")
    Corpus.index(parts[0], folder / "grown.index")
    corpora = [Corpus.index(parts, folder / "whole.index"), Corpus.index(parts[1], folder / "grown.index", add=True)]
    for tweets in (whole, parts, both, folder / "flat.pq", *corpora, pickle.loads(pickle.dumps(Corpus(whole)))):
        picks = fastsum.subset(tweets, 1, method="random")
        assert (picks.total, set(picks.to_arrow()["id"].to_pylist())) == (len(expected), expected)
        assert len(fed(tweets)) == len(expected)
    assert len(fed(fastsum.read_batches(whole))) == len(fed(fastsum.read(whole))) == len(expected)

    # A stream has counted the posts that a later notice withdraws, but it no longer has them.
    list(fastsum.follow(whole, folder / "state", once=True))
    batches = [batch for part in parts for batch in fastsum.read_batches(part)]
    slices = [batch.slice(start, 3) for batch in batches for start in range(0, len(batch) + 1, 3)]
    for stream in (fed(*parts), fed(*batches), fed(*slices), fed(earlier, later), Stream.load(folder / "state")):
        assert stored_ids(stream) == expected
        assert set(stream.summary(50).to_arrow()["id"].to_pylist()) <= expected


def test_a_stream_that_is_told_of_a_deletion_drops_the_retweets_that_have_come_and_will_come(tmp_path):
    stream = fed(fastsum.read_batches(save(tmp_path / "posts.jsonl", [tweet(1), retweet(7), tweet(2)])))
    stream.update([], withdrawn=["1"])
    stream.update([retweet(13)])
    assert (stored_ids(stream), stream.skipped) == ({"2"}, 1)


DERIVED = {
    "filtered": lambda table: table.filter(table["text"].is_valid()),
    "sliced": lambda table: table.slice(0),
    "sorted": lambda table: table.sort_by([("id", "descending")]),
    "narrowed": lambda table: table.select(["id", "text"]),
    "widened": lambda table: table.append_column("score", pa.array([1.0] * len(table))),
    "as batches": lambda table: iter(table.to_batches(max_chunksize=1)),
    "pickled": lambda table: pickle.loads(pickle.dumps(table)),
}


@pytest.mark.parametrize("derive", DERIVED.values(), ids=DERIVED)
def test_a_table_that_is_made_from_a_batch_still_brings_and_obeys_notices(tmp_path, caplog, derive):
    earlier = save(tmp_path / "earlier.jsonl", [tweet(1), retweet(7), tweet(2), tweet(3), tweet(5)])
    later = save(tmp_path / "later.jsonl", [deletion(1), account_deletion(2), deletion(3), tweet(20)])
    tables = [derive(batch) for path in (earlier, later) for batch in fastsum.read_batches(path)]
    gc.collect()
    assert stored_ids(fed(*tables)) == {"5", "20"}
    assert not caplog.records


def test_a_batch_that_is_filtered_to_nothing_or_given_with_options_still_brings_its_notices(tmp_path):
    table = fastsum.read(save(tmp_path / "posts.jsonl", [deletion(1), tweet(2)]))
    assert stored_ids(fed([tweet(1), tweet(3)], table.slice(0, 0))) == {"3"}
    stream = fed([tweet(1)])
    stream.update(table, private=True)
    assert stored_ids(stream) == {"2"}


def test_the_slices_of_a_batch_keep_the_new_version_of_an_edited_post():
    def toot(id, text, **more):
        return {"id": id, "content": text, "account": {"acct": "ann"}, **more}

    stream = fed([toot("1", "an old ferry")])
    table = fastsum.read([toot("1", "a new ferry", edited_at="2024-01-01T00:00:00Z"), toot("2", "a bridge")])
    stream.update(table.slice(0, 1))
    stream.update(table.slice(1))
    assert set(stream.summary(5, method="tcv-rank").texts) == {"a new ferry", "a bridge"}


def test_a_stream_warns_of_posts_that_it_cannot_trace_to_their_input(tmp_path, caplog, monkeypatch):
    path = save(tmp_path / "posts.jsonl", [tweet(1), retweet(7), tweet(2) | {"id_str": "1"}])
    fed(fastsum.read(path).drop_columns("id"))
    assert "3 posts of this table cannot be traced" in caplog.text
    fed(fastsum.read(path).slice(0))
    assert "2 posts of this table cannot be traced" in caplog.text
    monkeypatch.setattr(attachments, "MAX_KEPT_BYTES", 0)
    fed(fastsum.read(path).slice(0))
    assert "no longer known" in caplog.text


def test_a_post_that_is_marked_as_deleted_takes_its_copies_along_unless_its_id_is_rounded():
    rows = [("1", "red bus", False), ("1", "red bus", True), ("5E+17", "a tram", True), ("5E+17", "a ferry", False)]
    table = pa.table(list(map(list, zip(*rows, strict=True))), ["id", "text", "deleted"])
    assert fastsum.read(table)["text"].to_pylist() == ["a ferry"]


def test_a_post_that_has_become_private_is_left_out_of_an_older_dump_with_its_retweets():
    public = tweet(1) | {"id_str": "1765432109876543211"}
    shared = tweet(2) | {"retweeted_status": public}
    protected = public | {"user": public["user"] | {"protected": True}}
    records = [public, shared, tweet(3), protected]
    assert fastsum.read(records)["id"].to_pylist() == ["3"]
    assert len(fastsum.read(records, private=True)) == 4

    stream = Stream()
    stream.update(records[:3])
    stream.update(records[3:])
    assert stream.summary().texts == [tweet(3)["text"]]


def test_a_private_message_spares_the_public_post_that_has_its_serial_number():
    table = pa.table({"id": ["7", "7"], "text": ["red bus", "my code"], "visibility": ["public", "direct"]})
    assert fastsum.read(table)["text"].to_pylist() == ["red bus"]


def test_a_boost_of_the_old_version_of_an_edited_post_is_left_out():
    def toot(id, text, **more):
        return {"id": id, "content": text, "account": {"acct": "ann"}, **more}

    old, new = toot("1", "old"), toot("1", "new", edited_at="2024-01-01T00:00:00Z")
    toots = [toot("3", "", reblog=new), new, toot("2", "", reblog=old), old]
    assert fastsum.read(toots)["id"].to_pylist() == ["3", "1"]


OVERLAP = {
    "id": ["1", "2", "1", "3", "1"],
    "text": ["ferry waits for the bridge", "ferry cancelled", "ferry waits for the bridge", "bridge closed"],
    "query": ["ferry", "ferry", "bridge", "bridge", "bridge"],
}
OVERLAP["text"].append(OVERLAP["text"][0])


def test_a_post_that_two_collections_share_is_once_in_each():
    groups = fastsum.subset(OVERLAP, k=9, by="query")
    for query, rows in {"ferry": [0, 1], "bridge": [2, 3]}.items():
        alone = fastsum.subset(OVERLAP, k=9, where={"query": query})
        assert (sorted(alone.rows), alone.total) == (sorted(groups[query].rows), groups[query].total) == (rows, 2)
    assert fastsum.summarize(OVERLAP).total == 3
    assert fastsum.duplicates(OVERLAP, where={"query": "bridge"}).assign().tolist() == [-1, -1, 2, 3, 2]


def test_a_repeated_row_is_written_with_its_posts_topic(tmp_path):
    posts = fastsum.datasets.generate(1000)
    fastsum.topics(pa.concat_tables([posts, posts]), k=3).write(tmp_path / "labelled.parquet")
    labels = pd.read_parquet(tmp_path / "labelled.parquet")["topic"].tolist()
    assert labels[:1000] == labels[1000:]
    assert max(labels) >= 0


def test_new_posts_are_read_from_the_column_that_was_the_text():
    texts = fastsum.datasets.generate(1000)["text"].to_pylist()
    named = fastsum.topics({"said": texts, "text": ["thanks"] * 1000}, k=3, text="said")
    guessed = fastsum.topics({"said": texts, "note": ["ok"] * 1000}, k=3)
    for topics in (named, guessed):
        expected = topics.assign(texts[:50]).tolist()
        assert topics.assign({"said": texts[:50], "text": texts[50:100]}).tolist() == expected
        assert topics.assign({"said": texts[50:100], "text": texts[:50]}, text="text").tolist() == expected


@pytest.mark.parametrize("name", ["first.csv", "first.jsonl", "first.parquet"])
def test_a_given_batch_is_read_as_the_input_is(tmp_path, name):
    rows = "".join(f"{number},café {WORDS[number]} été,other words {number},direct\n" for number in range(6))
    (path := tmp_path / "posts.csv").write_text(f"key,said,text,visibility\n{rows}", "cp1252")
    options = {"text": "said", "id": "key", "encoding": "cp1252", "private": True}
    first = fastsum.subset(path, k=3, **options)
    first.write(tmp_path / name)
    for given_ in (tmp_path / name, first.texts):
        assert sorted([*first.rows, *fastsum.subset(path, k=3, given=given_, **options).rows]) == list(range(6))


LONG = "The harbour will be closed for the whole of the winter, and no ferry will leave it before the repairs are done"
FIRST, SECOND, THIRD = (str(1765432109876543210 + number) for number in range(3))
ORIGINAL = {"id": FIRST, "text": LONG, "author_id": "7", "username": "Ann"}
OTHER = {"id": THIRD, "text": f"RT @bo: {LONG}", "author_id": "9", "username": "cy"}
BY_TEXT = {"id": SECOND, "text": f"RT @ann: {LONG[:95]}…", "author_id": "8", "username": "di"}
BY_ID = BY_TEXT | {"referenced_tweets": [{"type": "retweeted", "id": FIRST}]}


def ids_on_every_path(folder, earlier, later):
    parts = [save(folder / "earlier.jsonl", earlier), save(folder / "later.jsonl", later)]
    whole = save(folder / "whole.jsonl", earlier + later)
    Corpus.index(parts[0], folder / "grown.index")
    grown = Corpus.index(parts[1], folder / "grown.index", add=True)
    for tweets in (parts, earlier + later, grown):
        yield sorted(fastsum.subset(tweets, 1, method="random").to_arrow()["id"].to_pylist())
    list(fastsum.follow(whole, folder / "state", once=True))
    for stream in (fed(*parts), Stream.load(folder / "state")):
        yield sorted(stored_ids(stream))


@pytest.mark.parametrize("is_notice_first", [False, True])
@pytest.mark.parametrize(
    ("shared", "notice"),
    [
        (BY_ID, {"user_delete": {"user": {"id": "7"}}}),
        (BY_ID, {"user_protect": {"user": {"id": "7"}}}),
        (BY_TEXT, {"user_delete": {"user": {"id": "7"}}}),
        (BY_TEXT, {"delete": {"tweet": {"id": FIRST}}}),
        (BY_TEXT, ORIGINAL | {"deleted": True}),
    ],
)
def test_a_retweet_goes_with_the_original_that_the_input_holds(tmp_path, shared, notice, is_notice_first):
    halves = [[ORIGINAL, shared, OTHER], [OTHER, notice]]
    for ids in ids_on_every_path(tmp_path, *(halves[::-1] if is_notice_first else halves)):
        assert ids == [THIRD]


@pytest.mark.parametrize("mark", ["deleted", "protected"])
def test_a_mark_reaches_a_serial_number_only_with_the_same_text(tmp_path, mark):
    earlier = [{"id": "1", "text": "red bus"}, {"id": "2", "text": "old tram"}]
    later = [{"id": "1", "text": "a ferry", mark: True}, {"id": "2", "text": "old tram", mark: True}]
    for ids in ids_on_every_path(tmp_path, earlier, [{"id": "3", "text": "a bridge"}, *later]):
        assert ids == ["1", "3"]


def test_a_deleted_row_without_its_text_goes_by_its_number_unless_numbers_are_shared():
    table = {"id": ["1", "2", "1"], "text": ["red bus", "a tram", "[deleted]"]}
    assert fastsum.read(table)["text"].to_pylist() == ["a tram"]
    with pytest.raises(fastsum.InputError, match="different posts share ids"):
        fastsum.read({"id": [*table["id"], "2"], "text": [*table["text"], "a ferry"]})


def test_a_notice_whose_id_went_through_a_float_is_refused(tmp_path):
    frame = pd.json_normalize([tweet(1) | {"id_str": FIRST}, {"status_withheld": {"id": int(FIRST)}}])
    frame.to_csv(tmp_path / "posts.csv", index=False)
    for tweets in (frame, tmp_path / "posts.csv"):
        with pytest.raises(fastsum.InputError, match="lost its last digits"):
            fastsum.read(tweets)


def test_a_notice_among_posts_whose_ids_went_through_a_float_is_refused():
    rounded = {"id": int(FIRST), "text": LONG}
    with pytest.raises(fastsum.InputError, match="lost their last digits"):
        fastsum.read(pd.json_normalize([rounded, deletion(FIRST)]))
    assert not len(fastsum.read(pd.json_normalize([rounded | {"id_str": FIRST}, deletion(FIRST)])))
