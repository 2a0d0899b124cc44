"""Compressed files, zip archives and pipes, and what reading them leaves on the disk."""

import gzip
import io
import json
import os
import pickle
import tempfile
import threading
import zipfile
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.io.files import File
from fastsum.io.formats.archives import members

TEXTS = [f"Ferry {number} is late at the pier" for number in range(3000)]
LINES = "".join(json.dumps({"id": at, "text": text}) + "\n" for at, text in enumerate(TEXTS)).encode()


def texts_of(path):
    return fastsum.read(path)["text"].to_pylist()


def parquet_bytes(texts):
    sink = io.BytesIO()
    pq.write_table(pa.table({"text": texts}), sink)
    return sink.getvalue()


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_a_cut_off_gzip_file_gives_every_whole_line(save):
    packed = gzip.compress(LINES)
    for end in (len(packed) // 2, len(packed) - 3):
        whole_lines = zlib.decompressobj(31).decompress(packed[:end]).count(b"}")
        assert texts_of(save("cut.jsonl.gz", packed[:end])) == TEXTS[:whole_lines]


@pytest.mark.usefixtures("small_chunks")
def test_gzip_members_and_padding_are_one_file(save):
    pieces = [LINES[:1000], b"", LINES[1000:1001], LINES[1001:2000] + LINES[2000:].partition(b"\n")[0]]
    path = save("joined.jsonl.gz", b"".join(gzip.compress(piece) + bytes(at) for at, piece in enumerate(pieces)))
    assert texts_of(path) == TEXTS[: b"".join(pieces).count(b"}")]


def test_a_wrong_checksum_is_refused(save, tmp_path):
    packed = gzip.compress(LINES)
    with pytest.raises(fastsum.InputError, match="cannot decompress"):
        fastsum.read(save("wrong.jsonl.gz", packed[:-8] + bytes(4) + packed[-4:]))
    with zipfile.ZipFile(tmp_path / "wrong.zip", "w") as archive:
        archive.writestr("posts.jsonl", LINES)
    with pytest.raises(fastsum.InputError, match="CRC"):
        fastsum.read(save("wrong.zip", (tmp_path / "wrong.zip").read_bytes().replace(b"Ferry 2999", b"Merry 2999")))


def test_an_archives_members_leave_no_file(tmp_path, scratch):
    files = {"a.jsonl": LINES, "b.jsonl.gz": gzip.compress(LINES), "lang=en/c.parquet": parquet_bytes(TEXTS)}
    batches = fastsum.read_batches(zipped(tmp_path / "dump.zip", files))
    first = next(batches)
    assert not list(scratch.iterdir())
    assert pa.concat_tables([first, *batches])["text"].to_pylist() == 3 * TEXTS


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
@pytest.mark.parametrize("kind", ["jsonl", "parquet", "zip"])
def test_a_pipe_leaves_no_file(tmp_path, scratch, kind):
    archive = zipped(tmp_path / "dump.zip", {"posts.jsonl": LINES}).read_bytes()
    content = {"jsonl": LINES, "parquet": parquet_bytes(TEXTS), "zip": archive}[kind]
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_bytes, args=[content])
    writer.start()
    picks = fastsum.subset(pipe, k=5, method="random")
    writer.join()
    assert not list(scratch.iterdir())
    picks.write(tmp_path / "picks.jsonl")
    assert texts_of(tmp_path / "picks.jsonl") == [TEXTS[row] for row in sorted(picks.rows)]


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="counts the open files")
def test_members_hold_no_handles(tmp_path):
    files = {f"{at}.parquet": parquet_bytes([text]) for at, text in enumerate(TEXTS[:40])}
    files |= {f"more/{at}.txt": text for at, text in enumerate(TEXTS[40:80])}
    path = zipped(tmp_path / "many.zip", files)
    before = len(os.listdir("/dev/fd"))
    batches = fastsum.read_batches(path)
    first = next(batches)
    assert len(os.listdir("/dev/fd")) < before + 10
    assert pa.concat_tables([first, *batches])["text"].to_pylist() == TEXTS[:80]


def test_a_member_can_be_sent_to_a_worker(tmp_path):
    path = zipped(tmp_path / "dump.zip", {"posts.jsonl": LINES})
    sent = pickle.dumps(members(File(str(path)))[0])
    assert b"".join(pickle.loads(sent).chunks()) == LINES
    zipped(path, {"posts.jsonl": LINES[:50]})
    with pytest.raises(fastsum.InputError, match="has changed"):
        list(pickle.loads(sent).chunks())
