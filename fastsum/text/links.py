"""Where links and domain names start and end. The rules follow X's twitter-text library."""

from string import ascii_letters, digits

import numpy as np

from fastsum._jit.decorators import step
from fastsum._jit.intrinsics import WINDOW, bytes_between, lowest_bit
from fastsum._util.arrays import Bytes
from fastsum.text.characters import CASE_BIT, ascii_letter_bits, byte_at, byte_bits, look_up, pack_names

# Endings that make a domain name without a scheme or a path. Those that are everyday words, such as "it", "to" and
# "news", are left out: after a full stop, they are more often the next sentence.
_TOP_LEVEL = pack_names(
    """
    com org net edu gov mil int info biz xyz app dev
    ac ad ae af ag ai al ao aq ar au aw ax az ba bb bd bf bg bh bi bj bm bn bo br bs bt bw bz ca cc cd cf cg ch ci ck
    cl cm cn co cr cu cv cw cx cy cz de dj dk dm dz ec ee eg er es et eu fi fj fk fm fo fr ga gd ge gf gg gh gi gl gm
    gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il io iq ir je jm jo jp ke kg kh ki km kn kp kr kw ky kz lb lc
    li lk lr ls lt lu lv ly ma mc md mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx mz na nc ne nf ng ni nl np nr nu
    nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs ru rw sa sb sc sd se sg sh si sk sl sm sn sr ss st su
    sv sx sy sz tc td tf tg th tj tk tl tm tn tr tt tv tw tz ua ug uk uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw
    """.split()  # noqa: SIM905
)

# Sets of bytes, with a bit each.
DIGITS, LETTERS, SLUG, NAME, HANDLE, LABEL, PATH = (1 << bit for bit in range(7))
# The bytes of accented Latin, Greek and Cyrillic letters, U+00C0 to U+04FF.
_ACCENTED = bytes([*range(0x80, 0xC0), *range(0xC3, 0xD4)])
_WORD = (ascii_letters + digits).encode()
_MEMBERS = {
    DIGITS: digits.encode(),
    LETTERS: ascii_letters.encode(),
    SLUG: _WORD,  # of a t.co link
    NAME: _WORD + b"_",  # of an account on X
    HANDLE: _WORD + b"_-",  # of an account elsewhere
    LABEL: _WORD + b"_-" + _ACCENTED,  # a part of a domain name, between its dots
    PATH: _WORD + b"!#$%&'*+,-./:;=?@[]_|~" + _ACCENTED,
}


def _sets_by_byte() -> Bytes:
    """Return, for each byte, the bits of the sets that it is in."""
    sets = np.zeros(256, np.uint8)
    for kind, members in _MEMBERS.items():
        sets[list(members)] |= kind
    return sets


_SETS = _sets_by_byte()

_WWW = np.frombuffer(b"www.", np.uint8)
_SHORTENER = np.frombuffer(b"t.co/", np.uint8)
_DOT, _SLASH, _COLON, _QUESTION, _EQUALS, _OPEN, _CLOSE, _UNDERSCORE, _ASTERISK, _ZERO, _NINE = b"./:?=()_*09"


@step
def is_in(byte: int, kind: int) -> bool:
    """Return whether a byte is in the set `kind`."""
    return bool(_SETS[np.uint8(byte)] & kind)


@step
def skip(data: Bytes, at: int, end: int, kind: int) -> int:
    """Return the end of the run of bytes that are in the set `kind`."""
    while at < end and _SETS[data[np.uint64(at)]] & kind:
        at += 1
    return at


@step
def skip_long(data: Bytes, at: int, end: int, kind: int) -> int:
    """Do as `skip` does, for the long runs of a `NAME` or a `PATH`. Their usual bytes go by a window at a time."""
    while at < end and at + WINDOW <= len(data):
        usual = ascii_letter_bits(data, at) | byte_bits(data, at, _UNDERSCORE)
        usual |= bytes_between(data, at, _ZERO if kind == NAME else _ASTERISK, _NINE)  # a path also has *+,-./
        run = lowest_bit(~usual)
        at = min(at + run, end)
        if run < WINDOW - 1:
            break
    return skip(data, at, end, kind)


@step
def spells(data: Bytes, at: int, end: int, text: Bytes) -> bool:
    """Return whether `text`, which is in lower case, stands at `at` in any case."""
    if at + len(text) > end:
        return False
    for i in range(len(text)):
        byte = data[np.uint64(at + i)]
        if (byte | CASE_BIT if _SETS[byte] & LETTERS else byte) != text[i]:
            return False
    return True


@step
def labels_start(data: Bytes, start: int, at: int) -> int:
    """Return where the labels begin that end at `at`, as in `mail.example`. That is no earlier than `start`."""
    first = last = at
    while at > start:
        byte = data[at - 1]
        if _SETS[byte] & HANDLE:
            first = at = at - 1
        elif byte & 0xC0 == 0x80 and at - 2 >= start and 0xC3 <= data[at - 2] <= 0xD3:  # an accented letter
            first = at = at - 2
        elif byte == _DOT and at == first < last:
            at -= 1
        else:
            break
    return first


@step
def host_end(data: Bytes, first: int, end: int, has_scheme: bool) -> tuple[int, int]:
    """Return where the dotted labels from `first` end, and where the domain name among them does, or else `first`."""
    at = skip(data, first, end, LABEL)
    is_certain = has_scheme or spells(data, first, end, _WWW)
    domain_end = at if has_scheme else first
    while at > first and byte_at(data, at, end) == _DOT and is_in(byte_at(data, at + 1, end), LABEL):
        label = at + 1
        at = skip(data, label, end, LABEL)
        if is_certain:
            domain_end = at
        elif at - label >= 2 and skip(data, label, at, LETTERS) == at:
            starts_sentence = data[label] < 0x60 < data[label + 1]  # a capital, and then a small letter
            is_listed = not starts_sentence and look_up(_TOP_LEVEL, data, label, at, CASE_BIT) >= 0
            if is_listed or byte_at(data, at, end) == _SLASH:
                domain_end = at
    return at, domain_end


@step
def path_end(data: Bytes, host: int, at: int, end: int) -> int:
    """Return where the port and path end that follow the host from `host` to `at`. Brackets count only in pairs."""
    if spells(data, host, end, _SHORTENER):
        at = skip(data, host + len(_SHORTENER), end, SLUG)
        if byte_at(data, at, end) != _QUESTION:
            return at
    elif byte_at(data, at, end) == _COLON and is_in(byte_at(data, at + 1, end), DIGITS):
        at = skip(data, at + 1, end, DIGITS)
    byte = byte_at(data, at, end)
    if byte != _SLASH and not (byte == _QUESTION and _has_value(data, at, end)):
        return at
    while True:
        at = skip_long(data, at, end, PATH)
        close = skip(data, at + 1, end, PATH) if byte_at(data, at, end) == _OPEN else end
        if byte_at(data, close, end) != _CLOSE:
            return at
        at = close + 1


@step
def _has_value(data: Bytes, at: int, end: int) -> bool:
    """Return whether the question mark at `at` opens a query, and does not end a question."""
    return byte_at(data, skip(data, at + 1, end, HANDLE), end) == _EQUALS
