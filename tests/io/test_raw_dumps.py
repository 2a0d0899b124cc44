"""The quick ways through JSON Lines give what the plain ways give."""

import codecs
import gzip
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
import fastsum.io.files
import fastsum.io.quotes
from fastsum.io.formats import json_records

TWITTER = "%a %b %d %H:%M:%S +0000 %Y"


def tweet(number, **fields):
    return {"id_str": str(number), "text": f"Ferry {number} is late {'again ' * (number % 70)}", **fields}


def write_all(path, output):
    fastsum.subset(path, ratio=1, method="random").write(output)
    return output.read_bytes().splitlines()


SAVED = {
    "plain": lambda data: data,
    "without a last line end": bytes.rstrip,
    "with Windows' line ends": lambda data: data.replace(b"\n", b"\r\n"),
    "with old Macs' line ends": lambda data: data.replace(b"\n", b"\r"),
    "with a byte-order mark": lambda data: codecs.BOM_UTF8 + data,
    "after many blank lines": lambda data: b"\n" * 1000 + data,
    "after a hole": lambda data: bytes(100) + data,
    "compressed": gzip.compress,
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("chunk", [900, 1 << 20])
def test_chosen_lines_are_found_again_and_not_parsed(save, tmp_path, monkeypatch, way, chunk):
    monkeypatch.setattr(fastsum.io.files, "CHUNK", chunk)
    lines = [json.dumps(tweet(number)).encode() for number in range(60)]
    lines[50] = json.dumps(tweet(50, note="cut inside an emoji \ud83d")).encode()  # only Python reads this
    others = [b'{"delete": {"status": {"id_str": "99"}}}', b"", b'{"text": "cut off']
    path = save("dump.jsonl", SAVED[way](b"\n".join([*lines[:30], *others, *lines[30:], b""])))
    corpus = fastsum.Corpus(path)
    picks = fastsum.subset(corpus, k=45, method="random")
    monkeypatch.setattr(json_records.JsonLines, "_posts_in", None)
    picks.write(tmp_path / "picks.jsonl")
    assert (tmp_path / "picks.jsonl").read_bytes().splitlines() == [lines[row] for row in sorted(picks.rows)]


def test_a_withheld_quote_is_found_in_any_part_of_a_long_batch(save, tmp_path, monkeypatch):
    monkeypatch.setattr(fastsum.io.quotes, "_BYTES_PER_TASK", 2000)
    records = [tweet(number, quoted_status=tweet(1000 + number % 7)) for number in range(100)]
    path = save("dump.jsonl", [*records, {"delete": {"status": {"id_str": "1003"}}}])
    quotes = [json.loads(line)["quoted_status"] for line in write_all(path, tmp_path / "all.jsonl")]
    assert [number for number, quote in enumerate(quotes) if "text" not in quote] == list(range(3, 100, 7))


def test_any_key_can_be_asked_for(save):
    keys = ["a/b", "~0", "it's", "0", "*", "é", "a b", "Text"]
    records = [tweet(number, **{key: f"{key} {number}" for key in keys}) for number in range(3)]
    for path in (save("lines.jsonl", records), save("page.jsonl", [{"items": records}] * 2)):
        for key in keys:
            assert fastsum.read(path, user=key)["user"].to_pylist()[:3] == [record[key] for record in records]


@given(st.lists(st.none() | st.datetimes(datetime(1990, 1, 1), datetime(2099, 1, 1)), min_size=1, max_size=20))
def test_twitters_times_are_read_as_python_reads_them(times):
    records = [tweet(number, created_at=time and time.strftime(TWITTER)) for number, time in enumerate(times)]
    expected = [time and time.replace(microsecond=0, fold=0, tzinfo=UTC) for time in times]
    assert fastsum.read(records)["created_at"].to_pylist() == expected


@pytest.mark.parametrize(
    ("spelled", "expected"),
    [
        ("Wed Oct 10 20:19:24 +0200 2018", datetime(2018, 10, 10, 18, 19, 24, tzinfo=UTC)),
        ("Wed Oct 3 20:19:24 +0000 2018", datetime(2018, 10, 3, 20, 19, 24, tzinfo=UTC)),
        ("Fri Feb 30 20:19:24 +0000 2018", None),
        ("Wed Zzz 10 20:19:24 +0000 2018", None),
    ],
)
def test_an_odd_time_among_twitters_is_not_misread(spelled, expected):
    records = [tweet(0, created_at="Wed Oct 10 20:19:24 +0000 2018"), tweet(1, created_at=spelled)]
    assert fastsum.read(records)["created_at"].to_pylist()[1] == expected
