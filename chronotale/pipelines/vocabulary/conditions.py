"""One concept for each condition, merged from the terms that the sources have for it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from chronotale.core.concepts.normalising import key_of
from chronotale.pipelines.vocabulary.sources import Row, additions, is_abbreviation

# A merged concept takes its id and its name from the earliest of these.
_PREFIXES = {"do": "", "mesh": "MESH:", "hpo": "", "symp": "", "ours": "CHRONOTALE:"}
_SOURCES = list(_PREFIXES)


@dataclass(eq=False)
class Term:
    """A condition as one source has it."""

    id: str
    source: str
    name: str
    code: str = ""
    cuis: frozenset[str] = frozenset()
    keys: set[str] = field(default_factory=set)
    abbreviations: set[str] = field(default_factory=set)

    @property
    def key(self) -> str:
        return key_of(self.name)

    @property
    def rank(self) -> tuple[int, bool, int, str]:
        return _SOURCES.index(self.source), not self.code, len(self.name), self.id


def merged_terms(rows: list[Row]) -> tuple[list[list[Term]], dict[str, Term]]:
    """Groups of terms that mean one thing, each with its leading term first, and that term by each key."""
    terms = _terms(rows)
    groups = {term: [term] for term in terms}

    def join(one: Term, other: Term) -> None:
        if groups[one] is not groups[other]:
            both = sorted(groups[one] + groups[other], key=lambda term: term.rank)
            groups.update(dict.fromkeys(both, both))

    for strength, one, other in _evidence(terms):
        # A source's own terms are distinct, so no chain of synonyms may bring two of them together.
        if not strength or {t.source for t in groups[one]}.isdisjoint(t.source for t in groups[other]):
            join(one, other)
    owners = _owners(terms, groups)
    for name, others in additions("conditions").items():
        if key_of(name) not in owners:
            term = owners[key_of(name)] = Term(_PREFIXES["ours"] + name.replace(" ", "-"), "ours", name)
            groups[term] = [term]
        target = owners[key_of(name)]
        for key in map(key_of, others.split("|")):
            if key in owners and any(term.key == key for term in groups[owners[key]]):
                join(target, owners[key])
            owners[key] = target
    for name in additions("conditions"):
        if (leader := groups[owners[key_of(name)]][0]).source != "hpo":
            leader.name = name
    leaders = {key: groups[term][0] for key, term in owners.items()}
    return [group for term, group in groups.items() if term is group[0]], leaders


def _terms(rows: list[Row]) -> list[Term]:
    terms: dict[str, Term] = {}
    for row in rows:
        if row["source"] in _PREFIXES:
            id_ = _PREFIXES[row["source"]] + row["source_id"]
            cuis = frozenset(filter(None, row["cui"].split("|")))
            code = re.split(r"[|]", row["icd10cm"])[0].replace(".", "")
            term = terms.setdefault(id_, Term(id_, row["source"], row["preferred"], code, cuis))
            term.keys.add(term.key)
            if is_abbreviation(row["name"]):
                term.abbreviations.add(row["name"])
            else:
                term.keys.add(key_of(row["name"]))
    return sorted(terms.values(), key=lambda term: term.rank)


def _evidence(terms: list[Term]) -> list[tuple[int, Term, Term]]:
    """Pairs that may be one condition, the surest first."""
    sharing: dict[str, list[Term]] = defaultdict(list)
    for term in terms:
        for shared in (*term.keys, *term.cuis):
            sharing[shared].append(term)
    pairs = {pair for found in sharing.values() for pair in combinations(found, 2)}
    weighed = []
    for one, other in pairs:
        names_it = (one.key in other.keys) + (other.key in one.keys)
        same_cui = bool(one.cuis & other.cuis)
        if one.key == other.key or names_it or same_cui:
            weighed.append((0 if one.key == other.key else 4 - names_it - same_cui, one, other))
    return sorted(
        weighed, key=lambda each: (each[0], -len(each[1].keys & each[2].keys), each[1].rank, each[2].rank)
    )


def _owners(terms: list[Term], groups: dict[Term, list[Term]]) -> dict[str, Term]:
    """A name goes where it is the preferred one, or else where most sources have it. A tie links nothing."""
    votes: dict[str, Counter[Term]] = defaultdict(Counter)
    for term in terms:
        for key in term.keys:
            votes[key][groups[term][0]] += 100 if key == term.key else 1
    owners = {}
    for key, counted in votes.items():
        (first, most), *others = counted.most_common(2)
        if not others or others[0][1] < most:
            owners[key] = first
    return owners
