"""Stores and reads what the machine found in notes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import sqlalchemy as sa

from chronotale.core.mentions import (
    DrugChange,
    EventGuess,
    EventMention,
    Offset,
    Reading,
    Span,
    Tagging,
    TimeMention,
    TimeType,
    TypeGuess,
)
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.db.noted_events import queue_patients
from chronotale.db.notes import StoredNote, dated_notes, dates_of, ever_stood, is_current
from chronotale.db.store import Store
from chronotale.db.tables.mentions import corrections, event_mentions, extractions, extractors, time_mentions
from chronotale.db.tables.records import notes


@dataclass(frozen=True, slots=True)
class Extraction:
    reading: Reading
    tagging: Tagging
    settings: Mapping[str, Any]


def register_extractor(store: Store, fingerprint: str, settings: Mapping[str, Any]) -> int:
    find = sa.select(extractors.c.key).where(extractors.c.fingerprint == fingerprint)
    add = extractors.insert().values(fingerprint=fingerprint, settings=settings).returning(extractors.c.key)
    with store.writing() as connection:
        return int(connection.scalar(find) or connection.execute(add).scalar_one())


def latest_settings(store: Store) -> Mapping[str, Any] | None:
    """Those with which a note was last extracted."""
    query = sa.select(extractors.c.settings).join(extractions).order_by(extractions.c.key.desc()).limit(1)
    with store.reading() as connection:
        settings: Mapping[str, Any] | None = connection.scalar(query)
        return settings


def notes_to_extract(store: Store, extractor_key: int) -> list[int]:
    """Keys of the notes that are new, were read by another extractor, or have gained a date since."""
    query = (
        dated_notes(extractions.c.extractor_key, extractions.c.dates)
        .outerjoin(extractions, extractions.c.note_key == notes.c.key)
        .where(ever_stood)
    )
    with store.reading() as connection:
        return [
            row["key"]
            for row in connection.execute(query).mappings()
            if (row["extractor_key"], row["dates"]) != (extractor_key, _written(dates_of(row)))
        ]


def save_extractions(
    store: Store, extractor_key: int, results: Iterable[tuple[StoredNote, Reading, Tagging]]
) -> None:
    """Replace the machine's output for these notes, all of it or none."""
    with store.writing() as connection:
        for stored, reading, tagging in results:
            # The lock makes two runs that meet at a note take turns.
            lock = sa.select(notes.c.key).where(notes.c.key == stored.key).with_for_update(key_share=True)
            if connection.scalar(lock) is None:
                continue  # its patient was erased meanwhile
            connection.execute(extractions.delete().where(extractions.c.note_key == stored.key))
            queue_patients(connection, [stored.patient_key])
            insert = extractions.insert().values(
                note_key=stored.key,
                extractor_key=extractor_key,
                dates=_written(stored.note.dates),
                reading=asdict(reading),
            )
            key = connection.execute(insert.returning(extractions.c.key)).scalar_one()
            for table, mentions in ((time_mentions, tagging.times), (event_mentions, tagging.events)):
                rows = [
                    {name: value for name, value in asdict(mention).items() if name in table.c}
                    | {"extraction_key": key, "position": position}
                    for position, mention in enumerate(mentions)
                ]
                if rows:
                    connection.execute(table.insert(), rows)


def extractions_of(store: Store, note_keys: Sequence[int]) -> dict[int, Extraction]:
    """By note key. A note that has not been extracted is left out."""
    chosen = extractions.c.note_key.in_(note_keys)
    with store.reading() as connection:
        times = _mentions(connection, time_mentions, chosen)
        events = _mentions(connection, event_mentions, chosen)
        query = sa.select(extractions, extractors.c.settings).join(extractors).where(chosen)
        return {
            row.note_key: Extraction(
                _reading(row.reading),
                Tagging(tuple(map(_time, times[row.key])), tuple(map(_event, events[row.key]))),
                row.settings,
            )
            for row in connection.execute(query)
        }


def mention_counts(store: Store) -> dict[str, int]:
    """Times and events are the machine's, in the current version of each note."""
    count = sa.select(sa.func.count())
    queries = {
        "times": count.select_from(time_mentions.join(extractions).join(notes)).where(is_current),
        "events": count.select_from(event_mentions.join(extractions).join(notes)).where(is_current),
        "corrections": count.select_from(corrections),
    }
    with store.reading() as connection:
        return {name: connection.execute(query).scalar_one() for name, query in queries.items()}


def _written(dates: NoteDates) -> str:
    return ",".join(str(getattr(dates, field.name) or "") for field in fields(dates))


def _mentions(
    connection: sa.Connection, table: sa.Table, chosen: sa.ColumnElement[bool]
) -> dict[int, list[dict[str, Any]]]:
    query = sa.select(table).join(extractions).where(chosen).order_by(table.c.position)
    found = defaultdict(list)
    for row in connection.execute(query):
        values = row._asdict()
        del values["position"]
        values["offset"] = values["offset"] and Offset(**values["offset"])
        found[values.pop("extraction_key")].append(values)
    return found


def _spans(pairs: list[list[int]]) -> tuple[Span, ...]:
    return tuple(Span(*pair) for pair in pairs)


def _time(values: dict[str, Any]) -> TimeMention:
    values.update(type=TimeType(values["type"]), attended=_spans(values["attended"]))
    return TimeMention(**values)


def _event(values: dict[str, Any]) -> EventMention:
    values.update(
        kind=EventKind(values["kind"]),
        assertion=Assertion(values["assertion"]),
        change=values["change"] and DrugChange(values["change"]),
    )
    return EventMention(**values)


def _reading(values: dict[str, Any]) -> Reading:
    return Reading(
        tuple(
            TypeGuess(
                Span(*guess["span"]),
                guess["type"] and TimeType(guess["type"]),
                guess["confidence"],
                _spans(guess["attended"]),
            )
            for guess in values["types"]
        ),
        tuple(
            EventGuess(Span(*guess["span"]), EventKind(guess["kind"]), guess["confidence"], guess["negation"])
            for guess in values["events"]
        ),
    )
