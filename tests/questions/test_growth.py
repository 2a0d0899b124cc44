"""Adding to an index, and an index that is older than its input."""

import gzip
import json
import logging
import os
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastsum
from fastsum import Corpus, InputError
from fastsum.cli import run
from fastsum.corpus import growth, index_file
from fastsum.corpus.scope import Scope


def tweet(number, text=None, user=7, **more):
    author = {"id_str": str(user), "screen_name": f"user{user}"}
    return {"id_str": str(number), "text": text or f"Bus {number} is late #line{number}", "user": author, **more}


def deletion(number):
    return {"delete": {"status": {"id_str": str(number)}}}


def append(path, records):
    with (gzip.open if path.suffix == ".gz" else open)(path, "at") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def ids(posts):
    return [int(id) for id in fastsum.read(posts)["id"].to_pylist()]


@pytest.fixture
def index(tmp_path):
    """Two full shards, and a third with room."""
    Corpus.index(append(tmp_path / "old.jsonl", map(tweet, range(100, 200))), path := tmp_path / "posts.index")
    return path


@settings(max_examples=settings().max_examples // 8)
@given(st.lists(st.integers(0, 200), max_size=4))
def test_an_index_that_has_grown_is_that_of_all_its_posts(posts, tmp_path, cuts):
    both = pa.concat_tables([posts, posts.slice(30, 40)])
    edges = [0, *sorted(cuts), len(both)]
    grown = Corpus.index(both[: edges[1]], path := tmp_path / "grown.index")
    for start, stop in pairwise(edges[1:]):
        grown = Corpus.index(both[start:stop], path, add=True)
    whole = Corpus(both)
    assert (fastsum.read(grown), grown.words) == (fastsum.read(whole), whole.words)
    assert [part.tolist() for part in (*grown.tokens(), *grown.repeats)] == [
        part.tolist() for part in (*whole.tokens(), *whole.repeats)
    ]
    assert Scope(grown).hashes().tolist() == Scope(whole).hashes().tolist()
    assert fastsum.subset(grown, k=5, about="#transit").texts == fastsum.subset(whole, k=5, about="#transit").texts


def test_new_notices_erase_old_posts_and_their_retweets(tmp_path):
    secret = tweet(5, "My landlord is called Zebulon #rent")
    old = [secret, *map(tweet, range(100, 200)), tweet(6, "RT", retweeted_status=secret), tweet(8, "Gone too", user=9)]
    Corpus.index(append(tmp_path / "old.jsonl", old), path := tmp_path / "posts.index")
    new = [deletion(5), {"user_delete": {"id": 9}}, tweet(200)]
    corpus = Corpus.index(append(tmp_path / "new.jsonl", new), path, add=True)
    assert ids(corpus) == list(range(100, 201))
    assert b"Zebulon" not in path.read_bytes()
    assert [fastsum.summarize(corpus, about=search).total for search in ("zebulon", "#rent", "bus")] == [0, 0, 101]
    picks = fastsum.subset(corpus, 1, where={"user.id_str": "7"})
    assert sorted(picks.rows) == [*range(1, 101), 103]  # the old rows keep their numbers
    fastsum.topics(corpus).write(tmp_path / "labelled.jsonl")
    assert ids(tmp_path / "labelled.jsonl") == list(range(100, 201))


def test_old_notices_hold_for_new_posts(tmp_path):
    Corpus.index(append(tmp_path / "old.jsonl", [tweet(1), deletion(2)]), path := tmp_path / "posts.index")
    Corpus.index(append(tmp_path / "new.jsonl", [tweet(2, "Zebulon"), tweet(3)]), path, add=True)
    assert ids(path) == [1, 3]
    assert b"ebulon" not in path.read_bytes()


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_only_the_newest_version_of_an_edited_post_stays(tmp_path, order):
    edits = [None, "2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"]
    for turn, version in enumerate(order):
        toot = {"id": "1", "content": f"version {version}", "account": {"acct": "ann"}, "edited_at": edits[version]}
        corpus = Corpus.index(append(tmp_path / f"{turn}.jsonl", [toot]), tmp_path / "posts.index", add=turn > 0)
    assert fastsum.read(corpus)["text"].to_pylist() == ["version 2"]


@pytest.mark.parametrize("name", ["log.jsonl", "log.jsonl.gz"])
def test_an_index_says_that_it_is_old_and_the_command_that_it_gives_cures_that(tmp_path, caplog, name):
    (folder := tmp_path / "my dump").mkdir()
    Corpus.index(append(folder / name, [tweet(1), tweet(2)]).parent, path := tmp_path / "posts.index")
    assert not Corpus.load(path).notes
    append(folder / name, [deletion(1), tweet(3)])
    append(folder / "more.jsonl", [tweet(4)])
    assert "older than its input" in fastsum.summarize(path).notes[0]
    assert run(shlex.split(caplog.messages[-1].partition(" with: fastsum ")[2])) == 0
    caplog.clear()
    assert (ids(path), len(Corpus.load(path)), caplog.messages) == ([2, 3, 4], 4, [])
    fastsum.subset(path, 1).write(tmp_path / "out.jsonl")
    assert ids(tmp_path / "out.jsonl") == [2, 3, 4]


def test_a_file_that_has_grown_is_read_on_with_the_options_that_it_had(tmp_path, caplog):
    caplog.set_level(logging.INFO, "fastsum")
    (file := tmp_path / "posts.csv").write_bytes('said,other\ncafé,a\n"thé'.encode("cp1252"))
    Corpus.index(file, path := tmp_path / "posts.index", text="said", encoding="cp1252")
    file.write_bytes(file.read_bytes() + ' vert",b\ncafé,c\n'.encode("cp1252"))
    for _ in range(2):
        corpus = Corpus.index(file, path, add=True)
        assert fastsum.read(corpus)["text"].to_pylist() == ["café", "thé vert", "café"]
        assert corpus.column("other").to_pylist() == ["a", "b", "c"]
    assert "has all these posts already" in caplog.messages[-1]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_log_that_is_indexed_after_every_few_bytes_loses_no_post(tmp_path, indent):
    first, *others = (json.dumps(tweet(number), indent=indent) + "\n" for number in range(6))
    (log := tmp_path / "log.json").write_text(first)
    Corpus.index(log, path := tmp_path / "posts.index")
    rest = "".join(others)
    for start in range(0, len(rest), 70):
        with log.open("a") as file:
            file.write(rest[start : start + 70])
        Corpus.index(log, path, add=True)
    assert ids(path) == list(range(6))


@pytest.mark.parametrize("name", ["log.txt", "log.csv"])
@pytest.mark.parametrize("step", [1, 4, 11])
def test_a_half_written_line_is_replaced_by_the_whole_one(tmp_path, name, step):
    header, line = ("id,text,retweets\n", "{0}1,Bus {0} is late,{0}50\n") if "csv" in name else ("", "Bus {0} läte\n")
    (folder := tmp_path / "logs").mkdir()
    (log := folder / name).write_text(header + line.format(1) + line.format(2)[:-2])
    (folder / f"other-{name}").write_text(header + line.format(8) + line.format(9).strip())
    Corpus.index(folder, path := tmp_path / "posts.index")
    rest = (line.format(2)[-2:] + line.format(3)).encode()
    for start in range(0, len(rest), step):
        with log.open("ab") as file:
            file.write(rest[start : start + step])
        corpus = Corpus.index(folder, path, add=True)
    assert fastsum.read(corpus).sort_by("text") == fastsum.read(folder).sort_by("text")
    fastsum.search(corpus).write(out := tmp_path / f"out-{name}.csv")
    assert fastsum.read(out).sort_by("text") == fastsum.read(folder).sort_by("text")


def test_a_line_that_was_cut_between_two_quotation_marks(tmp_path):
    (log := tmp_path / "log.csv").write_text('id,text\n1,Bus 1\n2,"Bus ""2""')
    Corpus.index(log, path := tmp_path / "posts.index")
    log.write_text('id,text\n1,Bus 1\n2,"Bus ""2"" is late"\n')
    assert fastsum.read(Corpus.index(log, path, add=True))["text"].to_pylist() == ["Bus 1", 'Bus "2" is late']


def test_a_last_line_that_lacked_only_its_end_keeps_its_row(tmp_path):
    (log := tmp_path / "log.txt").write_text("Bus 1 is late\nBus 2")
    Corpus.index(log, path := tmp_path / "posts.index")
    log.write_text("Bus 1 is late\nBus 2\nBus 2 is late\n")
    assert Corpus.index(log, path, add=True).column("text").to_pylist() == ["Bus 1 is late", "Bus 2", "Bus 2 is late"]


def test_a_file_that_was_rewritten_or_only_touched(index, tmp_path, caplog):
    os.utime(old := tmp_path / "old.jsonl", (1, 1))
    with pytest.raises(InputError, match="may hold the same posts"):
        Corpus.index(old, index, add=True)
    old.unlink()
    assert not Corpus.load(index).notes
    append(old, [tweet(199), tweet(200)])
    assert Corpus.load(index).notes
    assert "make the index again" in caplog.text
    assert fastsum.summarize(Corpus.index(old, index, add=True), 1).total == 101


def test_an_addition_reads_only_the_last_shard_and_does_not_let_the_file_swell(index, tmp_path, monkeypatch):
    read, block = set(), index_file.Blocks.block
    with monkeypatch.context() as patch:
        patch.setattr(index_file.Blocks, "block", lambda self, *at: read.add(at[:2]) or block(self, *at))
        Corpus.index(append(tmp_path / "200.jsonl", [tweet(200)]), index, add=True)
    assert {number for name, number in read if name in ("id", "tokens", "user")} == {2}
    for number in range(201, 240):
        Corpus.index(append(tmp_path / f"{number}.jsonl", [tweet(number), deletion(number - 100)]), index, add=True)
    Corpus.load(index).save(tmp_path / "packed.index")
    assert index.stat().st_size < 4 * (tmp_path / "packed.index").stat().st_size


def test_a_failed_addition_changes_nothing(index, tmp_path, monkeypatch):
    before = index.read_bytes()
    monkeypatch.setattr(growth, "add_repeats", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        Corpus.index(append(tmp_path / "new.jsonl", [deletion(100), tweet(200)]), index, add=True)
    assert index.read_bytes() == before


KILLED = """
import os, sys, fastsum
from fastsum.corpus import index_file
from fastsum.io import spools
spools.MAX_BYTES_IN_MEMORY = 0
index_file.IndexWriter.commit = lambda *_, **__: os.kill(os.getpid(), 9)
fastsum.Corpus.index("-", sys.argv[1], add=os.path.exists(sys.argv[1]))
"""


@pytest.mark.compiled
@pytest.mark.parametrize("name", ["posts.index", "another.index"])
def test_a_killed_run_leaves_the_index_as_it_was_and_nothing_else(index, tmp_path, name):
    lines = append(tmp_path / "new.jsonl", [deletion(100), tweet(200)]).read_bytes()
    before = sorted(tmp_path.iterdir())
    settings = os.environ | {"TMPDIR": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / name], input=lines, env=settings).returncode == -9
    assert (sorted(tmp_path.iterdir()), ids(index)) == (before, list(range(100, 200)))
    assert ids(Corpus.index(tmp_path / "new.jsonl", index, add=True)) == list(range(101, 201))


def test_a_corpus_that_was_loaded_before_is_told_to_load_again(index, tmp_path):
    corpus = Corpus.load(index)
    Corpus.index(append(tmp_path / "new.jsonl", [deletion(100)]), index, add=True)
    with pytest.raises(InputError, match=r"added to .* load it again"):
        fastsum.summarize(corpus)


def test_copying_over_an_index_in_use_spoils_nothing_that_was_read(index):
    corpus = Corpus.load(index)
    posts, tokens = fastsum.read(corpus), corpus.shards[0].tokens
    expected = posts.to_pylist(), tokens.ids.tolist()
    os.truncate(index, 0)
    assert (posts.to_pylist(), tokens.ids.tolist()) == expected
    with pytest.raises(InputError, match="overwritten"):
        corpus.shards[1].tags()


def test_an_index_of_format_1_grows(tmp_path):
    shutil.copy(Path(__file__).with_name("version-1.index"), path := tmp_path / "posts.index")
    before = fastsum.read(path)
    corpus = Corpus.index(append(tmp_path / "new.jsonl", [deletion(3), tweet(9)]), path, add=True)
    assert fastsum.read(corpus)[:-1] == before.filter([id != "3" for id in before["id"].to_pylist()])
    assert (fastsum.summarize(corpus, 1).total, str(corpus.timezone)) == (5, "Europe/London")


def test_refusals(index, posts, tmp_path):
    pq.write_table(posts, new := tmp_path / "new.parquet")
    for tweets, path, cause in (
        (new, tmp_path / "missing.index", "no such file"),
        (new, new, "not an index"),
        (index, index, "cannot be added"),
    ):
        with pytest.raises(InputError, match=cause):
            Corpus.index(tweets, path, add=True)
    with growth.only_writer(index), pytest.raises(InputError, match="another process"):
        Corpus.index(new, index, add=True)
    assert run(["index", str(new), "-o", str(index), "--add-to", str(index)]) == 2


def texts(posts):
    return fastsum.read(posts)["text"].to_pylist()


def test_the_options_of_one_input_never_reach_another(tmp_path, caplog):
    Corpus.index(theirs := folder_with(tmp_path / "theirs", tweet(1)), path := tmp_path / "posts.index")
    Corpus.index(mine := folder_with(tmp_path / "mine", tweet(2, protected=True)), path, add=True, private=True)
    append(theirs / "b.jsonl", [tweet(3, protected=True)])
    append(mine / "b.jsonl", [tweet(4, protected=True)])
    with pytest.raises(InputError, match="different options"):
        Corpus.index([theirs, mine], path, add=True)
    Corpus.load(path)
    for command in caplog.messages[-1].partition(" with: ")[2].split(" && "):
        assert run(shlex.split(command)[1:]) == 0
    assert (ids(path), Corpus.load(path).notes) == ([1, 2, 4], ())


def test_a_new_name_beside_known_ones_is_read_like_them(tmp_path):
    files = [tmp_path / f"{day}.csv" for day in range(2)]
    for day, file in enumerate(files):
        file.write_bytes("text\ncafé\n".encode("cp1252"))
        Corpus.index(files[: day + 1], tmp_path / "posts.index", add=day > 0, encoding=None if day else "cp1252")
    assert texts(tmp_path / "posts.index") == ["café", "café"]


def folder_with(folder, *records):
    folder.mkdir(parents=True)
    return append(folder / "a.jsonl", records).parent


def test_new_posts_are_read_with_the_columns_that_were_named(tmp_path):
    for name, row in (("a.csv", "hola,hello"), ("b.csv", "adios,bye")):
        (tmp_path / name).write_text(f"text,english\n{row}\n")
    Corpus.index(tmp_path / "a.csv", path := tmp_path / "posts.index", text="english")
    table = pa.table({"text": ["si"], "english": ["yes"]})
    for more in (tmp_path / "b.csv", table, iter(["no"]), append(tmp_path / "c.jsonl", [tweet(1, "maybe")])):
        Corpus.index(more, path, add=True)
    assert texts(path) == ["hello", "bye", "yes", "no", "maybe"]


@pytest.mark.parametrize(
    "notes", ["id,label\n1,0\n", "name,meaning\nid,the number of a post\ntext,what it says in full\n"]
)
def test_a_folder_gains_a_file_that_describes_it(tmp_path, notes):
    Corpus.index(folder := folder_with(tmp_path / "dump", tweet(1)), path := tmp_path / "posts.index")
    for content in (notes, notes + notes.partition("\n")[2]):
        (folder / "notes.csv").write_text(content)
        corpus = Corpus.index(folder, path, add=True)
        assert (texts(corpus), corpus.notes) == (texts(folder), ())
    corpus.write([0], tmp_path / "out.jsonl")
    assert ids(tmp_path / "out.jsonl") == [1]


def test_a_file_that_was_passed_over_can_be_added(tmp_path):
    folder = folder_with(tmp_path / "dump", tweet(1, "one"))
    (folder / "b.csv").write_text("n,said\n2,two\n")
    Corpus.index(folder, path := tmp_path / "posts.index")
    assert texts(Corpus.index(folder / "b.csv", path, add=True, text="said")) == ["one", "two"]
    assert texts(Corpus.index(folder, path, add=True)) == ["one", "two"]


def test_a_folder_of_guessed_texts_gains_another(tmp_path):
    (folder := tmp_path / "dump").mkdir()
    for day in range(3):
        (folder / f"{day}.csv").write_text(f"n,said\n1,the bus was late on day {day}\n2,the ferry was on time again\n")
        corpus = Corpus.index(folder, tmp_path / "posts.index", add=day > 0)
    assert len(corpus) == 6


def test_files_that_were_rotated_moved_or_copied_are_not_added_again(tmp_path):
    folder = folder_with(tmp_path / "project" / "dump", {"text": "one"})
    Corpus.index(folder, path := folder.with_name("posts.index"))
    append(folder / "a.jsonl", [{"text": "two"}]).rename(folder / "a.1.jsonl")
    append(folder / "a.jsonl", [{"text": "three"}])
    assert texts(Corpus.index(folder, path, add=True)) == ["one", "two", "three"]
    assert len(Corpus.index(folder.rename(folder.with_name("moved")), path, add=True)) == 3
    copy = shutil.copytree(path.parent, tmp_path / "copy")
    append(copy / "moved" / "a.jsonl", [{"text": "four"}])
    corpus = Corpus.index(copy / "moved", copy / "posts.index", add=True)
    corpus.write(range(4), tmp_path / "out.jsonl")
    assert texts(corpus) == texts(tmp_path / "out.jsonl") == ["one", "two", "three", "four"]
    assert not corpus.notes


def test_an_addition_does_not_spoil_the_times_of_the_index(tmp_path):
    (file := tmp_path / "posts.csv").write_text("text,date\none,13/02/2024\n")
    Corpus.index(file, path := tmp_path / "posts.index")
    file.write_text(file.read_text() + "two,01/03/2024\n")
    with pytest.raises(InputError, match="--time-format"):
        Corpus.index(file, path, add=True)
    corpus = Corpus.index(file, path, add=True, time_format="%d/%m/%Y")
    assert fastsum.summarize(corpus, since="2024-02-20").texts == ["two"]


def test_what_a_killed_addition_did_not_erase_goes_with_the_next(index, tmp_path, monkeypatch):
    new = append(tmp_path / "new.jsonl", [deletion(100)])
    with monkeypatch.context() as patch:
        patch.setattr(index_file.IndexWriter, "clear_unused", lambda _: None)
        Corpus.index(new, index, add=True)
    assert b"Bus 100 " in index.read_bytes()
    corpus = Corpus.index(new, index, add=True)
    assert b"Bus 100 " not in index.read_bytes()
    assert b"#line100" not in index.read_bytes()
    assert fastsum.subset(corpus, 1, about="#line101").rows.tolist() == [1]


def test_a_table_from_read_is_written_with_its_six_columns(tmp_path):
    table = fastsum.read(append(tmp_path / "posts.jsonl", [tweet(1), tweet(2, "RT", retweeted_status=tweet(1))]))
    fastsum.subset(table, 1).write(tmp_path / "out.parquet")
    assert pq.read_schema(tmp_path / "out.parquet").names == table.column_names
