import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.api.narrowing import narrow
from fastsum.corpus.phrases import Phrases
from fastsum.kernels.sparse import Tokens
from fastsum.reference.search import has_phrase

POSTS = {
    "mask": "Wear a mask on the bus",
    "masks": "MASKS are sold out, and so is PPE",
    "tag": "Stay safe #Masks #stay_home",
    "wave": "A second wave is coming, says @NHS_uk",
    "waves": "The second waves were small. Wave, second!",
    "dying": "People are dying of covid-19 😷",
    "stock": "Buying $TSLA and $T today 👍🏽",
    "plain": "tsla is up, see https://example.com/masks",
    "retweet": "RT @nhs_uk: wash your hands",
    "zh": "今天买不到口罩了",
    "virus": "新冠病毒很可怕，猫也会感染",
    "apart": "新冠以后，病毒少了",
    "share": "A股今天大涨",
    "th": "วันนี้ใส่หน้ากากอนามัย",
    "ru": "Все носят маски",
    "ar": "أغلقت المدارس اليوم",
    "ko": "마스크를 쓰세요",
    "empty": "",
}
USERS = {"mask": "Ann", "wave": "@ann", "masks": "anna"}


@pytest.fixture(scope="module", params=["memory", "index"])
def corpus(request, tmp_path_factory):
    corpus = fastsum.Corpus({"text": list(POSTS.values()), "user": list(map(USERS.get, POSTS))})
    if request.param == "memory":
        return corpus
    corpus.save(path := tmp_path_factory.mktemp("about") / "posts.index")
    return fastsum.Corpus.load(path)


def found(posts, query):
    scope = narrow(posts, about=query)
    return scope.rows_at(np.arange(len(scope))).tolist()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("masks", "mask masks tag"),
        ("Masked", "mask masks tag"),
        ('"masks"', "masks tag"),
        ("die", "dying"),
        ("masks ppe", "masks"),
        ("masks AND ppe", "masks"),
        ("masks -ppe", "mask tag"),
        ("bus OR masks ppe", "mask masks"),
        ("(bus OR masks) ppe", "masks"),
        ("masks -(bus OR ppe)", "tag"),
        ('"second wave"', "wave"),
        ("“second wave”", "wave"),
        ("second-wave", "wave waves"),
        ('second -"second wave"', "waves"),
        ('"bus masks"', ""),
        ("covid-19", "dying"),
        ("#masks", "tag"),
        ("#mask", ""),
        ("#STAY_HOME", "tag"),
        ("#stay", ""),
        ("$tsla", "stock"),
        ("$T", "stock"),
        ("tsla -$TSLA", "plain"),
        ("@nhs_uk", "wave retweet"),
        ("@nhs", ""),
        ('"says @nhs_uk"', "wave"),
        ("from:ANN", "mask wave"),
        ("from:@ann bus", "mask"),
        ("from:anna OR from:ann -from:Anna -@nhs_uk", "mask masks"),
        ("#masks OR $t OR #Masks OR #none", "tag stock"),
        ("is:retweet", "retweet"),
        ("retweets_of:NHS_UK", "retweet"),
        ("@nhs_uk -is:retweet", "wave"),
        ("😷 OR 👍", "dying stock"),
        ("口罩", "zh"),
        ("罩", "zh"),
        ("猫", "virus"),
        ("了", "zh apart"),
        ("新冠病毒", "virus"),
        ("新冠 病毒", "virus apart"),
        ("A股", "share"),
        ("หน้ากาก", "th"),
        ("หน้ากากดำ", ""),
        ("маска", "ru"),
        ("مدارس", "ar"),
        ("마스크", "ko"),
        ("unheard", ""),
    ],
)
def test_what_a_search_finds(corpus, query, expected):
    assert [list(POSTS)[row] for row in found(corpus, query)] == expected.split()


def test_words_match_by_the_stemmer_of_the_posts_language():
    posts = [f"El gobierno y los que están en la {word} de la ciudad" for word in ("vacuna", "vacunación", "vaca")]
    assert found(posts, "vacunas") == [0, 1]
    posts = [f"Das ist nicht mehr wie die {word} in der Stadt" for word in ("Äpfel", "Apfel", "Ampel")]
    assert found(posts, "apfel") == [0, 1]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "must be a search"),
        (["masks"], "must be a search"),
        ("masks OR", "at its end: a word is missing"),
        ("OR masks", "character 1 .*a word is missing"),
        ("masks ()", "character 8 .*a word is missing"),
        ("a (masks", "character 3 .*never closed"),
        ("masks) a", "character 6 .*never opened"),
        ('a "second wave', "character 3 .*quotation mark is never closed"),
        ('a ""', "character 3 .*no word here"),
        ("masks - ppe", "character 7 .*no word here"),
        ("--masks", "one minus sign"),
        ("masks or ppe", "character 7 .*OR in capitals"),
        ("masks NOT ppe", "minus sign"),
        ("mask*", "no wildcards"),
        ("masks has:media", "character 7 .*has:media is not supported"),
        ("is:reply", "is:reply is not supported"),
        ("lang:en", "--where lang=en"),
        ("since:2020-01-01", "--since"),
        ("from: ann", "needs a value"),
        ("from:@", "needs an account"),
        ("https://example.com", "links are not searched"),
        ("www.example.com", "links and addresses are not searched"),
        ("(" * 60 + "a" + ")" * 60, "parentheses are open"),
        ("a " * 6000, "the limit is 10,000"),
        ('"' + "a " * 63 + '"', "may have 62 words"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_search_is_refused_at_its_fault(query, message):
    with pytest.raises(fastsum.InputError, match=message):
        narrow(["masks"], about=query)


def test_a_bad_search_is_refused_before_the_posts_are_read():
    with pytest.raises(fastsum.InputError, match="never closed"):
        fastsum.summarize("no-such-file.csv", about="(masks")


def test_authors_cannot_be_searched_where_there_are_none():
    with pytest.raises(fastsum.InputError, match="name no authors"):
        narrow(["masks"], about="-from:ann")


@given(st.text('ab -()"#@$:*\\OR猫😷\n', max_size=12))
def test_any_search_is_answered_or_refused(corpus, query):
    try:
        rows = found(corpus, query)
    except fastsum.InputError:
        return
    assert sorted(rows + found(corpus, f"-({query})")) == list(range(len(POSTS)))


@given(
    st.lists(st.lists(st.integers(0, 5), max_size=20), max_size=12),
    st.lists(st.lists(st.sets(st.integers(0, 5), max_size=4), min_size=1, max_size=4), max_size=40),
    st.integers(0, 3),
)
def test_phrases_equal_the_reference(posts, phrases, skipped):
    indptr = np.cumsum([0, *map(len, posts)])[min(skipped, len(posts)) :]
    tokens = Tokens(indptr, np.array([word for post in posts for word in post], np.int32))
    finder = Phrases(6, [[np.array(sorted(words), np.int64) for words in phrase] for phrase in phrases])
    expected = [[has_phrase(post, phrase) for post in posts[skipped:]] for phrase in phrases]
    assert [flags.tolist() for flags in finder.find(tokens)] == expected


def test_the_longest_phrase_and_many_alternatives_are_found():
    words = [f"w{number}" for number in range(200)]
    posts = [" ".join(words[:62]), " ".join(words[:61]), words[199]]
    assert found(posts, f'"{posts[0]}"') == [0]
    assert found(posts, " OR ".join(words[61:])) == [0, 2]


def _searches(parts):
    """A search as text, and as a Python expression."""
    pair = st.tuples(parts, parts)
    return st.one_of(
        pair.map(lambda two: (f"{two[0][0]} {two[1][0]}", f"{two[0][1]} and {two[1][1]}")),
        pair.map(lambda two: (f"{two[0][0]} OR {two[1][0]}", f"{two[0][1]} or {two[1][1]}")),
        parts.map(lambda one: (f"({one[0]})", f"({one[1]})")),
        parts.map(lambda one: (f"-({one[0]})", f"not ({one[1]})")),
    )


@given(st.recursive(st.sampled_from(["red", "green", "blue"]).map(lambda word: (word, word)), _searches, max_leaves=6))
def test_operators_bind_as_and_or_and_not_do(search):
    facts = [{"red": n & 1, "green": n & 2, "blue": n & 4} for n in range(8)]
    posts = [" ".join(word for word, is_there in post.items() if is_there) for post in facts]
    assert found(posts, search[0]) == [row for row, post in enumerate(facts) if eval(search[1], dict(post))]
