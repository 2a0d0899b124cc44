import pickle

import pytest

import fastsum
from fastsum.api.narrowing import narrow
from fastsum.corpus import spam

VIRAL = "A seal has climbed onto the pilot boat and will not leave"


def advert(number):
    return f"Claim {100 + number} free tokens before the presale closes"


def chat(user, count):
    """Return posts that resemble no other."""
    return [(user, " ".join(f"{user}{letter}{chr(97 + number)}" for letter in "abcde")) for number in range(count)]


def records(posts):
    return [{"id": str(row), "user": user, "text": text} for row, (user, text) in enumerate(posts)]


def rows(posts, about="is:spam"):
    return narrow(posts, about=about).row_set.rows().tolist()


def test_a_template_is_repeated_from_five_posts_of_one_account():
    assert rows(records([("shop", advert(n)) for n in range(4)])) == []
    assert rows(records([("shop", advert(n)) for n in range(5)])) == [0, 1, 2, 3, 4]


def test_twenty_repeats_are_spam_whatever_else_the_account_sends():
    assert rows(records([("paper", advert(n)) for n in range(19)] + chat("paper", 25))) == []
    posts = records([("paper", advert(n)) for n in range(20)] + chat("paper", 25))
    assert rows(posts) == list(range(20))
    assert rows(posts, "-is:spam") == list(range(20, 45))
    assert rows(posts, "IS:SPAM 103") == [3]


def test_an_account_that_sends_little_else_is_spam_with_all_its_posts():
    source = [("shop", advert(n)) for n in range(5)]
    hunter = [("hunter", f"RT @shop: {advert(n)}") for n in range(3)] + chat("hunter", 2)
    passers_by = [(f"reader{n}", f"RT @shop: {advert(0)}") for n in range(20)]
    assert rows(records(source + hunter + passers_by + chat("ann", 3))) == list(range(10))


def test_a_template_that_is_mostly_spam_is_spam_from_anyone():
    posts = [("shop", advert(n)) for n in range(5)] + [("ann", advert(9)), (None, advert(8))] + chat("ann", 3)
    assert rows(records(posts)) == list(range(7))


@pytest.mark.parametrize("mark", ["RT @pilot: ", ""])
def test_a_viral_post_is_not_spam_even_if_someone_repeats_it(mark):
    posts = [("pilot", VIRAL)] + [(f"fan{n}", mark + VIRAL) for n in range(200)] + [("keen", mark + VIRAL)] * 5
    assert rows(records(posts)) == list(range(201, 206))


def test_short_greetings_and_posts_without_an_author_are_no_repeats():
    assert rows(records([("ann", "Thank you, friend!")] * 9 + [(None, VIRAL)] * 9)) == []


def test_a_post_that_was_read_twice_counts_once():
    assert rows(records([("shop", advert(0))]) * 5) == []
    assert rows(records([("shop", advert(n)) for n in range(5)]) * 2, "-is:spam") == []


def test_posts_without_authors_are_refused_or_noted():
    with pytest.raises(fastsum.InputError, match=r"is:spam.*name no authors.*--user"):
        fastsum.summarize([VIRAL] * 9, about="-is:spam")
    [note] = narrow(records([("ann", VIRAL), (None, VIRAL)]), about="-is:spam").notes
    assert note.startswith("1 post without an author")
    assert rows([], "-is:spam") == []


def test_the_whole_corpus_is_judged_once_and_an_index_agrees(tmp_path, monkeypatch):
    def counting(*arguments):
        calls.append(arguments)
        return judge(*arguments)

    calls = []
    judge = spam.spam_flags
    monkeypatch.setattr(spam, "spam_flags", counting)
    posts = []
    for number in range(6):
        posts += [("shop", advert(number)), *chat(f"user{chr(97 + number)}", 24)]
    corpus = fastsum.Corpus(records(posts))
    assert rows(corpus) == list(range(0, 150, 25))
    assert rows(corpus, "is:spam 105") == [125]
    assert (
        fastsum.summarize(corpus, about="-is:spam").total == fastsum.duplicates(corpus, about="-is:spam").total == 144
    )
    assert len(calls) == 1

    index = fastsum.Corpus.index(corpus, tmp_path / "index")
    assert len(index.shards) > 1
    with fastsum.threads(1):
        assert rows(index) == rows(pickle.loads(pickle.dumps(corpus))) == rows(corpus)
