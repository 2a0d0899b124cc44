"""Exports that keep private conversations in files of their own."""

import json
import logging
import shutil
import zipfile

import pytest

import fastsum

PUBLIC, PRIVATE = "The ferry to Oxmere is cancelled again", "My landlord is putting the rent up"


def day(text):
    return json.dumps([{"type": "message", "user": "U1", "text": text, "ts": "1710495005.000000"}])


def table(text):
    return f"id,body\n1,{text}\n"


SLACK = {
    "channels.json": json.dumps(
        [
            {"id": "C1", "name": "café", "purpose": {"value": "For all that concerns the town"}},
            {"id": "C2", "name": "shared", "is_private": True},
        ]
    ),
    "users.json": json.dumps([{"id": "U1", "profile": {"status_text": "Away at the dentist until noon"}}]),
    "groups.json": json.dumps([{"id": "G1", "name": "board", "purpose": {"value": "Whom we are to let go"}}]),
    "café/2024-03-15.json": day(PUBLIC),
    **{f"{folder}/2024-03-15.json": day(PRIVATE) for folder in ("D05QX", "board", "mpdm-ann--bo-1", "shared")},
}
EXPORTS = {
    "Slack": SLACK,
    "Slack, in a folder": {f"teams/town/{name}": content for name, content in SLACK.items()},
    "Discord": {
        "messages/c1/channel.json": '{"id": "1", "type": "GUILD_TEXT"}',
        "messages/c1/messages.csv": table(PUBLIC),
        "messages/c2/channel.json": '{"id": "2", "type": 1}',
        "messages/c2/messages.csv": table(PRIVATE),
    },
    "Reddit": {"comments.csv": table(PUBLIC), "comment_headers.csv": "id\n1\n", "chat_history.csv": table(PRIVATE)},
    "LinkedIn": {"Shares.csv": table(PUBLIC), "Connections.csv": "id\n1\n", "messages.csv": table(PRIVATE)},
    "Meta": {"posts/posts_1.json": day(PUBLIC), "messages/inbox/ann_1/message_1.json": day(PRIVATE)},
    "Google": {"posts.json": day(PUBLIC), "Google Chat/Groups/DM 1/messages.json": day(PRIVATE)},
}


def texts_of(path, **options):
    return fastsum.read(path, **options)["text"].to_pylist()


@pytest.fixture
def unpack(save, tmp_path):
    def write(files):
        for name, content in files.items():
            save(f"export/{name}", content)
        return tmp_path / "export"

    return write


@pytest.mark.parametrize("site", EXPORTS)
def test_private_conversations_are_read_only_on_request(unpack, site):
    folder = unpack(EXPORTS[site])
    for path in (folder, shutil.make_archive(folder, "zip", folder)):
        assert texts_of(path) == [PUBLIC]
        assert set(texts_of(path, private=True)) == {PUBLIC, PRIVATE}


def test_slacks_conversations_are_counted_however_they_are_named(unpack, caplog, tmp_path):
    folder = unpack(SLACK)
    with caplog.at_level(logging.INFO, "fastsum"):
        assert texts_of(f"{folder}/**/*.json") == [PUBLIC]
    assert "4 of the files as not public (--private includes them)" in caplog.text
    assert texts_of(folder / "D05QX") == texts_of(folder / "board/2024-03-15.json") == []
    fastsum.Corpus.index(folder, tmp_path / "index")
    fastsum.subset(tmp_path / "index", ratio=1).write(tmp_path / "all.jsonl")
    assert texts_of(tmp_path / "all.jsonl") == [PUBLIC]


def test_without_a_readable_list_no_channel_is_public(unpack):
    assert texts_of(unpack({**SLACK, "channels.json": SLACK["channels.json"][:20]})) == []


def test_a_channel_is_found_under_a_garbled_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, content in SLACK.items():
            archive.writestr(name.encode().decode("cp437"), content)
    assert texts_of(tmp_path / "export.zip") == [PUBLIC]


def test_other_files_with_such_names_are_read(unpack):
    files = {"channels.json": '[{"id": 7}]', "ferries/2024-03-15.json": day(PUBLIC), "messages.csv": table(PUBLIC)}
    assert texts_of(unpack(files)) == [PUBLIC, PUBLIC]
