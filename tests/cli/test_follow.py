import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

import fastsum
from fastsum.io import atomic_path
from fastsum.stream import tailing
from fastsum.stream.tailing import Tail


def lines_of(posts):
    return [json.dumps(post, default=str) + "\n" for post in posts.to_pylist()]


def append(path, *lines):
    with open(path, "a", encoding="utf-8") as file:
        file.writelines(lines)


def texts(tail):
    return tail.read(0)["text"].to_pylist()


def saved(state="s"):
    return len(fastsum.Stream.load(state)) if os.path.exists(state) else 0


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_stopping_and_going_on_equals_one_run(cli):
    lines = lines_of(fastsum.datasets.generate(2500))
    append("log.jsonl", *lines[:1200], lines[1200][:30])
    first = cli("follow log.jsonl --state s --once --every 1h --format json")
    assert "unfinished" in first.notes[-1]
    append("log.jsonl", lines[1200][30:], *lines[1201:])
    os.rename("log.jsonl", "moved.jsonl")
    second = cli("follow moved.jsonl --state s --once --every 1h --format json")
    assert second.notes[::2] == ["Going on from line 1,201 of moved.jsonl.", "Saved 2,500 posts, 1,300 new, to s."]
    whole = fastsum.Stream()
    whole.update("moved.jsonl")
    assert fastsum.Stream.load("s").clusters() == whole.clusters()
    at_once = cli("follow moved.jsonl --state other --once --every 1h --format json")
    assert first.out + second.out == at_once.out != ""
    assert cli("follow moved.jsonl --state s --once --every 1h").out == ""


def test_a_csv_record_is_not_cut_by_a_restart(cli):
    append("log.csv", 'id,text\n1,fire\n2,"rain\n')
    with closing(Tail("log.csv", [])) as tail:
        assert texts(tail) == ["fire"]
    append("log.csv", 'and wind"\n3,snow\n')
    with closing(Tail("log.csv", tail.marks)) as tail:
        assert texts(tail) == ["rain\nand wind", "snow"]


def test_rotation_and_truncation_lose_nothing(cli):
    append("log.jsonl", '{"text": "one"}\n')
    with closing(Tail("log.jsonl", [])) as tail:
        assert texts(tail) == ["one"]
        append("log.jsonl", '{"text": "two"}')
        os.rename("log.jsonl", "old.jsonl")
        assert texts(tail) == ["two"]
        append("old.jsonl", '\n{"text": "three"}\n')
        append("log.jsonl", '{"text": "four"}\n')
        assert texts(tail) + texts(tail) == ["three", "four"]
        Path("log.jsonl").write_text('{"text": "five, which is longer"}\n')
        assert texts(tail) + texts(tail) == ["five, which is longer"]
    with closing(Tail("old.jsonl", tail.marks)) as tail:
        assert texts(tail) == []


def test_a_pipe_of_posts_without_times(cli, monkeypatch):
    reader, writer = os.pipe()
    os.write(writer, b"fire downtown\nrain later")
    os.close(writer)
    with open(reader) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        warning, done = cli("follow --state s").notes
    assert ("no times" in warning, done) == (True, "Saved 2 posts, 2 new, to s.")


def test_a_second_writer_is_refused_and_stop_saves(cli):
    append("log.txt", "fire downtown\n")
    stop = threading.Event()
    first = threading.Thread(target=lambda: list(fastsum.follow("log.txt", "s", checkpoint=0, stop=stop)))
    first.start()
    try:
        wait_for(saved)
        assert "another process is writing s" in cli("follow log.txt --state s").notes[-1]
    finally:
        stop.set()
        first.join()
    assert saved() == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("follow . --state s", "folder"),
        ("follow missing --state s", "No such file"),
        ("follow whole.json --state s", "one JSON document"),
        ("follow long.txt --state s --checkpoint -1", "not negative"),
        ("follow long.txt --state s --every 7m", "every"),
        ("follow long.txt --state tweets.parquet", "tweets.parquet"),
    ],
)
def test_refusals_leave_no_state(cli, line, cause):
    append("long.txt", "x" * 20)
    append("whole.json", '[\n {\n "a')
    assert cause in cli(f"{line} --once").notes[-1]
    assert not os.path.exists("s")


@pytest.mark.compiled
def test_signals_save_and_a_kill_loses_nothing(cli):
    lines = lines_of(fastsum.datasets.generate(300))
    command = [sys.executable, "-m", "fastsum", "follow", "log.jsonl", "--state", "s", "--checkpoint", "0"]
    for turn, ending in enumerate((signal.SIGKILL, signal.SIGTERM, signal.SIGINT)):
        append("log.jsonl", *lines[100 * turn :][:50])
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            try:
                wait_for(lambda turn=turn: saved() == 100 * turn + 50)
                append("log.jsonl", *lines[100 * turn + 50 :][:50])
            finally:
                process.send_signal(ending)
            assert (b"Saved" in process.stderr.read()) == (ending != signal.SIGKILL)
    cli("follow log.jsonl --state s --once")
    assert saved() == 300


def talk(start, seconds, posts, about=""):
    times = (1_700_000_000 + start + seconds * turn // posts for turn in range(posts))
    words = (f"chat{turn * 7 % 53} chat{turn * 11 % 47} chat{turn % 43} {about}" for turn in range(posts))
    return [{"text": text, "created_at": time} for text, time in zip(words, times, strict=True)]


def add(path, *groups):
    posts = sorted((post for group in groups for post in group), key=lambda post: post["created_at"])
    append(path, *(json.dumps(post) + "\n" for post in posts))


def test_an_old_stream_tells_events_as_promptly_as_a_new_one(cli):
    add("log.jsonl", talk(-30 * 86_400, 30 * 86_400, 600))
    assert cli("follow log.jsonl --state s --once").out == ""
    add("log.jsonl", talk(0, 1500, 750), talk(1200, 60, 80, "the quake was in Lisbon"))
    done = cli("follow log.jsonl --state s --once")
    assert "quake" in done.out
    assert "windows of 30 seconds" in " ".join(done.notes)


def test_sumblr_s_detectors_tell_each_window_once(cli):
    told = []
    for start in (0, 600, 1200, 1210):
        add(
            "log.jsonl",
            talk(start, 10 if start > 1000 else 600, 2 if start > 1000 else 20),
            talk(start + 400, 20, 30 * (start < 1000)),
        )
        told += cli("follow log.jsonl --state s --once --detector volume --every 30s --format json").out.splitlines()
    times = [json.loads(line)["time"] for line in told]
    assert len(set(times)) == len(times) >= 2


def test_a_time_that_cannot_be_read_does_not_stop_a_stream(cli):
    add("log.jsonl", talk(0, 60, 5))
    cli("follow log.jsonl --state s --once")
    append("log.jsonl", '{"text": "hello", "created_at": "yesterday"}\n')
    assert "yesterday" in " ".join(cli("follow log.jsonl --state s --once").notes)
    assert saved() == 6


def test_a_greeting_does_not_make_json_plain_text(cli):
    append("log", "Connected to the stream...\n")
    with closing(Tail("log", [])) as tail:
        texts(tail)
        append("log", '{"text": "fire"}\n')
        assert texts(tail) == ["fire"]


def test_a_file_rotated_between_runs_is_read_to_its_end(cli):
    append("log.txt", "one fire\n")
    cli("follow log.txt --state s --once")
    append("log.txt", "two fires\n")
    os.rename("log.txt", "log.txt.1")
    append("log.txt")
    cli("follow log.txt --state s --once")
    append("log.txt", "three fires\n")
    for _ in range(2):
        cli("follow log.txt --state s --once")
        assert saved() == 3


def test_a_named_pipe_without_a_writer_can_be_stopped(cli):
    os.mkfifo("pipe")
    with closing(Tail("pipe", [])) as tail:
        assert texts(tail) == []


def test_events_that_were_not_taken_wait_for_the_next_run(cli):
    add("log.jsonl", talk(0, 2400, 1200), talk(900, 60, 80, "a quake in Lisbon"), talk(1800, 60, 80, "an eclipse now"))
    with closing(fastsum.follow("log.jsonl", "s", once=True)) as events:
        assert "quake" in next(events)["text"]
    assert "eclipse" in cli("follow log.jsonl --state s --once").out


def test_ambiguous_dates_stop_only_a_new_stream(cli):
    odd = '{"text": "hello", "created_at": "01/02/2020 10:00"}\n'
    append("new.jsonl", odd)
    assert "--time-format" in cli("follow new.jsonl --state s --once").notes[-1]
    add("log.jsonl", talk(0, 60, 5))
    cli("follow log.jsonl --state s --once")
    append("log.jsonl", odd)
    assert (cli("follow log.jsonl --state s --once").status, saved()) == (0, 6)


def test_a_state_under_the_home_folder_is_kept(cli, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    for count, name in enumerate(["one.txt", "two.txt"], 1):
        append(name, f"fire in {name}\n")
        cli(f"follow ~/{name} --state=~/s --once")
        assert saved() == count


@pytest.mark.parametrize("state", ["s[1]", "s" * 60])
def test_the_temporary_file_of_a_killed_save_is_removed(cli, state, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)  # as on the systems where such a file has a name
    saves = [atomic_path(name) for name in (state, f"x{state}")]
    own, other = (save.__enter__() for save in saves)
    assert own.stat().st_mode & 0o777 == 0o600
    append("log.txt", "fire\n")
    cli(f"follow log.txt --state {state} --once")
    assert (own.exists(), other.exists()) == (False, True)


@pytest.mark.parametrize(
    ("seconds", "warns"),
    [
        (range(40, 0, -1), True),
        ([*range(90_000, 90_020), *range(20)], True),
        ([second + 7 * (second % 3) for second in range(40)], False),
        ([*range(20), 10**9, *range(20, 40)], False),
    ],
)
def test_follow_warns_as_soon_as_its_input_runs_backwards(cli, monkeypatch, seconds, warns):
    monkeypatch.setattr(tailing, "CHUNK", 200)
    append("log.jsonl", *(json.dumps({"text": "fire", "created_at": 1_700_000_000 + s}) + "\n" for s in seconds))
    assert sum("backwards" in note for note in cli("follow log.jsonl --state s --once").notes) == warns


def test_a_dump_that_overlaps_the_last_counts_once(cli):
    lines = lines_of(fastsum.datasets.generate(30))
    append("one.jsonl", *lines[:20])
    append("two.jsonl", *lines[10:])
    cli("follow one.jsonl --state s --once")
    assert "Passed over 10 posts" in cli("follow two.jsonl --state s --once").notes[-2]
    assert saved() == 30


@pytest.mark.parametrize("saved", [[], {"marks": [[-1, 0, ""]]}, {"marks": [[1]]}, {"marks": [[1, 1, "", "ab"]]}])
def test_a_saved_place_that_is_none_is_refused(cli, saved):
    stream = fastsum.Stream()
    stream.metadata["follow"] = saved
    stream.save("s")
    append("log.txt", "fire\n")
    assert "damaged" in cli("follow log.txt --state s --once").notes[-1]


def commit(operation, key, second, text=None):
    """A line of Bluesky's Jetstream."""
    change = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": key}
    if text:
        change["record"] = {"$type": "app.bsky.feed.post", "text": text}
    return (
        json.dumps(
            {"did": "did:plc:a", "time_us": (1_700_000_000 + second) * 10**6, "kind": "commit", "commit": change}
        )
        + "\n"
    )


@pytest.mark.parametrize("way", ["one run", "a run a line", "one file", "two files"])
def test_deleted_and_replaced_posts_are_not_quoted(cli, way):
    lines = [
        commit("create", "a", 0, "ferry cancelled tonite"),
        commit("create", "b", 1, "secret telephone number"),
        commit("create", "c", 2, "bakery opens Friday"),
        commit("update", "a", 3, "ferry cancelled tonight"),
        commit("delete", "b", 4),
    ]
    stream = fastsum.Stream()
    cuts = {"a run a line": range(6), "two files": (0, 3, 5)}.get(way, (0, 5))
    for start, stop in pairwise(cuts):
        append(name := f"{start}.jsonl" if "file" in way else "log.jsonl", *lines[start:stop])
        if "file" in way:
            stream.update(name)
            stream.save("s")
        else:
            assert cli(f"follow {name} --state s --once").status == 0
    assert sorted(fastsum.Stream.load("s").summary().texts) == ["bakery opens Friday", "ferry cancelled tonight"]
    assert cli("report s -o page.html").status == 0
    page = Path("page.html").read_text("utf-8")
    assert ("tonight" in page, "tonite" in page, "telephone" in page) == (True, False, False)


def test_a_post_over_the_limit_or_a_run_of_nuls_stops_nothing(cli):
    for count, odd in enumerate(
        [json.dumps({"text": "x" * 2_000_000}) + "\n", "\0" * 5000, '{"text": "cut' + "\0" * 99], 1
    ):
        append("log.jsonl", odd, json.dumps({"text": f"fire {count}"}) + "\n")
        done = cli("follow log.jsonl --state s --once")
        assert (done.status, saved(), "skipped" in " ".join(done.notes)) == (0, count, True)


def test_events_are_told_in_the_stream_s_time_zone(cli):
    add("log.jsonl", talk(0, 2400, 1200), talk(900, 60, 80, "a quake in Lisbon"))
    event, *_ = fastsum.follow("log.jsonl", "s", once=True, timezone="Asia/Tokyo")
    assert (event["time"].hour, str(fastsum.Stream.load("s").timezone)) == (7, "Asia/Tokyo")
