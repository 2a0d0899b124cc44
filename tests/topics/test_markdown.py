"""Markdown keeps to its budget, and keeps posts as text."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

import fastsum
from fastsum._util.markdown import estimate_tokens
from fastsum.cli import run


@pytest.fixture(scope="module")
def city():
    return fastsum.Corpus(fastsum.datasets.generate(3000))


def test_the_estimate_is_the_one_that_the_manual_states():
    assert [estimate_tokens(text) for text in ("the ferry", "2020", "NHS", "é😀", "")] == [3, 4, 3, 6, 0]


@pytest.mark.parametrize("tokens", [400, 777, 2000])
def test_the_whole_output_fits_and_says_what_is_left_out(city, tokens):
    own = fastsum.topics(city, using={"Buses": "bus", "None": "unicorn"})
    for text in (
        fastsum.to_markdown(fastsum.topics(city), tokens, over_time="year"),
        fastsum.to_markdown(own, tokens, over_time="hour"),
        fastsum.to_markdown(fastsum.summarize(city, 30), tokens),
        fastsum.to_markdown(fastsum.summarize(city, 5, by="day"), tokens),
    ):
        assert tokens - 200 < estimate_tokens(text) <= tokens
        assert "Left out to fit" in text.splitlines()[-1]


def test_each_line_has_its_count_search_date_and_id(city):
    summary = fastsum.summarize(city, 3)
    text = fastsum.to_markdown(summary)
    for row in summary.to_arrow().to_pylist():
        assert f"{row['matches']:,} posts" in text
        assert f"`{row['search']}`" in text
        assert f"{row['created_at']:%Y-%m-%d}, id {row['id']}: `{row['text']}`" in text
    with pytest.raises(fastsum.InputError, match="20 tokens are too few"):
        fastsum.to_markdown(summary, 20)


def test_own_topics_keep_their_searches_as_long_as_their_names(city):
    own = fastsum.topics(city, using={word.title(): word for word in ("bus", "ferry", "rent", "clinic", "school")})
    for tokens in 300, 400, 500:
        text = fastsum.to_markdown(own, tokens)
        named = [name for name in own.names if f"**{name}**" in text]
        assert len(named) > 1
        assert all(f"Search: `{name.lower()}`" in text for name in named[:-1])


def test_a_timeline_gives_whole_stories_and_loses_the_smallest(city):
    timeline = fastsum.timeline(city, k=5)
    stories = timeline.to_arrow().to_pylist()
    whole = fastsum.to_markdown(timeline)
    for story in stories:
        assert f"- **{story['time']:%Y-%m-%d %H:%M}" in whole
        assert f"{story['volume']} posts\n  - id {story['id']}: `{story['text']}`\n" in whole
        assert f"Search: `{story['search']}`" in whole
    cut = fastsum.to_markdown(timeline, estimate_tokens(whole) - 1)
    kept = [story["volume"] for story in stories if story["id"] in cut]
    assert 0 < len(kept) < len(stories)
    assert sorted(kept) == sorted(story["volume"] for story in stories)[-len(kept) :]


def test_posts_names_and_ids_stay_text():
    markup = "`` ![a](b) <img src=c> | *d* _e_ [f](g) ~~h~~ `i`"
    posts = pa.table({"id": [markup], "text": [f"ferry\n# {markup}"], "created_at": ["2020-01-01"]})
    text = fastsum.to_markdown(fastsum.topics(posts, using={markup: "ferry"}), over_time="year")
    parsed = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    inline = [child for token in parsed for child in token.children or []]
    assert {child.type for child in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    contents = [child.content for child in inline]
    assert f"ferry # {markup}" in contents
    assert contents.count(markup) == 2  # the name, in the list and in the table


def test_the_commands_print_markdown(tmp_path, capsys):
    path = str(tmp_path / "posts.parquet")
    pq.write_table(fastsum.datasets.generate(1000), path)
    assert run(["timeline", path, "-k", "2", "--format", "markdown"]) == 0
    assert capsys.readouterr().out.startswith("# 2 events in 1,000 posts")
    assert run(["timeline", path, "--tokens", "500"]) == 2
    for verb in "summarize", "topics":
        assert run([verb, path, "--format", "markdown", "--tokens", "500"]) == 0
        assert 300 < estimate_tokens(capsys.readouterr().out) <= 500
        assert run([verb, path, "--tokens", "500"]) == 2


def test_every_group_is_named_before_any_is_quoted(city):
    days = fastsum.summarize(city, 3, by="day")
    for tokens in 300, 500, 700:
        sections = fastsum.to_markdown(days, tokens).split("\n## ")[1:]
        assert all("- **" in section for section in sections)
        assert len(sections) == len(days) or not any("`" in section for section in sections)
