"""Searches the notes' words in the database's own full-text index, which migration 9 builds."""

import re

import sqlalchemy as sa

from chronotale.db.notes import is_current
from chronotale.db.tables.records import notes

INDEX = "note_words"
_WORD = re.compile(r"[^\W_]+")
_WORDS = sa.table(INDEX, sa.column("rowid"), sa.column("rank"), sa.column(INDEX))
# As the index on PostgreSQL has it, or the planner would not use that
_VECTOR = r"to_tsvector('simple', regexp_replace(left(notes.text, 200000), '\W+', ' ', 'g'))"


def words_of(search: str) -> list[str]:
    return _WORD.findall(search)


def best_notes(connection: sa.Connection, search: str) -> sa.Subquery:
    """Each patient's note that best matches all the words or their beginnings. A low `rank` is good."""
    words, found = words_of(search), sa.select(notes.c.patient_key, notes.c.key).where(is_current)
    if not words:
        found = found.add_columns(sa.literal(0).label("rank")).where(sa.false())
    elif connection.dialect.name == "sqlite":
        asked = " ".join(f'"{word}"*' for word in words)
        found = found.add_columns(_WORDS.c.rank).join_from(_WORDS, notes, notes.c.key == _WORDS.c.rowid)
        found = found.where(_WORDS.c[INDEX].match(asked))
    else:
        query = sa.func.to_tsquery(sa.literal_column("'simple'"), " & ".join(f"{word}:*" for word in words))
        vector = sa.literal_column(_VECTOR, sa.Text)
        found = found.add_columns((-sa.func.ts_rank(vector, query, 1)).label("rank")).where(
            vector.bool_op("@@")(query)
        )
    hits = found.cte().prefix_with("MATERIALIZED")
    place = sa.func.row_number().over(
        partition_by=hits.c.patient_key, order_by=(hits.c.rank, hits.c.key.desc())
    )
    ranked = sa.select(hits, place.label("place")).subquery()
    return sa.select(ranked).where(ranked.c.place == 1).subquery()
