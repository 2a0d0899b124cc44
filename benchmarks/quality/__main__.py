"""python -m benchmarks.quality DATA_DIR"""

from pathlib import Path

import click

import fastsum
from benchmarks.quality import ranges, streams, subsets, summaries, topics
from benchmarks.quality.results import Results, write_tables

_HERE = Path(__file__).parent
_FILE = click.Path(dir_okay=False, path_type=Path)


def _names(context, parameter, value):
    return [name for name in value.split(",") if name]


@click.command(context_settings={"show_default": True})
@click.argument("data", metavar="DATA_DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", metavar="METHODS", default="", callback=_names, help="Measure these again, and no others.")
@click.option("--corpora", default="envagency_uk,covid_uk_2020", callback=_names, help="In DATA_DIR/corpora.")
@click.option("--sample", default=80_000, help="The most posts of a corpus to train on.")
@click.option(
    "--results", "saved", type=_FILE, default=_HERE / "results.json", help="Rows in it are not measured again."
)
@click.option("--page", type=_FILE, default=_HERE.parents[1] / "docs/quality.md", help="Whose tables to rewrite.")
def main(data, only, corpora, sample, saved, page):
    """Measure every method on DATA_DIR, laid out as docs/quality.md says, and rewrite that page's tables."""
    if unknown := set(only) - {*fastsum.METHODS, "all", "stream", "peers"}:
        raise click.UsageError(
            f"there is no method {min(unknown)!r}: choose from {', '.join(fastsum.METHODS)}, all, stream, peers"
        )
    paths = [data / "corpora" / f"{name}.parquet" for name in corpora]
    if missing := [path for path in [*paths, page] if not path.exists()]:
        raise click.UsageError(f"there is no file {missing[0]}")
    collections = sorted(path for path in data.glob("summaries/*") if path.is_dir())
    results = Results(saved, only)
    for collection in collections:
        summaries.measure(results, collection)
    for path in paths:
        subsets.measure(results, path, sample)
        ranges.measure(results, path)
    labelled = sorted(data.glob("labelled/*.parquet"))
    topics.measure(results, labelled, paths, collections)
    streams.measure(results, labelled, sorted(path.parent for path in data.glob("timelines/*/events.csv")))
    tables = summaries.tables(results, [path.name for path in collections]) | subsets.tables(results, corpora)
    tables |= topics.tables(results, labelled)
    write_tables(page, tables | ranges.tables(results, corpora) | streams.tables(results, [p.stem for p in labelled]))


if __name__ == "__main__":
    main()
