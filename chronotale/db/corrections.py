"""The append-only log of corrections. Undoing one adds a row that retracts it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.core.corrections import Correction, Field, moved_to
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.db.audit import Action, record_within
from chronotale.db.layers import SHARED_LAYER, check_writable, is_visible, role_for
from chronotale.db.noted_events import queue_patients
from chronotale.db.notes import StoredNote, is_current
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.mentions import corrections
from chronotale.db.tables.records import notes

_UNDO = "undo"  # a field whose `after` is the key of the row that it retracts

# Joins a note to each of its versions, itself among them.
_version = notes.alias("version")
_same_note = (_version.c.patient_key == notes.c.patient_key) & (_version.c.id == notes.c.id)
_log = notes.join(_version, _same_note).join(corrections, corrections.c.note_key == _version.c.key)


class StaleCorrectionError(ChronotaleError):
    """The note or the phrase changed after the writer last saw it."""


@dataclass(frozen=True, slots=True)
class LoggedCorrection:
    key: int
    who: str
    at: datetime  # UTC, and the same for all that were saved together
    correction: Correction
    undone_at: int | None = None  # the key of the row that retracts it


def in_force(log: Iterable[LoggedCorrection]) -> list[Correction]:
    return [logged.correction for logged in log if not logged.undone_at]


def revision_of(log: Iterable[LoggedCorrection]) -> int:
    """What a new correction gives as `seen`."""
    return max((logged.undone_at or logged.key for logged in log), default=0)


def add_correction(
    store: Store, note_key: int, *changes: Correction, seen: int, layer: str = SHARED_LAYER
) -> None:
    """Several changes are one step to undo. `seen` is the revision that the writer had before them."""
    rows = [(each.span, each.field, each.before, each.after) for each in changes]
    _append(store, note_key, rows, seen, layer)


def undo(store: Store, note_key: int, log: Sequence[LoggedCorrection], layer: str = SHARED_LAYER) -> None:
    """Retracts this user's last step in the log."""
    own = [logged for logged in log if logged.who == store.user and not logged.undone_at]
    rows = [(each.correction.span, _UNDO, None, str(each.key)) for each in own if each.at == own[-1].at]
    _append(store, note_key, rows, revision_of(log), layer)


def lock_note(connection: sa.Connection, note_key: int) -> int:
    """Makes writers to a note take turns, and gives its patient's key."""
    current = sa.select(notes.c.patient_key).where(notes.c.key == note_key, is_current)
    patient_key: int | None = connection.scalar(current.with_for_update(of=notes, key_share=True))
    if patient_key is None:
        raise StaleCorrectionError("This note has a newer version. Open it again, and correct that.")
    return patient_key


def _append(
    store: Store,
    note_key: int,
    rows: Sequence[tuple[Span, str, str | None, str | None]],
    seen: int,
    layer: str,
) -> None:
    if not rows:
        return
    newer = sa.select(*corrections.c["start", "end", "who"]).where(
        corrections.c.note_key == note_key, corrections.c.layer == layer, corrections.c.key > seen
    )
    with store.writing(role_for(store, layer, Role.ANNOTATOR)) as connection:
        patient_key = lock_note(connection, note_key)
        check_writable(connection, store, note_key, layer)
        for start, end, who in connection.execute(newer).all():
            if any(span == (start, end) or span.overlaps(Span(start, end)) for span, *_ in rows):
                raise StaleCorrectionError(
                    f"{who} changed this while you had it open. Check it, and try again."
                )
        common = {"note_key": note_key, "who": store.user, "at": utc_now(), "layer": layer, "seen": seen}
        connection.execute(
            corrections.insert(),
            [
                common | {"start": start, "end": end, "field": field, "before": before, "after": after}
                for (start, end), field, before, after in rows
            ],
        )
        record_within(connection, store.user, Action.CHANGED, [patient_key], "corrected a note")
        queue_patients(connection, [patient_key])


def corrections_of(
    store: Store, current: Sequence[StoredNote], layer: str = SHARED_LAYER
) -> dict[int, list[LoggedCorrection]]:
    """Each note's log, oldest first, with the corrections that carry over from its earlier versions."""
    texts = {stored.key: stored.note.text for stored in current}
    earlier_text = sa.case((_version.c.key != notes.c.key, _version.c.text)).label("earlier_text")
    query = (
        sa.select(corrections, notes.c.key.label("current_key"), earlier_text)
        .select_from(_log)
        .where(notes.c.key.in_(texts), corrections.c.layer == layer)
        .where(is_visible(store, notes.c.key, corrections.c.layer))
        .order_by(corrections.c.key)
    )
    logs: dict[int, dict[int, LoggedCorrection]] = defaultdict(dict)
    with store.reading(role_for(store, layer, Role.VIEWER)) as connection:
        for row in connection.execute(query):
            log = logs[row.current_key]
            if row.field == _UNDO:
                if retracted := log.get(int(row.after)):
                    log[retracted.key] = replace(retracted, undone_at=row.key)
                continue
            made = Correction(Span(row.start, row.end), Field(row.field), row.before, row.after)
            here = (
                made if row.earlier_text is None else moved_to(made, row.earlier_text, texts[row.current_key])
            )
            if here:
                log[row.key] = LoggedCorrection(row.key, row.who, row.at, here)
    return {key: list(log.values()) for key, log in logs.items() if log}


def corrected_keys(store: Store) -> Sequence[int]:
    """Of the current notes that have a log in the shared layer."""
    query = sa.select(notes.c.key).select_from(_log).where(is_current, corrections.c.layer == SHARED_LAYER)
    with store.reading() as connection:
        return connection.scalars(query.distinct().order_by(notes.c.key)).all()
