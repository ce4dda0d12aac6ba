"""Writes the vocabulary's tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.normalising import short_form
from chronotale.core.concepts.tables import write_table
from chronotale.pipelines.vocabulary.drugs import build_drugs
from chronotale.pipelines.vocabulary.icd import build_conditions
from chronotale.pipelines.vocabulary.sources import Row, additions, read_rows

_UNCOUNTED = 0.02  # the weight of a sense that its source gives no frequency for
_OURS = 8  # enough to outweigh all the inventories


def build_vocabulary(terms: Path, out: Path) -> dict[str, int]:
    """Returns the number of rows in each table."""
    parts = {Domain.DRUG: build_drugs(terms), Domain.CONDITION: build_conditions(terms)}
    listed = {pair for part in parts.values() for pair in part.abbreviations}
    tables: dict[str, Iterable[tuple[str, ...]]] = {
        "concepts": (
            (each.id, each.name, each.domain, each.icd10, each.chronicity, "|".join(each.broader))
            for part in parts.values()
            for each in part.concepts.values()
        ),
        "codes": (pair for part in parts.values() for pair in part.codes.items()),
        "abbreviations": _senses(read_rows(terms, "abbreviations"), listed),
    }
    for domain, part in parts.items():
        tables[f"{domain}_names"] = [
            (key, id_, *part.as_published.get(key, ())) for key, id_ in part.names.items() if key
        ]
    out.mkdir(parents=True, exist_ok=True)
    return {name: write_table(out, name, rows) for name, rows in tables.items()}


def _senses(rows: list[Row], listed: set[tuple[str, str]]) -> Iterator[tuple[str, str, str]]:
    """A sense weighs the sum of its shares in the inventories, in thousandths."""
    weights: dict[tuple[str, str], float] = defaultdict(float)
    for row in rows:
        weights[short_form(row["short"]), row["sense"].lower()] += float(row["frequency"] or _UNCOUNTED)
    for short, sense in sorted(listed):
        weights[short_form(short), sense.lower()] += _UNCOUNTED
    for short, senses in additions("abbreviations").items():
        for sense in senses.split("|"):
            weights[short_form(short), sense.lower()] += _OURS
    false = set(map(short_form, additions("false_names")["abbreviations"].split("|")))
    return (
        (short, sense, str(max(1, round(1000 * weight))))
        for (short, sense), weight in weights.items()
        if short and short not in false
    )
