"""What a label or a code's description names. The names are data, in `assets/timeline/terms.toml`."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache

from chronotale.core.timeline.phrases import Phrasebook, expand, read_table, words_of


class Course(StrEnum):
    LASTING = "lasting"
    ONCE = "once"
    EPISODES = "episodes"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Term:
    name: frozenset[str]
    course: Course
    sites: frozenset[str]
    sides: frozenset[str]
    figures: tuple[float, ...]  # a dose or a result

    def may_be(self, other: "Term") -> bool:
        """Whether two terms of one name agree on site and side. One may say less than the other."""
        if self.sides and other.sides and self.sides != other.sides:
            return False
        if self.name <= word_list("vague") and bool(self.sites) != bool(other.sites):
            return False
        return self.sites <= other.sites or other.sites <= self.sites


# What follows says how, why or with what, and not which event.
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_TAIL = re.compile(r",\s| (?:with|without|due to|associated with|in serum|in blood|by) ")


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(read_table("terms")[name].split())


@cache
def phrasebook(*tables: str) -> Phrasebook[tuple[str, str]]:
    """Phrases with their table and their name in it."""
    return Phrasebook(
        (words_of(phrase), (table, name))
        for table in tables
        for name, pattern in read_table("terms")[table].items()
        for phrase in expand(f"({pattern})", {})
    )


@lru_cache(maxsize=1 << 16)
def term(text: str) -> Term:
    head, *rest = _TAIL.split(_ASIDE.sub(" ", text.lower()))
    sides, words = _take(words_of(head), "sides")
    found, words = _take(words, *Course, "sites")
    if rest:  # "Fracture of carpal bone, left wrist"
        sides += _take(words_of(rest[0]), "sides")[0] if not sides and ", " in text else []
    names = {name: Course(table) for table, name in found if table != "sites"}
    sites = frozenset(name for table, name in found if table == "sites")
    plain = {_singular(word) for word in words if word.isalpha() and word not in word_list("filler")}
    course = min(names.values(), key=list(Course).index, default=Course.OTHER)
    figures = tuple(float(word) for word in words if word[0].isdecimal())
    name = frozenset(names.keys() | plain) or sites or frozenset([text.lower()])
    return Term(name, course, sites, frozenset(name for _, name in sides), figures)


def _take(words: list[str], *tables: str) -> tuple[list[tuple[str, str]], list[str]]:
    found, left, free = [], [], 0
    for start, end, values in phrasebook(*tables).find(words):
        found.append(values[0])
        left += words[free:start]
        free = end
    return found, left + words[free:]


def _singular(word: str) -> str:
    return (
        word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "is", "us")) else word
    )


@cache
def _pattern(name: str) -> re.Pattern[str]:
    starts = (start.replace("$", r"\b") for start in read_table("terms")[name].split())
    return re.compile(rf"\b(?:{'|'.join(starts)})")


@lru_cache(maxsize=1 << 16)
def is_sensitive(text: str) -> bool:
    return bool(_pattern("sensitive").search(_pattern("not_sensitive").sub("", text.lower())))
