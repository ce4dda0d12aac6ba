"""Queries for annotation work: the queue, batches and signed-off notes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Tagging
from chronotale.db.audit import Action, record_within
from chronotale.db.corrections import StaleCorrectionError, lock_note
from chronotale.db.layers import (
    BLIND,
    IMPORTED,
    SHARED_LAYER,
    check_writable,
    hidden_notes,
    is_visible,
    role_for,
)
from chronotale.db.notes import is_current
from chronotale.db.store import Store
from chronotale.db.tables.columns import utc_now
from chronotale.db.tables.mentions import corrections, extractions, time_mentions
from chronotale.db.tables.records import notes, patients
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


class NotGold(NamedTuple):
    id: str
    patient_id: str
    why: str


@dataclass(frozen=True, slots=True)
class WorkBatch:
    key: int
    blind: bool
    notes: Sequence[int]  # the least sure first

    def layer_of(self, reader: str) -> str:
        return BLIND + reader if self.blind else SHARED_LAYER


def least_sure(store: Store, limit: int, *, uncorrected: bool = False) -> list[tuple[int, float]]:
    """Notes that are neither signed off nor in a batch, each with the confidence of its least sure time."""
    batched = sa.exists().where(batch_notes.c.note_key == notes.c.key)
    lowest = sa.func.coalesce(sa.func.min(time_mentions.c.confidence), 1.0)
    query = (
        sa.select(notes.c.key, lowest)
        .select_from(notes.join(extractions).outerjoin(time_mentions))
        .where(is_current, ~_is_signed_in(SHARED_LAYER), ~batched)
        .group_by(notes.c.key)
        .order_by(lowest, notes.c.key)
    )
    if uncorrected:
        query = query.where(~sa.exists().where(corrections.c.note_key == notes.c.key))
    with store.reading() as connection:
        return [(key, confidence) for key, confidence in connection.execute(query.limit(limit))]


def open_notes(
    store: Store,
    layer: str,
    beside: int,
    *,
    words: Sequence[str] = (),
    among: Sequence[int] | None = None,
    after: int = 0,
    limit: int | None = None,
) -> list[int]:
    """The keys, in order, of the notes that await a sign-off in this layer, and hold all the words.

    A blind layer reaches only as far as the batch of the note that they are `beside`.
    """
    its_batch = sa.select(batch_notes.c.batch_key).where(batch_notes.c.note_key == beside).correlate(None)
    fellows = sa.select(batch_notes.c.note_key).where(batch_notes.c.batch_key.in_(its_batch))
    query = (
        sa.select(notes.c.key)
        .join(extractions)
        .where(is_current, ~_is_signed_in(layer), notes.c.key > after)
        .where(notes.c.key.not_in(hidden_notes(store)) if layer == SHARED_LAYER else notes.c.key.in_(fellows))
        .where(*(notes.c.text.icontains(word, autoescape=True) for word in words))
        .where(sa.true() if among is None else notes.c.key.in_(among))
    )
    with store.reading() as connection:
        return list(connection.scalars(query.order_by(notes.c.key).limit(limit)))


def make_batch(store: Store, size: int, *, blind: bool) -> int:
    """A blind batch takes no corrected note, for its readers may have seen the corrections."""
    keys = [key for key, _ in least_sure(store, size, uncorrected=blind)]
    if not keys:
        taken = "corrected, signed off" if blind else "signed off"
        raise ChronotaleError(f"Every note that has been read is {taken} or in a batch already.")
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
        check_writable(connection, store, note_key, layer)
        if who := connection.scalar(newer):
            raise StaleCorrectionError(f"{who} changed this note while you had it open. Read it once more.")
        connection.execute(sign_offs.insert().values(**row, tagging=_TAGGING.dump_json(tagging).decode()))
        if layer.startswith(IMPORTED):
            record_within(connection, store.user, Action.LOADED, [patient_key], "annotations")
        else:
            record_within(connection, store.user, Action.CHANGED, [patient_key], "signed off a note")


def signed_layers(store: Store) -> dict[int, set[str]]:
    """For each current note, the layers that this user may see in which a sign-off stands."""
    query = (
        sa.select(*sign_offs.c["note_key", "layer"])
        .join(notes)
        .where(is_current, _stands, _is_visible(store))
    )
    found = defaultdict(set)
    with store.reading() as connection:
        for key, layer in connection.execute(query.order_by(sign_offs.c.note_key)):
            if store.role >= role_for(store, layer, Role.VIEWER):
                found[key].add(layer)
    return dict(found)


def sign_offs_of(store: Store, note_key: int, layer: str | None = None) -> list[SignOff]:
    """Those that stand, in one layer or, for an adjudicator, in all."""
    query = sign_offs.select().where(sign_offs.c.note_key == note_key, _stands, _is_visible(store))
    query = query.order_by(sign_offs.c.layer)
    with store.reading(role_for(store, layer, Role.VIEWER) if layer else Role.ADMIN) as connection:
        rows = connection.execute(query.where(sign_offs.c.layer == layer) if layer else query)
        return [SignOff(note_key, r.layer, r.who, r.at, _TAGGING.validate_json(r.tagging)) for r in rows]


def not_gold(store: Store) -> list[NotGold]:
    """The notes that people have taken up, but whose shared sign-off is missing or has lapsed."""
    version = notes.alias("version")
    versions = sa.select(version.c.key).where(
        version.c.patient_key == notes.c.patient_key, version.c.id == notes.c.id
    )

    def has(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
        return notes.c.key.in_(sa.select(table.c.note_key).where(*conditions))

    was_signed = sign_offs.c.layer == SHARED_LAYER
    is_withdrawn = ~versions.where(~version.c.superseded).exists()
    was_worked_on = version.c.key.in_(
        sa.select(sign_offs.c.note_key).union(sa.select(corrections.c.note_key))
    )
    why = sa.case(
        (~is_current, sa.case((is_withdrawn & has(sign_offs), "its source withdrew it"))),
        (notes.c.key.in_(hidden_notes(store)), "it is still being read blind"),
        (_is_signed_in(SHARED_LAYER), None),
        (has(sign_offs, was_signed), "it was corrected after it was signed off"),
        (has(sign_offs), "its blind or imported readings are not adjudicated"),
        (has(corrections), "it is corrected, but not signed off"),
        (versions.where(was_worked_on).exists(), "it has a newer version, which is not signed off"),
        (has(batch_notes), "it is in a batch, but not signed off"),
    )
    query = sa.select(notes.c.id, patients.c.id, why).join_from(notes, patients).where(why.is_not(None))
    with store.reading(Role.ADMIN) as connection:
        return list(dict.fromkeys(map(NotGold._make, connection.execute(query.order_by(notes.c.key)))))


def blind_notes(store: Store) -> set[int]:
    """Those on which this user sees nobody else's work."""
    with store.reading() as connection:
        return set(connection.scalars(hidden_notes(store)))


def _is_visible(store: Store) -> sa.ColumnElement[bool]:
    return is_visible(store, sign_offs.c.note_key, sign_offs.c.layer)


def _is_signed_in(layer: str) -> sa.Exists:
    return sa.exists().where(sign_offs.c.note_key == notes.c.key, sign_offs.c.layer == layer, _stands)
