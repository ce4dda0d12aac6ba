"""Turns a cluster of mentions into one timeline item."""

from collections.abc import Sequence
from datetime import datetime

from chronotale.core.concepts.concept import Chronicity
from chronotale.core.concepts.terms import is_sensitive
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
    mentions = sorted(
        cluster.mentions, key=lambda note_mention: (note_mention.written, note_mention.mention.start)
    )
    sources = tuple(note_mention.source for note_mention in mentions)
    lasting = cluster.concept.chronicity is Chronicity.LASTING and mentions[0].mention.assertion.happened
    dated = [
        note_mention
        for note_mention in cluster.mentions
        if note_mention.date and (note_mention.gives_onset or not lasting) and _dates(note_mention, cluster)
    ]
    conflict = _conflict(cluster, dated)
    if coded := cluster.coded:
        noted = dated[0].date if dated and not conflict and coded.timing is Timing.CODED else None
        return coded._replace(sources=sources, conflict=conflict, noted=noted)
    fullest = max(mentions, key=_fullness).mention
    label, assertion = fullest.label or fullest.text, fullest.assertion
    if not fullest.corrected and any(
        note_mention.mention.assertion is Assertion.PRESENT for note_mention in mentions
    ):
        assertion = Assertion.PRESENT
    change = cluster.mentions[0].mention.change
    taken = fullest.kind is EventKind.MEDICATION and assertion.happened
    return Item(
        fullest.kind,
        label,
        assertion,
        *_time([each for each in mentions if _dates(each, cluster)], dated, conflict, lasting),
        status=_STATUS_AFTER.get(change, DrugStatus.UNKNOWN) if taken else None,
        sensitive=is_sensitive(label),
        sources=sources,
        offset=next(
            (note_mention.mention.offset for note_mention in mentions if note_mention.mention.offset), None
        ),
        change=change,
        conflict=conflict,
    )


def _dates(note_mention: NoteMention, cluster: Cluster) -> bool:
    """ "Kidney disease since 2010" does not say when its end stage began."""
    concept = cluster.concept.concept
    return not concept or concept == note_mention.concept.concept or "stage" not in concept.name.lower()


def _fullness(note_mention: NoteMention) -> tuple[bool, int, int, int, int]:
    said = note_mention.concept
    depth = len(said.concept.broader) if said.concept else 0
    return note_mention.mention.corrected, depth, len(said.sides), len(said.sites), len(said.figures)


def _conflict(cluster: Cluster, dated: Sequence[NoteMention]) -> tuple[Interval, ...]:
    """The dates that overlap no more exact one, if there are two or more."""
    mention, coded = cluster.mentions[0].mention, cluster.coded
    if mention.kind is EventKind.MEDICATION or not mention.assertion.happened:
        return ()
    dates: list[Interval] = []
    if (
        coded
        and coded.timing is Timing.AT
        and cluster.concept.happens_once
        and coded.earliest
        and coded.latest
    ):
        dates.append(whole_days(coded.earliest, coded.latest))
    for note_mention in dated:
        if note_mention.date and not any(note_mention.date.overlaps(date) for date in dates):
            dates.append(note_mention.date)
    return tuple(sorted(dates)) if len(dates) > 1 else ()


def _time(
    mentions: Sequence[NoteMention],
    dated: Sequence[NoteMention],
    conflict: tuple[Interval, ...],
    lasting: bool,
) -> tuple[Timing, datetime | None, datetime | None]:
    if conflict:
        return Timing.BOUNDED, conflict[0].start, conflict[-1].end
    if dated:
        return dated[0].timing, dated[0].mention.earliest, dated[0].mention.latest
    # The first note to tell of it bounds it. A lower bound holds only if no mention looks further back.
    latest = min(
        (note_mention.mention.latest for note_mention in mentions if note_mention.mention.latest),
        default=None,
    )
    starts = [note_mention.mention.earliest for note_mention in mentions if note_mention.mention.earliest]
    earliest = min(starts) if len(starts) == len(mentions) and not lasting else None
    return Timing.BOUNDED if earliest or latest else Timing.UNPLACED, earliest, latest
