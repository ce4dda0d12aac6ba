"""A note with its mentions, how each was read, and its corrections."""

from chronotale.app import clinical_names, identity, wording
from chronotale.app.browser import seconds
from chronotale.core.access import Role
from chronotale.core.concepts.concept import domain_of
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.corrections import DATE_FIELDS, Correction, Field, latest_values, pointed_at
from chronotale.core.mentions import EventMention, Mention, Span, TimeMention, TimeType
from chronotale.core.timeline.patient.items import offset_in_words
from chronotale.db.corrections import in_force
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote

DATE_NAMES = dict(zip(DATE_FIELDS, ("Written", "Admitted", "Discharged", "Born"), strict=True))
_HISTORY_SHOWN = 30


def note_data(store: Store, tagged: TaggedNote) -> dict[str, object]:
    note, tagging = tagged.stored.note, tagged.tagging
    anchors = latest_values(in_force(tagged.log), Field.TIME_ANCHOR)
    events = {event.span: event for event in reversed(tagging.events)}
    mentions = [_time(time, anchors.get(time.span)) for time in tagging.times]
    mentions += [_event(event, tagging.times) for event in events.values()]
    return {
        "key": tagged.stored.key,
        "name": wording.note_name(note),
        "text": note.text,
        "revision": tagged.revision,
        "extracted": tagged.extracted,
        "mayEdit": store.role >= Role.ANNOTATOR and tagged.extracted and tagged.stored.key > 0,
        "isNamed": identity.is_named(),
        "canUndo": any(each.who == store.user and not each.undone_at for each in tagged.log),
        "dates": [(field, name, str(getattr(note.dates, field) or "")) for field, name in DATE_NAMES.items()],
        "mentions": mentions,
        "history": [
            [
                DATE_NAMES.get(each.correction.field) or _words(note.text, each.correction.span),
                change_in_words(note.text, each.correction) + " (undone)" * bool(each.undone_at),
                f"{each.who}, {wording.day(each.at)}",
            ]
            for each in tagged.log[: -_HISTORY_SHOWN - 1 : -1]
        ],
    }


def _time(time: TimeMention, anchor: str | None) -> dict[str, object]:
    value = " · ".join(filter(None, [time.value or "none", time.freq, time.mod]))
    own: dict[str, object] = {
        "type": time.type,
        "value": time.value,
        "anchor": anchor,
        "attended": time.attended,
    }
    if time.earliest and time.latest and time.type is not TimeType.SET:
        own["interval"] = seconds(time.earliest), seconds(time.latest)
    return _mention(time, {"Value": value}) | own


def _event(event: EventMention, times: tuple[TimeMention, ...]) -> dict[str, object]:
    concept = concept_by_id(event.concept) if event.concept else None
    return _mention(event, {"Drug": event.change}) | {
        "kind": event.kind,
        "assertion": event.assertion,
        "label": wording.sentence_case(event.label or event.text),
        "link": None if event.time is None else times[event.time].span,
        "concept": (concept.name if concept else "") if domain_of(event.kind, event.assertion) else None,
    }


def _mention(mention: Mention, own: dict[str, str | None]) -> dict[str, object]:
    when = (
        offset_in_words(mention.offset)
        if mention.offset
        else wording.stretch(mention.earliest, mention.latest)
    )
    reader = "a person" if mention.corrected else f"the machine, {mention.confidence:.0%} sure"
    facts = {"When": when, **own, "Why": mention.why, "Read by": reader}
    return {
        "span": mention.span,
        "corrected": mention.corrected,
        "confidence": mention.confidence,
        "facts": {name: words for name, words in facts.items() if words},
    }


def _words(text: str, span: Span) -> str:
    return clinical_names.shortened(text[span.start : span.end], 50)


def change_in_words(text: str, change: Correction) -> str:
    def name(value: str | None) -> str:
        if change.field is Field.CONCEPT and (concept := concept_by_id(value or "")):
            return concept.name
        if change.field in (Field.TIME_ANCHOR, Field.EVENT_LINK) and (target := pointed_at(value)):
            return f"“{_words(text, target)}”"
        if value and change.field.decides is Field.TIME_TYPE:
            return wording.TYPE_NAMES[TimeType(value)]
        is_a_word = change.field.decides in (Field.EVENT_KIND, Field.ASSERTION)
        return wording.words(value) if value and is_a_word else value or "nothing"

    if change.before == change.after:
        return f"{name(change.after)}, confirmed"
    return f"{name(change.before)} → {name(change.after)}"
