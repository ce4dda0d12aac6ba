"""Each match as a strip of time, with the first steps of all under one another."""

from collections.abc import Sequence
from datetime import datetime

from markupsafe import Markup

from chronotale.app import query_params, wording
from chronotale.app.markup import badge, table, tag
from chronotale.app.timeline.axis import DAY, shifted
from chronotale.app.timeline.series import digest
from chronotale.core.cohorts import Query
from chronotale.core.timeline import Item, Timing
from chronotale.core.timeline.patient.series import series_key
from chronotale.db.cohorts.results import Match, Occurrence
from chronotale.pipelines.cohorts.find import sentence_of


def strips(query: Query, found: Sequence[Match]) -> Markup:
    days = [day for match in found for step in match.steps if step and (day := _day(match, step)) is not None]
    first, last = min([0, *days]), max([1, *days])
    ticks = (tag("span", f"day {day:,.0f}".replace("-", "−")) for day in (first, (first + last) / 2, last))
    rows = (
        [
            tag(
                "a",
                wording.patient_name(match.patient.patient),
                href=_link(match, [*filter(None, match.steps)][-1]),
            )
            + (Markup() if match.is_certain else badge("Possible")),
            tag("div", *(_mark(match, at, first, last) for at in range(len(query.steps))), class_="match"),
            Markup().join(_in_words(at, step) for at, step in enumerate(match.steps, 1) if step),
        ]
        for match in found
    )
    return table(["Patient", tag("div", *ticks, class_="ticks"), "Evidence"], rows, "small matches")


def _time(step: Occurrence | None) -> datetime | None:
    return step and (step.earliest or step.latest)  # type: ignore[return-value]


def _day(match: Match, step: Occurrence) -> float | None:
    zero, time = _time(match.steps[0]), _time(step)
    return (time - zero) / DAY if zero and time else None


def _mark(match: Match, at: int, first: float, last: float) -> Markup | None:
    step = match.steps[at]
    if step is None or (day := _day(match, step)) is None:
        return None
    place = f"left: {(day - first) / (last - first):.1%}"
    return tag("a", at + 1, href=_link(match, step), style=place, title=f"{step.label}, day {day:,.0f}")


def _in_words(number: int, step: Occurrence) -> Markup:
    when = wording.stretch(step.earliest, step.latest)
    sentence = wording.shortened(sentence_of(step), 160)
    quoted = tag("i", f" “{sentence}”") if sentence else None
    return tag(
        "p",
        f"{number}. {wording.shortened(wording.brief(step.label), 60)}, ",
        tag("span", when, class_="quiet"),
        quoted,
    )


def _link(match: Match, step: Occurrence) -> str:
    """Opens the patient at that moment, with the sentence or the coded fact."""
    times = [time for each in match.steps if (time := _time(each))]
    opens: dict[str, object] = {}
    if times:
        margin = max((max(times) - min(times)) / DAY / 4, 7)
        opens = {
            "from": shifted(min(times), -margin).isoformat(),
            "to": shifted(max(times), margin).isoformat(),
        }
    if step.span:
        opens |= {"panel": "note", "note": step.note_key, **step.span._asdict()}
    elif event := step.coded:
        item = Item(event.kind, step.label, event.assertion, Timing.AT, coded=(event,))
        at = _time(step)
        opens |= {"panel": "details", "series": digest(series_key(item)), "at": at and at.isoformat()}
    return query_params.link(patient=match.patient.key, **opens)
