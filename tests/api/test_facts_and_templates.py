"""`duplicates` keeps the posts that differ in a number or a negation, unless it is asked for templates."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsum
from fastsum.cli import run
from fastsum.reference.near_copies import group_near_copies

START = "Health officials in our county told local reporters at this morning's briefing"
END = "according to a statement from the mayor's office"


def firsts(texts, **options):
    return fastsum.duplicates(texts, **options).assign().tolist()


@pytest.mark.parametrize(
    "pair",
    [
        ("it is safe", "it is not safe"),
        ("it is safe", "it isn't safe"),
        ("it is safe", "it isn’t safe"),
        ("it is safe", "it isnt safe"),
        ("it is safe", "it is unsafe"),
        ("we can go", "we can't go"),
        ("we can go", "we cannot go"),
        ("it is not safe", "it is not not safe"),
        ("it is not safe and is cheap", "it is safe and is not cheap"),
        ("es seguro", "no es seguro"),
        ("é seguro", "NÃO é seguro"),
        ("il est sûr", "il n'est pas sûr"),
        ("es gibt Grund", "es gibt keinen Grund"),
        ("è sicuro", "non è sicuro"),
        ("это опасно", "это не опасно"),
        ("هو آمن", "هو ليس آمن"),
        ("सुरक्षित है", "सुरक्षित नहीं है"),
        ("水是安全的", "水是不安全的"),
        ("水は安全です", "水は安全ではない"),
        ("ปลอดภัย", "ไม่ปลอดภัย"),
        ("100 new cases", "80 new cases"),
        ("new cases", "80 new cases"),
        ("1,000 cases", "1,000,000 cases"),
        ("1.5 metres", "5.1 metres"),
        ("3 dead and 30 hurt", "30 dead and 3 hurt"),
        ("it is 3 degrees", "it is -3 degrees"),
        ("+$2.50 today", "−$2.50 today"),
        ("£5m", "£5bn"),
        ("5 million", "5 billion"),
        ("on the 3rd", "on the 4th"),
        ("at 10h30", "at 10h45"),
        ("for 14days", "for 7days"),
        ("Rs500", "Rs900"),
        ("½ of them", "¾ of them"),
        ("eleven cases", "fourteen cases"),
        ("doscientos casos", "trescientos casos"),
        ("einundzwanzig Fälle", "zweiundzwanzig Fälle"),
        ("१०० मामले", "८० मामले"),
        ("新增三例", "新增五例"),
    ],
    ids=" / ".join,
)
def test_a_number_or_a_negation_keeps_posts_apart_unless_templates_are_asked_for(pair):
    texts = [f"{START} {claim} {END}" for claim in pair]
    assert firsts([*texts, texts[1] + " #news"], threshold=0.6) == [0, 1, 1]
    assert firsts(texts, templates=True) == [0, 0]


@pytest.mark.parametrize(
    "pair",
    [
        ("it is not safe", "it isn't safe"),
        ("in London", "in London, United Kingdom"),
        ("80 cases", "８０ cases"),
        ("80 cases", "80 cases #covid19 https://t.co/123 @bot42"),
        ("code a8Xk2Lq9z", "code 7p07mmQx1"),
    ],
    ids=" / ".join,
)
def test_other_differences_leave_posts_copies(pair):
    assert firsts([f"{START} {claim} {END}" for claim in pair]) == [0, 0]


@given(st.lists(st.lists(st.sampled_from([*"abcde", "1", "22", "not"]), min_size=1)), st.sampled_from([0.3, 0.8, 1]))
def test_groups_are_the_reference_s(posts, threshold):
    def facts(post):
        pairs = zip(post, [*post[1:], None], strict=True)
        return [(word, after) if word == "not" else word for word, after in pairs if word not in "abcde"]

    texts = [" ".join(post) for post in posts]
    assert firsts(texts, threshold=threshold) == group_near_copies(posts, threshold, blocks=list(map(facts, posts)))
    templates = [["0" if word.isdigit() else word for word in post] for post in posts]
    assert firsts(texts, threshold=threshold, templates=True) == group_near_copies(templates, threshold)


@pytest.mark.parametrize("end", ["80 cases", "not today"])
def test_a_retweet_that_lost_a_fact_with_its_end_goes_with_the_whole_post(end):
    found = fastsum.duplicates([f"RT @a: {START} {END[:-2]}…", f"{START} {END} {end}"])
    assert found.assign().tolist() == [0, 0]
    assert found.rows.tolist() == [1]


def test_of_two_cut_off_retweets_the_one_with_more_is_kept():
    found = fastsum.duplicates([f"RT @long_name: {START} th…", f"RT @a: {START} that 80 are not i…"])
    assert found.assign().tolist() == [0, 0]
    assert found.rows.tolist() == [1]


@pytest.mark.parametrize(
    ("shown", "other"), [("100 ne", "80 new cases"), ("not saf", "safe to drink"), ("safe t", "not safe to drink")]
)
def test_a_cut_off_retweet_does_not_go_with_a_post_that_says_otherwise(shown, other):
    assert firsts([f"{START} {other}", f"RT @a: {START} {shown}…"]) == [0, 1]


def test_a_whole_post_is_no_fragment_though_a_cut_off_retweet_has_its_words():
    found = fastsum.duplicates([f"RT @a: {START} bu…", START, f"{START} but not about 80 cases"])
    assert found.rows.tolist() == [1, 2]


def test_a_marked_retweet_may_end_in_part_of_a_word():
    posts = pa.table({"text": [f"{START} of 100 cases {END}", f"{START} of 10…"], "is_retweet": [False, True]})
    assert firsts(posts) == [0, 0]


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "posts.txt").write_text(f"{START} of 100 new cases\n{START} of 80 new cases\n")
    assert run(["duplicates", "posts.txt", "-o", "copies.csv"]) == 0
    assert run(["duplicates", "posts.txt", "--templates", "-o", "templates.csv"]) == 0
    assert len(fastsum.read("copies.csv")) == 2
    assert len(fastsum.read("templates.csv")) == 1


def test_templates_is_true_or_false():
    with pytest.raises(fastsum.InputError, match="templates must be True or False"):
        fastsum.duplicates(["rain"], templates=0.5)
