import unicodedata
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.corpus.copies import first_copies
from fastsum.reference import text as reference
from fastsum.text import tokenizer
from fastsum.text.tokenizer import Tokenizer

PIECES = [
    *"aZh pP09 \n\t_-.:/@#&;'’…!", "é", "e\u0301", "ß", "İ", "Σς", "Привет", "हिन्दी", "ที่", "น้ำ", "中", "文字",
    "か\u3099", "ｶﾞ", "한글", "\u1112\u1161", "\u200d", "\u00ad", "\ufe0f", "😀", "𝐁", "Ａ", "½", "𠀀", "\0",
    "RT ", "rt ", "...", "http:", "\\", "\\n", "n", "HTTPS://", "www.", "t.co/", "pic.twitter.com/", "&amp;",
    "&eacute;", "&#233;", "&#x4E2D;", "&#64;", "&apos;", "&nope;", "&#99999999;", "&#;", "&#x;", "&#1f;", "word ",
    "twelve_bytes", "abcdefghijkl", "abcdefghijklm", "x" * 17, "y" * 70,
    "the quick brown fox jumps over the lazy dog, ",
]  # fmt: skip
posts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def words_of(texts, encoder=None):
    encoder = Tokenizer() if encoder is None else encoder
    indptr, ids = encoder.encode(
        texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.string())
    )
    words = encoder.words().to_pylist()
    assert len(set(words)) == len(words)
    return [[words[i] for i in ids[start:stop]] for start, stop in pairwise(indptr)]


@given(st.lists(st.none() | posts, max_size=12))
def test_matches_the_reference(texts):
    assert words_of(texts) == [reference.tokenize(text) for text in texts]


@given(st.lists(posts, min_size=1, max_size=4), st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["", "a", "b"]))))
def test_repeats_and_near_repeats_match_the_reference(originals, turns):
    texts = [start + originals[turn % len(originals)] for turn, start in turns]
    assert words_of(texts) == [reference.tokenize(text) for text in texts]


@given(st.lists(st.text(), max_size=8))
def test_matches_the_reference_on_any_text(texts):
    assert words_of(texts) == [reference.tokenize(text) for text in texts]


@given(st.lists(st.binary(max_size=120), max_size=6))
def test_stays_in_bounds_on_bytes_that_are_not_utf8(rows):
    encoder = Tokenizer()
    assert len(encoder.encode(pa.array(rows, pa.binary()).view(pa.string())).indptr) == len(rows) + 1
    encoder.words().validate(full=True)


@given(st.lists(posts, max_size=20), st.integers(1, 300), st.integers(1, 4), st.integers(0, 20))
def test_numbers_ignore_threads_chunks_and_batches(texts, chunk, threads, cut):
    whole, parts, array = Tokenizer(), Tokenizer(), pa.array(texts, pa.string())
    expected = whole.encode(array).ids
    with pytest.MonkeyPatch.context() as patch, fastsum.threads(threads):
        patch.setattr(tokenizer, "_CHUNK_BYTES", chunk)
        found = np.concatenate([parts.encode(array[:cut]).ids, parts.encode(array[cut:]).ids])
    assert found.tolist() == expected.tolist()
    assert parts.words() == whole.words()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FIRE in #London, says @met_police!", "fire in london says"),
        ("RT @a: storm hits the coa…", "storm hits the"),
        ("RT @a: storm hits https://t.c…", "storm hits"),
        ("I wonder…", "i wonder"),
        ("fish &amp; chips at the caf&eacute; &#35;1", "fish chips at the café 1"),
        ("seehttps://t.co/x and bit.ly/y, www.z.org or itpic.twitter.com/w", "see and or it"),
        ("thanks @someone.bsky.social.", "thanks"),
        ("Straße STRASSE İstanbul ΟΔΟΣ οδος", "strasse strasse istanbul οδοσ οδοσ"),
        ("𝐁𝐢𝐠 ＮＥＷＳ❤️", "big news"),
        ("हिन्दी भाषा తెలుగు", "हिन्दी भाषा తెలుగు"),
        ("北京下雨iPhone好", "北京 京下 下雨 iphone 好"),
        ("//@小明:真的 @bobこんにちは", "真的 こん んに にち ちは"),
        ("ที่นี่ดี", "ที่นี่ นี่ดี"),
        (unicodedata.normalize("NFD", "Việt 한글 がく"), "việt 한글 がく"),
    ],
)
def test_words(text, expected):
    assert words_of([text]) == [expected.split()]
    assert reference.tokenize(text) == expected.split()


def test_table_grows_and_keeps_similar_words_apart():
    words = [f"{stem}{number}" for number in range(700) for stem in ("w", "averylongsharedstem", "я")]
    assert words_of([" ".join(words)] * 2) == [words] * 2


def test_a_table_that_was_outgrown_stays_as_its_readers_know_it():
    encoder = Tokenizer()
    old = encoder._table
    words_of([" ".join(f"{number}{'x' * 100}" for number in range(200))], encoder)
    assert np.count_nonzero(old.slots[:, 1]) == old.size[0] < 200
    assert old.words.offsets.max() < len(old.words.pool)


def test_reads_every_arrow_layout():
    texts = ["one two", None, "three", "four five"]
    expected = [reference.tokenize(text) for text in texts]
    plain = pa.array(texts)
    for array in (plain.cast(pa.large_string()), pa.array(texts, pa.string_view()), plain.dictionary_encode()):
        assert words_of(array) == expected
    assert words_of(plain[2:]) == expected[2:]
    assert words_of(pa.chunked_array([plain[:1], plain[1:1], plain[1:]])) == expected
    assert words_of(pa.nulls(2)) == [[], []]
    hidden = pa.Array.from_buffers(pa.string(), 2, [pa.py_buffer(b"\x02"), *pa.array(["secret", "seen"]).buffers()[1:]])
    assert words_of(hidden) == [[], ["seen"]]


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=3)))
def test_first_copies_match_the_reference(rows):
    tokens = Tokenizer().encode(pa.array(map(" ".join, rows), pa.string()))
    assert first_copies(tokens).tolist() == reference.first_copies(rows)
