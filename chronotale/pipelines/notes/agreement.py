"""Where the annotations of blind annotators and of imported corpora agree, and where they differ."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

from chronotale.core.agreement import Agreement, Dispute, Pair, date_disputes, disputes, paired
from chronotale.core.mentions import Tagging
from chronotale.db.layers import IMPORTED, SHARED_LAYER
from chronotale.db.notes import notes_by_key
from chronotale.db.review import sign_offs_of, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote, tagged_notes


@dataclass(frozen=True, slots=True)
class LayerAgreement:
    layers: tuple[str, str]
    notes: int
    times: Agreement
    events: Agreement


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
