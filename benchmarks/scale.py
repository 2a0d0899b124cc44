"""Time and peak memory of the default jobs from Parquet, on generated posts, each in a process of its own.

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
import resource, sys, time, fastsum
job = lambda posts: fastsum.subset(posts).texts if sys.argv[1] == "subset" else fastsum.summarize(posts).to_arrow()
job(fastsum.datasets.generate(100_000))
start = time.perf_counter()
job(sys.argv[2])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def generated_file(folder, posts):
    if not (path := Path(folder, f"generated-{posts}.parquet")).exists():
        with pq.ParquetWriter(path, SCHEMA, compression="zstd") as writer:
            for batch in fastsum.datasets.generate_batches(posts):
                writer.write_table(batch)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", type=float, nargs="*", default=[1, 10, 50])
    parser.add_argument("--folder", help="keep the generated files here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for millions in arguments.millions:
            path = generated_file(arguments.folder or scratch, round(millions * 1e6))
            for verb in ("summarize", "subset"):
                took, peak = map(float, subprocess.check_output([sys.executable, "-c", JOB, verb, path]).split())
                gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
                print(f"{millions:4g}M {verb:<9} {took:6.1f} s {took / millions:5.2f} µs a post {gigabytes:5.1f} GB")


if __name__ == "__main__":
    main()
