"""`fastsum index`."""

from pathlib import Path


def test_an_index_replaces_another_but_no_file_of_posts(cli):
    Path("other.txt").write_text("The ferry is late\n")
    refused = cli("index -o other.txt tweets.parquet")
    assert refused.status == 1
    assert "is not an index" in refused.notes[-1]
    assert Path("other.txt").read_text() == "The ferry is late\n"

    assert cli("index other.txt -o posts.index").status == 0
    assert cli("index tweets.parquet -o posts.index").status == 0
