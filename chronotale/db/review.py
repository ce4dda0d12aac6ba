"""Queries for annotation work: the queue, batches and signed-off notes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from pydantic import TypeAdapter

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Tagging
from chronotale.db.audit import Action, record_within
from chronotale.db.corrections import BLIND, SHARED_LAYER, StaleCorrectionError, lock_note, role_for
from chronotale.db.notes import is_current
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.mentions import corrections, extractions, time_mentions
from chronotale.db.tables.records import notes
from chronotale.db.tables.review import batch_notes, batches, sign_offs

_TAGGING = TypeAdapter(Tagging)
_later = sign_offs.alias("later_sign_off")
_stands = ~sa.exists().where(
    corrections.c.note_key == sign_offs.c.note_key,
    corrections.c.layer == sign_offs.c.layer,
    corrections.c.key > sign_offs.c.revision,
) & ~sa.exists().where(
    _later.c.note_key == sign_offs.c.note_key,
    _later.c.layer == sign_offs.c.layer,
    _later.c.key > sign_offs.c.key,
)


@dataclass(frozen=True, slots=True)
class SignOff:
    note_key: int
    layer: str
    who: str
    at: datetime  # UTC
    tagging: Tagging


@dataclass(frozen=True, slots=True)
class WorkBatch:
    key: int
    blind: bool
    notes: Sequence[int]  # the least sure first

    def layer_of(self, reader: str) -> str:
        return BLIND + reader if self.blind else SHARED_LAYER


def least_sure(store: Store, limit: int) -> list[tuple[int, float]]:
    """Notes that are neither signed off nor in a batch, each with the confidence of its least sure time."""
    signed = sa.exists().where(
        sign_offs.c.note_key == notes.c.key, sign_offs.c.layer == SHARED_LAYER, _stands
    )
    batched = sa.exists().where(batch_notes.c.note_key == notes.c.key)
    lowest = sa.func.coalesce(sa.func.min(time_mentions.c.confidence), 1.0)
    query = (
        sa.select(notes.c.key, lowest)
        .select_from(notes.join(extractions).outerjoin(time_mentions))
        .where(is_current, ~signed, ~batched)
        .group_by(notes.c.key)
        .order_by(lowest, notes.c.key)
    )
    with store.reading() as connection:
        return [(key, confidence) for key, confidence in connection.execute(query.limit(limit))]


def make_batch(store: Store, size: int, *, blind: bool) -> int:
    keys = [key for key, _ in least_sure(store, size)]
    if not keys:
        raise ChronotaleError("Every note that has been read is signed off or in a batch already.")
    try:
        with store.writing(Role.ANNOTATOR) as connection:
            new = batches.insert().values(blind=blind, who=store.user, at=utc_now()).returning(batches.c.key)
            batch: int = connection.execute(new).scalar_one()
            rows = [{"batch_key": batch, "note_key": key, "position": n} for n, key in enumerate(keys)]
            connection.execute(batch_notes.insert(), rows)
    except sa.exc.IntegrityError:
        raise ChronotaleError("Someone has just taken these notes. Try again.") from None
    return batch


def all_batches(store: Store) -> list[WorkBatch]:
    """The newest first."""
    query = sa.select(batches.c.key, batches.c.blind, notes.c.key).select_from(
        batches.join(batch_notes).join(notes)
    )
    found: dict[tuple[int, bool], list[int]] = defaultdict(list)
    with store.reading() as connection:
        for key, blind, note in connection.execute(
            query.where(is_current).order_by(batches.c.key.desc(), batch_notes.c.position)
        ):
            found[key, blind].append(note)
    return [WorkBatch(key, blind, keys) for (key, blind), keys in found.items()]


def sign_off(store: Store, note_key: int, tagging: Tagging, *, seen: int, layer: str = SHARED_LAYER) -> None:
    newer = sa.select(corrections.c.who).where(
        corrections.c.note_key == note_key, corrections.c.layer == layer, corrections.c.key > seen
    )
    row = {"note_key": note_key, "layer": layer, "revision": seen, "who": store.user, "at": utc_now()}
    with store.writing(role_for(store, layer, Role.ANNOTATOR)) as connection:
        patient_key = lock_note(connection, note_key)
        if who := connection.scalar(newer):
            raise StaleCorrectionError(f"{who} changed this note while you had it open. Read it once more.")
        connection.execute(sign_offs.insert().values(**row, tagging=_TAGGING.dump_json(tagging).decode()))
        record_within(connection, store.user, Action.CHANGED, [patient_key], "signed off a note")


def signed_layers(store: Store) -> dict[int, set[str]]:
    """For each current note, the layers in which a sign-off stands."""
    query = sa.select(*sign_offs.c["note_key", "layer"]).join(notes).where(is_current, _stands)
    found = defaultdict(set)
    with store.reading() as connection:
        for key, layer in connection.execute(query.order_by(sign_offs.c.note_key)):
            found[key].add(layer)
    return dict(found)


def sign_offs_of(store: Store, note_key: int, layer: str | None = None) -> list[SignOff]:
    """Those that stand, in one layer or, for an adjudicator, in all."""
    query = sign_offs.select().where(sign_offs.c.note_key == note_key, _stands).order_by(sign_offs.c.layer)
    with store.reading(role_for(store, layer, Role.VIEWER) if layer else Role.ADMIN) as connection:
        rows = connection.execute(query.where(sign_offs.c.layer == layer) if layer else query)
        return [SignOff(note_key, r.layer, r.who, r.at, _TAGGING.validate_json(r.tagging)) for r in rows]
