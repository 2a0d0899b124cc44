"""The apostrophe that keeps a spreadsheet from running a cell of CSV as a formula."""

import re

import numpy as np
import pyarrow.compute as pc

from fastsum._util.arrays import Bools
from fastsum.io.columns import Column, starting_with, whole
from fastsum.io.values import matches

FORMULA = r"[ \t\r\n\f]*[=+\-@＝＋－＠]|[\t\r\n]"
"""How a cell starts that a spreadsheet would run."""
_NEGATIVE = r"-([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?"
_UNSAFE = f"'*(?:{FORMULA})"  # a cell that looks escaped is escaped again, so that reading it back changes nothing


def are_formulas(cells: Column) -> Bools:
    """Which cells `escaped` would not have left as they are. A column of numbers may hold minus infinity."""
    return matches(cells, f"^(?:{FORMULA})") & ~matches(cells, f"^({_NEGATIVE}|-inf)$")


def escaped(cells: Column) -> Column:
    """Cells that a spreadsheet takes as text, or as the negative numbers that they are."""
    safe = pc.replace_substring_regex(cells, f"^({_UNSAFE})", r"'\1")
    return pc.if_else(pc.match_substring_regex(cells, f"^{_NEGATIVE}$"), cells, safe)


def escaped_cell(cell: str) -> str:
    """As `escaped`, for one cell."""
    return f"'{cell}" if re.match(_UNSAFE, cell) and not re.fullmatch(_NEGATIVE, cell) else cell


def looks_escaped(cells: Column) -> Bools:
    """Which cells start as escaped ones do. A post may start so by itself, if it quotes a reply."""
    flags = starting_with(cells, "'")
    if flags.any():
        flags[flags] = matches(cells.take(np.flatnonzero(flags)), f"^'{_UNSAFE}")
    return flags


def unescaped(cells: Column, is_escaped: Bools) -> Column:
    """The cells without the apostrophes of those that are escaped."""
    bare = pc.utf8_slice_codeunits(cells.filter(is_escaped), 1)
    return pc.replace_with_mask(whole(cells), is_escaped, whole(bare))


def unescaped_cell(cell: str) -> str:
    """A cell without its apostrophe, if it looks escaped."""
    return cell[1:] if re.match(f"'{_UNSAFE}", cell) else cell
