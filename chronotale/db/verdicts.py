"""Stores and reads people's word on the entries of a summary."""

import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.core.summary.verdicts import Judgement, Verdict
from chronotale.db.audit import Action, record_within
from chronotale.db.noted_events import queue_patients
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.verdicts import verdicts


def add_verdict(store: Store, patient_key: int, verdict: Verdict) -> None:
    """It is signed by the store's user."""
    row = {name: getattr(verdict, name) for name in ("list", "judgement", "label", "status")}
    with store.writing(Role.ANNOTATOR) as connection:
        connection.execute(
            verdicts.insert().values(
                patient_key=patient_key, concept=verdict.key, who=store.user, at=utc_now(), **row
            )
        )
        record_within(connection, store.user, Action.CHANGED, [patient_key], "summary")
        queue_patients(connection, [patient_key])


def verdicts_on(store: Store, patient_key: int) -> tuple[Verdict, ...]:
    """The oldest first."""
    query = sa.select(verdicts).where(verdicts.c.patient_key == patient_key).order_by(verdicts.c.key)
    with store.reading() as connection:
        return tuple(
            Verdict(row.list, row.concept, Judgement(row.judgement), row.label, row.status, row.who)
            for row in connection.execute(query)
        )
