"""Finds the stored codes and mentions that a concept covers."""

import sqlalchemy as sa

from chronotale.core.concepts.codes import concept_of_code
from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.records import Assertion, Code, EventKind
from chronotale.db.notes import is_current
from chronotale.db.tables.mentions import event_mentions, extractions
from chronotale.db.tables.records import coded_events, codes, notes

HAPPENED = [assertion.value for assertion in Assertion if assertion.happened]
_KINDS = {Domain.DRUG: EventKind.MEDICATION, Domain.CONDITION: EventKind.PROBLEM}


def patients_with(connection: sa.Connection, concept: Concept) -> list[sa.Select[int]]:
    """Queries for the keys of the patients who have it by a code, and by a note."""
    coded = sa.select(coded_events.c.patient_key).where(
        coded_events.c.code_key.in_(_inline(covered_codes(connection, concept))),
        coded_events.c.kind == _KINDS[concept.domain],
        coded_events.c.assertion.in_(HAPPENED),
        ~coded_events.c.superseded,
    )
    noted = (
        sa.select(notes.c.patient_key)
        .select_from(event_mentions.join(extractions).join(notes))
        .where(event_mentions.c.concept.in_(covered_mentions(connection, concept)))
        .where(event_mentions.c.assertion.in_(HAPPENED), is_current)
    )
    return [coded, noted]


def covered_codes(connection: sa.Connection, concept: Concept) -> list[int]:
    """Their keys."""
    rows = connection.execute(sa.select(codes.c.key, codes.c.system, codes.c.code, codes.c.description))
    linked = ((key, concept_of_code(Code(*code), concept.domain)) for key, *code in rows)
    return [key for key, found in linked if found and concept.covers(found)]


def covered_mentions(connection: sa.Connection, concept: Concept) -> list[str]:
    """The ids of their concepts."""
    ids = connection.scalars(sa.select(event_mentions.c.concept).distinct())
    return [id_ for id_ in ids if id_ and (found := concept_by_id(id_)) and concept.covers(found)]


def _inline(keys: list[int]) -> sa.BindParameter[list[int]]:
    """A class can cover more codes than a statement may have parameters."""
    return sa.bindparam(None, keys, expanding=True, literal_execute=True, unique=True)
