"""Evaluates one phrase to a mention: its value, its interval and the reason for them."""

import re
from contextlib import suppress
from dataclasses import replace

from chronotale.core.mentions import TimeMention, TimeType
from chronotale.core.text.sections import SectionKind
from chronotale.core.times.normaliser import timeml
from chronotale.core.times.normaliser.anchors import Anchors
from chronotale.core.times.normaliser.quarters import by_the_quarter, note_quarter
from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.parser.parsing import Phrase
from chronotale.core.times.parser.tense import governing_sign, tense_of
from chronotale.core.times.scate.operators import (
    NOW,
    UNSAID,
    Age,
    Anchor,
    Between,
    IntervalNode,
    Last,
    Nearest,
    Next,
    Nth,
    Origin,
    Shift,
    Step,
    Tense,
    This,
)
from chronotale.core.times.scate.periods import (
    CalendarField,
    Frequency,
    Length,
    Node,
)
from chronotale.core.times.scate.resolved_times import OFF_THE_CALENDAR, ResolvedTime, Unresolved
from chronotale.core.times.scate.trees import length_of, origin_of

_PRESENTED_WITH = re.compile(r"(?i)\b(?:present(?:s|ed|ing)|admitted)\b.* with (?:(?! and \w+ed | was ).)*$")


def evaluate(phrase: Phrase, anchors: Anchors) -> tuple[TimeMention, ResolvedTime | None]:
    """The mention, and the time to which it moves the narrative, if it does."""
    mention = TimeMention(
        start=phrase.start,
        end=phrase.end,
        text=anchors.context.segmentation.text[phrase.start : phrase.end],
        type=phrase.type,
        confidence=phrase.confidence,
        mod=timeml.mod(phrase.tree),
    )
    try:
        if phrase.type is TimeType.SET:
            return _set(mention, phrase.tree), None
        if phrase.type is TimeType.DURATION:
            return _duration(mention, phrase.tree, anchors), None
        return _point(mention, phrase.tree, anchors)
    except Unresolved as reason:
        return replace(mention, why=str(reason)), None
    except OFF_THE_CALENDAR:
        return replace(mention, why="it falls outside the calendar"), None


def _point(mention: TimeMention, tree: Node, anchors: Anchors) -> tuple[TimeMention, ResolvedTime | None]:
    if not isinstance(tree, IntervalNode):
        raise Unresolved("these words name no day or time")
    if _is_habitual(tree, anchors.context):
        raise Unresolved("a time of day, on no day in particular")
    resolved = by_the_quarter(tree, anchors) or tree.resolve(anchors)
    note_quarter(tree, resolved, anchors)
    match tree:
        case This(of=None):
            return _with_interval(mention, resolved, "PRESENT_REF"), None
        case Step(of=None) | Step(of=Length(counted=False)) | Shift(of=Length(counted=False)):
            return _bounded(mention, tree, resolved), None
    return _with_interval(mention, resolved, resolved.value), resolved


def _is_habitual(tree: Node, context: Context) -> bool:
    """As in "worse at night" and "10 units in the morning"."""
    if not (isinstance(tree, Nearest) and tree.part.field is CalendarField.DAY_PART and not tree.part.sub):
        return False
    if context.near("daily every each usually", 8, 4):
        return True
    if tree.part.name in ("Noon", "Midnight") or context.said in words("overnight o/n ovn"):
        return False
    return context.follows("at") or not context.near("was were had will Visit repeat check", 20, 20)


def _duration(mention: TimeMention, tree: Node, anchors: Anchors) -> TimeMention:
    length = None if isinstance(tree, Between | Age) else length_of(tree)
    if length is None:
        if not isinstance(tree, IntervalNode):
            raise Unresolved("these words give no length of time")
        resolved = tree.resolve(anchors)
        if isinstance(tree, Step) and tree.of is None:  # "recently"
            return replace(_bounded(mention, tree, resolved), value="PXX")
        return _with_interval(mention, resolved, timeml.extent(resolved))
    value = timeml.duration(length)
    stretch = tree if isinstance(tree, Step | Nth) else _stretch(length, anchors)
    if stretch and length.counted:
        with suppress(Unresolved, *OFF_THE_CALENDAR):
            return _with_interval(mention, stretch.resolve(anchors), value)
    return replace(mention, value=value, why=f"{length}, with neither end known")


def _stretch(length: Length, anchors: Anchors) -> Step | None:
    """A bare length with one of its ends, where the sentence gives one."""
    context, narrative = anchors.context, anchors.narrative
    if context.precedes("history hx h/o") and not context.precedes("smoking", 4):
        return Last(UNSAID, NOW, length)
    if not context.follows("for x times within"):
        return None
    is_dated = bool(narrative and narrative[-1].sentence == context.sentence and narrative[-1].words)
    if is_dated and _PRESENTED_WITH.search(context.left):  # a complaint runs up to the visit
        return Last(UNSAID, NOW if "since" in context.before else Anchor(UNSAID, Origin.NARRATIVE), length)
    if is_dated:
        return Next(UNSAID, Anchor(UNSAID, Origin.NARRATIVE), length)
    if tense_of(context) is Tense.FUTURE:
        return Next(UNSAID, NOW, length)
    return Last(UNSAID, NOW, length) if _runs_up_to_now(context) else None


def _runs_up_to_now(context: Context) -> bool:
    """True of "she has had a cough for a week", and not of "she had a cough for a week"."""
    if context.follows("within"):
        return False
    verb = next((word for word in context.before if word in words("UpToNow been was were had ago")), "")
    if verb in ("had", "been"):
        return not {"has", "have"}.isdisjoint(context.before)
    kind = context.section.kind
    in_brief = kind is SectionKind.PRESENT_ILLNESS and context.follows("x") and not governing_sign(context)
    complaint = not verb and (kind is SectionKind.CHIEF_COMPLAINT or in_brief)
    return complaint or verb in words("UpToNow") or context.precedes("now")


def _set(mention: TimeMention, tree: Node) -> TimeMention:
    if not isinstance(tree, Frequency):
        raise Unresolved("these words give no frequency")
    period, freq = timeml.period_of(tree), timeml.freq(tree)
    why = f"every {str(period).removeprefix('1 ') if period.quantities[0].high == 1 else period}"
    if freq:
        why = f"once {why}" if freq == "1X" else f"{tree.times or freq[:-1]} times {why}"
    return replace(mention, value=timeml.duration(period, shortest=True), freq=freq, why=why)


def _with_interval(mention: TimeMention, resolved: ResolvedTime, value: str | None) -> TimeMention:
    mention = replace(mention, value=value, anchor=resolved.anchor, why=resolved.why, offset=resolved.offset)
    return mention if resolved.origin else replace(mention, earliest=resolved.start, latest=resolved.end)


def _bounded(mention: TimeMention, tree: Step | Shift, resolved: ResolvedTime) -> TimeMention:
    """A time with no amount, such as "years ago", has a latest time and no earliest."""
    value = ("PAST_REF", "FUTURE_REF")[tree.sign > 0] if origin_of(tree) is Origin.NOW else None
    mention = replace(mention, value=value, anchor=resolved.anchor, why=resolved.why)
    if resolved.origin:
        return mention
    return (
        replace(mention, earliest=resolved.start) if tree.sign > 0 else replace(mention, latest=resolved.end)
    )
