"""Maps an event's label or a code's description to a concept, using `assets/timeline/terms.toml`."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache

from chronotale.core.text.phrases import PhraseMatcher, expand, read_table, words_of


class Chronicity(StrEnum):
    LASTING = "lasting"
    ONCE = "once"
    EPISODES = "episodes"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Concept:
    name: frozenset[str]
    chronicity: Chronicity
    sites: frozenset[str]
    sides: frozenset[str]
    figures: tuple[float, ...]  # a dose or a result

    def may_be(self, other: "Concept") -> bool:
        """Whether two concepts of one name agree on site and side. One may say less than the other."""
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
def term_matcher(*tables: str) -> PhraseMatcher[tuple[str, str]]:
    """Phrases with their table and their name in it."""
    return PhraseMatcher(
        (words_of(phrase), (table, name))
        for table in tables
        for name, pattern in read_table("terms")[table].items()
        for phrase in expand(f"({pattern})", {})
    )


@lru_cache(maxsize=1 << 16)
def concept_of(text: str) -> Concept:
    text = text.lower()
    text = next((name for name, how in read_table("terms")["described"].items() if re.match(how, text)), text)
    head, *tail = _TAIL.split(_ASIDE.sub(" ", text))
    sides, words = _take(words_of(head), "sides")
    if tail and not sides and ", " in text:  # "Fracture of carpal bone, left wrist"
        sides, _ = _take(words_of(tail[0]), "sides")
    found, words = _take(words, *Chronicity, "sites")
    known = {name: Chronicity(table) for table, name in found if table != "sites"}
    sites = frozenset(name for table, name in found if table == "sites")
    figures = tuple(float(word) for word in words if word[0].isdecimal())
    if known and "and" in words:  # "Secondary neoplasm of liver and bile duct"
        words = words[: words.index("and")]
    others = {_singular(word) for word in words if word.isalpha() and word not in word_list("filler")}
    chronicity = min(known.values(), key=list(Chronicity).index, default=Chronicity.OTHER)
    if others and chronicity is not Chronicity.EPISODES:
        chronicity = Chronicity.OTHER  # "ST depression" is no depression
    name = frozenset(known.keys() | others) or sites or frozenset([text])
    return Concept(name, chronicity, sites, frozenset(side for _, side in sides), figures)


def _take(words: list[str], *tables: str) -> tuple[list[tuple[str, str]], list[str]]:
    found, left, free = [], [], 0
    for start, end, values in term_matcher(*tables).find(words):
        found.append(values[0])
        left += words[free:start]
        free = end
    return found, left + words[free:]


def take_terms(words: list[str], table: str) -> tuple[list[str], list[str]]:
    """The names of the table's terms that stand among the words, and the words that are left."""
    found, left, free = [], [], 0
    for start, end, values in term_matcher(table).find(words):
        found.append(values[0][1])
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


@lru_cache(maxsize=1 << 16)
def is_no_event(label: str) -> bool:
    """ "Stable", "allergic" and "symptoms" say nothing that could stand alone on a timeline."""
    words = words_of(_ASIDE.sub("", label))
    return word_list("no_event").issuperset(
        word for word in words if word.isalpha() and word not in word_list("filler")
    )
