"""Posts that come twice, and posts that are deleted or edited."""

import json
import pickle
from itertools import pairwise, permutations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum import InputError, Stream
from fastsum.corpus import notice_log
from fastsum.corpus.hashing import hash_strings
from fastsum.reference import pyramid as reference
from fastsum.stream import recent_keys, screening, storage
from tests.stream.samples import dated, same_state, topic_texts


def named(texts, ids=None):
    ids = range(len(texts)) if ids is None else ids
    return dated(texts, range(len(texts))).append_column(
        "id", pa.array([i and str(i) for i in ids] if None in ids else map(str, ids), pa.string())
    )


def notices(*pairs):
    return pa.table({"id": [str(id) for id, _ in pairs], "position": [position for _, position in pairs]})


def shown(stream):
    """All that a stream prints or saves as text."""
    summaries = [stream.summary(100, method=method) for method in ("digest", "tcv-rank")]
    _, _, state = storage.unpack(stream.__getstate__()[0], "")
    del state["vocabulary"]
    tables = [value for part in state.values() for value in part.values() if isinstance(value, pa.Table)]
    tables += [stream.clusters(), *(summary.to_arrow() for summary in summaries)]
    return str([[table.to_pylist() for table in tables], [summary.words for summary in summaries]])


@given(st.lists(st.lists(st.tuples(st.integers(0, 40), st.booleans()), max_size=40), max_size=6))
def test_recent_keys_match_the_reference(calls):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recent_keys, "REMEMBERED", 8)
        patch.setattr(recent_keys, "_FIRST_CAPACITY", 2)
        patch.setattr(recent_keys, "_GROWTH", 2)
        ours, theirs = recent_keys.RecentKeys(), reference.RecentKeys(8)
        for call in calls:
            keys, adding = np.array([3 * key for key, _ in call], np.int64), np.array([add for _, add in call], bool)
            assert ours.look_up(keys, adding).tolist() == list(map(theirs.look_up, keys.tolist(), adding))
            ours = recent_keys.RecentKeys(ours.keys.copy(), ours.count)


def test_overlapping_dumps_count_once_and_keep_their_ids_and_rows(small_limits, tmp_path):
    texts = topic_texts(300)
    posts, stream, plain = named(texts), Stream(), Stream()
    expected = plain.update(posts)
    stream.update(posts.slice(0, 200))
    stream.save(tmp_path / "state")
    stream = Stream.load(tmp_path / "state")
    rows = [*range(150, 300), 299, 3]
    assert stream.update(posts.take(rows)).tolist() == expected[rows].tolist()
    assert (len(stream), stream.skipped, stream.summary().total) == (300, 52, 300)
    assert (stream.volume(), stream.clusters()["size"]) == (plain.volume(), plain.clusters()["size"])
    summary = stream.summary(since="20s")
    assert summary.texts == [texts[rows[row - 200]] for row in summary.rows] != []


@pytest.mark.parametrize(
    ("ids", "texts", "count"),
    [
        ([7, 7], ["fire", "fire"], 1),
        ([7, 7], ["fire", "flood"], 2),
        ([7, 8], ["fire", "fire"], 2),
        ([None, None, 7], ["fire"] * 3, 3),
        (["5.70E+17"] * 2, ["fire", "fire"], 2),
        ([570_000_000_000_000_000] * 2, ["fire", "fire"], 2),
    ],
)
def test_only_the_same_id_and_text_make_a_repeat(ids, texts, count):
    stream = Stream()
    for _ in range(1 if None in ids else 2):
        stream.update(named(texts, ids))
    assert len(stream) == count


def test_the_memory_for_repeats_is_bounded(monkeypatch):
    monkeypatch.setattr(recent_keys, "REMEMBERED", 16)
    posts, stream = named(topic_texts(100)), Stream()
    ids = stream.update(posts)
    assert stream.update(posts.slice(84)).tolist() == ids[84:].tolist()
    assert len(stream) == 100
    stream.update(posts.slice(0, 1))
    assert len(stream) == 101


@pytest.mark.parametrize("later", [0, 100])
def test_a_deleted_post_is_shown_nowhere(later, small_limits):
    stream = Stream()
    stream.update(named([*topic_texts(20), "secret telephone number", *topic_texts(later, first=20)]))
    assert "secret telephone" in shown(stream)
    stream.update([], withdrawn=[20, 9999])
    assert "secret" not in shown(stream)
    assert stream.summary().total == 21 + later


def test_an_edit_replaces_its_post_and_a_deletion_may_come_first():
    stream = Stream()
    posts = named(["first wording", "second version", "deleted before it came"], [1, 1, 2])
    assert stream.update(posts, withdrawn=notices((1, 1), (2, 0))).tolist() == [0, 1, -1]
    assert stream.summary().texts == ["second version"]
    assert "wording" not in shown(stream)
    assert stream.update(posts).tolist() == [0, 1, -1]
    assert stream.summary().texts == ["second version"]


def test_notices_give_the_same_stream_however_they_are_batched(small_limits, monkeypatch):
    monkeypatch.setattr(notice_log, "_MAX_NOTICES", 60)
    rng = np.random.default_rng(0)
    posts = named(topic_texts(300)).take([*range(200), *range(180, 300)])
    positions = np.sort([*rng.integers(321, size=400), 64, 128, 128])
    ids = np.where(rng.random(403) < 0.3, positions - rng.integers(-20, 80, 403), 10**6)
    ids[ids == np.append(posts["id"].cast(pa.int64()), -1)[positions]] = 10**6
    whole, pieces = Stream(), Stream()
    expected = whole.update(posts, withdrawn=notices(*zip(ids, positions, strict=True)))
    found, cuts = [], [0, *np.sort(rng.integers(403, size=25)), 403]
    for start, stop in pairwise(cuts):
        first, last = sum(map(len, found)), positions[stop] if stop < 403 else 320
        own = notices(*zip(ids[start:stop], positions[start:stop] - first, strict=True)) if start < stop else None
        found.append(pieces.update(posts.slice(first, last - first), withdrawn=own))
        if start % 3 == 0:
            pieces.clusters()
    assert np.concatenate(found).tolist() == expected.tolist()
    # The names of retweets are learned from the originals that a stream holds when it applies the notices.
    assert same_state(whole, pieces, apart_from="withdrawals")
    deleted = hash_strings(pa.array(ids).cast(pa.string()))
    ours, theirs = (stream._engine.state()["withdrawals"]["deleted"] for stream in (whole, pieces))
    assert ours[np.isin(ours, deleted)].tolist() == theirs[np.isin(theirs, deleted)].tolist()


@pytest.mark.parametrize("withdrawn", [[[1]], pa.table({"id": ["1"]}), notices((1, 2)), 1.5])
def test_bad_notices_leave_the_stream_as_it_was(withdrawn):
    stream = Stream()
    with pytest.raises(InputError, match="withdrawn"):
        stream.update(["fire"], withdrawn=withdrawn)
    assert len(stream) == 0


def test_a_row_that_a_list_itself_deletes_keeps_its_place_and_does_not_count():
    posts = [
        {"id_str": str(number), "text": text, "user": {"id_str": "7"}} for number, text in enumerate(["secret", "fire"])
    ]
    stream = Stream()
    ids = stream.update([*posts, {"delete": {"status": {"id_str": "0"}}}])
    assert (ids[:2].tolist(), len(stream), stream.summary().rows.tolist()) == ([-1, 0], 1, [1])


def toot(wording, day=None, id="1"):
    edited = day and f"2024-01-0{day}T00:00:00Z"
    return {"id": id, "content": f"{wording} wording", "account": {"acct": "ann"}, "edited_at": edited}


def quoted(stream):
    return {wording for wording in ("first", "second", "third") if f"{wording} wording" in shown(stream)}


VERSIONS = [toot("first"), toot("second", 1), toot("third", 2)]
BOOST_OF_FIRST = {"id": "2", "content": "", "account": {"acct": "bob"}, "reblog": VERSIONS[0]}


@pytest.mark.parametrize("versions", list(permutations(VERSIONS)))
def test_only_the_newest_version_is_quoted_in_any_order_as_in_a_file(versions):
    records = [*versions, BOOST_OF_FIRST, *versions]
    assert set(fastsum.read(records)["text"].to_pylist()) == {"third wording"}
    stream = Stream()
    for record in records:
        stream.update([record])
        stream = pickle.loads(pickle.dumps(stream))
    assert quoted(stream) == {"third"}


def test_an_input_with_several_edits_can_be_fed_twice():
    stream = Stream()
    stream.update(VERSIONS)
    stream.update(VERSIONS)
    assert (quoted(stream), len(stream)) == ({"third"}, 1)


def test_a_followed_file_passes_over_an_original_that_comes_after_its_edit(tmp_path):
    records = [VERSIONS[1], VERSIONS[0], BOOST_OF_FIRST, VERSIONS[1]]
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    list(fastsum.follow(tmp_path / "log.jsonl", tmp_path / "state", once=True))
    stream = Stream.load(tmp_path / "state")
    assert (quoted(stream), len(stream), stream.skipped) == ({"second"}, 1, 3)


@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from("abc"), st.booleans()), max_size=12))
def test_edits_give_the_same_stream_however_they_are_batched(records):
    posts = named([f"version{letter} post{id}" for id, letter, _ in records], [id for id, _, _ in records])
    edits = [(id, position) for position, (id, _, is_edit) in enumerate(records) if is_edit]
    whole, pieces = Stream(), Stream()
    whole.update(posts, withdrawn=notices(*edits) if edits else None)
    for row, (id, _, is_edit) in enumerate(records):
        pieces.update(posts.slice(row, 1), withdrawn=notices((id, 0)) if is_edit else None)
    assert same_state(whole, pieces)
    newest = {str(id): posts["text"][position].as_py() for id, position in edits}
    stored = whole._engine.state()["pyramid"]["posts"].to_pylist()
    assert all(post["text"] == newest.get(post["id"], post["text"]) for post in stored)


def test_the_memory_for_edits_is_bounded(monkeypatch):
    monkeypatch.setattr(screening, "MAX_EDITS", 2)
    stream = Stream()
    for id in "123":
        stream.update([toot("second", 1, id)])
    assert (stream.update([toot("first", id=id) for id in "123"]) >= 0).tolist() == [True, False, False]
