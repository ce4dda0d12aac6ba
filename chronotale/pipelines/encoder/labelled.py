"""Reads annotated corpora as labelled text for the encoder."""

from collections.abc import Iterable
from pathlib import Path

from chronotale.core.encoder.data.labelled import LabelledEvent, LabelledText, LabelledTime
from chronotale.core.text.sections import segment
from chronotale.pipelines.formats import Document, read_corpus
from chronotale.pipelines.formats.documents import ANNOTATED_KINDS


def read_labelled(paths: Iterable[Path]) -> list[LabelledText]:
    return [labelled(document) for path in paths for document in read_corpus(path)]


def labelled(document: Document) -> LabelledText:
    """An optional annotation loses its label, so that its words teach nothing either way."""
    return LabelledText(
        id=document.id,
        text=document.text,
        sentences=tuple(segment(document.text).sentences),
        times=tuple(
            LabelledTime(time.span, None if time.optional else time.type, time.relative)
            for time in document.times or ()
        ),
        events=tuple(
            LabelledEvent(event.span, None if event.optional else event.kind, event.negated)
            for event in document.events or ()
        ),
        all_times=document.times is not None,
        all_events=document.event_kinds >= ANNOTATED_KINDS,
    )
