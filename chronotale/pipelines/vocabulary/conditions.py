"""One concept for each condition, merged from the terms that the sources have for it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from chronotale.core.concepts.normalising import key_of
from chronotale.pipelines.vocabulary.sources import Row, additions, is_abbreviation

# A merged concept takes its id from the earliest of these.
_PREFIXES = {"do": "", "hpo": "", "symp": "", "mesh": "MESH:", "ours": "CHRONOTALE:"}
_SOURCES = list(_PREFIXES)
_ONTOLOGIES = {"do", "hpo"}  # in these, two terms are never one condition


@dataclass(eq=False)
class Term:
    """A condition as one source has it."""

    id: str
    source: str
    name: str
    code: str = ""
    cuis: frozenset[str] = frozenset()
    our_name: str = ""
    keys: set[str] = field(default_factory=set)
    abbreviations: set[str] = field(default_factory=set)

    @property
    def key(self) -> str:
        return key_of(self.name)

    @property
    def rank(self) -> tuple[int, bool, int, str]:
        return _SOURCES.index(self.source), not self.code, len(self.name), self.id


Groups = dict[Term, list[Term]]  # each term's group, with its leading term first


def merged_terms(rows: list[Row]) -> tuple[list[list[Term]], dict[str, Term]]:
    """Groups of terms that mean one thing, and the leading term of each key's group."""
    terms = _terms(rows)
    groups = {term: [term] for term in terms}
    namesakes: dict[str, Term] = {}
    for term in terms:
        _join(groups, namesakes.setdefault(term.key, term), term)
    for witnesses, one, other in _evidence(terms, groups):
        if _is_enough(witnesses, groups[one], groups[other]):
            _join(groups, one, other)
    owners = _owners(terms, groups)
    _add_our_names(groups, owners)
    leaders = {key: groups[term][0] for key, term in owners.items()}
    return [group for term, group in groups.items() if term is group[0]], leaders


def _join(groups: Groups, one: Term, other: Term) -> None:
    if groups[one] is not groups[other]:
        both = sorted(groups[one] + groups[other], key=lambda term: term.rank)
        groups.update(dict.fromkeys(both, both))


def _is_enough(witnesses: set[str], one: list[Term], other: list[Term]) -> bool:
    shared = {term.source for term in one} & {term.source for term in other}
    if len(witnesses) > 1:
        return not shared & _ONTOLOGIES
    # A MeSH heading also lists its near relatives, as "septic shock" does "toxic shock syndrome".
    mesh_alone = any(len(group) == 1 and group[0].source == "mesh" for group in (one, other))
    return not shared and (witnesses != {"mesh"} or mesh_alone)


def _add_our_names(groups: Groups, owners: dict[str, Term]) -> None:
    """A name that leads a group brings the whole group with it."""
    for name, others in additions("conditions").items():
        if key_of(name) not in owners:
            term = owners[key_of(name)] = Term(_PREFIXES["ours"] + name.replace(" ", "-"), "ours", name)
            groups[term] = [term]
        target = owners[key_of(name)]
        target.our_name = name
        for key in map(key_of, others.split("|")):
            if key in owners and groups[owners[key]][0].key == key:
                _join(groups, target, owners[key])
            owners[key] = target


def preferred_name(group: list[Term]) -> str:
    """Ours if we gave one, else the one that most sources prefer."""
    votes = Counter(term.key for term in group)
    return next((term.our_name for term in group if term.our_name), "") or (
        max(group, key=lambda term: votes[term.key]).name
    )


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
            elif _is_vague(term.key) or not _is_vague(key_of(row["name"])):
                term.keys.add(key_of(row["name"]))
            if term.source == "mesh" and "," in term.name and key_of(row["name"]) == term.key:
                term.name = row["name"]  # "subdural hematoma" for "Hematoma, Subdural"
    return sorted(terms.values(), key=lambda term: term.rank)


def _is_vague(key: str) -> bool:
    """Sources list "lung tumor" under cancers and benign growths, and "X and Y" under one of the two."""
    words = set(key.split())
    return "and" in words or (bool(words & {"tumor", "neoplasm"}) and not words & {"benign", "malignant"})


def _evidence(terms: list[Term], groups: Groups) -> list[tuple[set[str], Term, Term]]:
    """Pairs of groups that may be one condition, with the sources that say so. The surest come first."""
    sharing: dict[str, list[Term]] = defaultdict(list)
    for term in terms:
        for shared in (*term.keys, *term.cuis):
            sharing[shared].append(term)
    witnesses: dict[tuple[Term, Term], set[str]] = defaultdict(set)
    for one, other in {pair for found in sharing.values() for pair in combinations(found, 2)}:
        said = {lister.source for lister, named in ((one, other), (other, one)) if named.key in lister.keys}
        first, second = sorted((groups[one][0], groups[other][0]), key=lambda term: term.rank)
        witnesses[first, second] |= said | ({"umls"} if one.cuis & other.cuis else set())
    return sorted(
        ((said, one, other) for (one, other), said in witnesses.items() if said and one is not other),
        key=lambda each: (-len(each[0]), -len(each[1].keys & each[2].keys), each[1].rank, each[2].rank),
    )


def _owners(terms: list[Term], groups: Groups) -> dict[str, Term]:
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
