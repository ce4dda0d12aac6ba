"""Finds the stored codes and mentions that a concept covers."""

from collections.abc import Sequence

import sqlalchemy as sa

from chronotale.core.concepts.codes import is_coded_by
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
        coded_events.c.code_key.in_(inline(covered_codes(connection, concept))),
        coded_events.c.kind == _KINDS[concept.domain],
        coded_events.c.assertion.in_(HAPPENED),
        ~coded_events.c.superseded,
    )
    noted = (
        sa.select(notes.c.patient_key)
        .select_from(event_mentions.join(extractions).join(notes))
        .where(event_mentions.c.concept.in_(covered_ids(connection, concept, event_mentions.c.concept)))
        .where(event_mentions.c.assertion.in_(HAPPENED), is_current)
    )
    return [coded, noted]


def stored_codes(connection: sa.Connection) -> list[tuple[int, Code, EventKind]]:
    """Each that an event has, with its key and that event's kind."""
    kind = (
        sa.select(coded_events.c.kind)
        .where(coded_events.c.code_key == codes.c.key)
        .limit(1)
        .scalar_subquery()
    )
    rows = connection.execute(sa.select(kind, *codes.c["key", "system", "code", "description"]))
    return [(key, Code(*code), EventKind(kind)) for kind, key, *code in rows if kind]


def covered_codes(connection: sa.Connection, concept: Concept) -> list[int]:
    """Their keys."""
    coded = stored_codes(connection)
    return [key for key, code, kind in coded if kind is _KINDS[concept.domain] and is_coded_by(concept, code)]


def covered_ids(connection: sa.Connection, concept: Concept, column: sa.Column[str]) -> list[str]:
    """Of the concepts that a column holds."""
    ids = connection.scalars(sa.select(column).distinct())
    return [id_ for id_ in ids if id_ and (found := concept_by_id(id_)) and concept.covers(found)]


def inline(keys: Sequence[int]) -> sa.BindParameter[Sequence[int]]:
    """A class can cover more codes than a statement may have parameters."""
    return sa.bindparam(None, keys, expanding=True, literal_execute=True, unique=True)
