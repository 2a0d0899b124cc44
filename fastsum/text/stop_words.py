"""Which words of a corpus carry no topic, in whatever languages it is written."""

import math
from collections.abc import Iterable
from functools import cache
from string import ascii_lowercase, digits
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import stopwordsiso

from fastsum._jit.decorators import kernel
from fastsum._jit.intrinsics import SEED, mix, prefetch
from fastsum._util.arrays import Array, Bools, Bytes, Int32s, Int64s, distinct, read_only
from fastsum._util.errors import InputError
from fastsum._util.parallel import map_ranges
from fastsum.kernels.rows import row_of_entries, take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.arrow import string_buffers
from fastsum.text.folding import fold
from fastsum.text.function_words import FUNCTION_WORDS
from fastsum.text.languages import EVERYDAY_CODES, LANGUAGE_CODES
from fastsum.text.tokenizer import Tokenizer

StopWords: TypeAlias = Literal["auto"] | str | Iterable[str] | None

# English turns up in every corpus, and the lists in unspaced scripts cannot collide with another language's words.
_ALWAYS = ("en", "zh", "ja", "th")
_SAMPLE_POSTS = 5000
_WIDTHS = np.repeat(np.arange(1, 5, dtype=np.uint8), [0xC0, 0x20, 0x10, 0x10])  # by a character's first byte
_PARTICLES = "的吗嗎呢吧啊呀"
_WEIBO_RT = ("转发", "发微", "轉發", "發微")
_GRAMMAR_PAIRS = rf"[{_PARTICLES}]|^\p{{Hiragana}}+$|{'|'.join(_WEIBO_RT)}"


class _Lists(NamedTuple):
    languages: list[str]  # ours first, so that they win ties
    words: Tokenizer
    listed: Bools  # [word, language], with as many unused columns as make a multiple of 4


@cache
def _lists() -> _Lists:
    languages = [*FUNCTION_WORDS, *sorted(stopwordsiso.langs() - FUNCTION_WORDS.keys())]
    lists = [fold(FUNCTION_WORDS.get(code) or " ".join(_one_word_entries(code))).split() for code in languages]
    words = pa.array([word for entries in lists for word in entries], pa.large_string()).dictionary_encode()
    language_of_entry = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    listed = np.zeros((len(words.dictionary), 4 * math.ceil(len(languages) / 4)), np.bool_)
    listed[words.indices.to_numpy(), language_of_entry] = True
    return _Lists(languages, Tokenizer(words.dictionary), listed)


def _one_word_entries(language: str) -> list[str]:
    return sorted(entry for entry in stopwordsiso.stopwords(language) if " " not in entry)


def _sizes(words: pa.Array) -> tuple[Int64s, Bytes]:
    """Return the bytes of each word, and of its first character."""
    offsets, data = string_buffers(words)
    return np.diff(offsets), _WIDTHS.take(data.take(offsets[:-1]))


def _matches(words: pa.Array, among: Bools, pattern: str) -> Bools:
    found = np.zeros(len(words), np.bool_)
    if among.any():
        found[among] = pc.match_substring_regex(words.filter(among), pattern).to_numpy(zero_copy_only=False)
    return found


def _grammar_pairs(words: pa.Array, places: Int64s) -> Bools:
    """Return which words at `places`, of one or two characters, match `_GRAMMAR_PAIRS`. Two bytes rule most out."""
    offsets, data = string_buffers(words)
    may_match = np.zeros((256, 256), np.bool_)
    may_match[0x81:0x83] = True  # hiragana
    for character in _PARTICLES + "".join(_WEIBO_RT):
        _, second, third = character.encode()
        may_match[second, third] = True
    among = np.zeros(len(words), np.bool_)
    for end in (offsets[places] + 3, offsets[places + 1]):
        among[places] |= may_match[data[end - 2], data[end - 1]]
    return _matches(words, among, _GRAMMAR_PAIRS)


@kernel
def hash_posts_roughly(tokens: Tokens, spellings: Int32s, max_words: int, hashes: Int64s) -> None:
    """Hash each post's length and the `spellings` of its last `max_words` words. Any number of threads."""
    for post in range(len(hashes)):
        start, stop = tokens.indptr[post], tokens.indptr[post + 1]
        prefetch(tokens.ids, tokens.indptr[np.uint64(min(post + 16, len(hashes)))] - 1)
        state = SEED + stop - start
        for at in range(np.uint64(max(start, stop - max_words)), np.uint64(stop)):
            state = mix(state, spellings[np.uint32(tokens.ids[at])])
        hashes[post] = mix(state, 0)


def _hashes(tokens: Tokens, spellings: Int32s, max_words: int) -> Int64s:
    def hash_range(start: int, stop: int) -> None:
        posts = Tokens(read_only(tokens.indptr[start : stop + 1]), read_only(tokens.ids))
        hash_posts_roughly(posts, spellings, max_words, hashes[start:stop])

    hashes = np.empty(len(tokens.indptr) - 1, np.int64)
    map_ranges(hash_range, len(hashes))
    return hashes


def _sample(tokens: Tokens, sizes: Int64s, entries: Int32s) -> Tokens:
    """Return all posts, or `_SAMPLE_POSTS` different ones that their words choose, whatever the order of the rows.

    Hashing every word would take long, so a post's length and last words narrow the choice first.
    """
    if len(tokens.indptr) - 1 <= _SAMPLE_POSTS:
        return tokens
    # Posts whose hashes are equal have the same listed words, so it does not matter which of them votes.
    spellings = np.where(entries >= 0, ~entries, sizes.astype(np.int32))
    keys = _hashes(tokens, spellings, max_words=3)
    share = 2 * _SAMPLE_POSTS / len(keys)
    while True:
        posts = take_tokens(tokens, np.flatnonzero(keys <= min(int(share * 2**63), 2**63 - 1)))
        different = np.unique(_hashes(posts, spellings, max_words=len(posts.ids)), return_index=True)[1]
        if 2 * len(different) >= _SAMPLE_POSTS or share >= 1:
            return take_tokens(posts, different[:_SAMPLE_POSTS])
        share *= 4


def _winners(votes: Array) -> tuple[Int64s, Array]:
    winners = votes.argmax(axis=1)
    return winners, votes[np.arange(len(votes)), winners]


class Ballot:
    """The votes of some posts for their languages. A post casts one for each language that lists one of its words."""

    def __init__(self, posts: Tokens, entries: Int32s, listed: Bools) -> None:
        """`entries` gives each word's row in `listed`, or -1."""
        entry = entries.take(posts.ids)
        pairs = distinct(np.compress(entry >= 0, row_of_entries(posts.indptr) << 32 | entry))
        is_first = np.diff(pairs >> 32, prepend=-1) > 0
        self.voters: Int64s = pairs[is_first] >> 32
        """The posts that have a listed word."""
        self._voter_of_pair = np.cumsum(is_first) - 1
        self._entry_of_pair = pairs & 0xFFFFFFFF
        self._listed = listed
        packed = listed.astype(np.int16).view(np.int64)  # four languages are added at once
        votes_of_pairs = packed.take(self._entry_of_pair, axis=0)
        self._votes = np.add.reduceat(votes_of_pairs, np.flatnonzero(is_first)).view(np.int16)
        winners, top_votes = _winners(self._votes)
        self.wins: Int64s = np.bincount(winners[top_votes >= 3], minlength=listed.shape[1])
        """How many posts each language wins by three or more of its words."""

    def languages(self, present: Bools) -> Int64s:
        """Return each voter's language among those present, or -1 if none has two of its votes."""
        winners, top_votes = _winners(self._votes[:, present])
        return np.where(top_votes >= 2, np.flatnonzero(present)[winners], -1)

    def native_uses(self, present: Bools) -> Int64s:
        """Return, for each row of `listed`, how many posts have the word and are in a language that lists it."""
        languages = self.languages(present)[self._voter_of_pair]
        is_native = self._listed[self._entry_of_pair, languages] & (languages >= 0)
        return np.bincount(self._entry_of_pair[is_native], minlength=len(self._listed))

    def uses(self) -> Int64s:
        """Return, for each row of `listed`, how many posts have the word."""
        return np.bincount(self._entry_of_pair, minlength=len(self._listed))


def _vote(sample: Tokens, entries: Int32s, listed: Bools) -> tuple[Bools, int]:
    """Return which of the listed words to drop, and the main language. `entries` gives each word's row in `listed`.

    A language is present if it wins 1 post in 200, by three or more of its words. Its word is dropped if a third of
    the posts that have the word are in such a language: `die` goes from German posts, and stays among English ones.
    """
    ballot = Ballot(sample, entries, listed)
    if not len(ballot.voters):
        return np.zeros(len(listed), np.bool_), 0
    posts = len(sample.indptr) - 1
    present = ballot.wins * 200 >= posts
    present[0] = True
    is_usually_native = 3 * ballot.native_uses(present) >= ballot.uses()
    main = int(ballot.wins.argmax()) if 5 * ballot.wins.max() >= posts else 0
    return listed[:, main] | (is_usually_native & listed[:, present].any(axis=1)), main


class ListedWords(NamedTuple):
    """Those of some words that are on a language's list of stop words."""

    languages: list[str]
    known: Int64s  # their numbers
    entries: Int32s  # for each of all the words: its position in `known`, or -1
    listed: Bools  # by entry and language
    numbers: Int32s  # for each of all the words: its number in the lists, or -1

    @classmethod
    def among(cls, words: pa.Array, candidates: Bools) -> "ListedWords":
        lists = _lists()
        found = lists.words.find(words)
        known = np.flatnonzero((found >= 0) & candidates)
        entries = np.full(len(words), -1, np.int32)
        entries[known] = np.arange(len(known))
        return cls(lists.languages, known, entries, lists.listed[found[known]], found)


class StopChoice(NamedTuple):
    """What a `stop_words` argument asks for."""

    is_auto: bool
    languages: list[str]  # their codes
    words: list[str]  # folded


def read_stop_words(stop_words: StopWords) -> StopChoice:
    """Tell "auto", languages and the user's own words apart.

    A list that holds a code which is also an everyday word, such as "it" or "no", is a list of words, so there only
    "en" and languages' full names add a language. A leading # makes any entry a word.
    """
    if isinstance(stop_words, str):
        name = stop_words.lower()
        if name != "auto" and name not in LANGUAGE_CODES:
            codes = ", ".join(sorted(set(LANGUAGE_CODES.values())))
            raise InputError(
                f"stop_words {stop_words!r} is not 'auto', a list of words or one of the languages {codes}"
            )
        languages = [] if name == "auto" else [LANGUAGE_CODES[name]]
        return StopChoice(is_auto=name == "auto", languages=languages, words=[])
    if stop_words is None:
        return StopChoice(is_auto=False, languages=[], words=[])
    entries = list(stop_words) if isinstance(stop_words, Iterable) else [stop_words]
    if not all(isinstance(entry, str) for entry in entries):
        raise InputError("stop_words must be 'auto', a language, a list of strings, or None")
    entries = [fold(entry) for entry in entries]
    has_codes = EVERYDAY_CODES.isdisjoint(entries)
    names = [entry for entry in entries if entry in LANGUAGE_CODES and (has_codes or entry == "en" or len(entry) > 2)]
    words = [
        entry.removeprefix("#") for entry in entries if entry != "auto" and (len(entry) <= 2 or entry not in names)
    ]
    languages = sorted({LANGUAGE_CODES[name] for name in names})
    return StopChoice(is_auto="auto" in entries, languages=languages, words=words)


def possible_stop_words(stop_words: StopWords) -> pa.Array:
    """Return the words that `find_stop_words` knows in advance: every list's, the user's, and ASCII's characters."""
    unlisted = pa.array([*read_stop_words(stop_words).words, *ascii_lowercase, *digits], pa.large_string())
    words = pa.concat_arrays([_lists().words.words(), unlisted]).unique()
    return words.filter(pc.match_substring_regex(words, r"^[^\x00]+$"))


def find_stop_words(tokens: Tokens, words: pa.Array, stop_words: StopWords = "auto") -> tuple[Bools, str]:
    """Return a mask of the words to leave out, and the code of the posts' main language.

    `stop_words` is "auto", a language, a list of these and of words, or None for none. Single characters are always
    left out, but for Han ones. `tokens` may be a sample of the posts that `words` came from.
    """
    choice = read_stop_words(stop_words)
    sizes, first_sizes = _sizes(words)
    is_one_character = sizes == first_sizes
    stop = is_one_character & ~_matches(words, is_one_character & (first_sizes >= 3), r"\p{Han}")
    languages, known, entries, listed, numbers = ListedWords.among(words, ~stop)
    dropped, main = _vote(_sample(tokens, sizes, numbers), entries, listed)

    codes = [*choice.languages, *(_ALWAYS if choice.is_auto else ())]
    stop[known] |= listed[:, [languages.index(code) for code in codes]].any(axis=1)
    if choice.is_auto:
        may_be_pair = (first_sizes == 3) & ((sizes == 3) | (sizes == 6))
        stop |= _grammar_pairs(words, np.flatnonzero(may_be_pair))
        stop[known] |= dropped
    if choice.words:
        stop |= pc.is_in(words, pa.array(choice.words, pa.large_string())).to_numpy(zero_copy_only=False)
    # In a list, "uk" may well be a word, which must not change how English posts are stemmed.
    is_language_given = choice.languages and isinstance(stop_words, str)
    return stop, choice.languages[0] if is_language_given else languages[main]
