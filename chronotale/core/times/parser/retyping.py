"""Rebuilds a phrase's tree as another time type, when the encoder or a person chooses one."""

from dataclasses import replace

from chronotale.core.mentions import TimeType
from chronotale.core.times.parser.bare_lengths import cue, is_gestation
from chronotale.core.times.parser.context import Context
from chronotale.core.times.parser.disambiguation import as_stretch
from chronotale.core.times.parser.tense import tense_of
from chronotale.core.times.scate.operators import (
    NOW,
    UNSAID,
    After,
    Age,
    Anchor,
    Before,
    Between,
    IntervalNode,
    Nearest,
    Nth,
    Origin,
    Shift,
    Step,
    Tense,
    This,
    Unknown,
)
from chronotale.core.times.scate.periods import CalendarInterval, Frequency, Length, Node, Period
from chronotale.core.times.scate.resolved_times import Unit
from chronotale.core.times.scate.trees import POINTS, length_of, type_of


def fit(tree: Node, wanted: TimeType, context: Context) -> Node:
    """A tree that cannot be read as the type is left as it is, and resolves to no value."""
    have, length = type_of(tree), length_of(tree)
    if have is wanted or (have in POINTS and wanted in POINTS):
        return tree
    if wanted is TimeType.DURATION:
        return _stretch(tree, length, context)
    if isinstance(tree, This | Step | Nth) and isinstance(tree.of, CalendarInterval):
        length = Period(tree.of.span, tree.of.unit)
    if wanted is TimeType.SET:
        every = tree.part if isinstance(tree, Nearest) else length
        return Frequency(tree.span, every) if every else tree
    return _point(tree, length, context)


def _stretch(tree: Node, length: Length | None, context: Context) -> Node:
    """A day, a week of the calendar or a year of life is a stretch already, and keeps its dates."""
    if isinstance(tree, Step) and length:
        return replace(tree, of=length)
    if isinstance(tree, IntervalNode) and context.follows("since") and (isinstance(tree, Age) or not length):
        return Between(cue(context), tree, NOW)
    if isinstance(tree, Age) or (isinstance(tree, This | Nth) and isinstance(tree.of, CalendarInterval)):
        return tree
    return as_stretch(tree) if isinstance(tree, Shift) else length or tree


def _point(tree: Node, length: Length | None, context: Context) -> Node:
    match tree:
        case Step(of=Period(number=None, plural=False, of=Unit() as unit) as of) if (
            tree.interval.span == UNSAID
        ):
            return replace(tree, of=CalendarInterval(of.span, unit))
        case Step(of=Length() as stretch):
            return (After if tree.sign > 0 else Before)(tree.span, tree.interval, stretch)
        case Length() | Frequency() if length:
            return _end_of(length, context)
    return tree


def _end_of(length: Length, context: Context) -> Shift:
    """The end of a bare length that is not yet known: when a course will stop, or when a complaint began."""
    if is_gestation(length, context):
        return After(cue(context), Unknown(UNSAID, "it counts from the start of a pregnancy"), length)
    tense = tense_of(context)
    if tense is Tense.FUTURE:
        return After(cue(context), NOW, length)
    if context.follows("for since x") or context.precedes("history hx"):
        return Before(cue(context), NOW, length)
    return After(
        cue(context), Anchor(UNSAID, Origin.NARRATIVE if tense is Tense.PAST else Origin.NEARBY), length
    )
