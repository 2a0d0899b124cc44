from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fastsum
from fastsum._util.wording import escape_controls, readable, without_controls
from fastsum.corpus import counts as counting
from fastsum.corpus.documents import Documents
from fastsum.corpus.tf_idf import tf_idf
from fastsum.kernels.sparse import Csr, Tokens
from fastsum.reference import text as reference
from fastsum.text import stop_words
from fastsum.text.languages import LANGUAGE_CODES

WORDS = ["a", "北", "北京", "the", *(f"w{number}" for number in range(60))]
SPANISH = ["el perro de la casa que come con los niños", "hay trabajo para todos en la ciudad pero no en el campo"]
GERMAN = ["die katze ist nicht mit dem hund und der maus", "wir sind die leute von der stadt und auch nicht mehr"]
ENGLISH = ["they will die in the war if the fire is not out", "help us get home before all of the roses die"]


def rows_of(matrix):
    return [dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in sparse.csr_matrix(matrix)]


def vocabulary(texts, **options):
    return set(fastsum.vectorize(texts, **options)[1])


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=80).map(" ".join), max_size=10), st.integers(1, 3))
def test_matches_the_reference(texts, threads):
    with pytest.MonkeyPatch.context() as patch, fastsum.threads(threads):
        patch.setattr(counting, "_CHUNK_WORDS", 50)
        matrix, words = fastsum.vectorize(texts, stop_words=["The"])
    assert (rows_of(matrix), words) == reference.vectorize(texts, {"the"})
    assert isinstance(matrix, sparse.csr_array)
    assert matrix.has_canonical_format


def test_counts_a_long_post():
    texts = [" ".join(f"w{number}" for number in np.random.default_rng(0).integers(400, size=1500))]
    matrix, words = fastsum.vectorize(texts, stop_words=None)
    assert (rows_of(matrix), words) == reference.vectorize(texts)
    assert matrix.has_canonical_format


def test_english_keeps_words_that_stock_lists_drop():
    assert vocabulary(ENGLISH) == {"die", "war", "fire", "help", "us", "home", "roses"}


def test_stop_words_follow_the_language():
    assert vocabulary(SPANISH) == {"perro", "casa", "come", "niños", "trabajo", "ciudad", "campo"}
    assert "die" not in vocabulary(GERMAN)
    assert vocabulary(["我们的北京"]) == {"北京"}


def test_a_mixed_corpus_drops_a_word_only_where_it_is_mostly_a_function_word():
    words = vocabulary(ENGLISH * 10 + GERMAN + SPANISH)
    assert {"die", "war", "katze", "trabajo"} <= words
    assert not {"the", "nicht", "und", "para", "la"} & words


def test_stop_words_can_be_set():
    assert vocabulary(["the fire la"], stop_words=None) == {"the", "fire", "la"}
    assert vocabulary(["the fire la"], stop_words="es") == {"the", "fire"}
    assert vocabulary(["the fire la"], stop_words=["FIRE"]) == {"the", "la"}


@pytest.mark.parametrize(
    ("stop_words", "dropped"),
    [
        (["en", "ferry"], "the it no ferry"),
        (("Ferry", "English"), "the it no ferry"),
        (["auto", "ferry"], "the it no ferry"),
        ("english", "the it no"),
        (["en", "es"], "the it no de para"),
        (["it", "de", "no"], "it de no"),
        (["it", "german"], "it und"),
        (["en", "it", "ferry"], "the it no ferry"),
        (["#english", "#auto", "#ferry"], "english auto ferry"),
    ],
)
def test_a_list_of_stop_words_adds_to_languages(stop_words, dropped):
    words = {"the", "it", "no", "ferry", "de", "para", "und", "english", "auto", "della"}
    assert words - vocabulary(sorted(words), stop_words=stop_words) == set(dropped.split())


def test_every_language_has_a_name_and_a_list():
    assert set(LANGUAGE_CODES.values()) == set(stop_words._lists().languages)


@pytest.mark.parametrize("seed", range(3))
def test_the_vote_ignores_the_order_of_the_rows(seed, monkeypatch):
    monkeypatch.setattr(stop_words, "_SAMPLE_POSTS", 6)
    rng = np.random.default_rng(seed)
    texts = [f"{rng.choice(ENGLISH + GERMAN + SPANISH)} {rng.choice(WORDS)}" for _ in range(60)] + ["", None]
    assert len({frozenset(vocabulary(rng.permutation(texts).tolist())) for _ in range(6)}) == 1


def test_tf_idf():
    counts, idf = Csr(np.array([0, 2, 2, 3]), np.int32([0, 1, 2]), np.int32([1, 100, 10])), np.array([3.0, 0.04, 0])
    assert tf_idf(counts, idf).data.tolist() == [3, 4, 0]
    assert tf_idf(counts, idf, unit=True).data.tolist() == [0.6, 0.8, 0]
    assert tf_idf(counts, idf + 1, logarithmic=True, dtype=np.float32).data == pytest.approx([4, 3.12, 2])


def test_marks_of_direction_are_not_printed():
    assert readable("\u2067שלום\u2069 \u200f \u202efog&#8238;\x1b") == "שלום fog\ufffd"
    assert without_controls("a\u202b\u061cb") == "ab"
    assert escape_controls('"\u202e"') == '"\\u202e"'


def test_a_given_vocabulary_fixes_the_columns():
    matrix, words = fastsum.vectorize(["the fire, the flood", "calm"], vocabulary=["Flood", "unseen", "the"])
    assert words == ["flood", "unseen", "the"]
    assert matrix.toarray().tolist() == [[1, 0, 2], [0, 0, 0]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stop_words": "klingon"}, "one of the languages"),
        ({"stop_words": [1]}, "list of strings"),
        ({"vocabulary": "fire"}, "column order"),
        ({"vocabulary": ["fire", "FIRE"]}, "twice"),
        ({"vocabulary": ["fire", None]}, "must hold words"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.vectorize(["fire"], **options)


def test_batches_give_the_matrix_of_the_whole():
    texts = fastsum.datasets.generate(60)["text"]
    whole, parts = Documents.of([texts]), Documents.of([texts[:7], texts[7:7], texts[7:]])
    assert [array.tolist() for array in parts.matrix] == [array.tolist() for array in whole.matrix]


def test_entries_that_are_not_words_are_pointed_out(caplog):
    assert fastsum.vectorize(["#Flood in New York"], vocabulary=["#flood", "new york", "York"])[0].sum() == 1
    assert "match nothing: 2, such as #flood" in caplog.text


def test_a_vocabulary_that_vectorize_gave_is_not_warned_of(caplog):
    texts = ["½price ⑴st coŀlegi น้ำตก ㈠ab $T a㊀"]
    matrix, words = fastsum.vectorize(texts, stop_words=None)
    assert rows_of(fastsum.vectorize(texts, vocabulary=words)[0]) == rows_of(matrix)
    assert not caplog.text


def test_a_vocabulary_that_was_changed_in_place_is_read_again():
    words = ["fog"]
    fastsum.vectorize(["fog horn"], vocabulary=words)[1].append("spoilt")
    assert fastsum.vectorize(["fog horn"], vocabulary=words)[1] == ["fog"]
    words.insert(0, "horn")
    assert fastsum.vectorize(["fog horn horn"], vocabulary=words)[0].toarray().tolist() == [[2, 1]]


@given(st.lists(st.lists(st.integers(0, 39), max_size=150), max_size=4), st.data())
def test_posts_of_any_length_are_counted_under_columns_of_any_size(posts, data):
    columns = data.draw(st.lists(st.integers(-1, 3) | st.integers(0, 2**31 - 1), min_size=40, max_size=40))
    tokens = Tokens(np.cumsum([0, *map(len, posts)]), np.array([word for post in posts for word in post], np.int32))
    indptr, indices, counts = counting.count_matrix(tokens, np.array(columns, np.int32))
    for post, (start, stop) in zip(posts, pairwise(indptr), strict=True):
        expected = Counter(columns[word] for word in post if columns[word] >= 0)
        assert list(zip(indices[start:stop], counts[start:stop], strict=True)) == sorted(expected.items())
