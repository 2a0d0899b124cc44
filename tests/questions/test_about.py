import numpy as np
import pyarrow as pa
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.api.narrowing import narrow
from fastsum.corpus.phrases import Phrases
from fastsum.corpus.word_forms import matching_words
from fastsum.kernels.sparse import Tokens
from fastsum.reference.search import forms, has_emoji, has_phrase
from fastsum.text.accents import without_accents
from fastsum.text.escapes import has_character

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
        ("masks \u200e-ppe", "mask tag"),
        ('masks "and"', "masks"),
        ("bus OR(ppe)", "mask masks"),
        ("”second wave”", "wave"),
        ("＂second wave＂", "wave"),
        ("from：\u2066@anna\u2069", "masks"),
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
    "spellings",
    [
        ("grève", "greve", "GRÈVE", "gre\u0300ve"),
        ("año", "ano"),
        ("Łódź", "lodz"),
        ("kırmızı", "KIRMIZI"),
        ("cœur", "coeur"),
        ("Việt", "viet"),
        ("Αθήνα", "ΑΘΗΝΑ"),
        ("ёлка", "елка"),
        ("за\u0301мок", "замок"),
    ],
)
@pytest.mark.parametrize("form", ["{}", '"{} 24"', "#{}", "{}+"])
def test_accents_are_ignored(spellings, form):
    corpus = fastsum.Corpus([*(f"#{spelling}+ 24" for spelling in spellings), "#other+ 24"])
    for spelling in spellings:
        assert found(corpus, form.format(spelling)) == list(range(len(spellings)))


@pytest.mark.parametrize(
    "words", [("かき", "かぎ"), ("ハン", "パン"), ("कल", "कुल"), ("ไม่", "ไม้"), ("мой", "мои"), ("பல", "பல்")]
)
@pytest.mark.parametrize("form", ['"{}"', "#{}"])
def test_marks_that_make_other_letters_count(words, form):
    corpus = fastsum.Corpus([f"#{word}" for word in words])
    assert [found(corpus, form.format(word)) for word in words] == [[0], [1]]


def test_a_word_without_its_accents_finds_the_forms_that_the_stemmer_knows_by_them():
    words = ["economía", "economia", "económico", "economico", "economías", "ecología"]
    corpus = fastsum.Corpus([f"El gobierno y los que están en la {word} de la ciudad" for word in words])
    for word in words[:5]:
        assert found(corpus, word) == [0, 1, 2, 3, 4]


_FRENCH_WORDS = st.builds(
    str.__add__,
    st.sampled_from(["élev", "elev", "élèv", "ferm"]),
    st.sampled_from(["e", "é", "ées", "ité", "ite", "a"]),
)


@given(st.lists(_FRENCH_WORDS, max_size=8), _FRENCH_WORDS)
def test_the_forms_of_a_word_equal_the_reference(words, word):
    corpus = fastsum.Corpus([f"nous sommes dans les rues avec vous pour une {' '.join(words)}"])
    vocabulary = corpus.words.to_pylist()
    expected = forms(word, vocabulary, Stemmer.Stemmer(corpus.language).stemWord, without_accents)
    assert [vocabulary[number] for number in matching_words(corpus, word)] == expected


_ENGLISH_ENDINGS = ["", "e", "s", "y", "ies", "ing", "ying", "ed", "ly", "ble", "bility", "ational", "ence", "ency"]
_ENGLISH_WORDS = st.builds(
    str.__add__, st.sampled_from(["d", "sk", "ap", "hop", "possi", "café"]), st.sampled_from(_ENGLISH_ENDINGS)
)


@given(st.lists(_ENGLISH_WORDS, max_size=40), _ENGLISH_WORDS)
def test_the_forms_of_an_english_word_equal_the_reference(words, word):
    corpus = fastsum.Corpus([f"we are in the streets with you for the {' '.join(words)}"])
    vocabulary = corpus.words.to_pylist()
    expected = forms(word, vocabulary, Stemmer.Stemmer("en").stemWord, without_accents)
    assert [vocabulary[number] for number in matching_words(corpus, word)] == expected


SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
EMOJI = [
    "🇦🇺",
    "🇺🇦",
    "🇺🇸",
    "👩",
    "👩🏽",
    "👩🏿",
    "👩‍🚀",
    "👩🏽‍🚀",
    "🚀",
    "❤",
    "❤️",
    "❤️‍🔥",
    "🏴",
    SCOTLAND,
    "1️⃣",
    "1⃣",
    "*️⃣",
    "‼️",
]


@given(
    st.lists(st.lists(st.sampled_from([*EMOJI, " ", "1", "a"]), max_size=6), min_size=1, max_size=20),
    st.lists(st.sampled_from(EMOJI), min_size=1, max_size=2),
    st.booleans(),
)
def test_emoji_equal_the_reference(posts, run, exact):
    query = f'"{"".join(run)}"' if exact else "".join(run)
    expected = [row for row, post in enumerate(posts) if has_emoji(post, run, exact=exact)]
    assert found(["".join(post) for post in posts], query) == expected


@given(st.lists(st.lists(st.sampled_from(["😷", "😀", "&#128567;", "&", "<", "\\", "é", "x" * 30]), max_size=9)))
def test_a_character_is_found_wherever_it_stands(pieces):
    texts = ["".join(post) for post in pieces]
    column = pa.array(["😷", *texts, "😷" * 20]).slice(1, len(texts))
    expected = ["😷" in text or "&#128567;" in text for text in texts]
    assert has_character(pa.chunked_array([column[:2], column[2:]]), "😷").tolist() == expected


@pytest.mark.parametrize(
    ("query", "matches", "others"),
    [
        ("🇦🇺", ["🇦🇺", "🇺🇸🇦🇺🇺🇦"], ["🇺🇦🇺🇸", "🇺🇦🇺🇦🇺🇦"]),
        ("👩", ["👩", "a👩🏽b", "👩\u200d", "a\u200d👩"], ["👩‍🚀", "👩🏽‍🚀", "👨‍👩‍👧"]),
        ('"👩"', ["👩"], ["👩🏽"]),
        ("👩🏽", ["👩🏽"], ["👩", "👩🏿"]),
        ("👩‍🚀", ["👩‍🚀", "👩🏽‍🚀"], ["👩🚀"]),
        ("❤️", ["❤", "❤️"], ["❤️‍🔥"]),
        ("🏴", ["🏴"], [SCOTLAND, "🏴‍☠️"]),
        ("1️⃣", ["1️⃣", "day1⃣"], ["1", "2️⃣ 1"]),
        ("#️⃣", ["#️⃣"], ["#tag"]),
        ("😷😷", ["😷😷😷"], ["😷"]),
        ("😷", ["<U+0001F637>", "&#128567;", r"\ud83d\ude37", r"\U0001f637"], [r"\ude37", "&#99999999;", "&mask;"]),
        ("♥", ["I &hearts; it"], ["I &amp;hearts; it"]),
        ("👩", ["<U+0001F469>"], ["<U+0001F469><U+200D><U+0001F680>"]),
        ("£10", ["<U+00A3>10", "&pound;10", "￡１０"], ["<U+00A3>100 10"]),
        ('"thanks :)"', ["Thanks! :)", "thanks :))"], ["thanks", "thanks :(", "(thanks: )"]),
        ('"$1.9 trillion"', ["a $1.9-trillion plan", "$1.9😱trillion"], ["$1.9 billion, 1.9 trillion"]),
        ("1%", ["the top 1%", "so.1%", "a_1%"], ["just .1%", "0.1%"]),
        ("A-", ["got an A- today", "A-"], ["a-list", "a - b"]),
        ("C++", ["c++, again", "C++17", "#C++", "用C＋＋写"], ["C#", "vitamin C", "C + +", "abc++ c", None]),
        ("C#", ["C#."], ["C++", "vitamin C #health"]),
        ("£10", ["only £10.", "(£10)", "£10-£20"], ["$10", "10", "£100 10", "£10,000", "£10.50"]),
        ("$10", ["$10"], ["10", "£10"]),
        ("₨10", ["₨10"], ["10"]),
        ("5%", ["up 5%!", "5％", "3-5%"], ["2.5%", "15% 5", "5"]),
        ("#1", ["we are #1"], ["1", "#10 1"]),
        ("AT&T", ["at&t", "AT&amp;T's"], ["at T-Mobile"]),
        ("9/11", ["since 9/11."], ["9-11", "9.11", "9 11"]),
        ("2-1", ["won 2-1", "won 2–1"], ["2.1"]),
        ("10,000", ["10,000 posts"], ["10,000,000"]),
        (".NET", ["in .NET 8"], ["the net"]),
        ('"-5"', ["it is -5 here"], ["it is 5", "3-5"]),
        ("Disney+", ["Disney+😷"], ["Disney", "Disney + Marvel"]),
        ('"a|b"', ["a|b"], ["a b"]),
        ('"Johnson & Johnson"', ["Johnson &amp;\nJohnson"], ["Johnson, Johnson & Co"]),
        ('"Q &amp; A"', ["Q & A"], ["Q, A"]),
        ("-C++", ["C"], ["C++"]),
        ("covid-19", ["COVID-19", "covid 19", "#covid_19"], ["covid"]),
        ("covid–19", ["covid-19"], ["covid"]),
        ("don't", ["don't", "don’t"], ["don"]),
        ("don’t", ["don't", "don´t"], ["don"]),
        ("U.S.", ["the U.S. is", "U.S"], ["us"]),
        ('"stay home, save lives!"', ["Stay home. Save lives"], ["stay home"]),
        ('"said \\"no\\""', ["said no"], ["said"]),
        ("#话题#", ["看#话题#吧", "#话题"], ["话题"]),
    ],
)
def test_symbols_and_emoji_are_searched_as_typed(query, matches, others):
    assert found(matches + others, query) == list(range(len(matches)))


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
        ("masks - ppe", "character 7 .*minus sign .* with no space after it"),
        *((f"masks {dash}sale", "character 7 .*not a minus sign.* write -sale") for dash in "–—−‐‑ー"),
        ("masks －sale", "not a minus sign.* write -sale"),
        ("masks –(sale OR shop)", "write a minus sign"),
        *((f"masks {word} ppe", "only a space") for word in ["and", "And", "&", "&&", "+"]),
        *((query, "only a space") for query in ["masks +ppe", "masks, ppe", "masks;ppe", "口罩，疫苗", "from:a,b"]),
        *((query, "OR in capitals") for query in ["a|b", "a | b", "a || b", "a ＯＲ b", "a oR b", "from:a|b"]),
        *((query, "minus sign") for query in ["masks not ppe", "masks AND NOT ppe", "masks !ppe"]),
        *((f"{pair[0]}second wave{pair[1]}", "a phrase stands") for pair in ["''", "‘’", "«»", "「」", "``"]),
        *((query, "no wildcards") for query in ["*mask", "wom*n", "wom?n", '"a * b"', "from:nhs*"]),
        *((query, "near each other") for query in ['"a b"~3', "mask~2", "a NEAR/3 b"]),
        *((query, "no word here") for query in ["£", '"%"', "+😷", "🏽", "🇦"]),
        ("[masks OR ppe] nurses", "only parentheses"),
        ("mask(s)", "space before the parenthesis"),
        ("since: 2020", "--since"),
        ("to:(ann OR bob)", "to: is not supported"),
        ("--masks", "one minus sign"),
        ("masks or ppe", "character 7 .*OR in capitals"),
        ("masks NOT ppe", "minus sign"),
        ("mask*", "no wildcards"),
        ("masks has:media", "character 7 .*has:media is not supported"),
        ("is:quote", "is:quote is not supported"),
        ("min_faves:5", "--where 'likes>=100'"),
        ("since:2020-01-01", "--since"),
        ("from: ann", "needs a value"),
        ("from:@", "needs an account"),
        ("https://example.com", "write url: before it"),
        *((link, "links and addresses are not") for link in ["www.example.com", "masks/example.com", "a@example.com"]),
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


def _tweet(number, name, account, retweeted=None):
    user = {"screen_name": name, "id_str": account}
    return {"id_str": str(number), "text": f"post {number}", "user": user, "retweeted_status": retweeted}


@pytest.mark.parametrize("stored", [False, True])
def test_an_account_is_found_by_its_id_under_every_name_that_it_had(tmp_path, stored):
    first = _tweet(1, "ann", "1352661060663336960")
    posts = [first, _tweet(2, "ann_b", "1352661060663336960"), _tweet(3, "bob", "7", first), _tweet(4, "7", "8")]
    corpus = fastsum.Corpus.index(posts, tmp_path / "posts.index") if stored else fastsum.Corpus(posts)
    assert found(corpus, "from:1352661060663336960") == [0, 1]
    assert found(corpus, "from:1352661060663336961") == []
    assert found(corpus, "from:7") == [2, 3]
    assert found(corpus, "retweets_of:1352661060663336960") == found(corpus, "retweets_of:ann") == [2]


def test_an_account_is_refused_in_a_form_that_the_posts_do_not_give():
    names = {"text": ["one", "RT @ann: two"], "user": ["ann", "007"]}
    assert found(names, "from:007") == [1]
    for query in ["-from:12", "retweets_of:12"]:
        with pytest.raises(fastsum.InputError, match="write the account's name"):
            found(names, query)
    for column in ["user", "author_id"]:
        ids = {"text": ["one", "two"], column: ["12", "did:plc:abc"]}
        assert found(ids, "from:12 OR from:13") == [0]
        assert found(ids, "from:did:plc:abc") == [1]
        assert found(ids, "retweets_of:ann") == []
        with pytest.raises(fastsum.InputError, match="write the account's number"):
            found(ids, "from:ann")


@given(st.text('ab -()"#@$:*\\OR猫😷\n+.1é–\u200d\ufe0f\u0301&;', max_size=12))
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
