"""Reads what is known of a stored row besides its content: when it stood, and where it came from."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from chronotale.core.records import Provenance
from chronotale.core.versions import ALWAYS, Spell
from chronotale.db.bulk import a_few_at_a_time
from chronotale.db.tables.columns import moment_from
from chronotale.db.tables.imports import import_files, imports, spells
from chronotale.db.tables.records import VERSIONS

Row = dict[str, Any]
Identity = tuple[int, str]  # a patient's key, and a record's id


class ImportedFile(NamedTuple):
    import_key: int
    name: str | None
    newest: datetime | None  # in its import
    recorded: bool  # false for what was stored before imports were

    def provenance(self, row: int | None) -> Provenance:
        return Provenance(self.import_key, self.name, row)


class State(NamedTuple):
    """What a patient's or a stay's versions added up to, until a later one came."""

    values: Row
    until: datetime | None


def files_by_key(connection: sa.Connection, keys: Iterable[int]) -> dict[int, ImportedFile]:
    query = sa.select(*import_files.c["key", "import_key", "name"], *imports.c["newest", "at"]).join(imports)
    return {
        key: ImportedFile(import_key, name, newest, at is not None)
        for some in a_few_at_a_time(set(keys))
        for key, import_key, name, newest, at in connection.execute(query.where(import_files.c.key.in_(some)))
    }


def spells_of(connection: sa.Connection, kind: str, patient_keys: Collection[int]) -> list[tuple[int, Spell]]:
    """With their rows' keys. Those of one record are in the order in which they began."""
    query = sa.select(*spells.c["row_key", "since", "until"]).order_by(spells.c.key)
    query = query.where(spells.c.patient_key.in_(patient_keys), spells.c.kind == kind)
    return [(key, Spell(since, until)) for key, since, until in connection.execute(query)]


def states_of(
    connection: sa.Connection, kind: str, patient_keys: Collection[int]
) -> dict[Identity, list[State]]:
    """Of patients or of stays, each record's oldest first. The last has an end if it was withdrawn."""
    table = VERSIONS[kind]
    query = table.select().where(table.c.patient_key.in_(patient_keys)).order_by(table.c.key)
    rows = {row["key"]: dict(row) for row in connection.execute(query).mappings()}
    listed = spells_of(connection, kind, patient_keys)
    unlisted = rows.keys() - {key for key, _ in listed}
    versions = defaultdict(list)
    for key, spell in [(key, ALWAYS) for key in sorted(unlisted) if not rows[key]["superseded"]] + listed:
        versions[rows[key]["patient_key"], rows[key]["id"]].append(State(rows[key], spell.until))
    return {identity: list(_added_up(own)) for identity, own in versions.items()}


def _added_up(versions: Sequence[State]) -> Iterator[State]:
    so_far: Row = {}
    for values, until in versions:
        so_far = values if values["complete"] else filled_in(values, so_far)
        yield State(so_far, until)


def filled_in(values: Mapping[str, Any], other: Mapping[str, Any]) -> Row:
    """With what the other says where these are blank or vague."""
    whole = dict(values)
    for name, value in other.items():
        precision = f"{name}_precision"
        if value is None or name.endswith("_precision"):
            continue
        if precision in other:
            ours, theirs = moment_from(values, name), moment_from(other, name)
            assert theirs
            if not ours or (theirs.start in ours.interval and theirs.end - value < ours.end - ours.start):
                whole |= {name: value, precision: other[precision]}
        elif whole.get(name) is None or (name in ("followed_until", "synthetic") and value > whole[name]):
            whole[name] = value
    return whole
