"""Open the files, table or list that a caller passes as posts, and make the first pass over them."""

import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Unpack

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum._util.progress import report_progress
from fastsum._util.workers import worker_map
from fastsum.io.attachments import attached_to
from fastsum.io.exports import left_out
from fastsum.io.fields.contents import NoTextError
from fastsum.io.files import File, extension, find_files
from fastsum.io.formats.archives import members
from fastsum.io.formats.columnar import Parquet, arrow_file
from fastsum.io.formats.frames import to_table
from fastsum.io.messages import held_messages
from fastsum.io.part import Scanned
from fastsum.io.rows import ALL_RECORDS, scan_rows, skip_file
from fastsum.io.schema import FIELDS, INDEX_MAGIC, ReadOptions, Tweets, check_options, log, no_posts
from fastsum.io.signatures import Signature
from fastsum.io.source import Source
from fastsum.io.spools import MemorySpool, SharedSpool, Spool, SpooledPosts, SpooledTable
from fastsum.io.tables import MIN_PIECE_ROWS, Frame, StandardTable
from fastsum.io.values import as_json

_STRINGS = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*"')
_FILES_PER_TASK = 16


class _Task(NamedTuple):
    file: File
    records: slice  # which to read, if it is a file of rows
    why_skipped: str | None  # if it is not to be read at all


def _array_of_strings(file: File, options: ReadOptions) -> Frame:
    try:
        posts = json.loads(b"".join(file.chunks()).decode(options.get("encoding") or "utf-8-sig"))
    except (ValueError, LookupError, RecursionError) as error:
        raise InputError(f"cannot read {file.name} as a JSON array of strings: {error}") from None
    return Frame(file.name, "JSON strings", to_table(posts), options)


def _scan_file(task: _Task, options: ReadOptions, spool: Spool, posts_before: int) -> Scanned:
    """Recognize a file's format by its first bytes, and make the first pass over it."""
    file = task.file
    if task.why_skipped:
        return skip_file(file, options, task.why_skipped)
    if file.magic.startswith(INDEX_MAGIC):
        raise InputError(f"{file.name} is an index, which is read alone: give its path, and no other files")
    if file.magic.startswith(b"SQLite format"):
        raise InputError(f"{file.name} is an SQLite database: export its table of posts, or pass it as a frame")
    if file.magic.startswith(b"PAR1\x15"):
        return Parquet(file, options).scan(spool)
    if file.magic.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return arrow_file(file, options).scan(spool)
    if file.magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from fastsum.io.formats.sheets import worksheet

        sheet = worksheet(file, options)
        return sheet.scan(spool) if sheet else StandardTable(no_posts()).scan()
    if extension(file.name) in (".parquet", ".pq", ".arrow", ".feather", ".xlsx", ".tar", ".tgz"):
        raise InputError(f"{file.name} is damaged, packed, or not what its extension says: unpack or rename it")
    if extension(file.name) == ".json" and b'{"' not in file.magic and _STRINGS.match(next(file.chunks(), b"")):
        return _array_of_strings(file, options).scan(spool)
    return scan_rows(file, options, spool, records=task.records, posts_before=posts_before)


def _scan_here(tasks: Sequence[_Task], options: ReadOptions, spool: Spool) -> Iterator[Scanned | NoTextError]:
    """Scan files in this process. The error of one without text is yielded, since the other files may excuse it."""
    posts = 0
    for task in tasks:
        try:
            scanned = _scan_file(task, options, spool, posts_before=posts)
        except NoTextError as error:
            yield error
        else:
            posts += scanned.length
            yield scanned


def _scan_to_share(
    options: ReadOptions, spool: SharedSpool, task: _Task
) -> tuple[Scanned | NoTextError, list[tuple[int, str]]]:
    """Put all of a file's posts in the spool, and return what was found with what would have been logged."""
    with held_messages() as messages:
        [scanned] = _scan_here([task], options, Spool(spool.folder))
        if isinstance(scanned, NoTextError):
            return scanned, messages
        tables: list[pa.Table | SpooledTable] = []
        for table in scanned.posts.batches(list(FIELDS)):
            tables += [spool.put(table.slice(start, MIN_PIECE_ROWS)) for start in range(0, len(table), MIN_PIECE_ROWS)]
        if scanned.mapping:
            scanned.mapping.check_times(needed=False)
    return replace(scanned, part=None, posts=SpooledPosts(tables)), messages


def _scan_on_workers(
    tasks: Sequence[_Task], options: ReadOptions, spool: SharedSpool
) -> Iterator[Scanned | NoTextError]:
    scan = partial(_scan_to_share, options, spool)
    shared = [task for task in tasks if task.file.origin]
    results = worker_map(scan, shared, together=_FILES_PER_TASK)
    posts = 0
    for task in tasks:  # a pipe is for this process alone
        scanned, messages = next(results) if task.file.origin else scan(task)
        for level, message in messages:
            log.log(level, message)
        posts += scanned.length if isinstance(scanned, Scanned) else 0
        report_progress("Reading", posts, None)
        yield scanned


def _without_descriptions(
    parts: dict[File, Scanned], textless: list[NoTextError], named_texts: Sequence[bool]
) -> dict[File, Scanned]:
    """Of a folder, pass over the files without a text, and those with a guessed one if other files name theirs."""
    has_posts = named_texts or any(part.mapping for part in parts.values())
    has_notices = any(len(part.screened.notices) for part in parts.values())
    if textless and not has_posts and not has_notices:
        raise textless[0]
    causes = [str(error).partition(": name one")[0] for error in textless]
    if any(named_texts) or any(part.is_text_named for part in parts.values()):
        unnamed = [file for file, part in parts.items() if part.is_text_unnamed]
        causes += [f"{file.name}: no column has a name that means text" for file in unnamed]
        parts = {file: part for file, part in parts.items() if not part.is_text_unnamed}
    if causes:
        log.warning(f"Passed over {len(causes):,} of the files, such as {causes[0]}")
    return parts


def _scan_all(
    tasks: Sequence[_Task], options: ReadOptions, spool: Spool, *, is_folder: bool, named_texts: Sequence[bool]
) -> dict[File, Scanned]:
    if isinstance(spool, SharedSpool):
        scans = _scan_on_workers(tasks, options, spool)
    else:
        scans = _scan_here(tasks, options, spool)
    parts = {}
    textless = []
    for task, result in zip(tasks, scans, strict=True):
        if isinstance(result, Scanned):
            parts[task.file] = result
        elif is_folder:
            textless.append(result)
        else:
            raise result
    return _without_descriptions(parts, textless, named_texts) if is_folder else parts


def open_files(
    paths: Sequence[tuple[str, slice]],
    options: ReadOptions,
    spool: Spool,
    *,
    patterns: Sequence[str] = (),
    named_texts: Sequence[bool] = (),
) -> Source:
    """Read some records of each of these files. `patterns` are the paths, folders and globs that named them.

    If other files of those have been read before, `named_texts` has `Source.is_text_named` for each time.
    """
    records_of = {File(path): records for path, records in paths}
    signatures = {file: Signature.of(file.origin) for file in records_of if file.origin}
    members_of = {file: members(file) or [file] for file in records_of}  # a file that is no archive is its own member
    all_members = [member for file in records_of for member in members_of[file]]
    why_skipped = left_out(all_members, private=bool(options.get("private")))
    tasks = []
    for file, records in records_of.items():
        tasks += [_Task(member, records, why_skipped.get(member)) for member in members_of[file]]
    has_archive = any(member not in records_of for member in all_members)
    is_folder = has_archive or any(map(os.path.isdir, patterns))
    parts = _scan_all(tasks, options, spool, is_folder=is_folder, named_texts=named_texts)

    read = []
    passed = []
    for file, signature in signatures.items():
        if file in parts:
            read.append(signature._replace(first_record=records_of[file].start, end_record=parts[file].end_record))
        elif any(member in parts for member in members_of[file]):
            read.append(signature)
        else:
            passed.append(signature)
    has_pipe = len(signatures) < len(records_of)
    return Source(
        list(parts.values()),
        options,
        label=tasks[0].file.name if len(tasks) == 1 else f"{len(parts):,} files",
        files=() if has_pipe else read,
        passed=passed,
        patterns=() if has_pipe else patterns,
    )


def _open_memory(tweets: Tweets, options: ReadOptions, spool: Spool) -> Source:
    table = to_table(tweets)
    if not table.num_columns:
        return Source([StandardTable(no_posts()).scan()], options)
    attachment = attached_to(table)
    if attachment and not any(value for name, value in options.items() if name != "timezone"):
        scanned = StandardTable(attachment.added_to(table)).scan()
        as_given = replace(scanned, part=StandardTable(table))  # its records keep only the six columns
        return Source([as_given], options, withdrawn=attachment.reading.withdrawn)
    if not any(options.values()) and StandardTable.fits(table):
        return Source([StandardTable(table).scan()], options)
    try:
        return Source([Frame("the table", "", table, options).scan(spool)], options)
    except NoTextError:
        if not isinstance(tweets, list | tuple) or not isinstance(tweets[0], dict):
            raise
    lines = "".join(f"{as_json(record)}\n" for record in tweets)  # they may be pages of posts, or only notices
    file = File("the list", io.BytesIO(lines.encode(errors="replace")))
    return Source([scan_rows(file, options, MemorySpool())], options, label=file.name)


def file_patterns(tweets: Any) -> list[str | os.PathLike[str]]:
    """The paths, folders and globs in what a caller passes as posts. There are none in a table or a list of texts."""
    if isinstance(tweets, str | os.PathLike):
        return [tweets]
    if isinstance(tweets, list | tuple) and all(isinstance(item, os.PathLike) for item in tweets):
        return list(tweets)
    return []


def index_path(tweets: Any) -> str | os.PathLike[str] | None:
    """The path of the index that a caller passes as posts, or None if it is anything else."""
    patterns = file_patterns(tweets)
    if len(patterns) != 1 or "\0" in os.fspath(patterns[0]):
        return None
    path = os.path.expanduser(patterns[0])
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # reading a pipe would eat its first bytes
        return None
    with open(path, "rb") as file:
        return patterns[0] if file.read(len(INDEX_MAGIC)) == INDEX_MAGIC else None


def absolute(pattern: str | os.PathLike[str]) -> str:
    return os.path.abspath(os.path.expanduser(pattern))


def open_source(tweets: Tweets, spool: Spool | None = None, /, **options: Unpack[ReadOptions]) -> Source:
    """Look through an input once. The posts that have to be parsed for that wait in `spool`."""
    check_options(options)
    if isinstance(tweets, Iterator) and not hasattr(tweets, "__arrow_c_stream__"):
        tweets = list(tweets)
    spool = spool or Spool()
    patterns = file_patterns(tweets)
    if not patterns:
        return _open_memory(tweets, options, spool)
    paths = [(path, ALL_RECORDS) for pattern in patterns for path in find_files(pattern)]
    return open_files(paths, options, spool, patterns=list(map(absolute, patterns)))
