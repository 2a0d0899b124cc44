"""`fastsum compile`."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.status import say

POSTS = 80_000  # more different texts than a sample holds, since counting the rest has kernels of its own
_FEW = 300


def _summarize(posts: Path) -> object:
    return str(fastsum.summarize(posts)), str(fastsum.summarize(fastsum.read(posts)[:_FEW]))


def _follow(posts: Path) -> object:
    from fastsum.io import write_posts

    lines, state = posts.with_name("stream.jsonl"), posts.with_name("state")
    write_posts(posts, lines)
    (stream := fastsum.Stream()).update(lines)
    stream.save(state)
    return stream.timeline()


def _options(posts: Path) -> object:
    """Other formats, other methods and the ways to narrow a question."""
    corpus = fastsum.Corpus(posts)
    few = fastsum.subset(corpus, k=_FEW, unique=True)
    for name in ("few.csv", "few.jsonl"):
        few.write(path := posts.with_name(name))
        fastsum.subset(path, k=10, given=[0]).write(posts.with_name(f"fewer-{name}"))
    for method in fastsum.METHODS:
        str(fastsum.summarize(path, method=method))
    (stream := fastsum.Stream()).update(corpus)
    str(stream.summary()), str(stream.summary(since="1d"))
    fastsum.subset(corpus, method="e-model")
    fastsum.duplicates(corpus, about="-is:spam", within="1d").pairs(min_posts=1)
    return fastsum.summarize(corpus, about='"the bridge" OR #transit', since="5d", by="day", contrast=True)


# What each command does to a file of posts.
REHEARSALS: dict[str, Callable[[Path], object]] = {
    "summarize": _summarize,
    "topics": lambda posts: str(fastsum.topics(posts)),
    "search": lambda posts: fastsum.search(posts, about="#transit OR bridge OR has:links", like="the night bus"),
    "subset": lambda posts: fastsum.subset(posts).counts,
    "duplicates": lambda posts: str(fastsum.duplicates(posts)),
    "timeline": lambda posts: str(fastsum.timeline(posts)),
    "demo": lambda posts: (str(fastsum.summarize(posts)), str(fastsum.timeline(posts))),
    "index": lambda posts: fastsum.Corpus.index(posts, posts.with_name("index")),
    "report": lambda posts: fastsum.report.write(posts, posts.with_name("report.html")),
    "follow": _follow,
    "options": _options,
}


def rehearse(*names: str) -> None:
    import pyarrow.parquet as pq

    with tempfile.TemporaryDirectory(prefix="fastsum-") as folder:
        pq.write_table(fastsum.datasets.generate(POSTS), posts := Path(folder, "posts.parquet"))
        for name in names:
            REHEARSALS[name](posts)


@click.command("compile")
@shared.threads
def compile_all(threads: int | None) -> None:
    """Compile the kernels of every command now, so that no later run waits.

    Run it when you build a container image. The code is for this kind of processor, and another kind compiles again.

    \b
    Examples:
      fastsum compile
      NUMBA_CACHE_DIR=/var/cache/fastsum fastsum compile
    """
    from fastsum._jit.side_by_side import side_by_side
    from fastsum._util.parallel import thread_count

    if (folder := fastsum.cache_folder()) is None:
        raise fastsum.InputError("no cache folder can be written, so nothing would be kept: set NUMBA_CACHE_DIR to one")
    say("Compiling kernels for this machine.")
    with fastsum.threads(threads), side_by_side(None, thread_count()) as helpers:
        helpers.finish()
        rehearse(*REHEARSALS)
    say(f"The kernels are cached under {folder}.")
