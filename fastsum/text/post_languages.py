"""Guess the language of each post, by its function words or else by its script."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Bools, Int64s
from fastsum.kernels.rows import take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.arrow import string_buffers
from fastsum.text.stop_words import Ballot, ListedWords

# Scripts that tell the language, or that of most posts. A later one wins, since Japanese has Han characters too.
_SCRIPTS = {
    "ru": r"\p{Cyrillic}",
    "ar": r"\p{Arabic}",
    "hi": r"\p{Devanagari}",
    "el": r"\p{Greek}",
    "he": r"\p{Hebrew}",
    "bn": r"\p{Bengali}",
    "th": r"\p{Thai}",
    "zh": r"\p{Han}",
    "ko": r"\p{Hangul}",
    "ja": r"[\p{Hiragana}\p{Katakana}]",
}
_MIN_POSTS = 3  # that a language must win to be present
_NATIVE_SHARE = 0.25  # a post is in the main language without a vote if this share of its words are on that one's list
_FIRST_BEYOND_LATIN = 0xCD  # as the first byte of a word


class Languages(NamedTuple):
    codes: list[str]
    of_posts: Int64s  # a position in `codes`, or -1 where there is no telling
    function_words: Bools  # by word: whether it is a function word in a third of the posts that have it


def _count_by_post(tokens: Tokens, flags: Bools) -> Array:
    """Return how many of each post's words have a flag."""
    passed = np.zeros(len(tokens.ids) + 1, np.int32)
    np.cumsum(flags.take(tokens.ids), out=passed[1:])
    return np.diff(passed[tokens.indptr])


def _by_script(tokens: Tokens, words: pa.Array, codes: list[str]) -> Int64s:
    """Return each post's language by the script of a third or more of its words, or -1."""
    offsets, data = string_buffers(words)
    beyond_latin = data[offsets[:-1]] >= _FIRST_BEYOND_LATIN
    languages = np.full(len(tokens.indptr) - 1, -1)
    lengths = np.diff(tokens.indptr).clip(1)
    posts = np.flatnonzero(3 * _count_by_post(tokens, beyond_latin) >= lengths)
    if not len(posts):
        return languages
    their_tokens = take_tokens(tokens, posts)
    candidates = words.filter(beyond_latin)
    for code, script in _SCRIPTS.items():
        in_script = beyond_latin.copy()
        in_script[beyond_latin] = np.asarray(pc.match_substring_regex(candidates, f"^{script}"))
        if in_script.any():
            languages[posts[_count_by_post(their_tokens, in_script) > 0]] = codes.index(code)
    return languages


def guess_languages(tokens: Tokens, words: pa.Array, main_language: str) -> Languages:
    """Return the languages of some different texts. Unlike `find_stop_words`, it finds the rarest languages too."""
    codes, known, entries, listed, _ = ListedWords.among(words, np.asarray(pc.utf8_length(words)) > 1)
    main = codes.index(main_language)
    is_main_word = np.zeros(len(words), np.bool_)
    is_main_word[known] = listed[:, main]
    is_main_post = _count_by_post(tokens, is_main_word) > _NATIVE_SHARE * np.diff(tokens.indptr)
    languages = np.where(is_main_post, main, _by_script(tokens, words, codes))

    function_words = np.zeros(len(words), np.bool_)
    others = np.flatnonzero(~is_main_post)
    ballot = Ballot(take_tokens(tokens, others), entries, listed)
    if len(ballot.voters):
        present = ballot.wins >= _MIN_POSTS
        present[main] = True
        voted = ballot.languages(present)
        voters = others[ballot.voters]
        is_unspaced = np.isin(languages[voters], [codes.index("ja"), codes.index("zh"), codes.index("th")])
        languages[voters] = np.where((voted < 0) | is_unspaced, languages[voters], voted)
        uses = np.bincount(tokens.ids, minlength=len(words))[known]
        function_words[known] = 3 * ballot.native_uses(present) >= uses
    return Languages(codes, languages, function_words)
