"""The rows measured so far, in a JSON file, and the Markdown tables made of them."""

import json
import re
import time
from statistics import fmean, stdev


class Results:
    """A row is named experiment/data/method/variant, and has each measure's value for each seed."""

    def __init__(self, path, only=()):
        self._path, self._only = path, only
        self._rows = json.loads(path.read_text()) if path.exists() else {}

    def measure(self, experiment, data, method, variant, run, *arguments):
        """Save `run(*arguments)` if the row is missing. With `only`, do so for just those methods, missing or not."""
        name = f"{experiment}/{data}/{method}/{variant}"
        if method in self._only if self._only else name not in self._rows:
            start, measures = time.process_time(), run(*arguments)
            self._rows[name] = {key: [v and float(f"{v:.6g}") for v in values] for key, values in measures.items()}
            lines = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(self._rows.items()))
            draft = self._path.with_suffix(".tmp")
            draft.write_text("{\n" + ",\n".join(lines) + "\n}\n")
            draft.replace(self._path)
            print(f"{name}: {time.process_time() - start:.1f} s of CPU", flush=True)

    def values(self, experiment, data, method, variant, measure):
        row = self._rows.get(f"{experiment}/{data}/{method}/{variant}", {})
        return [value for value in row.get(measure, []) if value is not None]


def mean(values, spec=".3f"):
    return format(fmean(values), spec) if values else "–"


def spread(values):
    """The mean, and the standard deviation where the seeds differ."""
    return mean(values) + (f" ± {stdev(values):.3f}" if len(set(values)) > 1 else "")


def table(header, rows):
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_tables(page, tables):
    """Replace what stands between <!-- table: NAME --> and <!-- end -->."""
    marked = re.compile(r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
    text = marked.sub(lambda m: f"{m[1]}{tables[m[2]]}\n{m[3]}" if m[2] in tables else m[0], page.read_text("utf-8"))
    page.write_text(text, "utf-8")
