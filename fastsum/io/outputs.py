"""Writing for callers that have an input and no corpus."""

import os

import numpy as np

from fastsum.io.atomic import check_not_input
from fastsum.io.files import find_files
from fastsum.io.messages import held_messages
from fastsum.io.opening import file_patterns, open_source
from fastsum.io.origin import Origin
from fastsum.io.schema import Tweets
from fastsum.io.writing import check_format


def input_files(tweets: Tweets) -> list[str]:
    """The files that reading these posts would open. Nothing is read, and nothing is logged."""
    with held_messages():
        return [path for pattern in file_patterns(tweets) for path in find_files(pattern)]


def check_output(path: str | os.PathLike[str], *inputs: Tweets) -> None:
    """Refuse, before any work, a path that records cannot be written to, or that is a file of one of these inputs."""
    check_format(path, format=None)
    check_not_input(path, [file for tweets in inputs for file in input_files(tweets)])


def write_posts(
    tweets: Tweets, path: str | os.PathLike[str], format: str | None = None, *, exact: bool = False
) -> None:
    """Write all the records of an input, as `Origin.write` does."""
    origin = Origin.of(open_source(tweets))
    origin.write(np.arange(len(origin)), path, format, exact=exact)
