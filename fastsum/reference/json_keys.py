"""The keys in JSON, found without parsing it."""

import re


def keys_in(data: bytes) -> set[bytes]:
    """What stands between each quote that a colon follows and the quote before that one."""
    ends = (match.start() for match in re.finditer(rb'"[\0- ]*:', data))
    return {data[:end].rpartition(b'"')[2] for end in ends}
