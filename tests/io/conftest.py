import json

import pytest

import fastsum.io.files


@pytest.fixture
def save(tmp_path):
    """`save(name, content)` writes bytes, text, or a list of records as JSON Lines, and returns the path."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_chunks(monkeypatch):
    """Puts the edges of blocks inside small files."""
    monkeypatch.setattr(fastsum.io.files, "CHUNK", 300)
