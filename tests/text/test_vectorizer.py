import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import fastsum
from fastsum import Vectorizer
from fastsum.corpus import ngrams
from fastsum.reference.text import tokenize

WORDS = ["fog", "Fog", "foggy", "ferry", "über", "the", "x", "北京", "horn", "@mara"]
posts = st.lists(st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join), max_size=8)
lengths = st.lists(st.integers(1, 4), min_size=2, max_size=2).map(sorted).map(tuple)
TEXTS = ["Fog delays the ferry", "The ferry is late in the fog", "A late goal wins the cup", "What a goal in the cup"]


def peer(**options):
    """scikit-learn's own counting, of the reference's words. Like its own tokenizer, this leaves out single letters."""
    words = lambda text: [word for word in tokenize(text) if word != "x"]  # noqa: E731
    return CountVectorizer(tokenizer=words, token_pattern=None, lowercase=False, **options)


def same(matrix, other):
    return matrix.toarray().tolist() == other.toarray().tolist()


terms = st.lists(st.sampled_from(["fog", "ferry", "über", "the", "x", "absent"]), min_size=1, max_size=3).map(" ".join)
term_lists = st.lists(terms, min_size=1, max_size=6, unique=True)
term_columns = term_lists.map(lambda terms: {term: len(terms) - 1 - at for at, term in enumerate(terms)})
parameters = st.fixed_dictionaries(
    {
        "ngram_range": lengths,
        "min_df": st.sampled_from([1, 2, 0.0, 0.3]),
        "max_df": st.sampled_from([1.0, 0.7, 3]),
        "max_features": st.none() | st.integers(1, 5),
        "stop_words": st.sampled_from([None, ["the"], ["the", "fog"]]),
        "vocabulary": st.one_of(st.none(), st.none(), st.none(), term_lists, term_lists.map(set), term_columns),
        "binary": st.booleans(),
        "dtype": st.sampled_from([np.int32, np.int64, np.float32]),
    }
)


def frequencies(train, options):
    """Each term's sum in scikit-learn's matrix, before `max_features`."""
    unlimited = peer(**options | {"max_features": None})
    sums = unlimited.fit_transform(train).toarray().sum(axis=0)
    return dict(zip(unlimited.get_feature_names_out(), sums, strict=True))


@pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
@given(posts, posts, parameters)
def test_matches_count_vectorizer(train, later, options):
    ours = Vectorizer(**options)
    try:
        theirs = peer(**options).fit(train)
    except ValueError:
        with pytest.raises(ValueError, match=r"empty|no term"):
            ours.fit(train)
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "_KEYS_PER_CALL", 5)
        counts = ours.fit_transform(train)
        if options["max_features"] and options["vocabulary"] is None:
            # scikit-learn breaks ties as its sort happens to, so only the frequencies of its terms can be compared.
            sums = frequencies(train, options)
            assert sorted(map(sums.get, ours.vocabulary_)) == sorted(map(sums.get, theirs.vocabulary_))
            theirs = peer(**options | {"vocabulary": sorted(ours.vocabulary_)}).fit(train)
        assert same(counts, theirs.transform(train))
        assert counts.dtype == options["dtype"]
        assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
        assert ours.vocabulary_ == theirs.vocabulary_
        given = Vectorizer(**options | {"vocabulary": ours.vocabulary_})
        for vectorizer in (ours, pickle.loads(pickle.dumps(ours)), given):
            assert same(vectorizer.transform([*later, *train]), theirs.transform([*later, *train]))


def test_long_runs_of_many_words_are_sorted():
    texts = [" ".join(f"w{number * 7 % 300}" for number in range(300))]
    names = Vectorizer(ngram_range=(8, 8)).fit(texts).get_feature_names_out().tolist()
    assert names == peer(ngram_range=(8, 8)).fit(texts).get_feature_names_out().tolist()


def test_max_features_keeps_the_most_frequent_and_then_the_first():
    texts = ["rain rain rain wind fog", "wind fog hail", "snow"]
    assert Vectorizer(max_features=2).fit(texts).vocabulary_ == {"fog": 0, "rain": 1}
    assert Vectorizer(max_features=2, min_df=2).fit(texts).vocabulary_ == {"fog": 0, "wind": 1}
    assert Vectorizer(max_features=2, binary=True).fit(texts).vocabulary_ == {"fog": 0, "wind": 1}


def test_a_given_term_outside_ngram_range_keeps_its_column_and_is_pointed_out(caplog):
    vectorizer = Vectorizer(vocabulary=["late goal", "cup"])
    assert vectorizer.transform(TEXTS[2:3]).toarray().tolist() == [[1, 1]]
    assert not caplog.text
    assert vectorizer.set_params(ngram_range=(1, 1)).transform(TEXTS[2:3]).toarray().tolist() == [[0, 1]]
    assert "match nothing: 1, such as late goal" in caplog.text


def test_stop_words_that_fit_never_saw_are_taken_out_too():
    vectorizer = Vectorizer(ngram_range=(2, 2)).fit(["bank england"])
    assert vectorizer.transform(["Bank of England", "bank holiday england"]).toarray().tolist() == [[1], [0]]
    assert "of" in vectorizer.stop_words_


def test_a_pickle_holds_no_word_that_was_left_out():
    fitted = Vectorizer(min_df=2).fit(["fog secretword", "fog"])
    fitted.transform(["fog otherword"])
    assert not any(word in pickle.dumps(fitted) for word in (b"secretword", b"otherword"))


def test_a_given_vocabulary_needs_no_fit():
    vectorizer = Vectorizer(vocabulary=["Late goal", "the", "ferry"], dtype=float)
    assert vectorizer.transform(TEXTS).toarray().tolist() == [[0, 1, 1], [0, 2, 1], [1, 1, 0], [0, 1, 0]]
    assert vectorizer.fit_transform(TEXTS).dtype == float
    assert [list(row) for row in vectorizer.inverse_transform([[1, 0, 2], [0, 0, 0]])] == [["late goal", "ferry"], []]
    assert vectorizer.set_params(vocabulary={"fog", "cup"}).vocabulary_ == {"cup": 0, "fog": 1}


def test_every_kind_of_column_gives_a_row_for_each_post():
    texts = [TEXTS[0], None, *TEXTS[1:]]
    expected = Vectorizer().fit_transform(texts)
    assert expected.shape[0] == 5
    for column in (iter(texts), np.array(texts, object), pd.Series(texts), pa.array(texts), pa.table({"text": texts})):
        assert same(Vectorizer().fit_transform(column), expected)


SURVEY = pd.DataFrame({"said": TEXTS, "place": ["Oban", "Mull", "Oban", "Iona"]})


@pytest.mark.parametrize("fit", [Vectorizer.fit, Vectorizer.fit_transform])
@pytest.mark.parametrize("vocabulary", [None, ["fog", "cup"]])
@pytest.mark.parametrize("place", ["Oban", "At the cup final in the big stadium"])
def test_transform_reads_the_column_that_fit_read(fit, vocabulary, place):
    fitted = Vectorizer(vocabulary=vocabulary)
    fit(fitted, SURVEY)
    row = {"place": place, "said": "fog", "text": "cup"}
    for vectorizer in (fitted, pickle.loads(pickle.dumps(fitted))):
        for posts in (pd.DataFrame([row]), pd.DataFrame([row]).drop(columns="text"), [row], pd.Series(["fog"])):
            assert same(vectorizer.transform(posts), fitted.transform(["fog"]))


def test_another_column_is_not_guessed_in_place_of_the_one_that_fit_read():
    fitted = Vectorizer().fit(SURVEY)
    for places in (TEXTS, [1, 2, 3, 4]):
        with pytest.raises(fastsum.InputError, match="no column 'said'"):
            fitted.transform(pd.DataFrame({"place": places}))
    assert same(fitted.transform(pd.DataFrame({"tweet": TEXTS})), fitted.transform(TEXTS))
    assert fitted.fit(pd.Series(TEXTS)).transform(pd.DataFrame({"other": TEXTS})).nnz


def test_the_column_may_be_named():
    fitted = clone(Vectorizer(text="place")).fit(SURVEY)
    assert list(fitted.vocabulary_) == ["iona", "mull", "oban"]
    assert same(fitted.transform(SURVEY), fitted.transform(SURVEY["place"]))
    with pytest.raises(fastsum.InputError, match="no column 'place'"):
        fitted.transform(pd.DataFrame({"text": TEXTS}))


def test_pickles_of_the_last_release_count_as_they_did():
    fitted, given = pickle.loads(Path(__file__).with_name("released-vectorizers.pickle").read_bytes())
    for vectorizer in (fitted, clone(fitted).fit(TEXTS)):
        assert vectorizer.transform(pd.DataFrame({"text": TEXTS})).sum(axis=1).tolist() == [5, 9, 7, 7]
    assert given.transform(TEXTS).sum(axis=1).tolist() == [0, 0, 2, 1]


def test_works_in_a_pipeline_and_a_search():
    pipeline = make_pipeline(Vectorizer(), TfidfTransformer(), LogisticRegression())
    search = GridSearchCV(pipeline, {"vectorizer__ngram_range": [(1, 1), (1, 2)]}, cv=2).fit(TEXTS, [0, 0, 1, 1])
    assert search.predict(["ferry in fog", "cup goal"]).tolist() == [0, 1]
    columns = ColumnTransformer([("words", Vectorizer(min_df=2), "text")]).fit(pd.DataFrame({"text": TEXTS}))
    assert columns.get_feature_names_out().tolist()[:2] == ["words__cup", "words__ferry"]
    with pytest.raises(NotFittedError):
        clone(Vectorizer().fit(TEXTS)).transform(TEXTS)


def test_threads_may_share_one():
    fitted = Vectorizer(ngram_range=(1, 2)).fit(TEXTS)
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda n: fitted.transform([f"{TEXTS[0]} new{n}"]).sum(), range(12))
    assert set(found) == {5}


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable", "check_estimator_repr", "check_estimator_tags_renamed", "check_valid_tag_types",
        "check_no_attributes_set_in_init", "check_parameters_default_constructible", "check_get_params_invariance",
        "check_set_params", "check_mixin_order", "check_do_not_raise_errors_in_init_or_set_params",
    ],
)  # fmt: skip
def test_passes_the_estimator_checks_that_need_no_numeric_input(check):
    getattr(estimator_checks, check)("Vectorizer", Vectorizer())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ngram_range": 2}, "two numbers"),
        ({"ngram_range": (2, 1)}, "smaller number first"),
        ({"ngram_range": (0, 1)}, "ngram_range"),
        ({"min_df": 1.5}, "min_df must"),
        ({"max_features": 0}, "max_features"),
        ({"min_df": 9}, "no term is left"),
        ({"vocabulary": {"fog": 1}}, "each column"),
        ({"vocabulary": "fog"}, "one string"),
        ({"vocabulary": []}, "empty"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        Vectorizer(**options).fit(TEXTS)


def test_one_string_is_refused():
    with pytest.raises(ValueError, match="not one string"):
        Vectorizer().fit("fog delays the ferry")
