"""A patient's timeline, from their coded record and their notes."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from threading import Lock

from chronotale.core.concepts.note_linking import linked_by_record, open_senses
from chronotale.core.mentions import Tagging
from chronotale.core.records import Assertion, EventKind, History, Note
from chronotale.core.timeline.patient.as_of import TaggedNotes, history_known_on, notes_known_on, record_end
from chronotale.core.timeline.patient.coded import coded_concept, coded_items
from chronotale.core.timeline.patient.items import Item
from chronotale.core.timeline.patient.merging import CodedIndex, Merged, merge
from chronotale.core.timeline.patient.note_mentions import NoteMention, note_mentions

# Only what has the same concept, and of which the same is claimed, can be one event.
_Key = tuple[str, Assertion]


def build_timeline(history: History, notes: TaggedNotes, as_known_on: datetime | None = None) -> list[Item]:
    """Items in time order, and the unplaced ones last."""
    return Timeline(history, as_known_on).items(notes)


@dataclass(frozen=True, slots=True)
class _ReadNote:
    note: Note
    tagging: Tagging
    mentions: dict[_Key, list[NoteMention]]
    open_senses: set[str]


class Timeline:
    """A timeline that can be asked again after a correction, and merges only the names that it touched."""

    def __init__(self, history: History, as_known_on: datetime | None = None) -> None:
        self._as_known_on = as_known_on
        self._history = history_known_on(history, as_known_on) if as_known_on else history
        self._stays = {stay.id: stay for stay in self._history.encounters}
        self._coded_until = record_end(self._history)
        self._lock = Lock()
        self._now: datetime | None = None
        self._coded: list[Item] = []
        self._coded_times: list[datetime] = []
        self._coded_concepts: set[str] = set()
        self._named: set[str] = set()
        self._positions: dict[_Key, list[int]] = {}
        self._indexes: dict[_Key, CodedIndex] = {}
        self._notes: dict[str, _ReadNote] = {}
        self._merged: dict[_Key, Merged] = {}

    def items(self, notes: TaggedNotes) -> list[Item]:
        if self._as_known_on:
            notes = notes_known_on(notes, self._as_known_on)
        written = (note.dates.note_time.known for note, _ in notes if note.dates.note_time)
        now = self._as_known_on or max([self._coded_until, *written])
        with self._lock:
            if now != self._now:
                self._prepare(now)
            for key in self._read(notes):
                self._merge(key)
            return self._in_order()

    def _prepare(self, now: datetime) -> None:
        self._now, self._indexes, self._notes, self._merged = now, {}, {}, {}
        self._coded = sorted(coded_items(self._history, now), key=_time)
        self._coded_times = list(map(_time, self._coded))
        self._positions = defaultdict(list)
        for position, item in enumerate(self._coded):
            self._positions[_key(coded_concept(item).key, item.assertion)].append(position)
        concepts = (coded_concept(item).concept for item in self._coded if item.kind is EventKind.PROBLEM)
        self._coded_concepts = {id_ for each in concepts if each for id_ in (each.id, *each.broader)}

    def _read(self, notes: TaggedNotes) -> set[_Key]:
        """Take in the notes, and return the names whose mentions have changed."""
        before, self._notes = self._notes, {}
        touched: set[_Key] = set()
        named = self._coded_concepts | {
            e.concept for _, tagging in notes for e in tagging.events if e.concept
        }
        changed, self._named = named ^ self._named, named
        for note, tagging in notes:
            old = before.pop(note.id, None)
            if old and (old.note, old.tagging) == (note, tagging) and changed.isdisjoint(old.open_senses):
                self._notes[note.id] = old
                continue
            mentions, was = defaultdict(list), old.mentions if old else {}
            senses, visit = open_senses(tagging), self._stays.get(note.encounter_id or "")
            settled = tagging if senses.isdisjoint(named) else linked_by_record(tagging, named)
            for note_mention in note_mentions(note, settled, visit):
                mentions[_key(note_mention.concept.key, note_mention.mention.assertion)].append(note_mention)
            self._notes[note.id] = _ReadNote(note, tagging, mentions, senses)
            touched.update(key for key in mentions.keys() | was.keys() if mentions.get(key) != was.get(key))
        return touched.union(*(gone.mentions for gone in before.values()))

    def _merge(self, key: _Key) -> None:
        if key not in self._indexes:
            self._indexes[key] = CodedIndex(self._coded, self._positions.get(key, ()), self._stays)
        mentions = [
            note_mention
            for note in self._notes.values()
            if key in note.mentions
            for note_mention in note.mentions[key]
        ]
        self._merged[key] = merge(mentions, self._indexes[key])

    def _in_order(self) -> list[Item]:
        items = self._coded.copy()
        uncoded: list[Item] = []
        for merged in self._merged.values():
            uncoded += merged.uncoded
            for position, item in merged.joined.items():
                items[position] = item
        uncoded.sort(key=lambda item: (_time(item), item.sources[0].note_id, item.sources[0].mention.order))
        ordered, taken = [], 0
        for item in uncoded:
            before = bisect_right(self._coded_times, _time(item), taken)
            ordered += items[taken:before]
            ordered.append(item)
            taken = before
        return ordered + items[taken:]


def _key(name: str, assertion: Assertion) -> _Key:
    return name, Assertion.PRESENT if assertion is Assertion.HISTORICAL else assertion


def _time(item: Item) -> datetime:
    return item.earliest or item.latest or datetime.max
