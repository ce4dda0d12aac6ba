"""Chronotale as a spaCy pipe: `nlp.add_pipe("chronotale")`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Mention, Tagging
from chronotale.core.records import NoteDates
from chronotale.core.tagging import Tagger
from chronotale.core.times import Settings
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.formats import jsonl
from chronotale.pipelines.formats.dates import DATE_KEYS, read_dates
from chronotale.pipelines.formats.documents import tagged
from chronotale.pipelines.formats.notes import PlainNote

_RECORD = "chronotale"


@dataclass(frozen=True)
class Pipe:
    """Fills `doc.spans["times"]` and `doc.spans["events"]`.

    `doc._.chronotale` is the note's record as `tag` writes it, and `span._.chronotale` the span's own part
    of that. They are plain data, so that a Doc can be saved or sent to another process.
    """

    tagger: Tagger

    def __call__(self, doc: Doc) -> Doc:
        return _annotate(doc, self.tagger.tag(doc.text, self._dates(doc)))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 32) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(_annotate, batch, self.tagger.tag_many([(d.text, self._dates(d)) for d in batch]))

    def _dates(self, doc: Doc) -> NoteDates:
        try:
            return read_dates(
                {key: doc._.get(key) for key in DATE_KEYS}, day_first=self.tagger.settings.day_first
            )
        except ValueError as error:
            raise ChronotaleError(f"doc._.{error}.") from None


@Language.factory(
    "chronotale",
    default_config={"rules_only": False, "day_first": False, "words": None, "encoder": None},
    assigns=["doc.spans", f"doc._.{_RECORD}"],
)
def make_pipe(
    nlp: Language, name: str, rules_only: bool, day_first: bool, words: str | None, encoder: str | None
) -> Pipe:
    for key in (*DATE_KEYS, _RECORD):
        if not Doc.has_extension(key):
            Doc.set_extension(key, default=None)
    Span.set_extension(_RECORD, getter=_record_of, force=True)
    settings = Settings.load(Path(words) if words else None, day_first=day_first)
    return Pipe(
        Tagger.load(settings, rules_only=rules_only, encoder_folder=Path(encoder) if encoder else None)
    )


def _annotate(doc: Doc, tagging: Tagging) -> Doc:
    record = json.loads(jsonl.write(tagged(PlainNote(id="", text=doc.text), tagging), with_text=False))
    doc._.set(_RECORD, {"times": record["times"], "events": record["events"]})
    doc.spans["times"] = _spans(doc, "times", tagging.times, [time.type for time in tagging.times])
    doc.spans["events"] = _spans(doc, "events", tagging.events, [event.kind for event in tagging.events])
    return doc


def _spans(doc: Doc, group: str, mentions: Sequence[Mention], labels: Sequence[str]) -> list[Span]:
    """A span takes whole tokens, so it may be wider than its record, and two may cover the same token."""
    spans = (
        doc.char_span(
            mention.start, mention.end, str(label), alignment_mode="expand", span_id=f"{group}/{index}"
        )
        for index, (mention, label) in enumerate(zip(mentions, labels, strict=True))
    )
    return [span for span in spans if span is not None]


def _record_of(span: Span) -> Json | None:
    group, _, index = span.id_.partition("/")
    records = (span.doc._.get(_RECORD) or {}).get(group)
    return records[int(index)] if records else None
