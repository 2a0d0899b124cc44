"""What a summary says is true of its posts."""

import json
import random
from collections import Counter
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest

import fastsum
from fastsum.corpus.scope import Scope
from fastsum.methods import outline
from fastsum.methods.question import Question
from fastsum.methods.survey import VIRAL
from fastsum.topic_model.settings import DEFAULTS

WHOLE = "Council closes the old stone bridge on Mill Lane for repairs after the lorry struck its eastern wall on Friday"


def subjects(posts, summary):
    return posts["subject"].take(summary.rows).to_pylist()


def joined(posts, texts, users):
    more = pa.table({"text": texts, "user": users, "subject": ["other"] * len(texts)})
    return pa.concat_tables([posts, more], promote_options="default")


@pytest.mark.parametrize(("words", "drawn"), [(60, 40), (120, 20), (600, 10)])
def test_the_sample_shrinks_as_posts_get_longer(words, drawn):
    texts = [" ".join(f"w{post}x{at % 7}" for at in range(words)) for post in range(50)]
    question = Question(Scope(fastsum.Corpus(texts)), 2, settings=DEFAULTS._replace(max_texts=40, min_sample=10))
    with mock.patch.object(outline, "draw_samples", wraps=outline.draw_samples) as draw:
        outline.outline(question)
    assert draw.call_args_list[0].args[2] == drawn


@pytest.mark.usefixtures("as_if_large")
class TestByTopics:
    def test_each_line_is_a_topic_with_its_true_share(self, town):
        posts = joined(town(200), ["Lovely", "zebra quartz", None], ["a", "b", "c"])
        summary = fastsum.summarize(posts, k=4)
        assert subjects(posts, summary) == ["ferry", "bakery", "match", "library"]
        assert (summary.counts.tolist(), summary.unassigned) == ([80, 60, 40, 20], 3)
        assert summary.assign()[:200].tolist() == [
            subjects(posts, summary).index(s) for s in town(200)["subject"].to_pylist()
        ]
        assert all(words and "orlen" not in " ".join(words) for words in summary.words)
        assert "on this subject" in repr(summary)
        assert repr(summary).endswith("3  On none of these subjects")

    def test_unrelated_subjects_are_left_out_rather_than_joined(self, town):
        summary = fastsum.summarize(town(200), k=2)
        assert subjects(town(200), summary) == ["ferry", "bakery"]
        assert (summary.counts.tolist(), summary.unassigned) == ([80, 60], 60)

    def test_the_order_of_the_rows_does_not_matter(self, town):
        posts = town(200).drop_columns("created_at")
        posts = pa.concat_tables([posts, posts.slice(0, 50)])
        first, again = (
            fastsum.summarize(t, k=6) for t in (posts, posts.take(np.random.default_rng(0).permutation(250)))
        )
        assert (first.texts, first.words, first.counts.tolist()) == (again.texts, again.words, again.counts.tolist())

    def test_one_line_is_the_largest_topic_and_not_all_posts(self, town):
        summary = fastsum.summarize(posts := town(200), k=1)
        assert set(posts["subject"].filter(summary.assign() == 0).to_pylist()) == set(subjects(posts, summary))

    def test_a_viral_post_has_its_own_line_and_is_quoted_whole(self, town):
        versions = [f"RT @council: {WHOLE[:90]}…"] * 50 + [WHOLE]
        summary = fastsum.summarize(joined(town(200), versions, [f"fan{n}" for n in range(51)]), k=5)
        line = summary.remarks.index(VIRAL)
        assert (summary.texts[line], summary.counts[line]) == (WHOLE, 51)
        assert sorted(summary.counts) == [20, 40, 51, 60, 80]

    def test_a_template_is_one_line_whatever_its_numbers(self, town):
        texts = [f"Wind at the lighthouse is {n} knots, gusting {2 * n}" for n in range(100)]
        summary = fastsum.summarize(joined(town(200), texts, [None] * 100), k=5)
        assert (summary.remarks[0], summary.counts.tolist()) == (VIRAL, [100, 80, 60, 40, 20])

    def test_a_flood_is_one_marked_line(self, town):
        rng = random.Random(0)
        coins = [f"coin{a}{b}" for a in "abcdef" for b in "ghijkl"]
        texts = [f"Buy {' '.join(rng.sample(coins, 3))} now with free bonus tokens" for _ in range(160)]
        posts = joined(town(200), texts, ["bot1", "Bot2", "bot1", "bot2"] * 40)
        summary = fastsum.summarize(posts, k=5)
        assert (summary.remarks, summary.counts[0]) == (["A flood from 2 accounts", "", "", "", ""], 160)
        assert subjects(posts, summary) == ["other", "ferry", "bakery", "match", "library"]

    def test_weights_choose_the_quotes_and_leave_the_counts(self, town):
        posts = town(200)
        weights = np.where(np.arange(200) % 20 == 0, 1e9, 1.0)
        summary = fastsum.summarize(posts, k=4, weights=weights)
        assert (summary.counts.tolist(), (summary.rows % 20).tolist()) == ([80, 60, 40, 20], [0] * 4)

    def test_a_budget_in_words_is_kept(self, town):
        summary = fastsum.summarize(posts := town(200), words=62)
        assert (len(set(subjects(posts, summary))), sum(len(text.split()) for text in summary.texts)) == (4, 52)

    def test_a_contrast_has_only_what_is_new(self, town):
        summary = fastsum.summarize(posts := town(400), k=2, since="140m", contrast=True)
        assert set(subjects(posts, summary)) == {"library"}
        assert set(posts["subject"].filter(summary.assign() >= 0).to_pylist()) == {"library"}
        assert "against the rest" in repr(summary)

    @pytest.mark.parametrize("alone", [32, 1])
    def test_groups_are_counted_apart(self, town, alone, monkeypatch):
        monkeypatch.setattr(outline, "_FEW_GROUPS", alone)
        posts = town(300).append_column("half", pa.array(np.arange(300) % 2))
        for half, summary in fastsum.summarize(posts, k=4, by="half").items():
            truth = Counter(posts["subject"].to_pylist()[half::2])
            assert dict(zip(subjects(posts, summary), summary.counts.tolist(), strict=True)) == truth
            assert set(summary.rows % 2) == {half}


class TestPostByPost:
    def test_the_picks_cover_the_main_subjects_and_count_only_similar_posts(self, town):
        summary = fastsum.summarize(posts := town(15), k=12)
        assert set(subjects(posts, summary)) >= {"bakery", "ferry", "match"}
        under = summary.assign()
        assert posts["subject"].filter(under >= 0) == posts["subject"].take(summary.rows[under[under >= 0]])
        assert "similar to this one" in repr(summary)

    def test_near_copies_give_one_pick(self):
        groups = [
            [WHOLE, f"RT @news: {WHOLE}", f"BREAKING: {WHOLE} https://example.com/2", f"RT @news: {WHOLE[:90]}…"],
            [f"Wind {10 + n} km/h, temperature {40 - n}C, humidity {70 + n}%" for n in range(8)],
            ["Goal"],
            ["Goal for the young striker in extra time"],
            ["me too", "Me too!"],
        ]
        picks = set(fastsum.summarize([text for group in groups for text in group], k=100).texts)
        assert [len(picks & set(group)) for group in groups] == [1] * len(groups)
        assert not any(text.endswith("…") for text in picks)

    @pytest.mark.parametrize("mark", ["#", "@"])
    def test_stuffing_does_not_pay(self, town, mark):
        texts = town(60)["text"].to_pylist()
        stuffed = "ferry fog " + " ".join(mark + word for word in dict.fromkeys(" ".join(texts[:9]).split()))
        assert stuffed not in fastsum.summarize([stuffed, *texts], k=4).texts

    def test_one_account_is_held_back_but_can_fill_a_summary_alone(self, town):
        texts = town(60)["text"]
        best = set(fastsum.summarize(texts, k=5).rows.tolist())
        users = ["star" if row in best else str(row) for row in range(len(texts))]
        assert len(best & set(fastsum.summarize({"text": texts, "user": users}, k=5).rows.tolist())) == 1
        assert len(fastsum.summarize({"text": texts, "user": ["star"] * len(texts)}, k=20)) == 20

    def test_retweets_count_the_same_as_a_prefix_and_as_a_field(self, town, tmp_path):
        posts = town(60).to_pylist()
        sources = [f"source{n % 2}" if n % 3 == 0 else None for n in range(60)]
        table = [
            {**p, "text": f"RT @{s}: {p['text']}" if s else p["text"]} for p, s in zip(posts, sources, strict=True)
        ]
        with (path := tmp_path / "posts.jsonl").open("w") as file:
            for number, (post, source) in enumerate(zip(posts, sources, strict=True)):
                record = {"id_str": str(number), "text": post["text"], "user": {"screen_name": post["user"]}}
                original = {"retweeted_status": {"text": post["text"], "user": {"screen_name": source}}}
                print(json.dumps(record | (original if source else {})), file=file)
        rows = fastsum.summarize(path, k=5).rows.tolist()
        assert rows == fastsum.summarize(table, k=5).rows.tolist()
        assert rows != fastsum.summarize(posts, k=5).rows.tolist()

    def test_groups_in_contrast_name_what_the_others_lack(self, town):
        groups = fastsum.summarize(town(60), k=1, by="subject", contrast=True)
        assert all("orlen" not in " ".join(summary.words[0]) for summary in groups.values())
        same = fastsum.summarize({"text": ["fog on the pier"] * 2, "side": ["a", "b"]}, by="side", contrast=True)
        assert (len(same["a"]), same["a"].notes) == (0, ["These posts use no word clearly more than the rest do."])

    def test_a_larger_sample_is_drawn_where_nearly_all_texts_are_near_copies(self, as_if_large):
        texts = [f"Wind speed at the harbour is {n} knots" for n in range(400)] + ["Bakery opens", "Match ends", WHOLE]
        assert len(fastsum.summarize(texts, k=10)) == 4
        assert len(fastsum.subset(texts, k=4, method="digest")) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "other posts to compare"), ({"method": "random"}, "method digest"), ({"contrast": "yes"}, "True or False")],
)
def test_a_contrast_that_cannot_be_drawn_is_refused(options, cause):
    with pytest.raises(fastsum.InputError, match=cause):
        fastsum.summarize(["fire", "rain"], **{"contrast": True, **options})


@pytest.mark.compiled
def test_threads_change_nothing_in_a_corpus_of_several_shards():
    posts, results = fastsum.datasets.generate(140_000), []
    for count in (1, 3):
        with fastsum.threads(count):
            summary = fastsum.summarize(posts, k=12)
        results.append((summary.to_arrow(), summary.assign().tolist()))
    assert results[0] == results[1]


@pytest.mark.compiled
def test_chatter_is_no_topic(town):
    rng, filler = random.Random(0), [f"filler{a}{b}" for a in "abcdefghijkl" for b in "mnopqrstuvwx"]
    posts = town(3000)
    texts = [f"{text} {' '.join(rng.sample(filler, 2))}" for text in posts["text"].to_pylist()]
    texts += [" ".join(rng.sample(filler, 6)) for _ in range(1500)]
    summary = fastsum.summarize(texts, k=4)
    assert summary.counts.tolist() == pytest.approx([1200, 900, 600, 300], rel=0.02)
