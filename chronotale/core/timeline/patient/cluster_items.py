"""The one item that a cluster's mentions add up to."""

from collections.abc import Sequence
from datetime import datetime

from chronotale.core.concepts.terms import Chronicity, is_sensitive
from chronotale.core.intervals import Interval
from chronotale.core.mentions import DrugChange
from chronotale.core.records import Assertion, DrugStatus, EventKind
from chronotale.core.timeline.patient.clusters import Cluster
from chronotale.core.timeline.patient.items import Item, Timing
from chronotale.core.timeline.patient.note_mentions import NoteMention, whole_days

_STATUS_AFTER: dict[DrugChange | None, DrugStatus] = {
    DrugChange.HELD: DrugStatus.HELD,
    DrugChange.STOPPED: DrugStatus.STOPPED,
}


def cluster_item(cluster: Cluster) -> Item:
    """What was coded keeps its own label, time and status, and only gains sources."""
    told = sorted(cluster.told, key=lambda telling: (telling.written, telling.mention.start))
    sources = tuple(telling.source for telling in told)
    lasting = cluster.concept.course is Chronicity.LASTING and told[0].mention.assertion.happened
    dated = [telling for telling in cluster.told if telling.date and (telling.gives_onset or not lasting)]
    conflict = _conflict(cluster, dated)
    if coded := cluster.coded:
        noted = dated[0].date if dated and not conflict and coded.timing is Timing.CODED else None
        return coded._replace(sources=sources, conflict=conflict, noted=noted)
    fullest = max(told, key=_fullness).mention
    label, assertion = fullest.label or fullest.text, fullest.assertion
    if not fullest.corrected and any(telling.mention.assertion is Assertion.PRESENT for telling in told):
        assertion = Assertion.PRESENT
    change = cluster.told[0].mention.change
    taken = fullest.kind is EventKind.MEDICATION and assertion.happened
    return Item(
        fullest.kind,
        label,
        assertion,
        *_time(told, dated, conflict, lasting),
        status=_STATUS_AFTER.get(change, DrugStatus.UNKNOWN) if taken else None,
        sensitive=is_sensitive(label),
        sources=sources,
        offset=next((telling.mention.offset for telling in told if telling.mention.offset), None),
        change=change,
        conflict=conflict,
    )


def _fullness(telling: NoteMention) -> tuple[bool, int, int, int]:
    named = telling.concept
    return telling.mention.corrected, len(named.sides), len(named.sites), len(named.figures)


def _conflict(cluster: Cluster, dated: Sequence[NoteMention]) -> tuple[Interval, ...]:
    """The dates that overlap no more exact one, if there are two or more."""
    mention, coded = cluster.told[0].mention, cluster.coded
    if mention.kind is EventKind.MEDICATION or not mention.assertion.happened:
        return ()
    dates: list[Interval] = []
    if (
        coded
        and coded.timing is Timing.AT
        and cluster.concept.course is Chronicity.ONCE
        and coded.earliest
        and coded.latest
    ):
        dates.append(whole_days(coded.earliest, coded.latest))
    for telling in dated:
        if telling.date and not any(telling.date.overlaps(date) for date in dates):
            dates.append(telling.date)
    return tuple(sorted(dates)) if len(dates) > 1 else ()


def _time(
    told: Sequence[NoteMention], dated: Sequence[NoteMention], conflict: tuple[Interval, ...], lasting: bool
) -> tuple[Timing, datetime | None, datetime | None]:
    if conflict:
        return Timing.BOUNDED, conflict[0].start, conflict[-1].end
    if dated:
        return dated[0].timing, dated[0].mention.earliest, dated[0].mention.latest
    # The first note to tell of it bounds it. A lower bound holds only if no mention looks further back.
    latest = min((telling.mention.latest for telling in told if telling.mention.latest), default=None)
    starts = [telling.mention.earliest for telling in told if telling.mention.earliest]
    earliest = min(starts) if len(starts) == len(told) and not lasting else None
    return Timing.BOUNDED if earliest or latest else Timing.UNPLACED, earliest, latest
