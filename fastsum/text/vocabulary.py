"""Check a vocabulary that the user gives."""

import logging
import re
from collections.abc import Iterable
from functools import cache

import numpy as np
import pyarrow as pa

from fastsum._util.errors import InputError
from fastsum.text.characters import LETTER, MARK, UNSPACED, character_classes
from fastsum.text.folding import fold
from fastsum.text.tokenizer import Tokenizer

log = logging.getLogger("fastsum")


def folded_vocabulary(vocabulary: Iterable[str]) -> list[str]:
    """Return the entries in their order, as the tokenizer spells them."""
    seen = dict[str, None]()
    for entry in vocabulary:
        folded = fold(entry) if isinstance(entry, str) else ""
        if not folded or not folded.isprintable():
            raise InputError(f"vocabulary must hold words, not {entry!r}")
        if folded in seen:
            raise InputError(f"vocabulary has {folded!r} twice: case and Unicode form do not tell words apart")
        seen[folded] = None
    return list(seen)


@cache
def _expansions() -> re.Pattern[str]:
    """Return a pattern of what single characters fold to that the tokenizer would split, such as ½'s three."""
    classes = character_classes()
    found = []
    for code in np.flatnonzero(classes).tolist():
        if code < 0x3400 or 0xF900 <= code < 0x20000:  # the others have one spelling
            folded = fold(chr(code))
            kinds = classes[list(map(ord, folded))].tolist()
            is_split = len(kinds) > 1 if classes[code] == UNSPACED else not {LETTER, MARK}.issuperset(kinds)
            if is_split:
                found.append(re.escape(folded))
    return re.compile("|".join(found))


def warn_of_unmatchable(words: pa.Array) -> None:
    """Point out the folded words that no text can give."""
    tokenizer = Tokenizer()
    tokenizer.encode(words)
    changed = words.filter(tokenizer.find(words) < 0).to_pylist()
    lost = [word for word in changed if not _expansions().search(word)]
    if lost:
        log.warning(
            f"Entries of vocabulary that are not one word, and so match nothing: {len(lost):,}, such as {lost[0]}."
        )
