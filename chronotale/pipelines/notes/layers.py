"""Annotation layers beside the shared one: imported corpora's and blind annotators', and their agreement."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations

from chronotale.core.agreement import Agreement, Dispute, Pair, date_disputes, disputes, paired
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventMention, Tagging, TimeMention
from chronotale.db.corrections import SHARED_LAYER
from chronotale.db.notes import notes_by_key, notes_with_id
from chronotale.db.review import sign_off, sign_offs_of, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.formats import Document
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes

IMPORTED = "imported: "


@dataclass
class ImportedLayer:
    notes: int = 0
    unmatched: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        stored = f"Stored the annotations of {self.notes:,} notes."
        if not self.unmatched:
            return stored
        return (
            f"{stored} {len(self.unmatched):,} more, such as {self.unmatched[0]}, have no stored note with "
            "their id and text. Import the notes first."
        )


@dataclass(frozen=True, slots=True)
class LayerAgreement:
    layers: tuple[str, str]
    notes: int
    times: Agreement
    events: Agreement


def import_layer(store: Store, documents: Iterable[Document], name: str) -> ImportedLayer:
    """A document goes to each note that has its id and its text, since offsets hold for no other."""
    if not name.strip():
        raise ChronotaleError("Give the layer a name, such as that of the corpus.")
    result, layer = ImportedLayer(), IMPORTED + name.strip()
    for document in documents:
        matches = [each for each in notes_with_id(store, document.id) if each.note.text == document.text]
        for stored in matches:
            sign_off(store, stored.key, _tagging(document), seen=0, layer=layer)
        result.notes += len(matches)
        result.unmatched += [document.id] * (not matches)
    return result


def agreements(store: Store) -> list[LayerAgreement]:
    """For each two layers, over the notes that are signed off in both."""
    pairs: dict[tuple[str, str], list[list[Pair]]] = defaultdict(list)
    for key, layers in signed_layers(store).items():
        if len(layers - {SHARED_LAYER}) > 1:
            readings = [each for each in sign_offs_of(store, key) if each.layer != SHARED_LAYER]
            for first, second in combinations(readings, 2):
                pairs[first.layer, second.layer].append(paired(first.tagging, second.tagging))
    return [
        LayerAgreement(
            layers,
            len(notes),
            *(
                Agreement.of([p for note in notes for p in note if p.is_time is time])
                for time in (True, False)
            ),
        )
        for layers, notes in pairs.items()
    ]


def differences(store: Store, shared: TaggedNote) -> tuple[list[Dispute], dict[str, Tagging]]:
    """Where the layers that are signed off differ from the shared one, and each layer's reading."""
    key = shared.stored.key
    readings = {each.layer: each.tagging for each in sign_offs_of(store, key) if each.layer != SHARED_LAYER}
    stored = notes_by_key(store, [key])
    # An imported layer has phrases only, and says nothing of the dates.
    dates = {
        layer: tagged_notes(store, stored, layer)[0].stored.note.dates
        for layer in readings
        if not layer.startswith(IMPORTED)
    }
    return [*date_disputes(shared.stored.note.dates, dates), *disputes(shared.tagging, readings)], readings


def _tagging(document: Document) -> Tagging:
    """Annotations with no type or kind say too little to compare or adopt."""
    times: list[TimeMention] = []
    text, indices = document.text, {}
    for index, annotation in enumerate(document.times or ()):
        if annotation.type:
            indices[index] = len(times)
            words = text[annotation.start : annotation.end]
            times.append(
                TimeMention(
                    start=annotation.start,
                    end=annotation.end,
                    text=words,
                    type=annotation.type,
                    value=annotation.value,
                )
            )
    events = (
        EventMention(
            start=annotation.start,
            end=annotation.end,
            text=text[annotation.start : annotation.end],
            kind=annotation.kind,
            assertion=annotation.assertion,
            time=next((indices[time] for time in annotation.times if time in indices), None),
        )
        for annotation in document.events or ()
        if annotation.kind
    )
    return Tagging(tuple(times), tuple(events))
