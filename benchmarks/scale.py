"""The curve of time and peak memory as the posts grow, each job in a process of its own. For Linux.

    python -m benchmarks.scale [MILLIONS...] [--folder FOLDER] [--jobs JOB...]

"index" reads generated Parquet files, and the verbs read that index. "file" is `summarize` straight from the files, and
"stream" feeds them to a `Stream`.
"Own" memory leaves out the program's mapped files, and is looked at every 10 ms.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.large import generated_folder

JOBS = {
    "index": "fastsum.Corpus.index(files, index)",
    "summarize": "str(fastsum.summarize(index))",
    "topics": "str(fastsum.topics(index))",
    "timeline": "str(fastsum.timeline(index))",
    "subset": "fastsum.subset(index).rows",
    "question": "str(fastsum.summarize(index, about='-ferry', since='5d', contrast=True))",
    "counts": "fastsum.subset(index, k=1000).counts",
    "file": "str(fastsum.summarize(files))",
    "stream": "fastsum.Stream().update(files)",
}
RUN = """
import sys, threading, time, fastsum
def memory(name):  # ru_maxrss would count the parent's too
    return int(open("/proc/self/status").read().split(name + ":")[1].split()[0]) * 1024 / 1e9
def watch():
    while not time.sleep(0.01):
        own[0] = max(own[0], memory("RssAnon"))
files, index, warm_files, warm_index = sys.argv[2:]
eval(sys.argv[1], {"fastsum": fastsum, "files": warm_files, "index": warm_index})
own, wall, processor = [0], time.perf_counter(), time.process_time()
threading.Thread(target=watch, daemon=True).start()
eval(sys.argv[1])
print(f"{time.perf_counter() - wall:9.2f} {time.process_time() - processor:12.2f} {memory('VmHWM'):8.2f} {own[0]:7.2f}")
"""
WARM_UP = 200_000


def run(job, *folders):
    paths = [path for folder in folders for path in (folder, folder.with_suffix(".index"))]
    done = subprocess.run([sys.executable, "-c", RUN, JOBS[job], *paths], check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout.rstrip()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("millions", type=float, nargs="*", default=[1, 10, 20, 50])
    parser.add_argument("--folder", type=Path, help="keep the files and indexes here, and use those that are there")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS)[:5])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        warm = generated_folder(arguments.folder or scratch, WARM_UP)
        if not warm.with_suffix(".index").exists():
            run("index", warm, warm)
        print(" posts job         seconds  processor s  peak GB  own GB")
        for millions in arguments.millions:
            files = generated_folder(arguments.folder or scratch, round(millions * 1e6))
            index = files.with_suffix(".index")
            for job in dict.fromkeys(["index"] * (not index.exists()) + arguments.jobs):
                if job == "index":
                    index.unlink(missing_ok=True)  # the disk need not hold two
                print(f"{millions:5g}M {job:<9} {run(job, files, warm)}", flush=True)


if __name__ == "__main__":
    main()
