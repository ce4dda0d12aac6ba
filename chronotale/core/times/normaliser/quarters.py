"""In a report on a quarter, "the quarter", "a year earlier" and "the 2019 period" all go by that one."""

from dataclasses import replace
from datetime import timedelta

from chronotale.core.times.normaliser.anchors import Anchors
from chronotale.core.times.scate.operators import NOW, Anchor, Before, IntervalNode, Last, This
from chronotale.core.times.scate.periods import CalendarInterval, Period
from chronotale.core.times.scate.resolved_times import ResolvedTime, Unit
from chronotale.core.times.scate.trees import grain_of, walk


def note_quarter(tree: IntervalNode, resolved: ResolvedTime, anchors: Anchors) -> None:
    """A report is about the first quarter that it names, other than by way of comparison."""
    compares = any(isinstance(node, Before) for node in walk(tree))
    long_past = anchors.written.start - resolved.end > timedelta(days=365)
    if resolved.grain is Unit.QUARTER and not (anchors.quarter or resolved.label or compares or long_past):
        anchors.quarter = replace(
            resolved, anchor="narrative", why=f"“{anchors.context.text}” ({resolved.value})"
        )


def by_the_quarter(tree: IntervalNode, anchors: Anchors) -> ResolvedTime | None:
    """The phrase's time, if it hangs on the report's quarter."""
    quarter, context = anchors.chosen or anchors.quarter, anchors.context
    if quarter and quarter.grain is not Unit.QUARTER:
        return None
    match tree:
        case This(interval=Anchor(), of=CalendarInterval(unit=Unit.QUARTER) as of) if (
            context.said == "the quarter"
        ):
            return quarter or (_latest(of, anchors) if context.precedes("ended") else None)
        case Last(of=CalendarInterval(unit=Unit.QUARTER)) if "latest" in context.said:
            return quarter
        case This(interval=year, of=CalendarInterval(unit=Unit.QUARTER) as of) if grain_of(year) is Unit.YEAR:
            if not quarter and "period" in context.said:
                return year.resolve(anchors)  # nothing says that the period is a quarter
            quarter = quarter or _latest(of, anchors)
            years = -1 if _is_a_year_back(year) else year.resolve(anchors).point.year - quarter.point.year
            return quarter.whole(Unit.QUARTER, 4 * years).then("the same quarter of that year")
        case Before() if quarter and _is_a_year_back(tree):
            return quarter.whole(Unit.QUARTER, -4).then("a year earlier")
    return None


def _latest(quarters: CalendarInterval, anchors: Anchors) -> ResolvedTime:
    return Last(quarters.span, NOW, quarters).resolve(anchors)


def _is_a_year_back(tree: IntervalNode) -> bool:
    match tree:
        case Before(interval=Anchor(), of=Period(of=Unit.YEAR, number=None, plural=False)):
            return True
    return False
