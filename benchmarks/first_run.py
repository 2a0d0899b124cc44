"""Install the last commit from its git URL into a new environment, and time each command's first and second run.

python -m benchmarks.first_run
"""

import subprocess
import tempfile
import time
import venv
from pathlib import Path

import fastsum
from fastsum.io import write_posts

COMMANDS = [
    "summarize posts.parquet",
    "topics posts.parquet",
    "search posts.parquet --about ferry",
    "subset posts.parquet -o subset.parquet",
    "duplicates posts.parquet",
    "timeline posts.parquet",
    "follow posts.jsonl --once --state posts.state",
    "report posts.parquet -o report.html",
    "index posts.parquet -o posts.index",
    "demo --posts 100000",
]


def timed(command, folder):
    """Run a command with none of this process's settings, and return its seconds and its messages."""
    (folder / "posts.state").unlink(missing_ok=True)  # or a second `follow` would have nothing to do
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stderr


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        posts = fastsum.datasets.generate(100_000)
        write_posts(posts, folder / "posts.parquet")
        write_posts(posts, folder / "posts.jsonl")

        venv.create(folder / "venv", with_pip=True)
        start = time.perf_counter()
        url = f"git+{Path(__file__).parents[1].as_uri()}"
        subprocess.run([folder / "venv/bin/pip", "install", "--quiet", url], capture_output=True, check=True)
        print(f"pip install took {time.perf_counter() - start:.0f} s")

        for line in COMMANDS:
            command = [folder / "venv/bin/fastsum", *line.split()]
            first, messages = timed(command, folder)
            second, _ = timed(command, folder)
            remark = ", and it compiled" if "Compiling" in messages else ""
            print(
                f"{line.split()[0]:<11} first {first:.2f} s, second {second:.2f} s: {first / second:.2f} times{remark}"
            )


if __name__ == "__main__":
    main()
