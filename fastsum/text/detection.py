"""The language of a single post: its code as a source spells it, or as Compact Language Detector 2 finds it."""

import re
from types import ModuleType

import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.errors import InputError
from fastsum.text.languages import LANGUAGE_CODES

# X and the detector use some codes that have been withdrawn.
_SYNONYMS = {"in": "id", "iw": "he", "ji": "yi", "jw": "jv", "fil": "tl", "nb": "no", "un": "und", "xx": "und"}
_NO_LANGUAGE = r"^RT |https?://\S+|@\w+|&\w+;|[^\pL\pM'@&]+|[@&]"


def language_code(spelling: str) -> str:
    """Return the code for a tag such as `pt-BR` or a name such as `English`, or "" if it is neither."""
    language = re.split("[-_]", spelling.lower())[0]
    code = LANGUAGE_CODES.get(language, language)
    return _SYNONYMS.get(code, code) if re.fullmatch("[a-z]{2,3}", code) else ""


def _detector() -> ModuleType:
    try:
        import pycld2
    except ImportError as error:
        raise InputError(
            "some posts do not state their language, and detecting it needs a library: pip install pycld2"
        ) from error
    detector: ModuleType = pycld2
    return detector


def detectable_codes() -> set[str]:
    """Return the codes that `detect_languages` may give."""
    detector = _detector()
    return {language_code(code) for name, code in detector.LANGUAGES if name in detector.DETECTED_LANGUAGES} | {"und"}


def detect_languages(texts: pa.Array) -> pa.Array:
    """Return the code of each text's likeliest language, or "und" if it has too few letters to tell."""
    detect = _detector().detect
    words = pc.replace_substring_regex(texts.fill_null(""), _NO_LANGUAGE, " ").dictionary_encode()
    tags = []
    for text in words.dictionary.to_pylist():
        _, _, candidates = detect(text, isPlainText=True, bestEffort=True)
        tags.append(candidates[0][1])
    codes = {tag: language_code(tag) for tag in set(tags)}
    return pa.array([codes[tag] for tag in tags], pa.string()).take(words.indices)
