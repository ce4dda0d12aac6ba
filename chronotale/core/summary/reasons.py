"""Why a drug was changed, held or stopped, in the words of its sentence."""

from chronotale.core.mentions import EventMention, Span
from chronotale.core.records import EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.notes import SegmentedNote

_LONGEST = 70  # characters


def reason_for(note: SegmentedNote, mention: EventMention) -> str:
    after, before = note.after(mention), note.before(mention)
    for name, words in (("because", after), ("remark", after), ("because_first", before), ("switch", after)):
        for found in cue(f"reasons.{name}").finditer(words):
            reason = " ".join(found["reason"].split()).strip(" .,;:-")
            if not (cue("reasons.none").match(reason) or _names_the_drug(note, mention, reason)):
                return reason if len(reason) <= _LONGEST else reason[:_LONGEST].rpartition(" ")[0] + "…"
    return _problem_before(note, mention)


def _names_the_drug(note: SegmentedNote, mention: EventMention, words: str) -> bool:
    """As the brand does in "furosemide (Lasix)"."""
    others = note.events_in(Span(mention.end, note.sentence(mention).end))
    return any(each.text == words and each.kind is EventKind.MEDICATION for each in others)


def _problem_before(note: SegmentedNote, mention: EventMention) -> str:
    """As in "She developed a rash, so the amoxicillin was stopped"."""
    for each in reversed(note.events_in(Span(note.sentence(mention).start, mention.start))):
        is_a_problem = each.kind is EventKind.PROBLEM and each.assertion.happened
        if is_a_problem and cue("reasons.so").search(note.text, each.end, mention.start):
            return each.label
    return ""
