"""A name's key, which is the same however the name is spelled, inflected or ordered."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

FOLDER = files("chronotale") / "assets" / "vocabulary"

_RULES = tomllib.loads((FOLDER / "normalising.toml").read_text("utf-8"))
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?")
_PREFIX = re.compile(rf"\b(?:(non|post|pre) |({_RULES['prefixes']}|[a-z]{{4,}}o)-)(?=[a-z])")
_ROMAN = re.compile(r"\b(type|stage|grade|class) (iv|i{1,3}|one|two)(?=[abc]?\b)")
_SPELLED_OUT = str.maketrans({"’": "'", "α": "alpha ", "β": "beta "})
_NUMERALS = {"i": 1, "one": 1, "ii": 2, "two": 2, "iii": 3, "iv": 4}
_SYNONYMS = {other: word for word, others in _RULES["synonyms"].items() for other in others.split("|")}
_SYNONYM = re.compile(rf"\b(?:{'|'.join(sorted(_SYNONYMS, key=len, reverse=True))})\b")


@cache
def word_class(name: str) -> frozenset[str]:
    """One of the lists of words in `normalising.toml`, as they stand in keys."""
    return frozenset(map(_stem, _RULES[name].split()))


@lru_cache(maxsize=1 << 16)
def key_words(name: str) -> tuple[str, ...]:
    """The words of a key, in the order in which they were written."""
    text = unicodedata.normalize("NFKD", name.lower().translate(_SPELLED_OUT))
    text = re.sub(r"[\u0300-\u036f]|'s?\b", "", text)
    text = _ROMAN.sub(lambda found: f"{found[1]} {_NUMERALS[found[2]]}", _PREFIX.sub(r"\1\2", text))
    text = _SYNONYM.sub(lambda found: _SYNONYMS[found[0]], " ".join(_WORD.findall(text)))
    return tuple(word for word in map(_stem, text.split()) if word not in word_class("stop_words"))


def key_of(words: str | Iterable[str]) -> str:
    return " ".join(sorted(key_words(words) if isinstance(words, str) else words))


def short_form(abbreviation: str) -> str:
    """ "C.O.P.D." is "copd". A slash stays, since "N/V" is not "NV"."""
    return re.sub(r"[^\w/&]", "", abbreviation.lower())


def without(words: Iterable[str], *classes: str) -> tuple[str, ...]:
    return tuple(word for word in words if not any(word in word_class(name) for name in classes))


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    """American and singular. It need not be a word, so long as all its spellings meet in it."""
    if len(word) > 3 and not word.endswith(("ss", "us", "is")):
        word = re.sub(r"(?:(?<=sh|ss)e|(?<=x)e)?s$", "", re.sub(r"ies$", "y", word))
        word = re.sub(r"(?<=ch)e$", "", word)
    if len(word) > 4:
        word = re.sub(r"(?:o+|a)e(?=.)", "e", word).replace("sulph", "sulf").replace("leuc", "leuk")
        word = re.sub(r"our$", "or", word).replace("isation", "ization")
    return word
