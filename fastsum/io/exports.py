"""The files of a site's export that hold private conversations, though no record in them says so.

A file is judged by its path and by the files near it, so it is the same whether an archive, a folder, a glob or its own
name leads to it.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastsum.io.files import File

PRIVATE_FILES = "of the files as not public (--private includes them)"
LISTS = "of the files as lists of Slack's channels, members or apps"

_PACKED = r"(\.(gz|bz2|xz|zst))?$"
_BY_PATH = {
    r"/messages/(inbox|archived_threads|filtered_threads|message_requests|e2ee_cutover)/[^/]+/[^/]+": (),  # Meta
    r"/Google Chat/Groups/DM [^/]+/[^/]+": (),
    r"/(direct|private)[ _-]?messages(/[^/]+){1,2}": (),
    r"/dms/[^/]+\.txt": (),  # Slack's export of one member
    r"/(messages(_archive)?|chat_history|drafts)\.csv": ("comment_headers.csv", "post_headers.csv"),  # Reddit
    r"/(\w*messages|Invitations)\.csv": ("Connections.csv", "Profile.csv"),  # LinkedIn
}
"""How the path of a private file ends, and the files of which one must stand beside it, if any."""
_DISCORD_PRIVATE = (1, 3, 12, "DM", "GROUP_DM", "PRIVATE_THREAD")
_SLACK_DAY = re.compile(rf"\d{{4}}-\d\d-\d\d\.json{_PACKED}")
_SLACK_LIST = re.compile(
    r"(channels|groups|dms|mpims|(org_)?users|integration_logs|canvases|lists|content_flags|file_conversations|"
    rf"huddle_transcripts)\.json{_PACKED}"
)


def _loaded(file: File | None) -> Any:
    """A file's JSON, or None if there is no such file or it holds none."""
    with suppress(ValueError, RecursionError):
        return json.loads(b"".join(file.chunks())) if file else None
    return None


def _has_any(file: File, folder: Path, *names: str) -> bool:
    return any(file.find(folder / name) for name in names)


def _public_channels(file: File, root: Path) -> set[str] | None:
    """The names and ids of the public channels, or None if `root`, which is near the file, is no export of Slack's."""
    listing = file.find(root / "channels.json")
    listed = _loaded(listing)
    channels = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    has_slack_ids = any(re.fullmatch("C[A-Z0-9]+", str(channel.get("id"))) for channel in channels)
    has_members = _has_any(file, root, "users.json", "org_users.json")
    has_channels = listing is not None or _has_any(file, root, "groups.json")
    if not (has_slack_ids or (has_channels and has_members) or _has_any(file, root, "dms.json", "mpims.json")):
        return None
    public = (channel for channel in channels if not channel.get("is_private"))
    return {unicodedata.normalize("NFC", str(channel.get(key))) for channel in public for key in ("name", "id")}


def _spellings(folder: str) -> set[str]:
    """What a folder may have been named. macOS takes accents apart, and a zip archive may garble them."""
    spellings = {folder}
    with suppress(UnicodeError):
        spellings.add(folder.encode("cp437").decode())
    return {unicodedata.normalize("NFC", spelling) for spelling in spellings}


def _is_conversation(file: File) -> bool:
    """Whether a file is private in the export of any site but Slack."""
    for ending, neighbours in _BY_PATH.items():
        if not re.search(ending + _PACKED, file.path.as_posix(), re.IGNORECASE):
            continue
        if not neighbours or _has_any(file, file.path.parent, *neighbours):
            return True
    if not file.path.name.startswith("messages."):
        return False
    channel = _loaded(file.find(file.path.with_name("channel.json")))
    return isinstance(channel, dict) and (channel.get("type") in _DISCORD_PRIVATE or "recipients" in channel)


def left_out(files: Sequence[File], *, private: bool) -> dict[File, str]:
    """The files that are not to be read, each with the cause. With `private`, conversations are read."""
    exports: dict[Path, set[str] | None] = {}

    def public_channels(file: File, root: Path) -> set[str] | None:
        if root not in exports:
            exports[root] = _public_channels(file, root)
        return exports[root]

    def is_private(file: File) -> bool:
        channel = file.path.parent
        public = public_channels(file, channel.parent) if _SLACK_DAY.match(file.path.name) else None
        return _is_conversation(file) if public is None else public.isdisjoint(_spellings(channel.name))

    causes = {}
    for file in files:
        if _SLACK_LIST.match(file.path.name) and public_channels(file, file.path.parent) is not None:
            causes[file] = LISTS
        elif not private and is_private(file):
            causes[file] = PRIVATE_FILES
    return causes
