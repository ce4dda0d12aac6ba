"""What one mark rests on: its code, its file and row, and its sentences."""

from collections.abc import Callable

from chronotale.app import wording
from chronotale.app.timeline.marks import Mark
from chronotale.app.timeline.rows import KeyedNote, quoted_by
from chronotale.core.mentions import Span
from chronotale.core.records import CodedEvent
from chronotale.core.text.sections import segment
from chronotale.core.timeline import Item

_QUOTED = 5
_MOST_AROUND = 200  # characters


def details_of(mark: Mark, note_named: Callable[[str], KeyedNote]) -> dict[str, object]:
    grounds, quoted = mark.grounds, quoted_by(mark)
    if isinstance(grounds, Item):
        coded_then = [event for event in grounds.coded if event.time and event.time.start == mark.start]
        fact = (coded_then or grounds.coded)[-1] if grounds.coded else grounds.stay
        dated = next((each.mention.why for each in grounds.sources if each.mention.time is not None), "")
        facts = {"When": grounds.when, "Why then": dated, "From": wording.grounds(grounds)}
        facts["Status"] = wording.drug_status(grounds)
    else:
        fact, facts = grounds.coded, {}
    if isinstance(fact, CodedEvent) and fact.code.code != fact.code.description:
        facts["Code"] = f"{fact.code.system} {fact.code.code}"
    facts["File"] = str(fact.provenance or "") if fact else ""
    return {
        "facts": {name: words for name, words in facts.items() if words},
        "quotes": [sentence_of(note_named(note_id), span) for note_id, span in quoted[:_QUOTED]],
    }


def sentence_of(keyed: KeyedNote, span: Span) -> dict[str, object]:
    """The words, what stands before and after them, and where to open them."""
    text, (start, end) = keyed.note.text, span
    sentence = segment(text).sentence_at(start)
    first, last = max(sentence.start, start - _MOST_AROUND), min(sentence.end, end + _MOST_AROUND)
    return {
        "before": "…" * (first > sentence.start) + text[first:start],
        "words": text[start:end],
        "after": text[end:last] + "…" * (last < sentence.end),
        "source": wording.note_name(keyed.note),
        "note": keyed.key,
        "span": span,
    }
