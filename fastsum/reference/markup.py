"""The links, addresses, mentions and leftovers in a post, as regular expressions."""

import re
from collections.abc import Callable
from typing import TypeAlias

Markup: TypeAlias = tuple[int, int, str]
"""Its start, its end, and the name if it is a mention."""

HAN = "[\u3400-\u9fff]"
_TOP_LEVEL = """
    com org net edu gov mil int info biz xyz app dev
    ac ad ae af ag ai al ao aq ar au aw ax az ba bb bd bf bg bh bi bj bm bn bo br bs bt bw bz ca cc cd cf cg ch ci ck
    cl cm cn co cr cu cv cw cx cy cz de dj dk dm dz ec ee eg er es et eu fi fj fk fm fo fr ga gd ge gf gg gh gi gl gm
    gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il io iq ir je jm jo jp ke kg kh ki km kn kp kr kw ky kz lb lc
    li lk lr ls lt lu lv ly ma mc md mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx mz na nc ne nf ng ni nl np nr nu
    nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs ru rw sa sb sc sd se sg sh si sk sl sm sn sr ss st su
    sv sx sy sz tc td tf tg th tj tk tl tm tn tr tt tv tw tz ua ug uk uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw
""".split()  # noqa: SIM905
_LABEL = "[a-zA-Z0-9_\u00c0-\u04ff-]+"
_LABELS = rf"{_LABEL}(?:\.{_LABEL})*"
_LABELS_BEFORE = re.compile(rf"{_LABEL}(?:\.{_LABEL})*\Z")
_STEP = "[a-zA-Z0-9\u00c0-\u04ff!#$%&'*+,./:;=?@\\[\\]_|~-]"
_QUERY = rf"(?=\?[a-zA-Z0-9_-]*=)(?:{_STEP}|\({_STEP}*\))*"
_PATH = re.compile(rf"(?::[0-9]+)?(?:/(?:{_STEP}|\({_STEP}*\))*|{_QUERY})?")
_SHORT_LINK = re.compile(rf"[tT]\.[cC][oO]/[a-zA-Z0-9]*(?:{_QUERY})?")
_HANDLE = r"[a-zA-Z0-9_-]+(?:\.[a-z0-9][a-zA-Z0-9_-]*+)++(?!/)"
_NAME = re.compile(rf"(?:{_HANDLE}|[a-zA-Z0-9_]++(?![\u00c0-\u027f]))(?:@{_HANDLE})?")
_LEFTOVER = re.compile(r"\\n|\\x[0-9a-fA-F]{2}|<[89a-fA-F][0-9a-fA-F]>|<(?ai:emoji):[^>]*>")


def _match(pattern: str, text: str, at: int) -> str:
    found = re.compile(pattern).match(text, at)
    return found[0] if found else ""


def _labels_start(text: str, at: int) -> int:
    found = _LABELS_BEFORE.search(text, 0, at)
    return found.start() if found else at


def _domain(text: str, host: int) -> str:
    """Return the labels from `host`, up to the last that ends a domain name."""
    labels = _match(_LABELS, text, host).split(".")
    while len(labels) > 1:
        domain = ".".join(labels)
        last = labels[-1]
        is_listed = last.lower() in _TOP_LEVEL and not re.match("[A-Z][a-z]", last)
        has_path = text.startswith("/", host + len(domain))
        if labels[0].lower() == "www" or (re.fullmatch("[a-zA-Z]{2,}", last) and (is_listed or has_path)):
            return domain
        labels.pop()
    return ""


def _link_end(text: str, host: int, name: str) -> int:
    found = _SHORT_LINK.match(text, host) or _PATH.match(text, host + len(name))
    return found.end() if found else host


def _mentioned(text: str, sign: int, kind_of: Callable[[str], str]) -> str:
    """Return the name that the at sign at `sign` mentions, or nothing."""
    end = sign + 1
    while end < len(text) and (kind_of(text[end]) != "separator" or text[end] in "_-"):
        end += 1
    weibo_name = text[sign + 1 : end]
    near = text[: sign + 1].encode()[-90:] + text[sign + 1 :].encode()[:90]
    is_japanese = re.search("[\u3040-\u306d\u306f-\u30ff]", near.decode(errors="ignore"))
    width = sum(1 if letter.isascii() else 2 for letter in weibo_name)
    fits = not re.fullmatch("[a-zA-Z0-9_]*", weibo_name) and width <= 30
    if fits and not is_japanese and (re.match(HAN, weibo_name) or text.startswith(":", end)):
        return weibo_name
    is_rt = text[_labels_start(text, sign) : sign].lower() == "rt"
    if not is_rt and re.search(r"[a-zA-Z0-9_!#$%&*@]\Z", text[:sign]):
        return ""
    name = _NAME.match(text, sign + 1)
    return name[0] if name and not text.startswith("://", name.end()) else ""


def _at_sign_markup(text: str, at: int, kind_of: Callable[[str], str]) -> Markup | None:
    """Return the mention or the email address that has its at sign at `at`."""
    name = _mentioned(text, at, kind_of)
    if name:
        return at, at + 1 + len(name), name
    domain = _domain(text, at + 1)
    if domain and re.search(r"[a-zA-Z0-9_]\Z", text[:at]):
        return _labels_start(text, at), _link_end(text, at + 1, domain), ""
    return None


def _link_with_scheme(text: str, colon: int) -> Markup | None:
    scheme = re.search(r"(?ai)https?\Z", text[:colon])
    if not scheme or text[colon + 1 : colon + 2] <= " ":
        return None
    host = colon + len(_match(":/*", text, colon))
    return scheme.start(), _link_end(text, host, _match(_LABELS, text, host)), ""


def _bare_link(text: str, dot: int) -> Markup | None:
    host = _labels_start(text, dot)
    if host == dot or not _match(r"\.[a-zA-Z]", text, dot):
        return None
    end = host + len(_match(_LABELS, text, host))
    picture = re.search(r"(?ai)pic\.twitter\.com/\Z", text[host : end + 1])
    if picture:
        start = host + picture.start()
        return start, _link_end(text, start, picture[0][:-1]), ""
    domain = _domain(text, host)
    is_address_or_tag = text.startswith("@", end) or text[:host].endswith(("#", "$"))
    return (host, _link_end(text, host, domain), "") if domain and not is_address_or_tag else None


def _leftover(text: str, at: int) -> Markup | None:
    leftover = _LEFTOVER.match(text, at)
    return (at, leftover.end(), "") if leftover and len(leftover[0].encode()) <= 100 else None


def first_markup(text: str, kind_of: Callable[[str], str]) -> Markup:
    """Return the markup whose sign comes first, or an empty one at the text's end."""
    for at, sign in enumerate(text):
        if sign in "@＠":
            found = _at_sign_markup(text, at, kind_of)
        elif sign == ":":
            found = _link_with_scheme(text, at)
        elif sign == ".":
            found = _bare_link(text, at)
        else:
            found = _leftover(text, at)
        if found:
            return found
    return len(text), len(text), ""


def links(text: str, kind_of: Callable[[str], str]) -> list[str]:
    """Return the markup that is neither a mention, an email address nor a leftover."""
    found = []
    while text:
        start, end, name = first_markup(text, kind_of)
        if start < end and not name and not re.match(r"[<\\]|[^:/]*@", text[start:end]):
            found.append(text[start:end])
        text = text[end:]
    return found
