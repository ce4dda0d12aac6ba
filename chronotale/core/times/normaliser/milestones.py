"""Dates that a note's body gives to its own anchors: the stay, an operation, a transplant, day of life."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from chronotale.core.mentions import Span
from chronotale.core.text.sections import PAST_HISTORIES, SectionKind
from chronotale.core.times.normaliser.anchors import TRANSPLANT, Anchors, NarrativeTime
from chronotale.core.times.parser.context import Context, words, words_in
from chronotale.core.times.parser.tense import governing_sign, tense_of
from chronotale.core.times.scate.operators import Anchor, NthFromStart, Origin, Shift, Tense
from chronotale.core.times.scate.periods import CalendarInterval, Node
from chronotale.core.times.scate.resolved_times import ResolvedTime, Unit

_K = SectionKind
_OPERATION = re.compile(
    r"""operating[ ](?:room|theat\w+)|\bto[ ](?:the[ ])?(?-i:OR\b|O\.R\.)|\btheatre\b|\boperat(?:ion|ed)\b
    | \bsurgery\b(?![ ](?:was[ ]consulted|consult|team|service|clinic))
    | date[ ]of[ ]procedure|procedure[ ]date
    | \b(?!phleb)[a-z]{2,30}(?:ectomy|otomy|ostomy|plasty|pexy|rrhaphy|desis)\b
    | \b(?:repair|resection|cabg|bypass|transplant\w*|fixation|orif|fusion|amputation|excision|ca?esarean
        |c-section|whipple|debridement|laparoscop\w+|turp|avr|mvr|tavr|tka|tha|ligation|grafting|nailing
        |washout|chole|appy|ex-?lap)\b
    | \b(?:hip|knee|valve|joint|shoulder)[ ]replacement""",
    re.VERBOSE | re.IGNORECASE,
)
_DONE = re.compile(r"underwent|taken|brought|went|performed|returned|operated|date of", re.IGNORECASE)
_NOT_DONE = re.compile(
    r"history of|h/o|\bprevious|\bprior\b|remote|cancel|postpon|declined|refused|consult", re.IGNORECASE
)
_STAY = re.compile(
    r"""\b(?:(?P<ADMISSION>admitted|(?:on|at|upon)[ ]admission)
        | (?P<DISCHARGE>discharged|(?:on|at|upon)[ ]discharge))\b""",
    re.VERBOSE | re.IGNORECASE,
)
_TRANSPLANT_ON = re.compile(
    rf"(?<!post-)(?<!pre-)(?<!after )(?<!since )(?:{TRANSPLANT.pattern})"
    r"(?:\W|\b(?:was|performed|done|date|on)\b)*$",
    re.IGNORECASE,
)
_THEN_TRANSPLANT = re.compile(
    rf"\W*(?:\w+ ){{0,2}}?(?:underwent|received|had) (?:[\w-]+ ){{0,5}}?(?:{TRANSPLANT.pattern})"
    r"(?![ -](?:eval|work|consult|clinic|biops))",
    re.IGNORECASE,
)
_TIE = re.compile(r"\s*(?:[(,=/:-]|, ?which (?:was|is)|was|is)?\s*(?:on )?")
_NEVER_THIS_STAY = {*PAST_HISTORIES, _K.FAMILY_HISTORY, _K.SOCIAL_HISTORY}
_HEADLINED = {_K.OPENING, _K.CHIEF_COMPLAINT, _K.ASSESSMENT_PLAN}
_REACH = 200
# An operation further back than this is history, and not what post-operative days count from.
_RECENT = timedelta(days=90)


def counted_days(tree: Node) -> tuple[Origin, int] | None:
    """The origin of POD 2, day +30, HD 3 or DOL 4, and how many days after it they fall."""
    match tree:
        case Shift(interval=Anchor(origin=Origin.OPERATION | Origin.TRANSPLANT | Origin.LIFE as origin)):
            (unit, days, low, high), *rest = tree.of.quantities
            return (origin, tree.sign * int(days)) if unit is Unit.DAY and low == high and not rest else None
        case NthFromStart(interval=Anchor(origin=Origin.ADMISSION), of=CalendarInterval(unit=Unit.DAY)):
            return None if tree.n.high else (Origin.ADMISSION, int(tree.n.value) - 1)
    return None


def is_tied(text: str, first: Span, second: Span) -> bool:
    """Whether two phrases name one day, as in "05-23 (day of life 18)"."""
    return 0 <= second.start - first.end < 20 and bool(_TIE.fullmatch(text, first.end, second.start))


def is_today(context: Context) -> bool:
    """A progress note says "POD 3 s/p colectomy" of the day on which it is written."""
    if context.section.kind is _K.HOSPITAL_COURSE or context.follows("OnDay from"):
        return False
    return context.follows("is now currently") or context.precedes("s/p status today from after following")


def is_headline(context: Context, anchors: Anchors) -> bool:
    """Whether it is in the line that sums up a day's note, as in "Assessment: 67M POD 2 CABG"."""
    section, sign = context.section, governing_sign(context)
    opens = context.sentence.start <= section.body + 2 and not context.before[4:]
    if not opens or section.kind not in _HEADLINED or anchors.sums_up_a_stay:
        return False
    return not (context.follows("Preposition") or context.precedes(": -") or (sign and sign.word != "s/p"))


class Milestones:
    """Teaches the anchors as the note is read."""

    def __init__(self, anchors: Anchors) -> None:
        self._anchors = anchors
        self._earlier: NarrativeTime | None = (
            None  # an operation before this stay, which holds in its own section only
        )
        self._guessed = False  # the operation is only something that the patient "underwent"
        self._first: dict[Origin, ResolvedTime] = {}
        self._by_headline: dict[Origin, ResolvedTime] = {}

    @property
    def learned(self) -> dict[Origin, ResolvedTime]:
        """The first date learned for each origin. A headline counts only where nothing else is said."""
        return self._by_headline | self._first

    def enter(self, context: Context) -> None:
        if self._earlier and self._earlier.section is not context.section:
            self._anchors.known.pop(Origin.OPERATION, None)
            self._earlier = None

    def tie(self, origin: Origin, days: int, day: ResolvedTime, said: str) -> None:
        """Learn an origin from a day that lies so many days after it. A given admission stands."""
        if (
            day.origin
            or day.grain > Unit.DAY
            or (origin is Origin.ADMISSION and origin in self._anchors.known)
        ):
            return
        self._learn(origin, _counted_back(origin, days, day, said))

    def read_counted(self, origin: Origin, days: int, context: Context) -> None:
        """Learn from a counted day with no date beside it, if it is the day of the note."""
        anchors, written = self._anchors, self._anchors.written
        if origin in anchors.known or origin is Origin.LIFE or written.anchor != "note":
            return
        if is_today(context):
            self.tie(origin, days, written, context.text)
        elif is_headline(context, anchors) and not written.origin and written.grain <= Unit.DAY:
            self._by_headline.setdefault(origin, _counted_back(origin, days, written, context.text))

    def read_dated(self, narrative_time: NarrativeTime, context: Context, lone: bool) -> None:
        """Learn from the clause of a dated phrase. `lone` says that no other date shares its sentence."""
        if narrative_time.resolved.origin or narrative_time.resolved.grain > Unit.DAY:
            return
        self._read_transplant(narrative_time.resolved, context)
        if context.section.kind in _NEVER_THIS_STAY:
            return
        left, right = context.left, context.right
        if not lone:
            left, right = re.split(r"[;,]| and ", left)[-1], re.split(r";| and (?!under|was)", right)[0]
        if context.section.kind in (_K.HOSPITAL_COURSE, _K.OPENING) and not _NOT_DONE.search(left):
            self._read_stay(narrative_time, context, left)
        clause = f"{left} {right}"
        planned = tense_of(context) is Tense.FUTURE and not _DONE.search(clause)
        if not (
            planned
            or _NOT_DONE.search(clause)
            or narrative_time.resolved.anchor in ("operation", "transplant")
        ):
            self._read_operation(narrative_time, clause)

    def read_undated(self, context: Context, since: int) -> None:
        """The narrative moves with "she was admitted" and "he underwent colectomy", which name no time."""
        anchors = self._anchors
        for origin, sentence, said in _undated_milestones(context, since):
            admission = anchors.known.get(Origin.ADMISSION)
            on_admission = admission and origin is Origin.OPERATION and re.search(r"admitted.* and ", said)
            if admission and on_admission and origin not in anchors.known:
                self._learn(origin, _named(origin, admission.whole(Unit.DAY), " (on admission)"))
            if (
                context.section.kind is _K.HOSPITAL_COURSE
                or origin in anchors.known
                or anchors.written.origin
            ):
                resolved = anchors.origin(origin)
                would_lose_a_date = (
                    resolved.origin and anchors.narrative and not anchors.narrative[-1].resolved.origin
                )
                if not would_lose_a_date:
                    anchors.narrative.append(NarrativeTime(resolved, sentence, sentence, context.section, ""))

    def _read_stay(self, narrative_time: NarrativeTime, context: Context, left: str) -> None:
        cues = [Origin[str(cue.lastgroup)] for cue in _STAY.finditer(left[-50:])]
        if cues and context.follows("on") and cues[-1] not in self._anchors.known:
            self._learn(cues[-1], _named(cues[-1], narrative_time.resolved))

    def _read_transplant(self, day: ResolvedTime, context: Context) -> None:
        """Its days are counted for years, so even one in the history counts."""
        dated = _TRANSPLANT_ON.search(context.left[-60:]) or _THEN_TRANSPLANT.match(context.right)
        weighed = context.follows("for", 4) and context.follows("evaluated listed referred seen admitted", 8)
        if (
            dated
            and not weighed
            and day.anchor != "transplant"
            and context.section.kind is not _K.FAMILY_HISTORY
        ):
            self._learn(Origin.TRANSPLANT, _named(Origin.TRANSPLANT, day))

    def _read_operation(self, narrative_time: NarrativeTime, clause: str) -> None:
        """A later operation takes over only where the note is sure that it was done."""
        anchors, named = self._anchors, bool(_OPERATION.search(clause))
        if not (named or narrative_time.section.kind is _K.PROCEDURES or _underwent_something(clause)):
            return
        admission = anchors.known.get(Origin.ADMISSION)
        now = admission or anchors.written
        this_stay = not admission and narrative_time.section.kind in (_K.HOSPITAL_COURSE, _K.PROCEDURES)
        if not now.origin and now.start - narrative_time.resolved.start > _RECENT and not this_stay:
            return
        free = Origin.OPERATION not in anchors.known or self._earlier
        if admission and narrative_time.resolved.end <= Unit.DAY.floor(admission.start):
            if free and named:
                anchors.known[Origin.OPERATION], self._earlier = (
                    _named(Origin.OPERATION, narrative_time.resolved),
                    narrative_time,
                )
        elif free or (named and (self._guessed or _DONE.search(clause))):
            if named and self._guessed:
                del self._first[Origin.OPERATION]
            self._learn(Origin.OPERATION, _named(Origin.OPERATION, narrative_time.resolved))
            self._guessed = not named
            if _DONE.search(clause) and TRANSPLANT.search(clause) and Origin.TRANSPLANT not in anchors.known:
                self._learn(Origin.TRANSPLANT, _named(Origin.TRANSPLANT, narrative_time.resolved))

    def _learn(self, origin: Origin, resolved: ResolvedTime) -> None:
        self._anchors.known[origin] = resolved
        self._first.setdefault(origin, resolved)
        if origin is Origin.OPERATION:
            self._earlier, self._guessed = None, False


def _underwent_something(clause: str) -> bool:
    _, verb, what = clause.lower().partition("underwent")
    return bool(verb) and words("Test").isdisjoint(words_in(what)[:5])


def _undated_milestones(context: Context, since: int) -> Iterator[tuple[Origin, Span, str]]:
    """Those mentioned between `since` and the phrase's sentence, each with its sentence and words."""
    segmentation = context.segmentation
    start = max(since, context.section.body, context.span.start - 3 * _REACH)
    if context.section.kind in _NEVER_THIS_STAY:
        return
    passage = segmentation.text[start : context.sentence.start]
    cues = {start + cue.start(): Origin[str(cue.lastgroup)] for cue in _STAY.finditer(passage)}
    if _DONE.search(passage):
        cues |= {start + cue.start(): Origin.OPERATION for cue in _OPERATION.finditer(passage)}
    for offset, origin in sorted(cues.items()):
        sentence = segmentation.sentence_at(offset)
        said = segmentation.text[max(sentence.start, start) : min(sentence.end, offset + _REACH)]
        if not _NOT_DONE.search(said) and (origin is not Origin.OPERATION or _DONE.search(said)):
            yield origin, sentence, said


def _counted_back(origin: Origin, days: int, day: ResolvedTime, said: str) -> ResolvedTime:
    """An origin, from a day that lies so many days after it."""
    start = day.whole(Unit.DAY, -days)
    anchor, name = ("birth", "day of life 0 is") if origin is Origin.LIFE else (origin.word, origin.word)
    return replace(start, anchor=anchor, why=f"{name} {start.value} (as “{said}” is {day.value})")


def _named(origin: Origin, resolved: ResolvedTime, remark: str = "") -> ResolvedTime:
    return replace(resolved, anchor=origin.word, why=f"{origin.word} {resolved.value}{remark}")
