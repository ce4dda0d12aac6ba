"""Stores core's records under a source."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields

import sqlalchemy as sa

from chronotale.core.intervals import Moment
from chronotale.core.records import Code, CodedEvent, Encounter, Note, Patient, Record
from chronotale.db.store import Store
from chronotale.db.tables.columns import moment_values
from chronotale.db.tables.records import coded_events, codes, encounters, imports, notes, patients


def load_records(store: Store, source: str, records: Iterable[Record]) -> None:
    """Add what is new, all of it or none. A patient who is only referred to is created."""
    records = list(records)
    with store.writing() as db:
        unit = db.execute(imports.insert().values(source=source, complete=True).returning(imports.c.key))
        base = {"import_key": unit.scalar_one()}
        mine = sa.select(patients.c.id, patients.c.key).where(patients.c.source == source)
        people = {r.patient_id: Patient(id=r.patient_id) for r in records if not isinstance(r, Patient)}
        people |= {r.id: r for r in records if isinstance(r, Patient)}
        old = {id_ for id_, _ in db.execute(mine)}
        new = [_row(patients, p) | base | {"source": source} for p in people.values() if p.id not in old]
        _insert(db, patients, new)
        keys = dict(db.execute(mine).all())
        code_keys = {Code(*row[1:]): row[0] for row in db.execute(codes.select())}
        stays = {tuple(row) for row in db.execute(sa.select(encounters.c.patient_key, encounters.c.id))}
        stored = Counter(map(tuple, db.execute(sa.select(*coded_events.c["patient_key", "fingerprint"]))))
        new_stays, new_events = [], []

        def code_key(code: Code) -> int:
            if code not in code_keys:
                insert = codes.insert().values(_row(codes, code)).returning(codes.c.key)
                code_keys[code] = db.execute(insert).scalar_one()
            return int(code_keys[code])

        for record in records:
            if isinstance(record, Patient):
                continue
            key = keys[record.patient_id]
            row = base | {"patient_key": key}
            if isinstance(record, Encounter) and (key, record.id) not in stays:
                stays.add((key, record.id))
                new_stays.append(row | _row(encounters, record))
            elif isinstance(record, CodedEvent):
                digest = hashlib.blake2b(repr(record).encode(), digest_size=7).digest()
                row["fingerprint"] = int.from_bytes(digest)
                stored[key, row["fingerprint"]] -= 1
                if stored[key, row["fingerprint"]] < 0:
                    row["code_key"] = code_key(record.code)
                    row["group_key"] = record.group and code_key(record.group)
                    new_events.append(row | _row(coded_events, record))
            elif isinstance(record, Note):
                same_id = (notes.c.patient_key == key) & (notes.c.id == record.id)
                texts = db.scalars(sa.select(notes.c.text).where(same_id)).all()
                if record.text not in texts:
                    row |= _row(notes, record) | _row(notes, record.dates) | {"version": len(texts) + 1}
                    _insert(db, notes, [row])
        _insert(db, encounters, new_stays)
        _insert(db, coded_events, new_events)


def _row(table: sa.Table, record: object) -> dict[str, object]:
    row: dict[str, object] = {}
    for field in fields(record):  # type: ignore[arg-type]
        value = getattr(record, field.name)
        if f"{field.name}_precision" in table.c and isinstance(value, Moment | None):
            row |= moment_values(field.name, value)
        elif field.name in table.c:
            row[field.name] = value
    return row


def _insert(db: sa.Connection, table: sa.Table, rows: list[dict[str, object]]) -> None:
    if rows:
        db.execute(table.insert(), rows)
