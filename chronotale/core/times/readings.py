"""What context adds to a tree: a tense, and whether a length locates a time or measures one."""

from dataclasses import replace

from chronotale.core.mentions import Span, TimeType
from chronotale.core.times.context import Context, words
from chronotale.core.times.grammar.base import NOW, UNSAID
from chronotale.core.times.operators import (
    After,
    Age,
    Anchor,
    Before,
    Between,
    Intersection,
    Interval,
    Last,
    Nearest,
    Next,
    Nth,
    Origin,
    Shift,
    Step,
    Tense,
    This,
    TwoDigitYear,
    Unknown,
)
from chronotale.core.times.parts import CalendarInterval, Frequency, Length, Mod, Node, Part, Period
from chronotale.core.times.places import Unit
from chronotale.core.times.trees import length_of, origin_of, type_of

_THROUGHOUT = words("for over during throughout within x lasting lasted spanning")
_NEARBY, _NARRATIVE = Anchor(UNSAID, Origin.NEARBY), Anchor(UNSAID, Origin.NARRATIVE)
_NOT_AN_EVENT = words("and but he she they it we i which when with to at in on for that this was is")


def read(tree: Node, context: Context) -> tuple[Node, bool]:
    """The tree as its context has it, and whether DATE against DURATION was a judgement."""
    tree = _anchored(_tensed(tree, context), context)
    match tree:
        case Age():
            return tree, False
        case Length():
            return _length(tree, context), True
        case Shift() if origin_of(tree) is not Origin.LIFE and not context.text[-1].isdigit():
            return _shift(tree, context), not context.text.lower().endswith("ago")
        case Step(of=CalendarInterval() as unit):
            return replace(tree, of=period_or_calendar(unit, context)), unit.unit > Unit.DAY
        case Step(of=Length()) | Nth(of=Length()):
            return tree, True
    return tree, False


def period_or_calendar(of: CalendarInterval, context: Context) -> Period | CalendarInterval:
    """ "Last week" is a week of the calendar. "The last week" is the seven days up to now."""
    said = context.text.lower().split()
    if len(said) == 1 or said[0] not in ("the", "past", "last", "next", "this") or of.unit is Unit.QUARTER:
        return of
    stretch = context.previous in _THROUGHOUT or (context.previous == "in" and said[0] == "the")
    measured = "past" in said and said[0] != "this"
    if measured or (stretch and (said[0] == "the" or context.previous != "for")) or of.unit < Unit.DAY:
        return Period(of.span, of.unit)
    return of


def _tensed(tree: Node, context: Context) -> Node:
    match tree:
        case Part():
            return Nearest(tree.span, tree, context.tense)
        case Nearest() | TwoDigitYear():
            return replace(tree, tense=context.tense)
        case Between():
            return replace(tree, first=_interval(tree.first, context), last=_interval(tree.last, context))
        case Intersection() | This() | Step() | Shift() | Nth() if not isinstance(tree.interval, Anchor):
            return replace(tree, interval=_interval(tree.interval, context))
    return tree


def _interval(tree: Interval, context: Context) -> Interval:
    tensed = _tensed(tree, context)
    assert isinstance(tensed, Interval)
    return tensed


def _anchored(tree: Node, context: Context) -> Node:
    """Choose the anchor where the words alone leave two."""
    if not (isinstance(tree, Shift | Step | Nth) and isinstance(tree.interval, Anchor)):
        return tree
    origin, last_word = tree.interval.origin, context.text.rsplit(None, 1)[-1].lower()
    if last_word in ("before", "after") and origin is not Origin.LIFE:
        names_event = context.next.isalpha() and (
            context.next not in _NOT_AN_EVENT
            or (bool(context.before[1:]) and context.next in ("he", "she", "they"))
        )
        origin = Origin.EVENT if names_event else Origin.NEARBY if last_word == "before" else Origin.NARRATIVE
    elif isinstance(tree, Nth) and origin is Origin.START and context.next == "of":
        origin = Origin.EVENT
    elif isinstance(tree, Next) and origin in (Origin.NOW, Origin.NEARBY):
        daily = (isinstance(tree.of, Part) and tree.of.cycle is Unit.DAY) or (
            isinstance(tree.of, CalendarInterval) and tree.of.unit is Unit.DAY
        )
        if "next" in context.text.lower() and (daily or context.text.lower().startswith("the")):
            origin = Origin.NARRATIVE if context.tense is Tense.PAST or daily else Origin.NOW
    return tree if origin is tree.interval.origin else replace(tree, interval=Anchor(UNSAID, origin))


def _cue(context: Context) -> Span:
    """The word before the phrase, which is SCATE's operator in "in six months"."""
    end = context.span.start - (len(context.left) - len(context.left.rstrip()))
    return Span(max(0, end - len(context.previous)), end)


def _length(length: Length, context: Context) -> Node:
    previous, following = context.previous, context.after[:3]
    said = context.text.lower().split()
    if said[0] in ("a", "an") and len(said) == 2 and _is_rate(context):
        return Frequency(length.span, length)
    if not length.counted:
        return length
    if previous == "in" and context.next not in ("of", "duration") and not _is_elapsed(context):
        return After(_cue(context), NOW, length)
    if previous == "after" and context.next != "of":
        return After(_cue(context), _NARRATIVE, length)
    visit = not {"follow", "followup", "f/u", "visit", "checkup", "mark"}.isdisjoint(following)
    if (previous in ("at", "by") and context.next != "intervals") or (
        visit and context.before[1:2] == ["at"]
    ):
        return (
            length
            if _is_gestation(length, context)
            else After(_cue(context), Anchor(UNSAID, Origin.START), length)
        )
    if previous in ("rtc", "f/u", "fu", "recheck", "return", "review", "followup") or context.before[:2] in (
        ["up", "follow"],
        ["up", "-"],
    ):
        return After(_cue(context), NOW, length) if context.tense is Tense.FUTURE else length
    return length


def _is_rate(context: Context) -> bool:
    """ "Two packs a day" against "for a day"."""
    counted = any(
        word[0].isdigit() or word in words("a one two three four five six half few")
        for word in context.before[1:4]
    )
    return (
        counted
        and context.previous.isalpha()
        and context.previous
        not in _THROUGHOUT | words("in after of to than about with and or by at is was had has")
    )


def _is_elapsed(context: Context) -> bool:
    """ "Resolved in two days" and "no seizure in a year" measure. "Return in two days" locates."""
    if not words("no not first never hasn't haven't worst lost gained times").isdisjoint(context.before[:7]):
        return not (context.tense is Tense.FUTURE or "if" in context.before)
    return context.tense is Tense.PAST


def _is_gestation(length: Length, context: Context) -> bool:
    pregnancy = words("gestation gestational born delivered pregnancy pregnant delivery ga")
    return length.periods[0][1].of is Unit.WEEK and not pregnancy.isdisjoint(
        context.before[:8] + context.after[:4]
    )


def _shift(shift: Shift, context: Context) -> Node:
    """ "For two weeks before admission" is the stretch, and not its start."""
    plural = context.text.lower().startswith("the") or context.previous == "the"
    lead = context.before[1] if context.previous == "the" and context.before[1:] else context.previous
    over = shift.of.modifier is not None and shift.of.modifier.kind is Mod.MORE_THAN
    if context.text.lower().endswith("ago") or not (
        lead in _THROUGHOUT or (lead == "in" and plural) or (over and lead == "for")
    ):
        return shift
    return as_stretch(shift)


def as_stretch(shift: Shift) -> Step:
    return (Next if shift.sign > 0 else Last)(shift.span, shift.interval, shift.of)


def fit(tree: Node, wanted: TimeType, context: Context) -> Node:
    """The same words read as another type. A tree that cannot be is left as it is."""
    points = (TimeType.DATE, TimeType.TIME)
    have, length = type_of(tree), length_of(tree)
    if have is wanted or (have in points and wanted in points) or isinstance(tree, Unknown):
        return tree
    if isinstance(tree, This | Step | Nth) and isinstance(tree.of, CalendarInterval):
        length = Period(tree.of.span, tree.of.unit)
    if wanted is TimeType.SET:
        every = tree.part if isinstance(tree, Nearest) else length
        return Frequency(tree.span, every) if every else tree
    if wanted is TimeType.DURATION:
        if isinstance(tree, Step) and length:
            return replace(tree, of=length)
        if isinstance(tree, Age):
            return Between(tree.span, tree, NOW) if context.previous == "since" else tree.of
        if isinstance(tree, Interval) and context.previous == "since":
            return Between(_cue(context), tree, NOW)
        return as_stretch(tree) if isinstance(tree, Shift) else length or tree
    match tree:
        case Step(of=Period(number=None, plural=False, of=Unit() as unit)) if tree.interval.span == UNSAID:
            return replace(tree, of=CalendarInterval(tree.of.span, unit))
        case Step(of=Length() as of):
            return (After if tree.sign > 0 else Before)(tree.span, tree.interval, of)
        case Length() | Frequency() if length:
            return _point(length, context)
    return tree


def _point(length: Length, context: Context) -> Shift:
    if _is_gestation(length, context):
        return After(_cue(context), Unknown(UNSAID, "it counts from the start of a pregnancy"), length)
    if context.tense is Tense.FUTURE:
        return After(_cue(context), NOW, length)
    if context.previous in ("for", "since", "x") or context.next in ("history", "hx"):
        return Before(_cue(context), NOW, length)
    return After(_cue(context), _NARRATIVE if context.tense is Tense.PAST else _NEARBY, length)
