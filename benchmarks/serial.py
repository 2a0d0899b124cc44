"""How much of each batch job only one thread can do. Two cores are enough to measure it.

    python -m benchmarks.serial [MILLIONS] [--folder FOLDER] [--index] [--regions] [--jobs JOB...]

The job runs as if it had 16 threads, but every map is made on this one, and each of its items is timed. The serial
share is the processor time outside the maps that have several items. "At most" is the speed-up over one core if each
map also took no less than its longest item, and nothing else overlapped.
Memory bandwidth and Python's lock are not counted.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pyarrow as pa

from fastsum._util import parallel

THREADS = 16
maps = []  # the seconds of each item of each map that has several
regions = Counter()  # serial seconds, by the place that made the next map
state = {"inside": False, "since": 0.0}


def caller():
    frame, names = sys._getframe(), []
    while frame := frame.f_back:
        path = Path(frame.f_code.co_filename)
        if "fastsum" in path.parts[-3:-1] and path.stem not in ("parallel", "workers", "shares", "scope"):
            names.append(f"{path.stem}.{frame.f_code.co_name}")
    return " < ".join(names[:3])


def timed_map(function, items, ahead=None):
    def results():
        maps.append(seconds := [])
        for item in items:
            regions[place] += (start := time.process_time()) - state["since"]
            state["inside"] = True
            with parallel.threads(1):
                result = function(item)
            state.update(inside=False, since=time.process_time())
            seconds.append(state["since"] - start)
            yield result
        if len(seconds) == 1:
            regions[place] += seconds.pop()

    if state["inside"] or (isinstance(items, list | range) and len(items) <= 1):
        return map(function, items)
    place = caller()
    return results()


def timed_ranges(function, total, size=1 << 16):
    return list(timed_map(lambda start: function(start, min(start + size, total)), range(0, max(total, 1), size)))


def measure(job, posts):
    maps.clear()
    regions.clear()
    state["since"] = time.process_time()
    with parallel.threads(THREADS):
        job(posts)
    regions["the end"] += time.process_time() - state["since"]
    serial = sum(regions.values())
    total = serial + sum(map(sum, maps))
    return total, serial / total, total / (serial + sum(max(sum(own) / THREADS, *own) for own in maps if own))


def main():
    parallel.thread_map, parallel.map_ranges = timed_map, timed_ranges  # before any other module imports them
    pa.set_cpu_count(1)
    import fastsum
    from benchmarks.large import generated_folder

    jobs = {name: getattr(fastsum, name) for name in ("vectorize", "summarize", "topics", "subset", "timeline")}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("millions", type=float, nargs="?", default=10)
    parser.add_argument("--folder", type=Path, help="keep the generated files here, and use those that are there")
    parser.add_argument("--index", action="store_true", help="start from an index, and not from Parquet files")
    parser.add_argument("--regions", action="store_true", help="list the longest serial regions, by the map after each")
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = [generated_folder(arguments.folder or scratch, n) for n in (200_000, round(arguments.millions * 1e6))]
        for at, files in enumerate(inputs if arguments.index else ()):
            inputs[at] = files.with_suffix(".index")
            if not inputs[at].exists():
                fastsum.Corpus.index(files, inputs[at])
        for name in arguments.jobs:
            jobs[name](inputs[0])
            total, share, most = measure(jobs[name], inputs[1])
            print(
                f"{name:<10} {total:6.2f} s, {share:4.0%} serial, at most {most:.1f} times on {THREADS} cores",
                flush=True,
            )
            for place, seconds in regions.most_common(7 * arguments.regions):
                print(f"    {seconds:6.2f} s  {place}")


if __name__ == "__main__":
    main()
