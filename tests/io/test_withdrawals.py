"""Each source's notices about a post or a whole account reach the posts that they name."""

import json

import pandas as pd
import pytest

import fastsum

KEPT, GONE = "The ferry is back in port", "These words are for nobody"


def texts(tweets, **options):
    return fastsum.read(tweets, **options)["text"].to_pylist()


def v1(number, text, account, **more):
    return {"id_str": number, "text": text, "user": {"id_str": account, "screen_name": f"u{account}"}, **more}


def v2(number, text, account):
    return {"data": {"id": number, "text": text, "author_id": account}}


def graphql(number, text, account):
    return {"rest_id": number, "legacy": {"full_text": text, "user_id_str": account}}


def commit(did, collection, record):
    return {"did": did, "commit": {"operation": "create", "collection": collection, "rkey": "k", "record": record}}


def note(text, actor):
    return {"type": "Create", "object": {"id": f"{actor}/1", "content": text, "attributedTo": actor, "to": "as:Public"}}


# The post that is kept has the number of the account that is withdrawn.
V1 = [v1("8", KEPT, "7"), v1("2", GONE, "8")]
RETWEET = [v1("8", KEPT, "7"), v1("3", "RT", "7", retweeted_status=v1("2", GONE, "8"))]
V2 = [v2("8", KEPT, "7"), v2("2", GONE, "8")]
GRAPHQL = [graphql("8", KEPT, "7"), graphql("2", GONE, "8")]
TABLE = [{"id": "1", "tweet": KEPT, "user_id": "7"}, {"id": "2", "tweet": GONE, "user_id": "8"}]
JETSTREAM = [commit(did, "app.bsky.feed.post", {"text": text}) for did, text in (("did:a", KEPT), ("did:b", GONE))]
BLUESKY = [{"uri": f"at://{did}/p/1", "record": {"text": text}} for did, text in (("did:a", KEPT), ("did:b", GONE))]
NOTES = [note(KEPT, "https://a.example/ann"), note(GONE, "https://a.example/bo")]
TOOTS = [
    {"id": name, "content": text, "account": {"acct": name, "uri": f"https://a.example/{name}"}}
    for name, text in (("ann", KEPT), ("bo", GONE))
]
INACTIVE = {"did": "did:b", "kind": "account", "account": {"did": "did:b", "active": False, "status": "deleted"}}
ACTOR = {"type": "Delete", "actor": "https://a.example/bo", "object": "https://a.example/bo"}
FINAL = {
    "v1.1 drop": (V1, {"drop": {"status": {"id_str": "2", "user_id_str": "7"}}}),
    "v2 drop": (V2, {"data": {"drop": {"tweet": {"id": "2", "author_id": "7"}}}}),
    "rehydrate": (V2, {"id": "2", "action": "rehydrate", "reason": "tweet_edited"}),
    "v1.1 account": (V1, {"user_delete": {"id": 8}}),
    "retweeted account": (RETWEET, {"user_suspend": {"id": 8}}),
    "v2 account": (V2, {"data": {"user_suspend": {"user": {"id": "8"}}}}),
    "graphql": (GRAPHQL, {"data": {"user_delete": {"user": {"id": "8"}}}}),
    "batch of accounts": (TABLE, {"id": "8", "action": "delete", "reason": "deactivated"}),
    "jetstream": (JETSTREAM, INACTIVE),
    "jetstream 2": (BLUESKY, {"$type": "message", "payload": INACTIVE}),
    "actor": (NOTES, ACTOR),
    "actor of statuses": (TOOTS, ACTOR),
}
HIDING = {
    "protected": (V1, {"user_protect": {"id": 8}}),
    "withheld account": (V1, {"user_withheld": {"user": {"id_str": "8"}, "withheld_in_countries": ["XY"]}}),
    "withheld status": (V1, {"status_withheld": {"id": 2, "user_id": 7}}),
    "withheld post": (V2, {"data": {"withheld": {"tweet": {"id": "2"}}}}),
    "batch": (TABLE, {"id": "8", "action": "delete", "reason": "protected"}),
    "profile": (
        JETSTREAM,
        commit("did:b", "app.bsky.actor.profile", {"labels": {"values": [{"val": "!no-unauthenticated"}]}}),
    ),
}


@pytest.mark.parametrize("name", FINAL | HIDING)
def test_a_notice_withdraws_what_it_names(save, tmp_path, name):
    posts, notice = (FINAL | HIDING)[name]
    records = [*posts, notice]
    flat = pd.json_normalize(records)
    flat.to_csv(tmp_path / "posts.csv", index=False)
    apart = [save("notices.jsonl", [notice]), save("others.jsonl", posts)]
    document = save("posts.json", json.dumps(records, indent=1))
    for tweets in (save("posts.jsonl", records), document, apart, tmp_path / "posts.csv", flat):
        assert texts(tweets) == [KEPT], tweets
        assert texts(tweets, private=True) == ([KEPT, GONE] if name in HIDING else [KEPT])


def test_a_withdrawal_is_final_and_other_events_withdraw_nothing(save):
    undone = [{"user_delete": {"id": 8}}, {"user_undelete": {"id": 8}}, {"user_unprotect": {"id": 7}}]
    assert texts(save("x.jsonl", [*V1, *undone, {"undrop": {"status": {"id_str": "8"}}}])) == [KEPT]
    active = {"did": "did:b", "account": {"did": "did:b", "active": True}}
    profile = commit("did:a", "app.bsky.actor.profile", {"description": "I hide"})
    assert texts(save("bluesky.jsonl", [*JETSTREAM, active, profile])) == [KEPT, GONE]
