"""Dates that the body of a note gives to its own anchors: the operation, admission, discharge and day of life."""

import re
from dataclasses import replace
from datetime import timedelta

from chronotale.core.layout import SectionKind
from chronotale.core.mentions import Span
from chronotale.core.times.anchors import Anchors, Told
from chronotale.core.times.context import Context
from chronotale.core.times.operators import After, Anchor, NthFromStart, Origin, Tense
from chronotale.core.times.parts import CalendarInterval, Node
from chronotale.core.times.places import Place, Unit

_K = SectionKind
_OPERATION = re.compile(
    r"""operating[ ](?:room|theat\w+)|\bto[ ](?:the[ ])?(?-i:OR\b|O\.R\.)|\btheatre\b|\boperat(?:ion|ed)\b
    | \bsurgery\b(?![ ](?:was[ ]consulted|consult|team|service|clinic))|date[ ]of[ ]procedure|procedure[ ]date
    | \b(?!phleb)[a-z]{2,30}(?:ectomy|otomy|ostomy|plasty|pexy|rrhaphy|desis)\b
    | \b(?:repair|resection|cabg|bypass|transplant\w*|fixation|orif|fusion|amputation|excision|ca?esarean|c-section
        |whipple|debridement|laparoscopy|turp|avr|mvr|tavr|tka|tha|ligation|grafting|nailing|washout)\b
    | \b(?:hip|knee|valve|joint|shoulder)[ ]replacement""",
    re.VERBOSE | re.IGNORECASE,
)
_DONE = re.compile(r"underwent|taken|brought|went|performed|returned|operated|date of", re.IGNORECASE)
_NOT_DONE = re.compile(
    r"history of|h/o|\bprevious|\bprior\b|remote|cancel|postpon|declined|refused|consult", re.IGNORECASE
)
_STAY = re.compile(
    r"\b(?:(?P<ADMISSION>admitted|(?:on|at|upon) admission)|(?P<DISCHARGE>discharged|(?:on|at|upon) discharge))\b",
    re.IGNORECASE,
)
_TIE = re.compile(r"\s*(?:[(,=/:-]|, ?which (?:was|is)|was|is)?\s*(?:on )?")
_NEVER_THIS_STAY = {_K.PAST_HISTORY, _K.FAMILY_HISTORY, _K.SOCIAL_HISTORY}
_REACH = 200
# An operation further back than this is history, and not what post-operative days count from.
_RECENT = timedelta(days=90)


def counted_days(tree: Node) -> tuple[Origin, int] | None:
    """The origin of POD 2, HD 3 or DOL 4, and how many days after it they fall."""
    match tree:
        case After(interval=Anchor(origin=Origin.OPERATION | Origin.LIFE as origin)):
            (unit, days, low, high), *rest = tree.of.terms
            return (origin, int(days)) if unit is Unit.DAY and low == high and not rest else None
        case NthFromStart(interval=Anchor(origin=Origin.ADMISSION), of=CalendarInterval(unit=Unit.DAY)):
            return None if tree.n.high else (Origin.ADMISSION, int(tree.n.value) - 1)
    return None


def is_tied(text: str, first: Span, second: Span) -> bool:
    """Whether two phrases name one day, as in "05-23 (day of life 18)"."""
    return 0 <= second.start - first.end < 20 and bool(_TIE.fullmatch(text, first.end, second.start))


def is_today(context: Context) -> bool:
    """A progress note says "POD 3 s/p colectomy" of the day on which it is written."""
    if context.section.kind is _K.HOSPITAL_COURSE or context.previous in (
        "on",
        "by",
        "until",
        "since",
        "from",
    ):
        return False
    return context.previous in ("is", "now", "currently") or context.next in (
        "s/p",
        "status",
        "today",
        "from",
        "after",
        "following",
    )


class Milestones:
    """Teaches the anchors as the note is read. `first` has the first date learned for each."""

    def __init__(self, anchors: Anchors) -> None:
        self._anchors = anchors
        self._local: Told | None = None  # an operation before this stay, which holds in its own section only
        self.first: dict[Origin, Place] = {}

    def enter(self, context: Context) -> None:
        if self._local and self._local.section is not context.section:
            self._anchors.known.pop(Origin.OPERATION, None)
            self._local = None

    def tie(self, origin: Origin, days: int, day: Place, words: str) -> None:
        if (
            day.origin
            or day.grain > Unit.DAY
            or (origin is Origin.ADMISSION and origin in self._anchors.known)
        ):
            return
        start = day.whole(Unit.DAY, -days)
        name = "birth" if origin is Origin.LIFE else origin.name.lower()
        said = "day of life 0 is" if origin is Origin.LIFE else name
        self._learn(
            origin, replace(start, anchor=name, why=f"{said} {start.value} (as “{words}” is {day.value})")
        )

    def read_dated(self, told: Told, context: Context, lone: bool) -> None:
        """Learn from the clause of a dated phrase. `lone` says that no other date shares its sentence."""
        if told.place.origin or told.place.grain > Unit.DAY or context.section.kind in _NEVER_THIS_STAY:
            return
        left, right = context.left, context.right
        if not lone:
            left, right = re.split(r"[;,]| and ", left)[-1], re.split(r";| and (?!under|was)", right)[0]
        if context.section.kind in (_K.HOSPITAL_COURSE, _K.OPENING) and not _NOT_DONE.search(left):
            stay = list(_STAY.finditer(left[-50:]))
            if (
                stay
                and (origin := Origin[str(stay[-1].lastgroup)]) not in self._anchors.known
                and context.previous == "on"
            ):
                self._learn_as(origin, told.place)
        clause = f"{left} {right}"
        listed = context.section.kind is _K.PROCEDURES
        if (
            (listed or _OPERATION.search(clause))
            and not _NOT_DONE.search(clause)
            and told.place.anchor != "operation"
        ):
            if context.tense is not Tense.FUTURE or _DONE.search(clause):
                self._operation(told, sure=bool(_DONE.search(clause) and _OPERATION.search(clause)))

    def read_undated(self, context: Context, since: int) -> None:
        """ "She was admitted" and "he underwent colectomy" move the narrative, though they name no time."""
        layout, anchors = context.layout, self._anchors
        start = max(since, context.section.body, context.span.start - 3 * _REACH)
        if context.section.kind in _NEVER_THIS_STAY or start >= context.sentence.start:
            return
        passage = layout.text[start : context.sentence.start]
        cues = [(cue.start(), Origin[str(cue.lastgroup)]) for cue in _STAY.finditer(passage)]
        if _DONE.search(passage):
            cues += [(cue.start(), Origin.OPERATION) for cue in _OPERATION.finditer(passage)]
        for offset, origin in sorted(cues, key=lambda cue: cue[0]):
            sentence = layout.sentence_at(start + offset)
            words = layout.text[max(sentence.start, start) : min(sentence.end, start + offset + _REACH)]
            if _NOT_DONE.search(words) or (origin is Origin.OPERATION and not _DONE.search(words)):
                continue
            if (
                origin is Origin.OPERATION
                and origin not in anchors.known
                and re.search(r"admitted.* and ", words)
                and Origin.ADMISSION in anchors.known
            ):
                self._learn_as(origin, anchors.known[Origin.ADMISSION].whole(Unit.DAY), " (on admission)")
            if (
                context.section.kind is _K.HOSPITAL_COURSE
                or origin in anchors.known
                or anchors.written.origin
            ):
                place = anchors.origin(origin)
                if not (place.origin and anchors.story and not anchors.story[-1].place.origin):
                    anchors.story.append(Told(place, sentence, sentence, context.section, ""))

    def _operation(self, told: Told, sure: bool) -> None:
        anchors = self._anchors
        admission = anchors.known.get(Origin.ADMISSION)
        now = admission or anchors.written
        in_course = told.section.kind in (_K.HOSPITAL_COURSE, _K.PROCEDURES)
        if not now.origin and now.start - told.place.start > _RECENT and (admission or not in_course):
            return
        if Origin.OPERATION in anchors.known and not (sure or self._local):
            return
        if admission and told.place.end <= Unit.DAY.floor(admission.start):
            if Origin.OPERATION not in anchors.known or self._local:
                anchors.known[Origin.OPERATION], self._local = _named(Origin.OPERATION, told.place), told
            return
        self._learn_as(Origin.OPERATION, told.place)

    def _learn_as(self, origin: Origin, place: Place, remark: str = "") -> None:
        self._learn(origin, _named(origin, place, remark))

    def _learn(self, origin: Origin, place: Place) -> None:
        self._anchors.known[origin] = place
        self.first.setdefault(origin, place)
        if origin is Origin.OPERATION:
            self._local = None


def _named(origin: Origin, place: Place, remark: str = "") -> Place:
    name = origin.name.lower()
    return replace(place, anchor=name, why=f"{name} {place.value}{remark}")
