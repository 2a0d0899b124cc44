from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.cli import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds tweets.parquet."""
    monkeypatch.chdir(tmp_path)
    pq.write_table(fastsum.datasets.generate(300, labels=True), "tweets.parquet")

    def call(line):
        status = run(line.split())
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, notes=[n for n in err.splitlines() if "Compiling" not in n])

    return call
