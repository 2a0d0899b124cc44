import json
import pickle
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.cli import run

START = datetime(2024, 5, 1, 12, tzinfo=UTC)
BRIDGE = "Tell the council that the new bridge must be stopped"
FERRY = "Our ferry deserves better and everyone here knows it"
SLOW = "Lovely sunset over the harbour this evening"
VIRAL = "A seal has climbed onto the pilot boat"


def post(user, seconds, text):
    return {"user": user, "created_at": None if seconds is None else START + timedelta(seconds=seconds), "text": text}


POSTS = [
    *(post(f"walker{number}", 3600 * number, SLOW) for number in range(9)),
    *(post(f"fan{number}", number, f"RT @pilot: {VIRAL}") for number in range(12)),
    *(post(user, seconds, BRIDGE) for user, seconds in [("cy", 0), ("ann", 500), ("bo", 530), ("cy", 560)]),
    *(post(user, seconds, FERRY) for user, seconds in [("bo", 900), ("ann", 910), ("ann", 920), ("cy", 981)]),
]


def test_groups_are_ranked_by_their_bursts():
    found = fastsum.duplicates(POSTS, within="1m")
    groups = found.to_arrow()
    assert groups["text"].to_pylist()[:3] == [BRIDGE, FERRY, SLOW]
    assert groups["burst"].to_pylist() == [3, 2, 1, 0]
    assert groups["burst_start"].to_pylist() == [START + timedelta(seconds=s) for s in (500, 900, 0)] + [None]
    assert "3 accounts posted it within 1 minute from 2024-05-01 12:08:20 UTC" in " ".join(str(found).split())
    plain = fastsum.duplicates(POSTS)
    assert (found.rows.tolist(), found.assign().tolist()) == (plain.rows.tolist(), plain.assign().tolist())
    assert "burst" not in plain.to_arrow().column_names


def test_pairs_say_what_was_counted():
    pairs = pickle.loads(pickle.dumps(fastsum.duplicates(POSTS, within=timedelta(minutes=1)))).pairs()
    [pair] = pairs.to_arrow().to_pylist()
    assert POSTS[pair.pop("row")]["text"] in (BRIDGE, FERRY)
    assert pair == {"account": "ann", "other": "bo", "posts": 3, "other_posts": 2, "cluster": 1}
    shown = " ".join(str(pickle.loads(pickle.dumps(pairs))).split())
    assert "1 pair of accounts posted the same message within 1 minute of each other, at least 2 times each" in shown
    assert "not intent" in pairs.notes[-1]


def test_pairs_that_share_an_account_make_a_cluster():
    posts = [*POSTS, post("al", 0, "Two tickets left for tonight"), post("<b>", 1, "Two tickets left for tonight")]
    pairs = fastsum.duplicates(posts, within="1m").pairs(min_posts=1)
    found = [(pair["account"], pair["other"], pair["cluster"]) for pair in pairs.to_arrow().to_pylist()]
    assert found == [("ann", "bo", 1), ("<b>", "al", 2), ("ann", "cy", 1), ("bo", "cy", 1)]
    assert len(pairs.head(1)) == 1
    assert "ann, bo, cy" in str(pairs.head(1))
    assert "<b>" not in str(pairs.head(1)) + pairs._repr_html_()


def test_retweets_are_counted_only_on_request():
    found = fastsum.duplicates(POSTS, within="5s", co_retweets=True)
    assert found.to_arrow()["burst"].to_pylist() == [6, 0, 0, 0]
    assert set(found.pairs(1).to_arrow()["account"].to_pylist()) < {f"fan{number}" for number in range(12)}
    assert str(found.pairs()).startswith("No two accounts retweeted the same message within 5 seconds")


def test_what_the_posts_cannot_tell_is_noted():
    posts = [post("ann", 0, BRIDGE), post("bo", None, BRIDGE), post(None, 1, BRIDGE), post("", 2, BRIDGE)]
    found = fastsum.duplicates(posts, within="1m")
    assert found.to_arrow()["burst"].to_pylist() == [1]
    unmarked, unknown = found.pairs(1).notes
    assert "No post here is marked as a retweet" in unmarked
    assert unknown.startswith("3 posts without an author or a time")


@pytest.mark.parametrize("posts", [[], [post("ann", 0, BRIDGE)]])
def test_no_copies_make_no_pairs(posts):
    pairs = fastsum.duplicates(posts, within="1m").pairs(10**30)
    assert len(pairs) == 0
    assert str(pairs).startswith("No two accounts")


@pytest.mark.parametrize(
    ("posts", "options", "message"),
    [
        ([post(None, 0, BRIDGE)], {"within": "1m"}, "needs authors"),
        ([post("ann", None, BRIDGE)], {"within": "1m"}, "needs times"),
        ([post("ann", 0, BRIDGE)], {"within": "1m", "co_retweets": True}, "marked as a retweet"),
        (POSTS, {"co_retweets": True}, "needs a window"),
        (POSTS, {}, "need a window"),
        *((POSTS, {"within": span}, "must be a span") for span in (60, "soon", "0s", "0.5s", "999w")),
    ],
)
def test_refusals(posts, options, message):
    with pytest.raises(fastsum.InputError, match=message):
        fastsum.duplicates(posts, **options).pairs()


def test_the_command(tmp_path, capsys):
    path = str(tmp_path / "posts.parquet")
    pq.write_table(pa.Table.from_pylist(POSTS), path)
    assert run(["duplicates", path, "--within", "1m", "--format", "json", "-k", "1"]) == 0
    assert [group["burst"] for group in json.loads(capsys.readouterr().out)] == [3]
    assert run(["duplicates", path, "--within", "1m", "--pairs", "--min-posts", "1", "--format", "json"]) == 0
    assert len(json.loads(capsys.readouterr().out)) == 3
    assert run(["duplicates", path, "--within", "1m", "--pairs"]) == 0
    assert "ann, bo" in capsys.readouterr().out
    for options, cure in [(["--pairs"], "--within"), (["--min-posts", "3"], "--pairs")]:
        assert run(["duplicates", path, *options]) != 0
        assert cure in capsys.readouterr().err
