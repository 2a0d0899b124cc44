"""Tell the format of a text file from its first lines."""

import io
import re
from itertools import islice

from fastsum._util.errors import InputError
from fastsum.io.files import extension
from fastsum.io.formats.blocks import Format, PlainText
from fastsum.io.formats.json_records import PRINTED_STARTS, SCRIPT_START, JsonDocument, JsonLines
from fastsum.io.formats.lookalikes import refuse_documents

_FIRST_LINES = 20
_MIN_LIVE_RECORDS = 10  # from which the text of a growing file may be guessed
_JSON_START = re.compile(rb'[\s\[]*(\{\s*["}]|\]\s*$)')
_PREFIXED_JSON = re.compile(rb'[^{]{1,80}\{"\w+":.*\}')  # as a log or a stream of server-sent events has it


def _are_whole_objects(lines: list[bytes]) -> bool:
    """Whether half of the lines are each an object. A file of one line in JSON is a document."""
    if lines[0].startswith(b"[") or (len(lines) == 1 and not lines[0].startswith(PRINTED_STARTS)):
        return False
    objects = sum(line.startswith((b'{"', *PRINTED_STARTS)) and line.endswith(b"}") for line in lines)
    return 2 * objects >= len(lines)


def _open_objects(lines: list[bytes]) -> bool:
    """Whether most lines open an object, though they may be cut off, and no array or script holds them."""
    if len(lines) == 1 or lines[0].startswith(b"[") or SCRIPT_START.match(lines[0]):
        return False
    return 2 * sum(len(line) > 1 and line.startswith(b"{") for line in lines) > len(lines)


def recognize(name: str, head: bytes, text: str | None, *, is_live: bool) -> Format:
    """The format of a file that begins with `head`, which is not blank. One that `is_live` is read line by line."""
    filled = filter(None, map(bytes.strip, io.BytesIO(head)))
    lines = list(islice(filled, _FIRST_LINES))
    are_objects = _are_whole_objects(lines)
    is_named_json = extension(name) in (".json", ".jsonl", ".ndjson")
    if are_objects or is_named_json or SCRIPT_START.match(head) or _JSON_START.match(head):
        if is_live:
            return JsonLines(text, min_to_guess=_MIN_LIVE_RECORDS)
        return JsonLines(text) if are_objects or _open_objects(lines) else JsonDocument(text, head)

    from fastsum.io.formats.csv_layout import recognize_csv  # it imports Numba, which Parquet and frames can do without

    refuse_documents(name, head)
    table = recognize_csv(head, text, is_named_csv=extension(name) in (".csv", ".tsv"))
    if table:
        return table
    prefixed = list(filter(_PREFIXED_JSON.fullmatch, lines))
    if text is None and 4 * len(prefixed) > len(lines):
        raise InputError(
            f"{name}: its lines are JSON after a prefix, such as {prefixed[0][:40].decode(errors='replace')!r}: "
            "remove the prefixes, or take the lines as they are with --text text (text=)"
        )
    return PlainText()
