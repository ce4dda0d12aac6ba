"""Looks concepts up by id, by a name's key and by code, in the shipped tables and in a site's own."""

import hashlib
from functools import cache

from chronotale.core.concepts.concept import Chronicity, Concept, Domain
from chronotale.core.concepts.normalising import FOLDER
from chronotale.core.concepts.site import site_vocabulary
from chronotale.core.concepts.tables import table


@cache
def concept_by_id(id_: str) -> Concept | None:
    """None for an id that this vocabulary does not have, such as another site's."""
    if own := site_vocabulary().concepts.get(id_):
        return own
    rows = table("concepts").rows(id_)
    if "+" not in id_:
        return _concept(id_, *rows[0]) if rows else None
    parts = [part for each in id_.split("+") if (part := concept_by_id(each))]
    if len(parts) <= id_.count("+"):
        return None
    name = rows[0][0] if rows else " / ".join(sorted(part.name for part in parts))
    broader = dict.fromkeys(each for part in parts for each in (part.id, *part.broader))
    return Concept(id_, name, Domain.DRUG, broader=tuple(broader))


def concept_by_key(key: str, domain: Domain) -> Concept | None:
    if own := site_vocabulary().names.get((domain, key)):
        return concept_by_id(own)
    rows = table(f"{domain}_names").rows(key)
    return concept_by_id(rows[0][0]) if rows else None


def concept_by_code(system: str, code: str) -> Concept | None:
    id_ = f"{system}:{code}"
    rows = table("codes").rows(id_)
    return site_vocabulary().concepts.get(id_) or concept_by_id(rows[0][0] if rows else id_)


@cache
def known_words(domain: Domain) -> frozenset[str]:
    """Every word of every key."""
    lines = table(f"{domain}_names").lines
    return frozenset(word for line in lines for word in line[: line.index("\t")].split())


@cache
def fingerprint() -> str:
    digest = hashlib.blake2s(repr(site_vocabulary()).encode(), digest_size=6)
    for file in sorted(FOLDER.iterdir(), key=lambda file: file.name):
        digest.update(file.read_bytes() if file.name.endswith((".gz", "normalising.toml")) else b"")
    return digest.hexdigest()


def _concept(id_: str, name: str, domain: str, icd10: str, chronicity: str, broader: str) -> Concept:
    return Concept(
        id_, name, Domain(domain), icd10, Chronicity(chronicity), tuple(filter(None, broader.split("|")))
    )
