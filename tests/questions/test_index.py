import json
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.api.narrowing import narrow
from fastsum.corpus import index_file as container
from fastsum.corpus import indexing as building
from fastsum.corpus.scope import Scope

VERSION_1 = Path(__file__).with_name("version-1.index")
HEAD = struct.Struct("<8sIIQQ")


def use_all(path):
    """Read every block, and put the words through kernels."""
    corpus = fastsum.Corpus.load(path)
    scope = narrow(corpus, about='ferry OR #harbour OR "the bridge" OR is:retweet', since="1000w")
    corpus.save(path.with_name("copy.index"))
    return scope.hashes().tolist(), scope.documents().matrix.indices.tolist(), corpus.take(np.arange(len(corpus)))


def test_version_1_opens_whole():
    """Every later release must pass this with the file as it is."""
    corpus = fastsum.Corpus.load(VERSION_1)
    assert (len(corpus), len(corpus.shards), str(corpus.timezone)) == (6, 2, "Europe/London")
    assert corpus.names() == ["id", "text", "created_at", "user", "followers", "lang"]
    assert corpus.repeats.rows.tolist() == [5]
    (post,) = corpus.take(np.array([4])).to_pylist()
    assert post | {"created_at": post["created_at"].isoformat()} == {
        "id": "5",
        "text": "渡轮今天停航",
        "created_at": "2026-06-01T11:00:00+00:00",
        "user": "mei",
        "followers": 50,
        "retweets": None,
    }
    for about, rows in {"ferries": [0, 1], "#harbour": [0, 1], "is:retweet": [1], "$ABC": [3], "停航": [4]}.items():
        assert narrow(corpus, about=about).rows.tolist() == rows
    assert Scope(corpus).hashes().tolist() == Scope(fastsum.Corpus(fastsum.read(corpus))).hashes().tolist()
    assert fastsum.summarize(corpus, 2).total == 5
    with pytest.raises(fastsum.InputError, match=r"posts\.csv is gone"):
        corpus.column("lang")


def test_saving_and_building_write_the_same_index(posts, tmp_path):
    pq.write_table(posts, path := tmp_path / "posts.parquet")
    fastsum.Corpus(path).save(tmp_path / "saved")
    with fastsum.threads(1):
        fastsum.Corpus.index(path, tmp_path / "built")
    fastsum.Corpus.index(tmp_path / "built", tmp_path / "copied")
    assert use_all(tmp_path / "saved") == use_all(tmp_path / "built") == use_all(tmp_path / "copied")


@pytest.mark.parametrize("before", [1, 48])
def test_a_null_leaves_no_bytes_behind(tmp_path, before):
    texts, valid = pa.array(["b"] * (before - 1) + ["bus", "secret"]), np.arange(before + 1) < before
    valid = pa.py_buffer(np.packbits(valid, bitorder="little"))
    texts = pa.Array.from_buffers(pa.string(), len(texts), [valid, *texts.buffers()[1:]])
    fastsum.Corpus.index(pa.table({"text": texts}), path := tmp_path / "posts.index")
    assert b"sec" not in path.read_bytes()


@pytest.mark.parametrize("texts", [[], [None, ""], ["!"]], ids=str)
def test_an_index_of_no_words(tmp_path, texts):
    fastsum.Corpus(texts).save(tmp_path / "saved")
    for corpus in (fastsum.Corpus.load(tmp_path / "saved"), fastsum.Corpus.index(texts, tmp_path / "built")):
        assert fastsum.read(corpus) == fastsum.read(texts)
        assert len(fastsum.summarize(corpus)) == fastsum.summarize(corpus, about="bus #tag").total == 0


def test_an_index_is_never_written_over_an_input_or_in_part(posts, tmp_path, monkeypatch):
    pq.write_table(posts, path := tmp_path / "posts.parquet")
    loaded = fastsum.Corpus.index(path, index := tmp_path / "posts.index")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for write in (fastsum.Corpus(path).save, loaded.save, lambda target: fastsum.Corpus.index(tmp_path, target)):
        with pytest.raises(fastsum.InputError, match="is an input"):
            write(path)
    with pytest.raises(fastsum.InputError, match="is an input"):
        loaded.save(index)
    monkeypatch.setattr(building, "find_repeats", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fastsum.Corpus.index(posts.slice(100), index)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_question_reads_only_the_blocks_that_it_needs(posts, tmp_path):
    corpus = fastsum.Corpus.index(posts, tmp_path / "posts.index")
    checked = corpus._store.file._cached
    assert set(checked) == {("blanked", 0)}
    corpus.tokens(np.array([50]))
    corpus.take(np.array([199]), ["text"])
    assert set(checked) == {("blanked", 0), ("tokens", 1), ("text", 12)}


def test_blocks_that_were_let_go_are_read_again(posts, tmp_path, monkeypatch):
    monkeypatch.setattr(container, "MAX_CACHED_BYTES", 1000)
    assert fastsum.read(fastsum.Corpus.index(posts, tmp_path / "posts.index")) == fastsum.read(posts)


def test_an_index_that_is_overwritten_in_place_is_refused(posts, tmp_path):
    corpus = fastsum.Corpus.index(posts, path := tmp_path / "posts.index")
    fastsum.summarize(corpus, 1)
    os.truncate(path, 100)
    with pytest.raises(fastsum.InputError, match="overwritten since it was loaded"):
        fastsum.summarize(corpus, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "not an index"),
        (lambda data: b"text\nred bus\n", "not an index"),
        (lambda data: data[:20], "cut off"),
        (lambda data: data[:-1], "cut off after"),
        (lambda data: data[:8] + b"\0" + data[9:], "does not fit"),
        (lambda data: data[:8] + b"\3" + data[9:], "format 3, newer .* upgrade"),
        (lambda data: data.replace(b"ferry", b"fairy"), "checksum"),
    ],
)
def test_a_spoilt_file_is_refused_by_cause(tmp_path, change, message):
    (path := tmp_path / "posts.index").write_bytes(change(VERSION_1.read_bytes()))
    with pytest.raises(fastsum.InputError, match=message):
        use_all(path)


def test_what_is_no_file_or_not_alone_is_refused(tmp_path):
    with pytest.raises(fastsum.InputError, match="no such file"):
        fastsum.Corpus.load(tmp_path)
    with pytest.raises(fastsum.InputError, match="is an index"):
        fastsum.summarize([VERSION_1, VERSION_1])


@given(st.data())
def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path, data):
    (path := tmp_path / "posts.index").unlink(missing_ok=True)
    path.write_bytes(content := bytearray(VERSION_1.read_bytes()))
    expected = use_all(path)
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.unlink()
    path.write_bytes(content)
    try:
        assert use_all(path) == expected
    except fastsum.InputError as error:
        assert "posts.index" in str(error)  # noqa: PT017


def rewritten(path, change_block=lambda name, block: block, change_footer=lambda footer: footer):
    """The fixture, changed, with right checksums. This follows the manual's account of the format."""

    def append(block):
        content.extend(bytes(-len(content) % 64) + block)
        return [len(content) - len(block), len(block), zlib.crc32(block)]

    old, content = VERSION_1.read_bytes(), bytearray(HEAD.size)
    footer = json.loads(old[HEAD.unpack_from(old)[3] :])
    for name, (start, size, _) in footer["columns"].items():
        places = struct.iter_unpack("<3q", old[start : start + size])
        places = [append(change_block(name, old[at : at + length])) for at, length, _ in places]
        footer["columns"][name] = append(np.array(places, "<i8").tobytes())
    start, size, check = append(json.dumps(change_footer(footer)).encode())
    HEAD.pack_into(content, 0, b"\x89fsindex", 1, check, start, size)
    path.unlink(missing_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("tokens", lambda values: [[10**6]] * len(values)),
        ("tokens", lambda values: [[-1]] * len(values)),
        ("tokens", lambda values: values[1:]),
        ("tokens", lambda values: [None, *values[1:]]),
        ("tags", lambda values: [[99]] * len(values)),
        ("hash", lambda values: [-1] * len(values)),
        ("words", lambda values: values[:3]),
        ("words", lambda values: [*values[1:], ""]),
        ("repeats", lambda values: [6]),
        ("repeats", lambda values: [3, 2]),
        ("blanked", lambda values: [-1]),
        ("text", lambda values: values * 2),
    ],
)
def test_blocks_that_disagree_are_refused_before_a_kernel_sees_them(tmp_path, column, change):
    def change_block(name, block):
        if name != column:
            return block
        (values,), sink = pa.ipc.open_stream(block).read_all().columns, pa.BufferOutputStream()
        table = pa.table({name: pa.array(change(values.to_pylist()), values.type if len(values) else pa.int64())})
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return sink.getvalue().to_pybytes()

    assert use_all(rewritten(tmp_path / "posts.index"))
    with pytest.raises(fastsum.InputError, match=f"damaged, as (block . of its|its column) {column}"):
        use_all(rewritten(tmp_path / "posts.index", change_block))


@given(st.randoms(use_true_random=False))
def test_nonsense_with_right_checksums_is_answered_or_refused(tmp_path, random):
    def change_block(name, block):
        block = bytearray(block)
        if name == target:
            block[random.randrange(len(block))] = random.choice([0, 1, 8, 127, 128, 255])
        return bytes(block)

    def change_footer(footer):
        for facts in (footer, footer["input"], footer["input"]["files"][0], footer["columns"]):
            if target in facts:
                facts[target] = random.choice([None, -1, 0, 3, 2**40, 1e400, "x", "\0", [], [1, 2, 3], {"a": 1}])
        return footer

    target = random.choice(
        "tokens hash tags tag_names words text created_at user repeats withdrawn shard_posts text_posts timezone "  # noqa: SIM905
        "time_fault names folder input columns posts files options path size".split()
    )
    changes = random.choice([{"change_block": change_block}, {"change_footer": change_footer}])
    try:
        assert len(use_all(rewritten(tmp_path / "posts.index", **changes))[2]) == 6
    except fastsum.InputError as error:
        assert str(error)  # noqa: PT017


def test_version_2_opens_whole():
    """Every later release must pass this with the file as it is. It was made, and then added to."""
    corpus = fastsum.Corpus.load(VERSION_1.with_name("version-2.index"))
    assert (len(corpus), len(corpus.shards), str(corpus.timezone)) == (7, 2, "Europe/London")
    assert fastsum.read(corpus)["id"].to_pylist() == ["1", "2", "4", "5", "1", "6"]
    assert [part.tolist() for part in (corpus.blanked, *corpus.repeats)] == [[2], [5], [0]]
    assert corpus.withdrawn["id"].to_pylist() == ["3"]
    assert [corpus.shards[0].column(name)[1].as_py() for name in ("original", "account")] == ["1", "12"]
    for about, rows in {"ferries": [0, 1], "#harbour": [0, 1], "is:retweet": [1], "停航": [4]}.items():
        assert narrow(corpus, about=about).rows.tolist() == rows
    with pytest.raises(fastsum.InputError, match=r"monday\.jsonl is gone"):
        corpus.column("lang")
