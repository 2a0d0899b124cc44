"""Each line is one subject, and each count is what its search finds."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest

import fastsum
from fastsum.corpus.sample import draw_samples
from fastsum.corpus.scope import Scope
from fastsum.methods import outline, survey
from fastsum.methods.question import SINGLE_POST
from fastsum.topic_model.clauses import Clause, write_search
from fastsum.topic_model.relevance import Profile, mutual_relevance
from fastsum.topic_model.settings import DEFAULTS
from fastsum.topic_model.terms import Terms

ORDER = ["ferry", "bakery", "match", "library"]
FILLER = [f"filler{a}{b}" for a in "abcdefghijkl" for b in "mnopqrstuvwx"]


def found(posts, search):
    return set(fastsum.subset(posts, ratio=1, method="random", about=search).rows.tolist())


def texts_of(posts):
    return posts["text"].to_pylist()


def varied(template, words, count, size=4):
    rng = random.Random(0)
    return [template.format(*rng.sample(words.split(), size)) for _ in range(count)]


def test_each_count_is_what_its_search_finds_where_posts_are_on_two_subjects(town):
    texts = texts_of(town(300))
    texts += [f"{first} {second}" for first, second in zip(texts[:20], texts[20:40], strict=True)]
    summary = fastsum.summarize(texts, k=4)
    assert summary.matches.sum() > summary.counts.sum()
    for line, search in enumerate(summary.searches):
        rows = found(texts, search)
        assert len(rows) == summary.matches[line]
        assert {summary.rows[line], *np.flatnonzero(summary.assign() == line)} <= rows
        assert f"{summary.matches[line]}  {summary.words[line][0]}" in repr(summary)
    assert repr(summary).count("Search: ") == 4
    assert summary.to_arrow()["search"].to_pylist() == summary.searches


def test_the_next_subjects_are_named_with_their_searches(town):
    posts = town(300)
    summary = fastsum.summarize(posts, k=2)
    assert [len(found(posts, search)) for _, search, _ in summary.next_subjects] == [60, 30]
    assert [subject.matches for subject in summary.next_subjects] == [60, 30]
    assert "2 further subjects" in " ".join(repr(summary).split())


def test_a_subject_needs_no_word_that_all_its_posts_have():
    texts = varied("{} {} {} {}", " ".join(FILLER[:14]), 300) + varied("{} {} {} {}", " ".join(FILLER[14:28]), 400)
    topics = fastsum.topics(texts)
    assert topics.counts.tolist() == pytest.approx([400, 300], rel=0.1)
    assert (topics.assign()[:300] != 0).all()


def test_a_fixed_phrase_is_sought_in_quotation_marks(town):
    texts = varied("{} {} at the town hall with {} {}", " ".join(FILLER[:30]), 60)
    texts += varied("{} {} the town {} {}", " ".join(FILLER[30:]), 30) + varied(
        "{} {} hall {} {}", " ".join(FILLER[30:]), 30
    )
    assert any('"town hall"' in search for search in fastsum.topics(texts + texts_of(town(300))).searches)


def test_two_words_of_a_search_are_in_the_order_of_the_posts():
    texts = varied("small {} businesses {} {} {}", " ".join(FILLER[:30]), 100)
    for number, word in enumerate(["small", "businesses"], 1):
        texts += varied(f"{word} {{}} {{}} {{}} {{}}", " ".join(FILLER[30 * number : 30 * number + 30]), 100)
    terms = terms_of(texts)
    stems = terms.spell_terms(list(range(terms.stem_count)))
    small, businesses = stems.index("small"), stems.index("businesses")
    both = Clause((businesses, small), np.intersect1d(terms.texts_with(small), terms.texts_with(businesses)))
    assert write_search(terms, [both]) == "small businesses"


def test_greetings_are_no_subject(town):
    greetings = varied("{} {} and {} {}", "thanks happy birthday love great wonderful day friend congrats wishing", 200)
    topics = fastsum.topics(texts_of(town(300)) + greetings)
    assert topics.counts.tolist() == [120, 90, 60, 30]
    assert (topics.assign(nearest=True)[300:] == -1).all()


def test_words_that_meet_by_chance_are_no_subject():
    texts = varied("{} {} {} {} {} {}", " ".join(FILLER), 2000, size=6)
    topics = fastsum.topics(texts)
    assert (len(topics), len(topics.notes)) == (0, 2)
    assert fastsum.summarize(texts, k=3).searches == [""] * 3


def test_what_one_account_alone_says_does_not_lead(town):
    notices = varied("Station {} {} {} {}", " ".join(FILLER[:40]), 130)
    posts = town(300)
    users = posts["user"].to_pylist() + ["agency"] * len(notices)
    summary = fastsum.summarize({"text": texts_of(posts) + notices, "user": users}, k=2)
    assert "station" not in " ".join(search for search in summary.searches if not search.startswith("from:"))


def test_an_accented_spelling_does_not_find_all_posts(town):
    texts = [f"{text} virus" for text in texts_of(town(300))] + varied("vírus {} {} {} {}", " ".join(FILLER[:9]), 40)
    assert fastsum.topics(texts).matches.max() == 120


@pytest.mark.parametrize("count", [80, 150, 440, 701, 760])
def test_a_small_set_has_its_subjects_whatever_its_size(town, count):
    posts = town(count)
    summary = fastsum.summarize(posts)
    searches = [search for search in summary.searches if search]
    assert len(summary) == 10
    assert posts["subject"].take(summary.rows[:3]).to_pylist() == ORDER[:3]
    assert summary.remarks[len(searches) :] == [SINGLE_POST] * (10 - len(searches))
    assert summary.counts[: len(searches)].sum() >= 0.75 * count


def test_a_corpus_is_fitted_once_for_all_questions_about_all_its_posts(town):
    corpus = fastsum.Corpus(town(400).append_column("part", pa.array(np.arange(400) % 40)))
    with mock.patch.object(survey, "fit_subjects", wraps=survey.fit_subjects) as fit:
        whole = fastsum.summarize(corpus, k=4)
        fastsum.summarize(corpus, k=2)
        fastsum.topics(corpus, k=3)
        groups = fastsum.summarize(corpus, k=1, by="part")
        assert fit.call_count == 1
        assert fastsum.summarize(corpus, k=4, about="-ferry").matches.tolist() != whole.matches.tolist()
        fastsum.summarize(corpus, k=4, seed=1)
        assert fit.call_count == 3
    for part, summary in groups.items():
        rows = {row for row in found(corpus, summary.searches[0]) if row % 40 == part}
        assert (len(rows), summary.rows[0] in rows) == (summary.matches[0], True)


def test_one_of_many_groups_has_its_own_viral_post(town, monkeypatch):
    monkeypatch.setattr(outline, "_FEW_GROUPS", 1)
    texts = texts_of(town(900)) + ["The old stone bridge is closed for repairs"] * 12
    groups = fastsum.summarize({"text": texts, "day": [0] * 890 + [1] * 22}, k=1, by="day")
    assert (groups[1].remarks, groups[1].matches.tolist()) == ([survey.VIRAL], [12])


@pytest.mark.parametrize("seed", range(5))
def test_two_random_halves_do_not_differ(town, seed):
    posts = town(1000)
    halves = posts.append_column("half", pa.array(np.random.default_rng(seed).integers(2, size=1000)))
    summary = fastsum.summarize(halves, where={"half": 0}, contrast=True)
    assert (len(summary), summary.notes) == (0, ["These posts use no word clearly more than the rest do."])


@pytest.mark.parametrize(("gap", "is_flood"), [(timedelta(minutes=5), True), (timedelta(days=15), False)])
def test_a_flood_needs_many_posts_a_day(town, gap, is_flood):
    texts = varied("Buy {} {} {} {} now with free bonus tokens", " ".join(FILLER[:30]), 97)
    times = [datetime(2020, 1, 1, tzinfo=UTC) + number * gap for number in range(97)]
    more = pa.table({"text": texts, "user": (["bot1", "Mr Bot"] * 49)[:97], "created_at": times})
    posts = pa.concat_tables([town(200), more], promote_options="default")
    topics = fastsum.topics(posts)
    assert ("A flood from 2 accounts" in topics.quotes().remarks) == is_flood
    if is_flood:
        assert found(posts, topics.searches[0]) == set(range(200, 297))
        assert topics.assign(["Fresh bread from the oven and the bakery"]).tolist() == [2]


def test_busy_accounts_that_share_only_the_words_of_all_posts_are_no_flood(town):
    headlines = varied("Orlen county: {} {} {} {}", " ".join(FILLER), 97)
    times = [datetime(2024, 3, 4, tzinfo=UTC) + timedelta(minutes=number) for number in range(97)]
    desk = pa.table({"text": headlines, "user": ["newsdesk"] * 97, "created_at": times})
    posts = town(400)
    posts = posts.set_column(0, "text", pa.array([f"{text} county" for text in texts_of(posts)]))
    topics = fastsum.topics(pa.concat_tables([posts, desk], promote_options="default"))
    assert not any(search.startswith("from:") for search in topics.searches)


def terms_of(texts):
    scope = Scope(fastsum.Corpus(texts))
    (sample,) = draw_samples(scope, [None], len(texts))
    return Terms.of(scope, sample, "auto", DEFAULTS)


def test_a_clause_is_relevant_as_far_as_the_posts_that_it_adds_have_the_subject_s_other_words():
    on_subject, off_subject = " ".join(FILLER[:12]), " ".join(FILLER[12:])
    texts = varied("ferry {} {} {} {}", on_subject, 200) + varied("{} {} {} {}", off_subject, 1500)
    texts += varied("{} boat {} {} {}", on_subject, 100) + varied("{} tram {} {} {}", off_subject, 100)
    texts += varied("{} {} crossing {} {}", on_subject, 50) + varied("{} {} crossing {} {}", off_subject, 50)
    terms = terms_of(texts)
    stems = terms.spell_terms(list(range(terms.stem_count)))
    weights = np.ones(len(terms))

    def clause(word):
        return Clause((stems.index(word),), terms.texts_with(stems.index(word)))

    key_stems = np.array([stems.index(word) for word in ["ferry", *FILLER[:12]]])
    profile = Profile(
        terms, weights, clause("ferry"), key_stems=key_stems, usual_shares=terms.sum_by_term(weights) / len(terms)
    )
    boat, crossing, tram = (
        profile.relevance(clause(word), clause(word).texts) for word in ("boat", "crossing", "tram")
    )
    assert boat == pytest.approx(1, abs=0.1)
    assert tram < DEFAULTS.min_relevance < crossing < 0.6


def test_a_subject_is_not_joined_to_a_wider_word_that_its_posts_often_have():
    harbour, other_matters = " ".join(FILLER[:12]), " ".join(FILLER[12:])
    texts = varied("mayor ferry {} {} {} {}", harbour, 100) + varied("ferry {} {} {} {}", harbour, 100)
    texts += varied("mayor {} {} {} {}", other_matters, 400) + varied("{} {} {} {}", other_matters, 1500)
    texts += varied("{} boat {} {} {}", harbour, 100)
    terms = terms_of(texts)
    stems = terms.spell_terms(list(range(terms.stem_count)))
    weights = np.ones(len(terms))

    def profile(word):
        clause = Clause((stems.index(word),), terms.texts_with(stems.index(word)))
        key_stems = np.array([stems.index(word) for word in FILLER[:12]])
        return Profile(
            terms, weights, clause, key_stems=key_stems, usual_shares=terms.sum_by_term(weights) / len(terms)
        )

    mayor, ferry, boat = map(profile, ["mayor", "ferry", "boat"])
    added = np.setdiff1d(ferry.clause.texts, mayor.clause.texts)
    assert mutual_relevance(mayor, ferry, added) < DEFAULTS.min_relevance < mayor.relevance(ferry.clause, added)
    assert mutual_relevance(ferry, boat, boat.clause.texts) == pytest.approx(1, abs=0.1)


def test_a_subject_with_many_sides_is_found_by_its_name():
    sides = [" ".join(FILLER[start : start + 8]) for start in range(0, 48, 8)]
    texts = [text for side in sides for text in varied("mayor {} {} {} {}", side, 40)]
    texts += [text for side in sides for text in varied("{} {} {} {} locally", side, 5)]
    texts += varied("{} {} {} {} {}", " ".join(FILLER[48:]), 2000, size=5)
    topics = fastsum.topics(texts)
    assert max(len(found(texts, search) & set(range(240))) for search in topics.searches) == 240


class TestLanguages:
    def test_a_rare_language_is_no_subject(self, town):
        spanish = varied("de la {} que en los {} por el {} con las {}", " ".join(FILLER), 12)
        topics = fastsum.topics(texts_of(town(3000)) + spanish)
        assert topics.counts.tolist() == [1200, 900, 600, 300]
        summary = fastsum.summarize(texts_of(town(3000)) + spanish, about="los")
        assert not {"de", "la", "los", "que"} & {word for words in summary.words for word in words}

    @pytest.mark.parametrize(
        ("template", "words"),
        [
            ("{}の{}と{}は{}です", "シンガポール 旅行 ホテル 空港 観光 飛行機 パスポート 海外"),
            ("{}和{}的{}在{}", "高速公路 司机 警察 驾驶 罚款 红绿灯 汽车 交通"),
            ("{}และ{}ของ{}กับ{}", "ประเทศไทย ตำรวจ รัฐบาล กรุงเทพ จังหวัด แม่น้ำ ประชาชน ถนน"),
        ],
        ids=["japanese", "chinese", "thai"],
    )
    def test_words_without_spaces_are_shown_and_sought_whole(self, town, template, words):
        texts = texts_of(town(200)) + varied(template, words, 100)
        summary = fastsum.summarize(texts, k=5)
        line = int(np.flatnonzero(summary.rows >= 200)[0])
        whole = words.split()
        assert all(any(word in phrase for word in whole) for phrase in summary.words[line])
        assert len(found(texts, summary.searches[line])) == summary.matches[line] >= 80

    def test_a_thai_word_is_not_cut_at_its_vowel_am(self):
        words = "น้ำตาล ตำรวจ กำแพง สำนักงาน คำถาม"
        terms = terms_of(varied("{} {} {} {}", words, 20))
        assert set(terms.spell_terms(list(range(terms.stem_count)))) == set(words.split())

    def test_posts_without_large_subjects_are_described_by_their_languages(self):
        texts = varied("the {} and the {} are in {} with {}", " ".join(FILLER), 900)
        texts += varied("de la {} que en los {} por el {} con las {}", " ".join(FILLER), 300)
        note = "These posts have no large subjects. Their main languages, by estimate: English 75%, Spanish 25%."
        summary = fastsum.summarize(texts)
        assert summary.notes == [note]
        assert note in repr(summary)


def test_a_stream_gives_subjects_and_more_than_500_lines(town):
    stream = fastsum.Stream()
    stream.update(town(700))
    summary = stream.summary(k=4)
    assert Counter(map(bool, summary.searches)) == {True: 4}
    assert summary.matches.tolist() == pytest.approx([280, 210, 140, 70], rel=0.05)
    stream.update(varied("{} {} {} {}", " ".join(FILLER), 700))
    assert len(stream.summary(k=600)) == 600
