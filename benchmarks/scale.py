"""Time and peak memory of the default jobs and of a stream, on generated Parquet files, each in a process of its own.

python -m benchmarks.scale [MILLIONS...] [--folder FOLDER]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

import fastsum
from fastsum.io import SCHEMA

JOB = """
import sys, time, fastsum
job = lambda posts: fastsum.subset(posts).texts if sys.argv[1] == "subset" else fastsum.summarize(posts).to_arrow()
job(fastsum.datasets.generate(100_000))
start = time.perf_counter()
job(sys.argv[2])
print(f"{time.perf_counter() - start:.2f} s", end="")
"""
STREAM = """
import os, sys, tempfile, time, fastsum
stream, seconds = fastsum.Stream(), []
for batch in fastsum.read_batches(sys.argv[2]):
    start = time.perf_counter()
    stream.update(batch)
    seconds.append((time.perf_counter() - start) / len(batch))
with tempfile.TemporaryDirectory() as folder:
    stream.save(state := os.path.join(folder, "state"))
    rates = [f"{1 / seconds[at]:,.0f}" for at in (min(1, len(seconds) - 1), -1)]
    print("posts/s in the second and last batches:", *rates, f"state: {os.path.getsize(state) / 1e6:.0f} MB", end="")
"""
# Linux only: the portable ru_maxrss would count the parent's memory too.
PEAK = """
print(f", {int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024 / 1e9:.2f} GB")
"""


def generated_file(folder, posts):
    if not (path := Path(folder, f"generated-{posts}.parquet")).exists():
        with pq.ParquetWriter(path, SCHEMA, compression="zstd") as writer:
            for batch in fastsum.datasets.generate_batches(posts):
                writer.write_table(batch)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", type=float, nargs="*", default=[1, 10, 20, 50])
    parser.add_argument("--folder", help="keep the generated files here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for millions in arguments.millions:
            path = generated_file(arguments.folder or scratch, round(millions * 1e6))
            for verb, code in (("summarize", JOB), ("subset", JOB), ("stream", STREAM)):
                print(f"{millions:4g}M {verb:<9}", end=" ", flush=True)
                subprocess.run([sys.executable, "-c", code + PEAK, verb, path], check=True)


if __name__ == "__main__":
    main()
