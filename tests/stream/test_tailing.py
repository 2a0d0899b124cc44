"""Reading a log on from a saved place, whatever has happened to it."""

import gzip
import json
import lzma
import os
import random
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from fastsum.stream import tailing
from fastsum.stream.places import Bookmark
from fastsum.stream.tailing import Tail

LOG = Path("log.jsonl")


def lines(*numbers):
    return "".join(json.dumps({"text": f"post {number}"}) + "\n" for number in numbers).encode()


def append(data, path=LOG):
    with open(path, "ab") as file:
        file.write(data)


def drain(tail):
    numbers = []
    while True:
        numbers += [int(text.split()[-1]) for text in tail.read(0)["text"].to_pylist()]
        if tail.at_end:
            return numbers


@pytest.fixture
def run(tmp_path, monkeypatch, caplog):
    """Reads on from where the last call stopped. Returns the posts' numbers and the warnings."""
    monkeypatch.chdir(tmp_path)
    marks = []

    def call(path=LOG):
        caplog.clear()
        with closing(Tail(str(path), marks)) as tail:
            numbers = drain(tail)
        marks[:] = map(Bookmark.from_json, json.loads(json.dumps(tail.marks)))
        return numbers, [record.message for record in caplog.records if record.levelname == "WARNING"]

    return call


@pytest.mark.parametrize(
    "names",
    [
        ["log.jsonl.11", "log.jsonl.10", "log.jsonl.9", "log.jsonl.1"],
        ["log.jsonl.4.gz", "log.jsonl.3.gz", "log.jsonl.2.xz", "log.jsonl.1"],
        ["log.jsonl-20231231", "log.jsonl-20240101.gz", "log.jsonl-20240102.gz", "log.jsonl-20240103.gz"],
        ["log.2024-01-09.jsonl", "log.2024-01-10.jsonl.gz", "log.2024-01-11.jsonl", "log.2024-02-01.jsonl"],
    ],
)
def test_every_rotated_file_from_the_saved_place_on_is_read_in_order(run, names):
    def rotate(name):
        pack = {".gz": gzip.compress, ".xz": lzma.compress}.get(Path(name).suffix, bytes)
        Path(name).write_bytes(pack(LOG.read_bytes()))
        LOG.unlink()

    append(lines(0))
    rotate(names[0])
    append(lines(1))
    assert run() == ([1], [])
    for number, name in enumerate(names[1:], 2):
        append(lines(number))
        rotate(name)
    append(lines(98), "log.jsonl.notes")
    append(lines(99), "log_other.jsonl")
    assert run() == ([2, 3, 4], [])
    append(lines(5))
    assert run() == ([5], [])
    assert run() == ([], [])


@pytest.mark.parametrize("name", ["log.jsonl.1", "log.jsonl.old"])
def test_a_harmless_rotation_is_quiet(run, name):
    append(lines(1))
    run()
    LOG.rename(name)
    append(lines(2))
    assert run() == ([2], [])


def test_a_place_that_is_in_no_file_is_reported_and_the_rest_is_read(run):
    append(lines(1))
    run()
    LOG.write_bytes(lines(4))
    append(lines(3), "log.jsonl.1")
    os.utime("log.jsonl.1", (4e9, 4e9))
    numbers, (warning,) = run()
    assert (numbers, warning.startswith("Posts may be missing")) == ([3, 4], True)
    append(lines(5), "another.jsonl")
    assert run("another.jsonl") == ([5], [])


def test_a_compressed_file_that_is_cut_off_gives_what_it_has(run):
    append(lines(1))
    run()
    append(gzip.compress(lines(1, 2))[:-6], "log.jsonl.1.gz")
    LOG.write_bytes(lines(3))
    numbers, warnings = run()
    assert (numbers, "may be missing" in warnings[0]) == ([2, 3], True)


@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data.replace(lines(2), b""),
        lambda data: data.replace(b"post 97", b"the post 97"),
        lambda data: data.replace(lines(99), b""),
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data[len(lines(*range(70))) :],
    ],
)
def test_a_file_edited_in_place_goes_on_after_the_same_lines(run, edit):
    append(lines(*range(100)))
    run()
    shutil.copy(LOG, "log.jsonl.bak")
    LOG.write_bytes(edit(LOG.read_bytes()) + lines(100))
    assert run() == ([100], [])


def test_copytruncate_loses_nothing_and_its_nuls_stop_nothing(run, monkeypatch):
    monkeypatch.setattr(tailing, "LONGEST_RECORD", 5000)
    monkeypatch.setattr(tailing, "CHUNK", 3000)
    monkeypatch.setattr(tailing, "_HEAD_BYTES", 1000)
    append(lines(1))
    with closing(Tail(str(LOG), [])) as tail:
        assert (drain(tail), run()[0]) == ([1], [1])
        append(lines(1, 2), "log.jsonl.1")
        LOG.write_bytes(bytes(20_000) + lines(3))
        assert drain(tail) == [2, 3]
    numbers, (warning,) = run()
    assert (numbers, "NUL" in warning) == ([2, 3], True)
    append(lines(4))
    assert run() == ([4], [])


@pytest.mark.parametrize("length", [5500, 20_000])
def test_a_line_over_the_limit_is_skipped_and_reported_once(run, monkeypatch, length):
    monkeypatch.setattr(tailing, "LONGEST_RECORD", 5000)
    monkeypatch.setattr(tailing, "CHUNK", 3000)
    append(lines(1) + b'{"text": "' + b"x" * length)
    assert run() == ([1], [])
    append(b'"}\n' + lines(2))
    numbers, (warning,) = run()
    assert (numbers, "line 2: skipped" in warning) == ([2], True)
    append(lines(3))
    assert run() == ([3], [])


def logrotate(copies, delays):
    for number in range(30, 0, -1):
        for old in Path().glob(f"{LOG}.{number}"), Path().glob(f"{LOG}.{number}.gz"):
            for path in list(old):
                path.rename(path.name.replace(f".{number}", f".{number + 1}"))
    (shutil.copy if copies else os.rename)(LOG, f"{LOG}.1")
    LOG.write_bytes(b"")
    if (plain := Path(f"{LOG}.{1 + delays}")).exists():
        Path(f"{plain}.gz").write_bytes(gzip.compress(plain.read_bytes()))
        plain.unlink()


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_writing_rotating_reading_and_restarting_loses_nothing(run, caplog, seed):
    append(lines(0))
    tail, count = Tail(str(LOG), []), 1
    numbers = drain(tail)
    for action in random.Random(seed).choices(["write", "rotate", "read", "restart"], [4, 3, 2, 1], k=25):
        if action == "write":
            append(lines(count))
            count += 1
        elif action == "rotate":
            logrotate(copies=seed % 2, delays=seed % 4 > 1)
        else:
            if action == "restart":
                tail.close()
                tail = Tail(str(LOG), tail.marks)
            numbers += [int(text.split()[-1]) for text in tail.read(0)["text"].to_pylist()]
    append(lines(count))
    with closing(tail):
        assert numbers + drain(tail) == list(range(count + 1))
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == []


@pytest.mark.parametrize("name", ["log.csv", "log"])
@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("start", ["", "id;text;visibility\n", "\0" * 99])
def test_a_truncated_csv_keeps_its_header(run, name, copied, start):
    log = Path(name)
    log.write_text("id;text;visibility\n1;post 1;public\n")
    with closing(Tail(name, [])) as tail:
        assert (drain(tail), run(log)[0]) == ([1], [1])
        for number in (2, 3):
            if copied:
                shutil.copy(log, f"{name}-2024010{number}")
            log.write_text(f"{start}{number};post {number};public\n9{number};post 9;direct\n")
            assert (drain(tail), run(log)[0]) == ([number], [number])
        append(b"id;text;visibility\n\xef\xbb\xbfid;text;visibility\n4;post 4;public\n", log)
        assert (drain(tail), run(log)[0]) == ([4], [4])


@pytest.mark.parametrize("after", [b"text,id\npost 2,7\n", b"body,lang,key\npost 2,en,7\n", lines(2)])
def test_a_new_header_or_format_replaces_the_old(run, after):
    log = Path("log.csv")
    log.write_text("id,text\n1,post 1\n")
    assert run(log)[0] == [1]
    log.write_bytes(after)
    assert run(log)[0] == [2]


def test_a_mark_saved_without_a_header_learns_it(run):
    Path("log.csv").write_text("id,text\n1,post 1\n")
    with closing(Tail("log.csv", [])) as tail:
        drain(tail)
    with closing(Tail("log.csv", [Bookmark.from_json(list(tail.marks[0][:6]))])) as tail:
        Path("log.csv").write_text("2,post 2\n")
        assert drain(tail) == [2]
