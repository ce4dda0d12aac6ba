"""The layers that hold people's readings of a note, and who may see and write each."""

import sqlalchemy as sa

from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.db.store import Store
from chronotale.db.tables.mentions import corrections
from chronotale.db.tables.review import batch_notes, batches, sign_offs

SHARED_LAYER = "shared"
BLIND = "blind: "  # and the reader's name
IMPORTED = "imported: "  # and the corpus's name


def role_for(store: Store, layer: str, usual: Role) -> Role:
    """A blind layer is its reader's, and the adjudicator's."""
    return usual if layer in (SHARED_LAYER, BLIND + store.user) else Role.ADMIN


def hidden_notes(store: Store) -> sa.Select[int]:
    """The notes of blind batches on which this user sees no layer but their own.

    A note is hidden until they have signed it off, or until two others have and they are no reader of its
    batch. From an annotator it is also hidden until it is adjudicated.
    """
    here, fellow, signed = batch_notes.alias(), batch_notes.alias(), sign_offs.alias()
    query = sa.select(here.c.note_key).join(batches, batches.c.key == here.c.batch_key).where(batches.c.blind)
    if not store.is_reader:
        return query.where(sa.false())

    def is_signed_off(layer: str) -> sa.Exists:
        return sa.exists().where(signed.c.note_key == here.c.note_key, signed.c.layer == layer)

    def worked_in(table: sa.FromClause) -> sa.ColumnElement[bool]:
        own = sa.select(fellow.c.batch_key).join(table, table.c.note_key == fellow.c.note_key)
        return here.c.batch_key.in_(own.where(table.c.layer == BLIND + store.user))

    readers = sa.select(sa.func.count(signed.c.layer.distinct())).where(
        signed.c.note_key == here.c.note_key, signed.c.layer.startswith(BLIND)
    )
    has_begun = worked_in(corrections.alias()) | worked_in(sign_offs.alias())
    hidden = ~is_signed_off(BLIND + store.user) & (has_begun | (readers.scalar_subquery() < 2))
    return query.where(hidden if store.role >= Role.ADMIN else hidden | ~is_signed_off(SHARED_LAYER))


def is_visible(
    store: Store, note_key: sa.ColumnElement[int], layer: sa.ColumnElement[str]
) -> sa.ColumnElement[bool]:
    return (layer == BLIND + store.user) | note_key.not_in(hidden_notes(store))


def check_writable(connection: sa.Connection, store: Store, note_key: int, layer: str) -> None:
    """What a reader wrote in the shared layer would be there for the other readers to see."""
    hidden = hidden_notes(store)
    if layer == SHARED_LAYER and connection.scalar(hidden.where(hidden.selected_columns[0] == note_key)):
        raise ChronotaleError("This note is in a blind batch. Correct it on the Annotate page.")
