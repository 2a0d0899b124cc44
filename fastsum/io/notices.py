"""The one rule for a withdrawn post, which files, frames, indexes and streams all follow.

A notice names a post or an account. It withdraws each post that has that name as its own id, as its author's, or as
that of the post or author that it retweets. The notice of an edit withdraws only the other versions with its id.
"""

import pyarrow as pa

NOTICES = pa.schema({"id": pa.string(), "position": pa.int64(), "edited": pa.string()})
"""`position` counts the posts before the notice. If the post there is a new version with the same id, `edited` says
when it was made, or is empty if that is not known."""

ACCOUNT = "account:"
"""Stands before the `id` of a notice about a whole account, since a post may have the same number."""

CAUSES = NOT_POSTS, PRIVATE, DELETED = (
    "that are not posts (notices, likes, headers)",
    "that are not public (--private includes them)",
    "deleted or replaced",
)
