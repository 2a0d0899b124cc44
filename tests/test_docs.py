"""Runs the examples in the README and the manual: each Python block, and each `fastsum` command in a shell block.

A TOML block that begins with a comment of a file's name is saved as that file.
"""

import re
import shlex
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import fastsum
from fastsum.cli import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.compiled
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(fastsum.datasets.generate(20_000), "tweets.parquet")
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        if language == "toml" and (name := re.match(r"# (\S+\.toml)\n", code)):
            Path(name[1]).write_text(code, "utf-8")
        for line in re.findall(r"^fastsum (.*?)(?: >>? \S+)?$", code, re.MULTILINE) if language == "sh" else ():
            assert run(shlex.split(line, comments=True)) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
