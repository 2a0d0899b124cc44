"""Posts that are already in memory, as an Arrow table."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.io.columns import strings
from fastsum.io.python_values import from_python, from_records
from fastsum.io.schema import Tweets
from fastsum.io.values import as_text, is_null

_CHECKED_NAMES = 20
_DATA_FILE = re.compile(r"(?i)\w\.(parquet|pq|arrows?|feather|ipc|xlsx|[ct]sv|(nd)?jsonl?|js|txt|gz|bz2|zst|xz|zip)$")


def _is_pandas(value: object, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def _column(values: Any) -> pa.Array | pa.ChunkedArray:
    """Any sequence as a column. One that mixes types, which Arrow refuses, goes through Python."""
    if isinstance(values, list | tuple):
        return from_python(values)
    try:
        if _is_pandas(values, "Series") or not hasattr(values, "__arrow_c_stream__"):
            return values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
        return pa.chunked_array(values)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        if hasattr(values, "columns") or not isinstance(values, Iterable):
            raise InputError(
                f"Arrow cannot take this table, so leave out or cast the column at fault: {error}"
            ) from None
        return from_python(list(values))


def _from_pandas(frame: Any) -> pa.Table:
    """A frame as a table, in which a named index, such as one of times, is a column like the others."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [*frame.items(), *((name, frame.index.get_level_values(name)) for name in levels)]
    return pa.table([_column(values) for _, values in columns], [str(name) for name, _ in columns])


def _are_file_names(items: list[str | None]) -> bool:
    """Whether these are the files that a glob has found. A post such as "thanks" may be a file's name by chance."""
    names = [item or "" for item in items]
    are_paths = all(os.path.dirname(name) or _DATA_FILE.search(name) for name in names)
    are_numbered = len(set(names)) > 1 and all(re.search(r"[\d.]", name) for name in names)  # as part-0 and part-1 are
    return bool(names) and (are_paths or are_numbered) and all(map(os.path.isfile, names))


def _from_items(items: list[Any]) -> pa.Table:
    kinds = set(map(type, items)) - {type(None)}
    if kinds - {str}:
        items = [None if is_null(item) else item for item in items]
        kinds = set(map(type, items)) - {type(None)}
    if all(issubclass(kind, str) for kind in kinds):
        if _are_file_names(items[:_CHECKED_NAMES]):
            raise InputError(
                f"a list of strings is taken as posts, and these are names of files, such as {items[0]!r}: "
                "pass the glob itself, or a list of pathlib.Path"
            )
        return pa.Table.from_arrays([as_text(strings(items))], ["text"])
    if all(issubclass(kind, Mapping) for kind in kinds):
        return from_records([item or {} for item in items])
    found = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise InputError(f"a list must hold only posts as strings, records as dicts or files as Paths, not {found}")


def _from_columns(columns: Mapping[Any, Any]) -> pa.Table:
    if not all(hasattr(values, "__len__") and not isinstance(values, str | Mapping) for values in columns.values()):
        raise InputError("a dict must hold a column under each name: pass one record as a list of one dict")
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError("the columns of a dict must all have the same length")
    return pa.table({str(name): _column(values) for name, values in columns.items()})


def _from_arrow(column: pa.ChunkedArray) -> pa.Table:
    """What another library has exported: a table, as one column of structs, or a column of texts."""
    if pa.types.is_struct(column.type):
        return pa.table(column.flatten(), [child.name for child in column.type])
    if pa.types.is_primitive(column.type) and column.null_count < len(column):
        raise InputError(f"posts must be strings, not {column.type}")
    return pa.table({"text": column})


def to_table(tweets: Tweets) -> pa.Table:
    """A frame, a dict of columns, or a list of texts or records, as a table with its own columns."""
    if isinstance(tweets, pa.Table):
        return tweets
    if isinstance(tweets, pa.RecordBatch):
        return pa.Table.from_batches([tweets])
    if _is_pandas(tweets, "DataFrame"):
        return _from_pandas(tweets)
    if isinstance(tweets, Mapping):
        return _from_columns(tweets)
    if hasattr(tweets, "__arrow_c_stream__"):
        return _from_arrow(_column(tweets))
    if hasattr(tweets, "__arrow_c_array__"):
        return _from_arrow(pa.chunked_array([pa.array(tweets)]))
    if isinstance(tweets, Iterable) and not isinstance(tweets, bytes | bytearray) and getattr(tweets, "ndim", 1) == 1:
        return _from_items(tweets if isinstance(tweets, list) else list(tweets))
    cure = "call its collect() first" if hasattr(tweets, "collect") else "pass a path, a list of strings or a table"
    raise InputError(f"cannot read posts from a {type(tweets).__name__}: {cure}")
