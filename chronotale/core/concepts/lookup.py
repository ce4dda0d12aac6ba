"""Finds the concept that a person has typed, or says which names are nearest."""

from difflib import get_close_matches

from chronotale.core.concepts.abbreviations import chosen_sense
from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.concepts.normalising import key_of
from chronotale.core.concepts.tables import table
from chronotale.core.concepts.vocabulary import concept_by_id, concept_by_key
from chronotale.core.errors import ChronotaleError

_SUGGESTIONS = 4


def concepts_named(name: str) -> list[Concept]:
    """The drug and the condition that a name or an id may stand for."""
    found = (_named(name, domain) for domain in Domain)
    return [concept for concept in found if concept]


def concept_named(name: str, domain: Domain) -> Concept:
    if found := _named(name, domain):
        return found
    nearest = [sense.name for sense in senses(name, domain)] or nearest_names(name, domain)
    advice = f"Did you mean {' or '.join(nearest)}?" if nearest else "Try another name for it."
    raise ChronotaleError(f"No one {domain} is called “{name}”. {advice}")


def nearest_names(name: str, domain: Domain) -> list[str]:
    keys = [line.partition("\t")[0] for line in table(f"{domain}_names").lines]
    near = (
        concept_by_key(key, domain) for key in get_close_matches(key_of(name), keys, 3 * _SUGGESTIONS, 0.7)
    )
    return list(dict.fromkeys(concept.name for concept in near if concept))[:_SUGGESTIONS]


def _named(name: str, domain: Domain) -> Concept | None:
    by_id = concept_by_id(name)
    return by_id if by_id and by_id.domain is domain else chosen_sense(senses(name, domain))
