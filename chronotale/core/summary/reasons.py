"""Why a drug was changed, held or stopped, in the words of its sentence."""

from chronotale.core.concepts.concept import Chronicity
from chronotale.core.mentions import DrugChange, EventMention, Span
from chronotale.core.records import EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.notes import SegmentedNote
from chronotale.core.timeline import mention_concept

_LEADING = ("because_first", "clause_before", "before_an_order")
_LONGEST = 70  # characters


def reason_for(note: SegmentedNote, mention: EventMention, *, has_ended: bool) -> str:
    if not has_ended:
        return _stated(note, mention, ["because", "occasion"]) if mention.change else ""
    return (
        _stated(note, mention, ["because", "effect", "outcome", "occasion", "remark", "because_first"])
        or _in_the_next_field(note, mention)
        or _problem_before(note, mention)
        or _side_effect(note, mention)
        or _stated(note, mention, ["comment", "clause_before", "switch", "before_an_order", "until"])
    )


def _stated(note: SegmentedNote, mention: EventMention, ways: list[str]) -> str:
    for name in ways:
        words = note.before(mention) if name in _LEADING else _its_clause(note, mention)
        at = 0
        while found := cue(f"reasons.{name}").search(words, at):
            at = found.start() + 1  # "after three weeks because of nausea" holds two
            reason = " ".join(cue("reasons.beyond").sub("", found["reason"]).split()).strip(" .,;:-")
            if not (cue("reasons.none").match(reason) or _names_the_drug(note, mention, reason)):
                return reason if len(reason) <= _LONGEST else reason[:_LONGEST].rpartition(" ")[0] + "…"
    return ""


def _in_the_next_field(note: SegmentedNote, mention: EventMention) -> str:
    found = cue("reasons.given_next").match(note.quote(note.next_sentence(mention)))
    return found["reason"][:_LONGEST] if found else ""


def _its_clause(note: SegmentedNote, mention: EventMention) -> str:
    """The rest of its sentence, up to an "and" that goes on to a drug with which something else is done."""
    rest = Span(mention.end, note.sentence(mention).end)
    for each in note.events_in(rest):
        is_another = each.kind is EventKind.MEDICATION and each.change not in (
            DrugChange.STOPPED,
            DrugChange.HELD,
        )
        if is_another and note.text[mention.end : each.start].endswith(", and "):
            return note.text[mention.end : each.start]
    return note.after(mention)


def _names_the_drug(note: SegmentedNote, mention: EventMention, words: str) -> bool:
    """As the brand does in "furosemide (Lasix)", or the next in a list."""
    others = note.events_in(Span(mention.end, note.sentence(mention).end))
    if any(each.kind is EventKind.PROBLEM and each.text in words for each in others):
        return False
    drugs = (each for each in others if each.kind is EventKind.MEDICATION)
    return any(words.startswith(each.text) and "CLASS:" not in (each.concept or "") for each in drugs)


def _may_be_an_effect(event: EventMention) -> bool:
    """An illness that lasts is rather why the drug was taken, as in "COPD on tiotropium"."""
    is_a_problem = event.kind is EventKind.PROBLEM and event.assertion.happened
    return is_a_problem and mention_concept(event).chronicity is not Chronicity.LASTING


def _problem_before(note: SegmentedNote, mention: EventMention) -> str:
    """As in "She developed a rash, so the amoxicillin was stopped"."""
    for each in reversed(note.events_in(Span(note.sentence(mention).start, mention.start))):
        if _may_be_an_effect(each) and cue("reasons.so").search(note.text, each.end, mention.start):
            return each.label
    return ""


def _side_effect(note: SegmentedNote, mention: EventMention) -> str:
    """What the note elsewhere blames on the drug, as in "a cough from lisinopril"."""
    for named in note.events(EventKind.MEDICATION):
        if named.concept != mention.concept or not mention.concept:
            continue
        for each in note.events_in(note.sentence(named)):
            if _may_be_an_effect(each):
                first, second = sorted([each.span, named.span])
                link = cue("reasons.caused_by" if each.start < named.start else "reasons.caused")
                if link.fullmatch(note.text[first.end : second.start]):
                    return each.label
    return ""
