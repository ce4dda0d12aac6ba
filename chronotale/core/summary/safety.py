"""Code status and death."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import CODE_STATUS, CodedEvent, History
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import Entry, Evidence
from chronotale.core.summary.notes import DAY, SegmentedNote
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline import name_of

_OF_OTHERS = (SectionKind.FAMILY_HISTORY, SectionKind.SOCIAL_HISTORY)
# In the order in which they are named.
_LIMITS = {"dnr": "DNR", "dni": "DNI", "comfort": "comfort care"}


def code_statuses(note: SegmentedNote) -> Iterator[Entry]:
    sentences = dict.fromkeys(note.sentence(Span(*m.span())) for m in cue("safety.any_status").finditer(note.text))
    for sentence in sentences:
        if note.section(sentence).kind is not SectionKind.FAMILY_HISTORY and (
            label := _code_status(note.quote(sentence))
        ):
            yield Entry(key="code status", label=label, status="", evidence=(note.evidence(sentence),))


def _code_status(words: str) -> str:
    if cue("safety.undecided").search(words):
        return ""
    words = cue("safety.former").sub(" ", words)
    limits = [name for key, name in _LIMITS.items() if cue(f"safety.{key}").search(words)]
    if limits:
        return "/".join(limits).replace("/comfort", ", comfort").replace("comfort", "Comfort", limits[0] == "comfort care")
    return "Full code" if cue("safety.full").search(words) else ""


def coded_code_statuses(events: Sequence[CodedEvent]) -> Iterator[Entry]:
    for event in events:
        if event.assertion.happened and (
            event.code.system == CODE_STATUS or event.code.code in ("Z66", "V4986", "304253006")
        ):
            words = event.text or name_of(event.code)
            evidence = Evidence(event.known or datetime.min, coded=event)
            if label := _code_status(words):
                yield Entry(key="code status", label=label, status="", evidence=(evidence,))


def latest_code_status(statuses: Sequence[Entry]) -> Entry | None:
    """Its first evidence is where the present status began. Within a note, a limit outranks "full code"."""
    in_order = sorted(statuses, key=lambda each: (each.evidence[0].time, each.label != "Full code"))
    if not in_order:
        return None
    first = last = in_order.pop()
    while in_order and (in_order[-1].label == "Full code") == (last.label == "Full code"):
        first = in_order.pop()
        if first.evidence[0].time == last.evidence[0].time and len(first.label) > len(last.label):
            last = first
    return Entry(
        key=last.key, label=last.label, status="", evidence=tuple(dict.fromkeys(first.evidence + last.evidence))
    )


def noted_death(note: SegmentedNote) -> tuple[Entry, Moment | None] | None:
    for found in cue("safety.died").finditer(note.text):
        span = Span(*found.span())
        if note.section(span).kind in _OF_OTHERS or cue("safety.not_the_patient").search(note.before(span)):
            continue
        times = (each for each in note.times_in(note.sentence(span)) if each.type is not TimeType.DURATION)
        days = [t.earliest for t in times if t.earliest and t.latest and t.latest - t.earliest <= DAY]
        entry = Entry(key="death", label="Died", status="", evidence=(note.evidence(span),))
        return entry, Moment.of(days[-1].date()) if days else None
    return None


def coded_death(history: History) -> tuple[Entry, Moment | None] | None:
    fatal = next((stay for stay in history.encounters if stay.ended_in_death), None)
    if not (fatal or history.patient.died):
        return None
    died = history.patient.died or (fatal.end if fatal else None)
    evidence = Evidence(died.known if died else datetime.min, coded=fatal)
    return Entry(key="death", label="Died", status="", evidence=(evidence,)), died
