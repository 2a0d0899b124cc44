"""The accounts that a search names: a post gives one by its name, by its id, or by both."""

import re
from collections.abc import Sequence

import pyarrow.compute as pc

from fastsum.corpus.shard import Shard, has_value

# An id is a number on X, a DID on Bluesky and an address on Mastodon.
_ID = r"^([0-9]+|did:.+|https://.+)$"
_ID_COLUMNS = {"user": "account", "retweeted": "original_account"}


def account_columns(name_column: str, account: str) -> list[str]:
    """Return the columns in which to look for an account. What looks like an id may also stand as a name."""
    return [name_column, _ID_COLUMNS[name_column]] if re.match(_ID, account) else [name_column]


def why_unknowable(shards: Sequence[Shard], name_column: str, account: str) -> str | None:
    """Return why these posts cannot tell whether they are an account's, or None if they can."""
    if not shards:
        return None
    id_column = _ID_COLUMNS[name_column]
    has_ids = has_value(shards, id_column)
    if not has_ids and not has_value(shards, name_column):
        return "these posts name no authors: name their column with user= (--user)" if name_column == "user" else None
    if not re.match(_ID, account):
        has_only_ids = not _has_name(shards, name_column) and (has_ids or _has_match(shards, name_column, _ID))
        return "these posts give accounts only by their ids: write the account's number" if has_only_ids else None
    if has_ids or not _has_name(shards, name_column):
        return None
    if _has_match(shards, name_column, f"^@?{re.escape(account)}$"):  # it is a name that looks like an id
        return None
    return "these posts do not give their accounts' ids: write the account's name"


def _has_match(shards: Sequence[Shard], column: str, pattern: str) -> bool:
    return any(pc.any(pc.match_substring_regex(shard.column(column), pattern)).as_py() for shard in shards)


def _has_name(shards: Sequence[Shard], column: str) -> bool:
    """Return whether some value is neither empty nor an id, which a source without names gives in their place."""
    are_no_names = (pc.match_substring_regex(shard.column(column), f"^$|{_ID}") for shard in shards)
    return any(pc.any(pc.invert(flags)).as_py() for flags in are_no_names)
