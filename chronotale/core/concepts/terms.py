"""The word lists of `assets/timeline/terms.toml`: sites, sides, tests, procedures and sensitive topics."""

import re
from functools import cache, lru_cache

from chronotale.core.text.phrases import PhraseMatcher, expand, read_table, words_of

ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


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


def take_terms(words: list[str], *tables: str) -> tuple[list[str], list[str]]:
    """The names of the tables' terms that stand among the words, and the words that are left."""
    found, left, free = [], [], 0
    for start, end, values in term_matcher(*tables).find(words):
        found.append(values[0][1])
        left += words[free:start]
        free = end
    return found, left + words[free:]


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
    words = words_of(ASIDE.sub("", label))
    return word_list("no_event").issuperset(
        word for word in words if word.isalpha() and word not in word_list("filler")
    )
