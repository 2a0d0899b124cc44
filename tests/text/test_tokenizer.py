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
from fastsum.text.hashtags import find_hashtags, find_tags
from fastsum.text.tokenizer import Tokenizer, respelled

PIECES = [
    *"aZh pP09 \n\t_-.:/@#&;'’…!", "é", "e\u0301", "ß", "İ", "Σς", "Привет", "हिन्दी", "ที่", "น้ำ", "中", "文字",
    "か\u3099", "ｶﾞ", "한글", "\u1112\u1161", "\u200d", "\u00ad", "\ufe0f", "😀", "𝐁", "Ａ", "½", "𠀀", "\0",
    "RT ", "rt ", "...", "http:", "\\", "\\n", "n", "HTTPS://", "www.", "t.co/", "pic.twitter.com/", "&amp;",
    "&eacute;", "&#233;", "&#x4E2D;", "&#64;", "&apos;", "&nope;", "&#99999999;", "&#;", "&#x;", "&#1f;", "word ",
    "twelve_bytes", "abcdefghijkl", "abcdefghijklm", "x" * 17, "y" * 70,
    "the quick brown fox jumps over the lazy dog, ", *"$$()?=<>＠＃の・", ".com", ".Co", ".it", ".uk/", "@bob", "a.b",
    " $T", "https://t.co/", " #", "RT", ":80", "<U+00E9>", "<U+", "\\u4e2d", "\\U0001F602", "\\xf0", "<ed>",
    "<Emoji: Fire", "\u2060", "أ", "ی", "\u0654", "\u064e", "\u0640", "\ufe71", "שָׁ", "٣", "\u3164",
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
        ("//@小明:真的", "真的"),
        ("@bobこんにちは", "こん んに にち ちは"),
        ("ที่นี่ดี", "ที่นี่ นี่ดี"),
        (unicodedata.normalize("NFD", "Việt 한글 がく"), "việt 한글 がく"),
        ("公演@港ホールは中止", "公演 港ホ ホー ール ルは は中 中止"),
        ("会議@東京、明日です", "会議 東京 明日 日で です"),
        ("@quillaさん欠航:詳細", "さん ん欠 欠航 詳細"),
        ("下雨 @小明の家 @Cruz-于佳:好", "下雨 好"),
        ("งาน@กทม", "งา าน กท ทม"),
        ("＠quilla fog RT@quilla", "fog rt"),
        ("thanks @mara-venn.bsky.social and @mara@toot.example.Next", "thanks and next"),
        ("@quilla-thanks @anaïs tod@s", "thanks anaïs tod s"),
        ("write to first.last@harbour-office.gov.uk today", "write to today"),
        ("read news.orlen.com/ferry-fog... or my-orlen.co.uk, ELPAÍS.COM.Then", "read or then"),
        ("it is done.it was late.Co workers left at 5.30", "it is done it was late co workers left at 5 30"),
        ("#orlen.com $RBS.CA", "orlen com rbs ca"),
        ("https://t.co/abc123,fog https://t.co/abc's https://t.co/x?amp=1 end.pic.twitter.com/x", "fog s end"),
        ("(http://a.org/Fog_(film))next http://a.org:80,then http://a.org/Туман https:…", "next then"),
        ("seen orlen.com?really", "seen really"),
        ("$T, ($d) $TSLA $5 U$S", "$t $d tsla 5 u s"),
        ("ميناء مينـــاء مِينَاء أحمد احمد ٢٠ کی", "ميناء ميناء ميناء احمد احمد 20 كي"),
        ("שָׁלוֹם שלום", "שלום שלום"),
        ("fer\u2060ry fer\ufeffry \u200fferry\u200e \u3164", "ferry ferry ferry"),
        ("fog<U+0001F602>caf<U+00E9> <ed><a0><bd> <U+5317><U+4EAC>", "fog café 北京"),
        ("fog<Emoji: Face with tears of joy>horn <3 a<b", "fog horn 3 a b"),
        (r"fog\n@quilla caf\u00e9 \ud83d\ude02 \xf0\x9f https://a.org/x\nhorn", "fog café horn"),
    ],
)
def test_words(text, expected):
    assert words_of([text]) == [expected.split()]
    assert reference.tokenize(text) == expected.split()


def tags_of(texts):
    (indptr, ids), tags = find_tags(pa.array(texts, pa.string()))
    return [tags.take(ids[start:stop]).to_pylist() for start, stop in pairwise(indptr)]


@given(st.lists(st.none() | posts, max_size=12))
def test_tags_match_the_reference(texts):
    assert tags_of(texts) == [reference.tags(text) for text in texts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#Fog, (#sea_fog) ＃霧 #1 #2nd ❤️#love #caf&eacute;", "#fog #sea_fog #霧 #2nd #love #café"),
        ("#می\u200cخواهم #col·legi", "#میخواهم #col·legi".replace("ی", "ي")),
        ("C#sharp it&#39;s http://a.org/#top #️⃣", ""),
        ("关注#大雾#欠航", "#大雾"),
        ("$T $brk.b $toolong $5 US$D", "$t $brk.b"),
        ("RT @Q: ＠mara.bsky.social @ana@toot.example me@a.org #cu…", "@q @mara.bsky.social @ana@toot.example"),
    ],
)  # fmt: skip
def test_tags(text, expected):
    assert tags_of([text]) == [expected.split()] == [reference.tags(text)]


def test_a_post_has_each_hashtag_once():
    texts = pa.chunked_array([["#Fog #fog $FOG", None], ["fog @fog", "#foggy #FOG"]])
    assert [part.tolist() for part in find_hashtags(texts)] == [["fog", "fog", "foggy"], [0, 3, 3]]


def test_words_of_an_earlier_folding_keep_their_numbers():
    words = respelled(pa.array(["fog", "أحمد", "إحمد", "مِينَاء", "ميناء"]))
    assert words.to_pylist() == ["fog", "احمد", "إحمد", "مِينَاء", "ميناء"]
    assert Tokenizer(words).encode(pa.array(["أحمد ميناء"])).ids.tolist() == [1, 4]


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
