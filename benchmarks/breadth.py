"""Time every feature through the API and the command line, and rank each against reading its input once.

python -m benchmarks.breadth [--sizes 1000 100000 1000000] [--only REGEX] [--json FILE]
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import fastsum
from benchmarks.conftest import seconds
from benchmarks.inputs import SHAPES
from fastsum.io import write_posts

FORMATS = ("parquet", "csv", "jsonl", "jsonl.gz")
MAX_CALLS = 1000  # of Stream.update; the time for all posts is scaled from these
READ_ONCE = "import sys, numba, pyarrow.parquet as pq; pq.ParquetFile(sys.argv[1]).read()"


def run(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def best(call):
    """The best of up to five runs, or of two if it is slow. The first may compile."""
    times = [seconds(call)]
    while len(times) < 5 and sum(times) < (15 if len(times) == 1 else 1):
        times.append(seconds(call))
    return min(times)


def ingest(posts, size):
    stream = fastsum.Stream()
    for start in range(0, min(len(posts), size * MAX_CALLS), size):
        stream.update(posts.slice(start, size))
    return stream


def core_cases(path):
    """Yield (interface, feature, call, the share of the posts that the call takes)."""
    yield "api", "vectorize", lambda: fastsum.vectorize(path), 1
    yield "api", "summarize", lambda: fastsum.summarize(path).to_arrow(), 1
    for method in ("topics", "e-model"):
        for size in ({"k": 10}, {"ratio": 0.02}, {"ratio": 0.5}):
            yield (
                "api",
                f"subset {method} {size}",
                lambda m=method, s=size: fastsum.subset(path, method=m, **s).texts,
                1,
            )
    yield "api", "subset and assign", lambda: fastsum.subset(path).assign(), 1
    yield "api", "topics", lambda: fastsum.topics(path).over_time("day"), 1
    yield "api", "duplicates", lambda: fastsum.duplicates(path).to_arrow(), 1
    yield "api", "index", lambda: fastsum.Corpus.index(path, path.with_suffix(".index")), 1
    yield "api", "timeline", lambda: fastsum.timeline(path), 1
    yield "api", "stream of the file", lambda: fastsum.Stream().update(path), 1
    yield "api", "report", lambda: fastsum.report.render(path), 1


def other_cases(path, posts):
    for method in sorted(fastsum.METHODS.keys() - {"e-model"}):
        yield "api", f"summarize {method}", lambda m=method: fastsum.summarize(path, method=m).texts, 1
        yield "api", f"subset {method}", lambda m=method: fastsum.subset(path, method=m).texts, 1
    for options in ({"by": "day"}, {"by": "hashtag"}, {"words": 200}, {"weights": "social"}, {"since": "2d"}):
        yield "api", f"summarize {options}", partial(fastsum.summarize, path, **options), 1
    corpus = cache(lambda: fastsum.Corpus(posts.append_column("group", [np.arange(len(posts)) % 1000])))
    for options in ({}, {"about": "bus OR ferry"}, {"since": "1d", "contrast": True}, {"by": "group"}):
        yield "api", f"question {options}", lambda o=options: fastsum.summarize(corpus(), **o), 1
    yield "api", "subset unique", partial(fastsum.subset, path, unique=True), 1
    yield "api", "Vectorizer", lambda: fastsum.Vectorizer(ngram_range=(1, 2)).fit_transform(posts["text"]), 1
    yield "api", "subset in words", lambda: fastsum.subset(path, words=len(posts) // 3), 1
    for detector in ("summary", "volume"):
        yield "api", f"timeline {detector}", partial(fastsum.timeline, path, detector=detector), 1

    for size in (1, 100, 100_000):
        yield "api", f"update, {size:,} a call", partial(ingest, posts, size), min(1, size * MAX_CALLS / len(posts))
    stream, state = cache(partial(ingest, posts, 100_000)), path.with_suffix(".state")
    yield "api", "range summary", lambda: stream().summary(since="4d", until="2d").to_arrow(), 1
    yield "api", "save", lambda: stream().save(state), 1
    yield "api", "load", lambda: (state.exists() or stream().save(state), fastsum.Stream.load(state)), 1

    def write(format):
        write_posts(posts, copy := path.with_name(f"copy.{format}"))
        return copy

    saved_as = cache(write)

    for format in FORMATS:
        small = path.with_name(f"small.{format}")
        yield "api", f"write all as {format}", partial(write, format), 1
        yield "api", f"read {format}", lambda f=format: fastsum.read(saved_as(f)), 1
        yield "api", f"subset {format} in and out", lambda f=format, o=small: fastsum.subset(saved_as(f)).write(o), 1
        yield (
            "cli",
            f"subset {format}",
            lambda f=format, o=small: run("-m", "fastsum", "subset", saved_as(f), "-o", o),
            1,
        )
    outputs = {"report": ["-o", path.with_suffix(".html")], "index": ["-o", path.with_suffix(".index")]}
    for verb in ("summarize", "topics", "timeline", "duplicates", *outputs):
        yield "cli", verb, partial(run, "-m", "fastsum", verb, path, *outputs.get(verb, [])), 1

    def follow():
        state.unlink(missing_ok=True)
        run("-m", "fastsum", "follow", saved_as("jsonl"), "--once", "--state", state)

    yield "cli", "follow", follow, 1


def measure(shape, size, only):
    with tempfile.TemporaryDirectory() as folder:
        posts, path = SHAPES[shape](size), Path(folder, "posts.parquet")
        pq.write_table(posts, path, row_group_size=100_000, compression="zstd")
        floors = {"api": best(lambda: pq.ParquetFile(path).read()), "cli": best(lambda: run("-c", READ_ONCE, path))}
        cases = [*core_cases(path), *(other_cases(path, posts) if shape == "generated" else ())]
        for interface, feature, call, share in cases:
            if re.search(only, name := f"{interface} {feature}, {shape}"):
                took = best(call) / share
                yield {"name": name, "posts": size, "seconds": took, "floors": took / floors[interface]}


def show(result):
    print(f"{result['posts']:>10,} {result['seconds']:9.3f} s {result['floors']:8.1f} x  {result['name']}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--only", default="", help="run the cases whose name matches")
    parser.add_argument("--json", type=Path, help="save the results here")
    arguments, results = parser.parse_args(), []
    for size in arguments.sizes:
        for shape in arguments.shapes:
            for result in measure(shape, size, arguments.only):
                show(result)
                results.append(result)
    print("\nThe widest gaps to reading the input once, at the largest size:")
    for result in sorted(results, key=lambda result: (-result["posts"], -result["floors"]))[:10]:
        show(result)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
