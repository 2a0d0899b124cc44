"""Where the records of a CSV file end."""

import re


def cut_records(
    data: bytes, delimiter: bytes, escapes: bool, padded: bool, width: int, bare: bool = False
) -> list[tuple[int, bool]]:
    """The end of each record of a whole file, and whether it is regular. With `escapes`, a backslash escapes."""
    pair, slash = (rb"\\.?|", rb"\\") if escapes else (b"", b"")
    mark = re.escape(delimiter)
    quoted = rb'"(?:%s""|[^"%s])*+"(?=%s|\r|\n|\Z)' % (pair, slash, mark)
    field = re.compile(rb'%s(?:%s|(?!"))((?:%s[^%s\n])*+)' % (b" *+" * padded, quoted, pair, mark), re.DOTALL)
    records, start = [], 0
    while start < len(data):
        at, fields, plain = start, 0, True
        while match := field.match(data, at):
            fields, at = fields + 1, match.end() + 1
            last = data[at - 1 : at] != delimiter
            text = re.sub(rb"\\.", b"_", match[1], flags=re.DOTALL) if escapes else match[1]
            plain &= b"\r" not in (text.removesuffix(b"\r") if last else text)
            if last:
                break
        marks = [line.count(delimiter) for line in data[start : at - 1].split(b"\n")[:2]]
        if bare and at <= len(data) + 1 and marks == [width - 1] * 2:
            match = None
        start = min(at, len(data)) if match else data.find(b"\n", start) + 1 or len(data)
        records.append((start, bool(match) and plain and fields == width))
    return records
