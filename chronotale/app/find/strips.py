"""Each match as a strip of time, with the first steps of all under one another."""

from collections.abc import Callable, Sequence
from datetime import datetime
from math import ceil, floor

from markupsafe import Markup

from chronotale.app import clinical_names, query_params, wording
from chronotale.app.markup import badge, table, tag
from chronotale.app.timeline.axis import DAY, shifted
from chronotale.app.timeline.series import digest
from chronotale.core.timeline import Item, Timing
from chronotale.core.timeline.patient.series import series_key
from chronotale.db.cohorts.results import Match, Occurrence
from chronotale.pipelines.cohorts.find import sentence_of

_TICKS_APART = 0.12  # of the strip's width


def strips(found: Sequence[Match]) -> Markup:
    days = [day for match in found for step in match.steps for day in _days(match, step)]
    first, last = floor(min([0, *days])), ceil(max([1, *days]))

    def share(day: float) -> float:
        return (day - first) / (last - first)

    ticks = (
        tag("span", f"day {day:,}".replace("-", "−"), style=f"left: {share(day):.1%}")
        for day in (first, last)
        if abs(share(day) - share(0)) > _TICKS_APART
    )
    zero = tag("span", "day 0", style=f"left: {share(0):.1%}")
    rows = (
        [
            tag(
                "a",
                wording.patient_name(match.patient.patient),
                href=_link(match, [*filter(None, match.steps)][-1]),
            )
            + (Markup() if match.is_certain else badge("Possible")),
            Markup().join(_line(match, at, step, share) for at, step in enumerate(match.steps, 1) if step),
            Markup().join(_in_words(at, step) for at, step in enumerate(match.steps, 1) if step),
        ]
        for match in found
    )
    return table(["Patient", tag("div", zero, *ticks, class_="ticks"), "Evidence"], rows, "small matches")


def _time(step: Occurrence | None) -> datetime | None:
    return step and (step.earliest or step.latest)  # type: ignore[return-value]


def _bounds(step: Occurrence | None) -> list[datetime]:
    return [time for time in (step.earliest, step.latest) if time] if step else []


def _days(match: Match, step: Occurrence | None) -> list[float]:
    """Its bounds, from the middle of the first step's."""
    if not (first := _bounds(match.steps[0])):
        return []
    return [(time - first[0] - (first[-1] - first[0]) / 2) / DAY for time in _bounds(step)]


def _line(match: Match, number: int, step: Occurrence, share: Callable[[float], float]) -> Markup:
    """A step's bounds are a dotted box, so that one sees why a match is only possible."""
    marks = []
    if days := _days(match, step):
        left, right = share(days[0]), share(days[-1])
        marks = [
            tag("i", style=f"left: {left:.1%}; width: {right - left:.1%}"),
            tag(
                "a",
                number,
                href=_link(match, step),
                style=f"left: {(left + right) / 2:.1%}",
                title=step.label,
            ),
        ]
    return tag("div", *marks, class_="match", style=f"--zero: {share(0):.1%}")


def _in_words(number: int, step: Occurrence) -> Markup:
    when = wording.stretch(step.earliest, step.latest)
    sentence = clinical_names.shortened(sentence_of(step), 160)
    quoted = tag("i", f" “{sentence}”") if sentence else None
    return tag(
        "p",
        f"{number}. {clinical_names.shortened(clinical_names.brief(step.label), 60)}, ",
        tag("span", when, class_="quiet"),
        quoted,
    )


def _link(match: Match, step: Occurrence) -> str:
    """Opens the patient at that moment, with the sentence or the coded fact. The coded steps are pinned."""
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
    elif step.coded:
        at = _time(step)
        opens |= {"panel": "details", "series": _row_of(step), "at": at and at.isoformat()}
    pins = " ".join(dict.fromkeys(filter(None, map(_row_of, match.steps))))
    return query_params.link(patient=match.patient.key, pins=pins or None, **opens)


def _row_of(step: Occurrence | None) -> str | None:
    if not (step and (event := step.coded)):
        return None
    return digest(series_key(Item(event.kind, step.label, event.assertion, Timing.AT, coded=(event,))))
