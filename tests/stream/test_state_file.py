"""Saving and loading a stream."""

import struct
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import settings

import fastsum
from fastsum import InputError, Stream
from fastsum.stream import storage
from tests.stream.samples import TOPICS, dated, same_state, topic_texts

# Never to be written again: later releases must open them.
VERSION_1, VERSION_2, VERSION_3 = (Path(__file__).with_name(f"version-{number}.fastsum") for number in (1, 2, 3))


@pytest.fixture
def saved(tmp_path):
    stream = Stream()
    stream.update(topic_texts(8))
    stream.save(tmp_path / "state")
    return tmp_path / "state"


def test_saving_loading_and_going_on_equals_never_stopping(tmp_path, small_limits):
    posts, path = fastsum.datasets.generate(400), tmp_path / "state"
    steady, resumed = Stream(12, horizon="1h"), Stream(12, horizon="1h")
    expected = steady.update(posts)
    for start, stop in [(0, 0), (0, 50), (50, 128), (128, 333), (333, 400)]:
        assert resumed.update(posts.slice(start, stop - start)).tolist() == expected[start:stop].tolist()
        resumed.metadata["offset"] = stop
        resumed.save(path)
        resumed = Stream.load(path)
        assert resumed.metadata == {"offset": stop}
    assert same_state(steady, resumed)
    assert resumed.summary().to_arrow() == steady.summary().to_arrow()


def test_a_slice_is_saved_without_the_text_that_follows_it():
    posts = pa.table({"text": ["shown", "hidden"]})
    _, data = storage._encode(posts.slice(0, 1))
    assert b"shown" in bytes(data)
    assert b"hidden" not in bytes(data)


def test_a_file_of_version_1_opens_and_goes_on():
    stream = Stream.load(VERSION_1)
    assert (len(stream), stream.metadata) == (66_000, {"offset": 123})
    assert stream.update(dated(topic_texts(4), [6600] * 4)).tolist() == [0, 1, 2, 3]
    assert sorted(stream.clusters()["size"].to_pylist()) == [400, 16_401, 16_401, 16_401, 16_401]
    summary = stream.summary(5, method="tcv-rank")
    assert {text.rsplit(" ", 1)[0] for text in summary.texts} == {*TOPICS, "comet sighted over harbour"}
    assert summary.total == 66_004
    assert any("comet" in text for text in stream.timeline().to_arrow()["text"].to_pylist())


def test_a_file_of_version_3_opens_and_knows_its_retweets():
    stream = Stream.load(VERSION_3)
    assert sorted(stream.summary(9).to_arrow()["id"].to_pylist()) == ["2", "4", "5"]
    stream.update([], withdrawn=["1"])
    assert (len(stream), sorted(stream.summary(9).to_arrow()["id"].to_pylist())) == (3, ["4", "5"])


def test_a_file_of_version_2_opens_and_goes_on():
    stream = Stream.load(VERSION_2)
    assert (len(stream), stream.metadata, str(stream.timezone)) == (640, {"offset": 123}, "Europe/London")
    assert stream.update(dated(topic_texts(4), [6000] * 4)).tolist() == [0, 1, 2, 3]
    assert sorted(stream.clusters()["size"].to_pylist()) == [40, 151, 151, 151, 151]
    assert stream.summary(5).total == 644
    events = stream.timeline().to_arrow()
    assert (events["volume"].to_pylist(), "comet" in events["text"][0].as_py()) == ([40], True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "not a stream's state"),
        (lambda data: b'{"text": "hello"}', "not a stream's state"),
        (lambda data: data[:12], "cut off"),
        (lambda data: data[:-1], "cut off"),
        (lambda data: data + b"x", "checksum"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: data[:8] + struct.pack("<I", storage.VERSION + 1) + data[12:], "upgrade fastsum"),
    ],
)
def test_a_bad_file_is_refused_by_cause(saved, change, cause):
    saved.write_bytes(change(saved.read_bytes()))
    with pytest.raises(InputError, match=cause):
        Stream.load(saved)


def test_a_state_is_known_by_its_first_bytes(saved):
    assert Stream.is_state(saved)
    assert not any(map(Stream.is_state, [__file__, saved.parent, saved.with_name("missing"), "-"]))
    with pytest.raises(InputError, match="cannot read"):
        Stream.load(saved.with_name("missing"))


def test_a_failed_save_leaves_the_old_file(saved):
    stream, before = Stream.load(saved), saved.read_bytes()
    stream.metadata["key"] = object()
    with pytest.raises(InputError, match="JSON"):
        stream.save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def spoil(value, rng):
    """The same array or table with one thing wrong."""
    if isinstance(value, pa.Table):
        ways = [value.slice(1), pa.concat_tables([value, value]), value.drop_columns(value.column_names[0]), np.ones(3)]
        return ways[rng.integers(len(ways))]
    if rng.random() < 0.25 or not value.size:
        ways = [value[:-1], np.concatenate([value, value]), value[None], np.zeros(value.shape, np.uint8)]
        return ways[rng.integers(len(ways))]
    value = value.copy()
    target = value[rng.choice(value.dtype.names)] if value.dtype.names else value
    place = tuple(rng.choice(np.argwhere(target) if target.any() else np.argwhere(target == 0)))
    odd = [0, 1, -1, -2, target[place] + 1, 2**31 - 1, *([np.nan, np.inf, 1e-38] if target.dtype.kind == "f" else [])]
    target[place] = np.array(odd[rng.integers(len(odd))]).astype(target.dtype)
    return value


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_arrays_that_disagree_are_refused_or_harmless(small_limits, tmp_path):
    posts, stream, path = fastsum.datasets.generate(180), Stream(6), tmp_path / "state"
    stream.update(posts.slice(0, 110), withdrawn=posts["id"][100:103].to_pylist())
    _, header, state = storage.unpack(stream.__getstate__()[0], "")
    names, refused = [(part, name) for part in state for name in state[part]], 0
    for seed in range(turns := 2 * settings().max_examples):
        part, name = names[seed % len(names)]
        value = spoil(state[part][name], np.random.default_rng(seed))
        path.write_bytes(storage.pack(header, {**state, part: {**state[part], name: value}}))
        try:
            stream = Stream.load(path)
        except InputError as error:
            refused += "contents disagree" in str(error)
            continue
        stream.summary(), stream.summary(since="1h", method="tcv-rank"), stream.clusters(), stream.timeline()
        stream.resolve(stream.update(posts.slice(90)))
    assert refused > turns / 2


@pytest.mark.parametrize(
    "change",
    [
        {"max_clusters": 10**9},
        {"max_clusters": 2},
        {"max_clusters": "150"},
        {"tick": 0},
        {"tick": None},
        {"detail": 60},
        {"horizon": -1},
        {"beta": None},
        {"stop_words": 3},
        {"unknown": 1},
    ],
)
def test_settings_that_disagree_are_refused(saved, change):
    _, header, state = storage.unpack(saved.read_bytes(), "")
    saved.write_bytes(storage.pack({**header, "settings": header["settings"] | change}, state))
    with pytest.raises(InputError, match="contents disagree"):
        Stream.load(saved)
