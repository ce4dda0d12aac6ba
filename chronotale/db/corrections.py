"""The append-only log of corrections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from chronotale.core.corrections import Correction, Field, carried_over
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.core.records import Note
from chronotale.db.notes import StoredNote, is_current, select_notes
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.mentions import corrections
from chronotale.db.tables.records import notes

SHARED_LAYER = "shared"
_NOTES_A_QUERY = 200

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
    at: datetime  # UTC
    correction: Correction


def add_correction(
    store: Store, note_key: int, correction: Correction, *, seen: int, layer: str = SHARED_LAYER
) -> None:
    """`seen` is the key of the last correction that the writer saw on this note, or 0."""
    start, end = correction.span
    current = sa.select(notes.c.key).where(notes.c.key == note_key, is_current)
    newer = sa.select(corrections.c.who).where(
        corrections.c.note_key == note_key,
        corrections.c.layer == layer,
        corrections.c.field == correction.field,
        corrections.c.key > seen,
        corrections.c.start < end,
        corrections.c.end > start,
    )
    with store.writing() as connection:
        if connection.scalar(current.with_for_update(of=notes, key_share=True)) is None:
            raise StaleCorrectionError("This note has a newer version. Open it again, and correct that.")
        if who := connection.scalar(newer):
            raise StaleCorrectionError(f"{who} changed this while you had it open. Check it, and try again.")
        connection.execute(
            corrections.insert().values(
                note_key=note_key,
                start=start,
                end=end,
                field=correction.field,
                before=correction.before,
                after=correction.after,
                who=store.user,
                at=utc_now(),
                layer=layer,
                seen=seen,
            )
        )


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
        .order_by(corrections.c.key)
    )
    logs = defaultdict(list)
    with store.reading() as connection:
        for row in connection.execute(query):
            span: Span | None = Span(row.start, row.end)
            if span and row.earlier_text is not None:
                span = carried_over(span, row.earlier_text, texts[row.current_key])
            if span:
                correction = Correction(span, Field(row.field), row.before, row.after)
                logs[row.current_key].append(LoggedCorrection(row.key, row.who, row.at, correction))
    return dict(logs)


def corrected_notes(store: Store) -> Iterator[tuple[Note, list[Correction]]]:
    """Every current note that people have corrected, with its log."""
    query = sa.select(notes.c.key).select_from(_log).where(is_current).distinct().order_by(notes.c.key)
    with store.reading() as connection:
        keys = connection.scalars(query).all()
    for first in range(0, len(keys), _NOTES_A_QUERY):
        with store.reading() as connection:
            batch = select_notes(connection, notes.c.key.in_(keys[first : first + _NOTES_A_QUERY]))
        logs = corrections_of(store, batch)
        for stored in batch:
            if stored.key in logs:
                yield stored.note, [logged.correction for logged in logs[stored.key]]
