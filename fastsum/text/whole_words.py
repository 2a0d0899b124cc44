"""Whole words in the scripts that have no spaces, where the tokenizer gives overlapping pairs of characters.

ICU's dictionaries are far slower than the tokenizer, so they are used only on samples.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from icu4py.breakers import WordBreaker

from fastsum._util.arrays import Bools, Int64s
from fastsum.kernels.rows import row_of_entries
from fastsum.kernels.sparse import Tokens
from fastsum.text.arrow import string_buffers
from fastsum.text.characters import MARK, UNSPACED, character_classes
from fastsum.text.tokenizer import Tokenizer

_FIRST_OF_THREE_BYTES = 0xE0


class WholeWords(NamedTuple):
    tokens: Tokens
    words: pa.Array  # the given words, and then the new ones
    rarest_parts: Int64s  # for each word: itself if it was given, or else its pair of characters that was used least


def _with_whole_vowels(text: str) -> str:
    """Put back together the vowel am of Thai and of Lao, which folding takes apart into a mark and a letter."""
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def is_unspaced(word: str) -> bool:
    """Return whether a word begins in a script that is written without spaces."""
    word = _with_whole_vowels(word)
    classes = character_classes()
    return ord(word[0]) < len(classes) and bool(classes[ord(word[0])] == UNSPACED)


def _are_unspaced(words: pa.Array) -> Bools:
    """Return `is_unspaced` for each of many words."""
    offsets, data = string_buffers(words)
    found: Bools = data[offsets[:-1]] >= _FIRST_OF_THREE_BYTES
    if found.any():
        initials = pc.utf8_slice_codeunits(words.filter(found), 0, 1)
        initials = pc.replace_substring_regex(initials, "[\u0e4d\u0ecd]", "\u0e33").dictionary_encode()  # half of am
        flags = np.array([is_unspaced(initial) for initial in initials.dictionary.to_pylist()])
        found[found] = flags[np.asarray(initials.indices)]
    return found


def _halves(pair: str) -> tuple[str, str]:
    """Return a pair's two characters, each with its marks. The second is empty for a lone character."""
    pair = _with_whole_vowels(pair)
    classes = character_classes()
    cut = 1
    while cut < len(pair) and ord(pair[cut]) < len(classes) and classes[ord(pair[cut])] == MARK:
        cut += 1
    return pair[:cut], pair[cut:]


def _runs(tokens: Tokens, words: pa.Array, unspaced: Bools, places: Int64s) -> tuple[Int64s, list[str]]:
    """Put the pairs at these places of `tokens.ids` together. Return where each run starts, and its text."""
    halves = [_halves(pair) for pair in words.filter(unspaced).to_pylist()]
    characters = pa.array([half for both in halves for half in both], pa.string()).dictionary_encode()
    pairs = (np.cumsum(unspaced) - 1)[tokens.ids[places]]
    firsts, seconds = np.asarray(characters.indices).reshape(-1, 2)[pairs].T

    starts_run = np.ones(len(places), np.bool_)
    starts_run[1:] = (np.diff(places) > 1) | (firsts[1:] != seconds[:-1])
    starts_run |= tokens.indptr[np.searchsorted(tokens.indptr, places)] == places  # a post starts there
    is_written = np.column_stack([starts_run, np.ones_like(starts_run)])
    written = characters.dictionary.take(np.column_stack([firsts, seconds])[is_written])
    starts = np.flatnonzero(starts_run)
    offsets = np.append(starts + np.arange(len(starts)), len(written))
    return places[starts], pc.binary_join(pa.ListArray.from_arrays(offsets, written), "").to_pylist()


def _rarest_parts(new_words: pa.Array, words: pa.Array, uses: Int64s) -> Int64s:
    """Return, for each new word, that of its pairs of characters among `words` which has the fewest uses."""
    tokenizer = Tokenizer()
    parts = tokenizer.encode(new_words)
    numbers = np.asarray(pc.index_in(tokenizer.words(), words).fill_null(-1), np.int64)[parts.ids]
    is_known = numbers >= 0
    keys: Int64s = np.full(len(new_words), 1 << 62)
    np.minimum.at(keys, row_of_entries(parts.indptr)[is_known], (uses[numbers] << 32 | numbers)[is_known])
    return keys & 0xFFFFFFFF


def whole_words(tokens: Tokens, words: pa.Array) -> WholeWords:
    """Replace each run of pairs by its words. Words of one character are left out, as they are in other scripts."""
    unspaced = _are_unspaced(words)
    if not unspaced.any():
        return WholeWords(tokens, words, np.arange(len(words)))
    places = np.flatnonzero(unspaced[tokens.ids])
    starts, runs = _runs(tokens, words, unspaced, places)
    pieces = pa.array(list(WordBreaker("\n".join(runs), "en")), words.type)
    is_word = np.asarray(pc.match_substring_regex(pieces, r"\PM\pM*\PM"))
    run_of_word = np.cumsum(np.asarray(pc.equal(pieces, "\n")))[is_word]
    coded = pa.concat_arrays([words, pieces.filter(is_word)]).dictionary_encode()

    # Take out the pairs, and put each run's words where it started.
    word_places = starts[run_of_word]
    kept = np.delete(tokens.ids, places)
    whole_ids = np.asarray(coded.indices)[len(words) :]
    ids = np.insert(kept, word_places - np.searchsorted(places, word_places), whole_ids)
    indptr = tokens.indptr - np.searchsorted(places, tokens.indptr) + np.searchsorted(word_places, tokens.indptr)
    parts = _rarest_parts(coded.dictionary[len(words) :], words, np.bincount(tokens.ids, minlength=len(words)))
    return WholeWords(
        tokens=Tokens(indptr, ids),
        words=coded.dictionary,
        rarest_parts=np.concatenate([np.arange(len(words)), parts]),
    )
