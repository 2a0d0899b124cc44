"""Saving and loading a stream."""

import struct
from pathlib import Path

import pytest

import fastsum
from fastsum import InputError, Stream
from tests.stream.samples import TOPICS, dated, same_state, topic_texts

# Written by the first release, and never to be written again: later releases must open it.
VERSION_1 = Path(__file__).with_name("version-1.fastsum")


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


def test_a_file_of_version_1_opens_and_goes_on():
    stream = Stream.load(VERSION_1)
    assert (len(stream), stream.metadata) == (66_000, {"offset": 123})
    assert stream.update(dated(topic_texts(4), [6600] * 4)).tolist() == [0, 1, 2, 3]
    assert sorted(stream.clusters()["size"].to_pylist()) == [400, 16_401, 16_401, 16_401, 16_401]
    summary = stream.summary(5, method="tcv-rank")
    assert {text.rsplit(" ", 1)[0] for text in summary.texts} == {*TOPICS, "comet sighted over harbour"}
    assert summary.total == 66_004
    assert any("comet" in text for text in stream.timeline().to_arrow()["text"].to_pylist())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "not a stream's state"),
        (lambda data: b'{"text": "hello"}', "not a stream's state"),
        (lambda data: data[:12], "cut off"),
        (lambda data: data[:-1], "cut off"),
        (lambda data: data + b"x", "checksum"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: data[:8] + struct.pack("<I", 3) + data[12:], "upgrade fastsum"),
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
