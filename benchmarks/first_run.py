"""How long each command takes with an empty cache of compiled code, and then with a full one.

    python -m benchmarks.first_run [COMMAND...] [--tree FOLDER...]    time this checkout, or others such as a release
    python -m benchmarks.first_run --kernels                          how long each kernel takes to compile
    python -m benchmarks.first_run --record                           write fastsum/_jit/signatures.txt

Record after a kernel or the types of its arguments have changed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fastsum
from fastsum._jit.signatures import LIST, listed, parsed
from fastsum.cli.compile import REHEARSALS
from fastsum.io import write_posts

COMMANDS = {
    "summarize": "summarize posts.parquet",
    "subset": "subset posts.parquet -o subset.parquet",
    "timeline": "timeline posts.parquet",
    "follow": "follow --state {cache}/state",
    "report": "report posts.parquet -o report.html",
}
# Prints what a rehearsal loads from the cache, and the size of each, which stands for the time to compile it.
RECORD = """
import json, pickle, sys
from fastsum._jit import cache, signatures
from fastsum.cli.compile import rehearse
load, sizes = cache.Cache.load_overload, {}
def noted(self, signature, context):
    found = load(self, signature, context)
    size = found and len(pickle.dumps(self._files(signature, context.codegen()).load(signature)))
    sizes[signatures.spelled(self._function, signature)] = size
    return found
cache.Cache.load_overload = noted
rehearse(sys.argv[1])
print(json.dumps(sizes))
"""


def record():
    def loaded(name):
        found = json.loads(subprocess.check_output([sys.executable, "-c", RECORD, name]))
        if all(found.values()):
            return found
        return json.loads(subprocess.check_output([sys.executable, "-c", RECORD, name]))  # now without their callees

    commands, sizes = defaultdict(list), {}
    for name, found in zip(REHEARSALS, ThreadPoolExecutor(3).map(loaded, REHEARSALS), strict=True):
        sizes |= found
        for line in found:
            commands[line].append(name)
    lines = sorted(commands, key=lambda line: (-(sizes[line] or 0).bit_length(), line))
    LIST.write_text("".join(f"{','.join(commands[line])} {line}\n" for line in lines))


def time_kernels():
    for row, line in zip(LIST.read_text().splitlines(), listed(None), strict=True):
        (kernel, signature), start = parsed(line), time.process_time()
        kernel._cache.__dict__["_codec"] = None  # neither load nor save
        kernel.compile(signature)
        print(f"{time.process_time() - start:6.2f} s  {kernel.__name__:<24} {row.split()[0]}", flush=True)


def time_commands(trees, names):
    with tempfile.TemporaryDirectory() as folder:
        posts = fastsum.datasets.generate(100_000)
        for name in ("posts.parquet", "posts.jsonl"):
            write_posts(posts, Path(folder, name))
        for name in names:
            for tree in trees:
                with tempfile.TemporaryDirectory() as cache:
                    settings, seconds = {**os.environ, "NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(tree.absolute())}, []
                    command = [sys.executable, "-m", "fastsum", *COMMANDS[name].format(cache=cache).split()]
                    for _ in range(2):
                        Path(cache, "state").unlink(missing_ok=True)
                        start, lines = (
                            time.perf_counter(),
                            Path(folder, "posts.jsonl").read_bytes() * (name == "follow"),
                        )
                        subprocess.run(command, input=lines, cwd=folder, env=settings, capture_output=True, check=True)
                        seconds.append(time.perf_counter() - start)
                print(f"{name:<10} first {seconds[0]:5.1f} s, second {seconds[1]:4.1f} s  {tree}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", nargs="*", default=list(COMMANDS), help=", ".join(COMMANDS))
    parser.add_argument("--tree", type=Path, nargs="+", default=[Path(fastsum.__file__).parent.parent])
    parser.add_argument("--kernels", action="store_true")
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    if arguments.record:
        record()
    elif arguments.kernels:
        time_kernels()
    else:
        time_commands(arguments.tree, arguments.commands)


if __name__ == "__main__":
    main()
