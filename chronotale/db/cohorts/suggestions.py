"""The names that a form can offer for a step: those that the store holds."""

import sqlalchemy as sa

from chronotale.core.cohorts.query import DEATH
from chronotale.core.concepts.codes import concept_of_code
from chronotale.core.concepts.concept import domain_of
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.records import Assertion, EventKind
from chronotale.db.concepts import stored_codes
from chronotale.db.store import Store
from chronotale.db.tables.noted import DUE, noted_events


def suggestions(store: Store) -> dict[str, list[str]]:
    """By a step's subject. A drug brings its classes, and a condition what it is a kind of."""
    event = noted_events.c
    noted = sa.select(event.kind, event.concept, event.label, event.value.is_not(None)).distinct()
    with store.reading() as connection:
        coded, rows = stored_codes(connection), connection.execute(noted).all()
    linked = (
        concept_of_code(code, domain)
        for _, code, kind in coded
        if (domain := domain_of(kind, Assertion.PRESENT))
    )
    own = [*linked, *(concept_by_id(concept) for _, concept, _, _ in rows if concept)]
    ids = {id_ for concept in own if concept for id_ in (concept.id, *concept.broader)}
    names = {
        "concept": {concept.name for id_ in ids if (concept := concept_by_id(id_))} | {DEATH},
        "result": {code.description for _, code, kind in coded if kind is EventKind.TEST}
        | {label for _, _, label, has_a_value in rows if has_a_value},
        "due": {label for kind, _, label, _ in rows if kind == DUE},
        "code": {f"{code.system}/{code.code[:3]}*" for _, code, _ in coded if code.system.startswith("ICD")},
    }
    return {subject: sorted(filter(None, own), key=str.lower) for subject, own in names.items()}
