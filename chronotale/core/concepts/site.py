"""A site's own names and concepts, from the CSV file that CHRONOTALE_VOCABULARY names."""

import csv
import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from chronotale.core.concepts.concept import Chronicity, Concept, Domain, combined_id
from chronotale.core.concepts.normalising import key_of
from chronotale.core.concepts.tables import table
from chronotale.core.errors import ChronotaleError
from chronotale.core.text.names import normalised_name

VARIABLE = "CHRONOTALE_VOCABULARY"


@dataclass(frozen=True)
class SiteVocabulary:
    names: dict[tuple[Domain, str], str] = field(default_factory=dict)  # a concept's id by a name's key
    concepts: dict[str, Concept] = field(default_factory=dict)


@cache
def site_vocabulary() -> SiteVocabulary:
    site = SiteVocabulary()
    if not (path := os.environ.get(VARIABLE)):
        return site
    try:
        lines = Path(path).expanduser().read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise ChronotaleError(
            f"Cannot read {path}: {cause}.\n{VARIABLE} must name a CSV file in UTF-8."
        ) from None
    rows = csv.DictReader(
        lines, delimiter=max(",;\t", key="".join(lines[:1]).count), restval="", skipinitialspace=True
    )
    rows.fieldnames = [normalised_name(name) for name in rows.fieldnames or ()]
    if not {"name", "concept"} <= set(rows.fieldnames):
        raise ChronotaleError(f"{path} needs a first row that names the columns name and concept.")
    try:
        for row in rows:
            if None in row:
                raise ValueError("it has more cells than the first row. Put a name with a comma in quotes")
            cells = {name: cell.strip() for name, cell in row.items()}
            if any(cells.values()):
                _add(site, cells)
    except (ValueError, csv.Error) as error:
        raise ChronotaleError(f"{path}, row {rows.line_num}: {error}.") from None
    return site


def _add(site: SiteVocabulary, row: dict[str, str]) -> None:
    key, meant, given = key_of(row["name"]), row["concept"], row.get("domain", "").lower()
    if not (key and meant):
        raise ValueError("it needs both a name and a concept")
    if given and given not in list(Domain):
        raise ValueError("its domain must be condition or drug")
    for domain in [Domain(given)] if given else Domain:
        parts = [_known(site, part.strip(), domain) for part in meant.split("+")]
        if all(parts):
            site.names[domain, key] = combined_id(filter(None, parts))
            return
    if not (given and re.fullmatch(r"[\w-]+:[^\s+]+", meant)):
        raise ValueError(
            f"the vocabulary has no {meant!r}. Give a name that it has, or a domain and an id like SITE:1"
        )
    if (chronicity := row.get("chronicity", "").lower()) not in list(Chronicity):
        raise ValueError("its chronicity must be lasting, passing, finding or empty")
    site.concepts[meant] = Concept(meant, row["name"], Domain(given), chronicity=Chronicity(chronicity))
    site.names[Domain(given), key] = meant


def _known(site: SiteVocabulary, name_or_id: str, domain: Domain) -> str | None:
    own, shipped = site.concepts.get(name_or_id), table("concepts").rows(name_or_id)
    if (own and own.domain is domain) or (shipped and shipped[0][1] == domain):
        return name_or_id
    rows = table(f"{domain}_names").rows(key := key_of(name_or_id))
    return site.names.get((domain, key)) or (rows[0][0] if rows else None)
