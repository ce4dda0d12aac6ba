"""An event's concept, its result, and whether it has resolved."""

import sqlalchemy as sa
from alembic import op

from chronotale.core.concepts.abbreviations import chosen_sense
from chronotale.core.concepts.note_linking import senses_of
from chronotale.core.mentions import EventMention
from chronotale.core.records import Assertion, EventKind

revision = "6"
down_revision = "5"

_ROWS_AT_ONCE = 10_000


def upgrade() -> None:
    op.add_column("event_mentions", sa.Column("concept", sa.Text()))
    op.add_column(
        "event_mentions", sa.Column("resolved", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("event_mentions", sa.Column("value", sa.Double()))
    op.add_column("event_mentions", sa.Column("unit", sa.Text()))
    _link_stored_events()
    op.create_index(op.f("ix_event_mentions_concept"), "event_mentions", ["concept"])


def _link_stored_events() -> None:
    """By their labels alone, so that they still merge with coded events until `extract` reads them again."""
    connection = op.get_bind()
    page = sa.text(
        "SELECT extraction_key, position, text, label, kind, assertion FROM event_mentions "
        "WHERE (extraction_key, position) > (:key, :at) ORDER BY extraction_key, position LIMIT :count"
    )
    link = sa.text("UPDATE event_mentions SET concept = :id WHERE extraction_key = :key AND position = :at")
    key = at = -1
    while rows := connection.execute(page, {"key": key, "at": at, "count": _ROWS_AT_ONCE}).all():
        links = []
        for key, at, text, label, kind, assertion in rows:
            event = EventMention(
                start=0, end=0, text=text, label=label, kind=EventKind(kind), assertion=Assertion(assertion)
            )
            if concept := chosen_sense(senses_of(event)):
                links.append({"id": concept.id, "key": key, "at": at})
        if links:
            connection.execute(link, links)
