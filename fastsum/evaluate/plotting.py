"""Quality against ratio, as a chart."""

import os
from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.errors import InputError
from fastsum.evaluate.comparison import WHOLE, average
from fastsum.evaluate.extras import load

_TITLES = {"divergence": "Topic divergence (lower is better)", "accuracy": "Hashtag accuracy (higher is better)"}


def check_plot(path: str | os.PathLike[str]) -> None:
    """Refuse what `plot` would, before there are results to lose."""
    load("matplotlib")
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"cannot plot to {path}: end the name with .png, .svg or .pdf")
    if not Path(path).parent.is_dir():
        raise InputError(f"cannot plot to {path}: its folder does not exist")


def plot(results: pa.Table, path: str | os.PathLike[str]) -> None:
    """Draw the results of `compare` to a PNG, SVG or PDF file: a line a method, with the spread over seeds as bars."""
    check_plot(path)
    names = [name for name in _TITLES if results[name].null_count < len(results)]
    if not names:
        raise InputError("there is nothing to plot, because no subset has a word: use larger ratios")
    means = average(results)
    figure = load("matplotlib.figure").Figure((1.5 + 4.5 * len(names), 4), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for method, marker in zip(means["method"].unique().to_pylist(), cycle("osD^vPX")):
            line = means.filter(pc.field("method") == method).sort_by("ratio").to_pydict()
            ratios, values, spreads = (np.array(line[column], float) for column in ("ratio", name, f"{name}_sd"))
            if method == WHOLE:
                axes.axhline(values[0], color="gray", linestyle="--", label=method)
            else:
                axes.errorbar(100 * ratios, values, np.nan_to_num(spreads), marker=marker, capsize=3, label=method)
        axes.set(title=_TITLES[name], xlabel="Size of the subset (%)")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=150)
