"""Drugs as sets of ingredients, with their names, classes and RxNorm codes."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from chronotale.core.concepts.concept import Concept, Domain, combined_id
from chronotale.core.concepts.normalising import key_of, key_words, without
from chronotale.pipelines.vocabulary.sources import Part, Row, additions, is_abbreviation, read_rows

# Where rows disagree on a name, the earlier source wins, and within it the earlier kind.
_SOURCES = ("rxnorm", "ours", "drugcentral", "orange_book", "nhs", "mesh", "drugbank")
_KINDS = ("ingredient", "brand", "synonym")
_LONGEST_NAME = 50  # longer ones are chemical formulae


def build_drugs(folder: Path) -> Part:
    rows, products = read_rows(folder, "drugs"), read_rows(folder, "drug_products")
    part = Part()
    ids = _ingredients(part, [*products, *sorted(rows, key=_authority)])
    for row in sorted(rows, key=_authority):
        if (concept := _concept_of(row, ids)) and len(row["name"]) <= _LONGEST_NAME:
            if is_abbreviation(row["name"]):
                part.abbreviations.add((row["name"], row["ingredients"].replace("|", " / ")))
            else:
                part.names.setdefault(key_of(row["name"]), concept)
    part.codes = {f"RXNORM:{row['rxcui']}": found for row in products if (found := _concept_of(row, ids))}
    _add_names(part)
    _add_classes(part, read_rows(folder, "drug_classes"))
    return part


def _authority(row: Row) -> tuple[int, int, int]:
    return _SOURCES.index(row["source"]), _KINDS.index(row["kind"]), row["ingredients"].count("|")


def _concept_of(row: Row, ids: dict[str, str]) -> str | None:
    names = row["ingredients"].split("|")
    return combined_id(map(ids.__getitem__, names)) if all(name in ids for name in names) else None


def _ingredients(part: Part, rows: list[Row]) -> dict[str, str]:
    """Each ingredient's id by its name. A salt with no code of its own is its base."""
    rxcuis: dict[str, str] = {}
    in_use = set()
    for row in rows:
        for name, rxcui in zip(row["ingredients"].split("|"), row["rxcuis"].split("|"), strict=False):
            rxcuis[name] = rxcuis.get(name) or rxcui
            if row["source"] != "drugbank" or rxcui or name.isalpha():  # the rest are foods and experiments
                in_use.add(name)
    coded = {key_of(name): f"RXNORM:{rxcui}" for name, rxcui in reversed(rxcuis.items()) if rxcui}
    ids = {}
    for name in sorted(filter(in_use.__contains__, rxcuis), key=lambda name: not rxcuis[name]):
        own = "DRUG:" + re.sub(r"\W+", "-", name).strip("-")
        base = coded.get(key_of(without(key_words(name), "salts")), own)
        ids[name] = found = f"RXNORM:{rxcuis[name]}" if rxcuis[name] else base
        part.concepts.setdefault(found, Concept(found, re.sub(r",? \(?usp\)?$", "", name), Domain.DRUG))
        part.names.setdefault(key_of(name), found)
    return ids


def _add_names(part: Part) -> None:
    def id_of(ingredients: str) -> str:
        return combined_id(part.names[key_of(name)] for name in ingredients.split(" + "))

    for ingredients, names in additions("drugs").items():
        part.names |= dict.fromkeys(map(key_of, names.split("|")), id_of(ingredients))
    for names, ingredients in additions("regimens").items():
        regimen = id_of(ingredients)
        part.names |= dict.fromkeys(map(key_of, names.split("|")), regimen)
        part.concepts[regimen] = Concept(regimen, names.split("|")[0], Domain.DRUG)


def _add_classes(part: Part, rows: list[Row]) -> None:
    ingredients = {concept.id: concept.name for concept in part.concepts.values() if "+" not in concept.id}
    members: dict[str, set[str]] = defaultdict(set)
    titles: dict[str, str] = {}
    for row in sorted(rows, key=lambda row: row["source"]):
        if ingredient := part.names.get(key_of(row["ingredient"])):
            members[_class_key(row["class"])].add(ingredient)
            titles.setdefault(_class_key(row["class"]), row["class"])
    written = {key: key for key in members}
    for title, entry in additions("classes").items():
        key, stems = _class_key(title), tuple(filter(None, entry.get("stem", "").split("|")))
        taken = {each for each, name in ingredients.items() if name.split()[0].endswith(stems)}
        for name in filter(None, entry.get("of", "").split("|")):
            taken |= members.get(_class_key(name)) or {part.names[key_of(name)]}
        members[key], titles[key] = members[key] | taken, title
        for name in filter(None, [title, *entry.get("names", "").split("|")]):
            written[key_of(name)] = key
            part.names.pop(key_of(name), None)
    members["insulin"] = {each for each, name in ingredients.items() if name.startswith("insulin")}
    ids = {key: "CLASS:" + re.sub(r"\W+", "-", title.lower()) for key, title in titles.items()}
    ours = (name for names in additions("drugs").values() for name in names.split("|"))
    own_names = set(map(key_of, [*ingredients.values(), *ours]))
    for name, key in written.items():
        if name not in own_names or name not in part.names:  # a class outranks a brand called "Antitussive"
            part.names[name] = ids[key]
            part.concepts[ids[key]] = Concept(ids[key], titles[key], Domain.DRUG)
    for key, drugs in sorted(members.items()):
        broader = part.names[key] if key == "insulin" else ids[key]
        for drug in drugs & ingredients.keys() - {broader} if broader in part.concepts else ():
            part.concepts[drug] = replace(
                part.concepts[drug], broader=(*part.concepts[drug].broader, broader)
            )


def _class_key(name: str) -> str:
    """ "Antifungal Agents" are what notes call antifungals."""
    return key_of(word for word in key_words(name) if word not in ("agent", "drug"))
