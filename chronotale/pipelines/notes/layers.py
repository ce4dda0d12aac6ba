"""Stores imported annotations as a layer beside the shared one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventMention, Tagging, TimeMention
from chronotale.db.layers import IMPORTED
from chronotale.db.notes import notes_with_id
from chronotale.db.review import sign_off
from chronotale.db.store import Store
from chronotale.pipelines.formats import Document
from chronotale.pipelines.formats.offsets import on_text

_NAMED = 10


@dataclass
class ImportedLayer:
    notes: int = 0
    recounted: Counter[str] = field(default_factory=Counter)  # notes, by how their offsets had been counted
    unknown: list[str] = field(default_factory=list)  # ids
    other_text: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Stored the annotations of {self.notes:,} notes."]
        lines += [
            f"Repaired the offsets of {n:,}, which were counted {how}." for how, n in self.recounted.items()
        ]
        for ids, cause in (
            (self.unknown, "no stored note has that id. Import the notes first."),
            (self.other_text, "the stored note has other text. Import the version that was annotated."),
        ):
            if ids:
                lines.append(f"Left out {some_of(ids)}: {cause}")
        return "\n".join(lines)


def some_of(ids: Sequence[str]) -> str:
    return ", ".join(ids[:_NAMED]) + f" and {len(ids) - _NAMED:,} more" * (len(ids) > _NAMED)


def import_layer(store: Store, documents: Iterable[Document], name: str) -> ImportedLayer:
    """A document goes to each note that has its id and its text, whatever their line ends."""
    if not name.strip():
        raise ChronotaleError("Give the layer a name, such as that of the corpus.")
    result, layer = ImportedLayer(), IMPORTED + name.strip()
    for document in documents:
        named = notes_with_id(store, document.id)
        named = [each for each in named if each.note.patient_id == document.patient_id] or named
        matches = {each.key: fitted for each in named if (fitted := on_text(document, each.note.text))}
        for key, fitted in matches.items():
            sign_off(store, key, tagging_of(fitted), seen=0, layer=layer)
        result.notes += len(matches)
        if not matches:
            (result.other_text if named else result.unknown).append(document.id)
        elif document.recounted:
            result.recounted[document.recounted] += len(matches)
    return result


def tagging_of(document: Document) -> Tagging:
    """Annotations with no type or kind say too little to compare or adopt."""
    times: list[TimeMention] = []
    text, indices = document.text, {}
    for index, annotation in enumerate(document.times or ()):
        if annotation.type and annotation.start < annotation.end:
            indices[index] = len(times)
            words = text[annotation.start : annotation.end]
            times.append(
                TimeMention(
                    start=annotation.start,
                    end=annotation.end,
                    text=words,
                    type=annotation.type,
                    value=annotation.value,
                    mod=annotation.mod,
                    freq=annotation.freq,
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
            order=annotation.order or 0,
            concept=annotation.concept,
        )
        for annotation in document.events or ()
        if annotation.kind and annotation.start < annotation.end
    )
    return Tagging(tuple(times), tuple(events))
