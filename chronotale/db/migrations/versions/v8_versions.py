"""Imports, and the identity, version and provenance of each record. Indexes on all foreign keys, and checks.

What a source holds already becomes one import with no date. Its facts have no ids, and take them from the
first import that repeats them.
"""

import hashlib
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_PERSON = "id name sex born born_precision died died_precision followed_until synthetic"
_STAY = "patient_key id kind part_of start start_precision end end_precision description ended_in_death"
_ITS_FILE = "(SELECT f.key FROM import_files f JOIN imports i ON i.key = f.import_key WHERE i.source = {})"
_PATIENTS_FILE = _ITS_FILE.format("(SELECT source FROM patients WHERE patients.key = patient_key)")


def upgrade() -> None:
    _create_imports()
    _create_versions()
    _version_stored_records()
    _constrain()


def _columns(kind: Any, names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, **options) for name in names.split()]


def _index(table: str, *columns: str, **options: Any) -> None:
    op.create_index(op.f(f"ix_{table}_{'_'.join(columns)}"), table, list(columns), **options)


def _both_or_neither(name: str) -> str:
    return f'("{name}" IS NULL) = ({name}_precision IS NULL)'


def _moments(table: str, names: str) -> list[sa.schema.SchemaItem]:
    return [
        item
        for name in names.split()
        for item in (
            sa.Column(name, sa.DateTime()),
            sa.Column(f"{name}_precision", sa.Text()),
            sa.CheckConstraint(_both_or_neither(name), name=op.f(f"ck_{table}_{name}")),
        )
    ]


def _create(table: str, *items: sa.schema.SchemaItem, **options: Any) -> None:
    """With a key, and with a foreign key and an index for each column that points at another table."""
    targets = {
        "source": ("sources.name", "CASCADE"),
        "import_key": ("imports.key", "CASCADE"),
        "patient_key": ("patients.key", "CASCADE"),
        "file_key": ("import_files.key", None),
    }
    pointing = [item.name for item in items if isinstance(item, sa.Column) and item.name in targets]
    op.create_table(
        table,
        sa.Column("key", KEY, nullable=False),
        *items,
        sa.PrimaryKeyConstraint("key", name=op.f(f"pk_{table}")),
        *(
            sa.ForeignKeyConstraint(
                [n], [targets[n][0]], name=op.f(f"fk_{table}_{n}"), ondelete=targets[n][1]
            )
            for n in pointing
        ),
        **options,
    )
    for name in pointing:
        _index(table, name)


def _said(*, file_is_known: bool = True) -> list[sa.Column[Any]]:
    return [
        sa.Column("file_key", KEY, nullable=not file_is_known),
        *_columns(sa.BigInteger(), "row changed revision"),
        sa.Column("filed_under", sa.Text()),
    ]


def _superseded() -> sa.Column[bool]:
    return sa.Column("superseded", sa.Boolean(), nullable=False, server_default=sa.false())


def _theirs(*, nullable: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column("patient_key", KEY, nullable=nullable), sa.Column("kind", sa.Text(), nullable=False)]


def _create_imports() -> None:
    op.add_column("sources", sa.Column("zone", sa.Text()))
    _create(
        "imports",
        sa.Column("source", sa.Text(), nullable=False),
        *_columns(sa.Text(), "name who rejects_file taken_back_by"),
        *_columns(sa.DateTime(), "at taken_back_at"),
        *_columns(sa.BigInteger(), "newest stored repeated rejected"),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.CheckConstraint(
            "(taken_back_by IS NULL) = (taken_back_at IS NULL)", name=op.f("ck_imports_taken_back")
        ),
        sqlite_autoincrement=True,
    )
    _create(
        "import_files",
        sa.Column("import_key", KEY, nullable=False),
        sa.Column("name", sa.Text()),
        sqlite_autoincrement=True,
    )
    _create("retractions", *_theirs(nullable=True), sa.Column("id", sa.Text(), nullable=False), *_said())
    _index("retractions", "id")
    _create(
        "repeats",
        *_theirs(),
        sa.Column("file_key", KEY, nullable=False),
        sa.Column("filed_under", sa.Text()),
        sa.Column("rows", sa.LargeBinary(), nullable=False),
    )
    _create(
        "spells",
        *_theirs(),
        sa.Column("row_key", KEY, nullable=False),
        *_columns(sa.BigInteger(), "since until"),
        sa.CheckConstraint("since <= until", name=op.f("ck_spells_order")),
    )


def _create_versions() -> None:
    _create(
        "patient_versions",
        sa.Column("patient_key", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        *_columns(sa.Text(), "name sex mrn replaced_by"),
        *_moments("patient_versions", "born died"),
        sa.Column("followed_until", sa.DateTime()),
        *_columns(sa.Boolean(), "synthetic complete"),
        *_said(),
        _superseded(),
    )
    _index("patient_versions", "id")
    _index("patient_versions", "mrn")
    _create(
        "encounter_versions",
        sa.Column("patient_key", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        *_columns(sa.Text(), "kind part_of description"),
        *_moments("encounter_versions", "start end"),
        *_columns(sa.Boolean(), "ended_in_death complete"),
        *_said(),
        _superseded(),
    )
    _index("encounter_versions", "id", "start")
    added: dict[str, list[sa.Column[Any]]] = {
        "patients": [sa.Column("mrn", sa.Text()), sa.Column("updated", sa.DateTime())],
        "coded_events": [*_columns(sa.Text(), "reason id"), *_said(file_is_known=False), _superseded()],
        "predictions": [sa.Column("at", sa.DateTime())],
        "notes": [*_said(file_is_known=False), _superseded()],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)


def _version_stored_records() -> None:
    """What has ended counts as changed at its end, so that an older export does not undo that."""
    connection = op.get_bind()
    is_sqlite = connection.dialect.name == "sqlite"

    def seconds(time: str) -> str:
        return (
            f"CAST(strftime('%s', {time}) AS INTEGER)" if is_sqlite else f"EXTRACT(EPOCH FROM {time})::bigint"
        )

    def listed(names: str) -> str:
        return ", ".join(f'"{name}"' for name in names.split())

    for name, path in connection.execute(
        sa.text("SELECT name, origin FROM sources WHERE origin IS NOT NULL")
    ).all():
        digest = hashlib.sha256(path.encode(errors="replace")).hexdigest()
        connection.execute(
            sa.text("UPDATE sources SET origin = :o WHERE name = :n"), {"o": digest, "n": name}
        )
    its_versions = "notes n WHERE n.patient_key = notes.patient_key AND n.id = notes.id"
    later = f"version < (SELECT max(n.version) FROM {its_versions})"
    stay_known = seconds('coalesce("end", start)')
    for statement in (
        "INSERT INTO imports (source, finished) SELECT name, true FROM sources ORDER BY name",
        "INSERT INTO import_files (import_key) SELECT key FROM imports ORDER BY key",
        f"INSERT INTO patient_versions (patient_key, {listed(_PERSON)}, file_key, changed) "
        f"SELECT key, {listed(_PERSON)}, {_ITS_FILE.format('patients.source')}, {seconds('died')} "
        "FROM patients ORDER BY 1",
        f"INSERT INTO encounter_versions ({listed(_STAY)}, file_key, changed) "
        f"SELECT {listed(_STAY)}, {_PATIENTS_FILE}, {stay_known} FROM encounters ORDER BY encounters.key",
        f"UPDATE coded_events SET file_key = {_PATIENTS_FILE}, "
        "changed = CASE WHEN status = 'stopped' THEN coalesce(\"end\", known) END",
        f"UPDATE notes SET file_key = {_PATIENTS_FILE}, superseded = {later}",
        "UPDATE jobs SET message = NULL WHERE state != 'running'",  # some hold the paths of files
    ):
        connection.execute(sa.text(statement))


def _constrain() -> None:
    """SQLite adds a constraint by copying its table."""
    moments = {
        "patients": "born died",
        "encounters": "start end",
        "coded_events": "time end",
        "notes": "note_time admitted discharged born",
    }
    for table, names in moments.items():
        options = {"sqlite_autoincrement": table in ("patients", "notes")}
        counter = _counter(table)
        with op.batch_alter_table(table, table_kwargs=options) as batch:
            for name in names.split():
                batch.create_check_constraint(op.f(f"ck_{table}_{name}"), _both_or_neither(name))
            if table == "encounters":
                batch.create_check_constraint(op.f("ck_encounters_started"), "start IS NOT NULL")
            if table in ("coded_events", "notes"):
                batch.alter_column("file_key", nullable=False)
                batch.create_foreign_key(op.f(f"fk_{table}_file_key"), "import_files", ["file_key"], ["key"])
        if counter:  # the copy would number on from its last row, and so use an erased patient's key again
            op.execute(f"DELETE FROM sqlite_sequence WHERE name = '{table}'")
            op.execute(f"INSERT INTO sqlite_sequence VALUES ('{table}', {counter})")
    for table in ("time_mentions", "event_mentions", "corrections"):
        with op.batch_alter_table(table) as batch:
            batch.create_check_constraint(op.f(f"ck_{table}_span"), '0 <= start AND start <= "end"')
    for table, columns in {
        "patients": ["source", "mrn"],
        "coded_events": ["code_key", "file_key"],
        "notes": ["file_key", "id note_time"],
        "extractions": ["extractor_key"],
        "predictions": ["model_key"],
    }.items():
        for names in columns:
            _index(table, *names.split())
    for first, *more in (["group_key"], ["id", "time"]):
        given = sa.text(f"{first} IS NOT NULL")
        _index("coded_events", first, *more, sqlite_where=given, postgresql_where=given)


def _counter(table: str) -> int | None:
    if op.get_bind().dialect.name != "sqlite":
        return None
    last: int | None = op.get_bind().scalar(
        sa.text(f"SELECT seq FROM sqlite_sequence WHERE name = '{table}'")
    )
    return last
