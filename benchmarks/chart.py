"""Draw the speed-ups over peers in a saved run of the suites.

python -m benchmarks.chart RUN.json docs/speed.svg
"""

import json
import sys
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

BARS = [
    ("test_vectorize", "polars", "Count words, against Polars"),
    ("test_vectorize", "scikit_learn", "Count words, against scikit-learn"),
    ("test_select", "submodlib", "Select 2%, against submodlib"),
    ("test_file_to_subset", "polars_submodlib", "File to subset, against Polars + submodlib"),
    ("test_ingest", "minibatch_kmeans", "Cluster a stream, against MiniBatchKMeans"),
    ("test_ingest", "river", "Cluster a stream, against river"),
]


def main(run, picture):
    results = [result for result in json.loads(Path(run).read_text())["benchmarks"] if "topics" not in result["name"]]
    figure = Figure((8.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for row, (test, peer, _) in enumerate(BARS):
        ratios = [r["extra_info"]["speed_ups"][peer] for r in results if r["name"].partition("[")[0] == test]
        low, high = min(ratios), max(ratios)
        axes.barh([row, row], [high - 1, low - 1], 0.6, left=1, color=["#b7d3ec", "#3b82c4"])
        axes.text(
            1.06 * high, row, " to ".join(dict.fromkeys(f"{x:.{int(x < 10)}f}×" for x in (low, high))), va="center"
        )
    axes.set_xscale("log")
    axes.set_xticks([1, 10, 100, 1000], ["1×", "10×", "100×", "1,000×"])
    axes.set_yticks(range(len(BARS)), [label for *_, label in BARS])
    axes.set(xlim=(1, 3000), ylim=(len(BARS) - 0.5, -0.5), xlabel="Times faster, on a log scale")
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(left=False, which="both")
    with rc_context({"svg.hashsalt": "fastsum"}):
        figure.savefig(picture, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
