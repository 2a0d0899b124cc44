"""fastsum's algorithms in plain Python, for tests and for other people's benchmarks."""

from fastsum.reference import (
    campaigns,
    delimited,
    digest,
    events,
    greedy,
    groups,
    json_keys,
    near_copies,
    pyramid,
    scores,
    search,
    tcv,
    tcv_rank,
    text,
    topic_model,
    topics,
)

__all__ = [
    "campaigns",
    "delimited",
    "digest",
    "events",
    "greedy",
    "groups",
    "json_keys",
    "near_copies",
    "pyramid",
    "scores",
    "search",
    "tcv",
    "tcv_rank",
    "text",
    "topic_model",
    "topics",
]
