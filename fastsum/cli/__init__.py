"""The `fastsum` command. Nothing heavy is imported until a command runs, so that `--help` is instant."""

import gc
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from fastsum import InputError
from fastsum.cli.compile import compile_all
from fastsum.cli.demo import demo
from fastsum.cli.duplicates import duplicates
from fastsum.cli.evaluate import evaluate
from fastsum.cli.events import follow, timeline
from fastsum.cli.index import index
from fastsum.cli.picking import subset, summarize
from fastsum.cli.report import report
from fastsum.cli.search import search
from fastsum.cli.status import say
from fastsum.cli.topics import topics


@click.group(
    commands=[
        summarize,
        topics,
        search,
        subset,
        duplicates,
        timeline,
        follow,
        report,
        index,
        evaluate,
        demo,
        compile_all,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="fastsum-tweets", message="fastsum %(version)s")
def fastsum() -> None:
    """Summarize millions of tweets on one machine.

    \b
    Examples:
      fastsum demo                                  try it on synthetic posts
      fastsum summarize tweets.jsonl.gz             what are people saying?
      fastsum topics tweets.parquet                 what are the topics and trends?
      fastsum search tweets.parquet --about ferry   which posts say this?
      fastsum subset tweets.csv -o small.parquet    which 2% should I keep?
      fastsum duplicates tweets.csv                 what is copied?
      fastsum timeline tweets.parquet               what happened, and when?
      fastsum report tweets.parquet -o report.html  a page to explore and mail
      fastsum index dump/ -o dump.index             read once, then ask anything
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A refusal is one line on standard error."""
    try:
        return int(fastsum.main(arguments, "fastsum", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        say(f"fastsum: {error.format_message()} See '{error.ctx.command_path if error.ctx else 'fastsum'} --help'.")
        return 2
    except (InputError, OSError) as error:
        say(f"fastsum: {error}")
        return 1
    except click.Abort:
        return 130


class _NoPandas:
    """Arrow imports pandas wherever it is installed, which takes as long as summarizing a million posts."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the fastsum command does not use pandas", name=name)


def main() -> NoReturn:
    # Importing Numba and Arrow makes a great many objects and no garbage, so looking for some only costs time.
    gc.set_threshold(1_000_000)
    sys.meta_path.insert(0, _NoPandas())
    status = run()
    gc.freeze()
    sys.exit(status)
