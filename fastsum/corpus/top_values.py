"""How many posts have each author, hashtag, domain or other value."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Int64s, distinct
from fastsum._util.errors import InputError
from fastsum.corpus.post_links import are_wrapped, check_destinations, links_in_texts
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import Shard
from fastsum.corpus.stated import stated_links
from fastsum.corpus.where import decoded_column, is_list
from fastsum.io.columns import blank_to_null, flags, is_text, numbers, take_rising, whole
from fastsum.io.schema import TYPES, log
from fastsum.kernels.rows import row_of_entries, take_tokens
from fastsum.text.find_links import Links, domains_of

_MIN_WAITING = 1 << 20


def _counts(posts: Int64s, values: pa.Array) -> pa.Table:
    """Return each different `value`, and the `count` of the different posts that have it. Missing ones are left out."""
    coded = (blank_to_null(values) if is_text(values.type) else values).dictionary_encode()
    width = max(len(coded.dictionary), 1)
    codes = numbers(coded.indices, -1)
    pairs = distinct((posts * width + codes)[codes >= 0])
    return pa.table({"value": coded.dictionary, "count": np.bincount(pairs % width, minlength=len(coded.dictionary))})


def _merged(tables: list[pa.Table]) -> pa.Table:
    sums = pa.concat_tables(tables).group_by("value", use_threads=False).aggregate([("count", "sum")])
    return pa.table({"value": sums["value"], "count": sums["count_sum"]})


def _added_up(tables: Iterable[pa.Table], kind: pa.DataType) -> pa.Table:
    """Merge counts as they come, so that they never pile up."""
    waiting = [_counts(np.empty(0, np.int64), pa.nulls(0, kind))]
    waiting_values = 0
    for table in tables:
        waiting.append(table)
        waiting_values += len(table)
        if waiting_values > max(_MIN_WAITING, len(waiting[0])):
            waiting = [_merged(waiting)]
            waiting_values = 0
    return _merged(waiting)


def _stored_counts(name: str, shard: Shard, rows: Int64s) -> pa.Table:
    return _counts(rows, whole(shard.take(name, rows)))


def _hashtag_counts(shard: Shard, rows: Int64s) -> pa.Table:
    tokens, names = shard.tags()
    indptr, tags = take_tokens(tokens, rows)
    is_hashtag = flags(pc.starts_with(names, "#"))[tags]
    hashtags = pc.utf8_slice_codeunits(names.cast(pa.large_string()), 1).take(tags[is_hashtag])
    return _counts(row_of_entries(indptr)[is_hashtag], hashtags)


def _domain_counts(task: tuple[Shard, Int64s, Links]) -> pa.Table:
    shard, rows, in_columns = task
    in_texts = links_in_texts(shard, rows)
    posts = np.append(rows[in_texts.posts] + shard.start, in_columns.posts)
    domains = domains_of(pa.concat_arrays([in_texts.addresses, in_columns.addresses]))
    is_known = ~are_wrapped(domains)
    return _counts(posts[is_known], domains.filter(is_known))


def _domains(scope: Scope) -> Iterable[pa.Table]:
    """Return the counts of the domains in each shard."""
    note = check_destinations(scope.corpus)
    if note:
        log.warning(note)
    links = stated_links(scope.corpus)

    def tasks() -> Iterable[tuple[Shard, Int64s, Links]]:
        for part in scope.row_set.parts:
            inside = np.arange(*np.searchsorted(links.posts, [part.shard.start, part.shard.stop]))
            inside = inside[part.flags()[links.posts[inside] - part.shard.start]]
            yield part.shard, part.rows(), Links(links.posts[inside], links.addresses.take(inside))

    return scope.row_set.run(_domain_counts, tasks())


def _input_counts(scope: Scope, name: str) -> pa.Table:
    """Count the values of one of the input's own columns.

    A post that is in the input twice has the values of both rows, as it has for `where`.
    """
    rows = np.union1d(scope.rows_at(np.arange(len(scope))), scope.repeats.rows)
    posts = scope.repeats.first_of(rows)
    values = whole(take_rising(decoded_column(scope.corpus, name), rows))
    if is_list(values.type):
        posts = np.repeat(posts, numbers(pc.list_value_length(values)))
        values = values.flatten()
    if pa.types.is_nested(values.type):
        raise InputError(f"cannot count the values of {name!r}, which holds {values.type}: name one of its fields")
    if pa.types.is_null(values.type):
        values = values.cast(pa.string())
    is_known = ~flags(values.is_null(nan_is_null=True))
    return _counts(posts[is_known], values.filter(is_known))


def top_values(scope: Scope, name: str) -> pa.Table:
    """Return each value of a column, or each hashtag or domain, with the `count` of its posts, largest first.

    A column of the input that is itself called "hashtag" or "domain" goes first.
    """
    corpus = scope.corpus
    if corpus.is_stored(name):
        counts = _added_up(scope.map(partial(_stored_counts, name)), TYPES[name])
    elif name in corpus.names() or name not in ("hashtag", "domain"):
        counts = _input_counts(scope, name)
    elif name == "hashtag":
        counts = _added_up(scope.map(_hashtag_counts), pa.large_string())
    else:
        counts = _added_up(_domains(scope), pa.large_string())
    ordered = counts.sort_by([("count", "descending"), ("value", "ascending")])
    return ordered.rename_columns(["value" if name == "count" else name, "count"])
