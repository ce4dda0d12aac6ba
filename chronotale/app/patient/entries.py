"""How the entries of a summary are worded, and the link that opens each."""

from datetime import datetime, timedelta
from hashlib import blake2s

from markupsafe import Markup

from chronotale.app import clinical_names, query_params, wording
from chronotale.app.markup import badge, tag
from chronotale.core.intervals import Interval
from chronotale.core.summary.entries import Drug, DrugState, DrugStep, Due, Entry, Problem, Stay
from chronotale.core.timeline import Basis

_TICK = timedelta(seconds=1)
_DRUG_STATES = {DrugState.INPATIENT: "given in hospital or at a visit"}


def entry_id(list_name: str, entry: Entry) -> str:
    """For URLs, which should not spell out a diagnosis."""
    when = getattr(entry, "start", None) or (list_name == "operations" and getattr(entry, "when", None))
    return blake2s(repr((list_name, entry.key, when)).encode(errors="replace"), digest_size=5).hexdigest()


def name(entry: Entry) -> str:
    is_coded = any(evidence.coded for evidence in entry.evidence) and not isinstance(entry, Drug)
    return (
        clinical_names.plain_name(entry.label, entry.concept)
        if is_coded
        else wording.sentence_case(entry.label)
    )


def link(list_name: str, entry: Entry, letters: int = 200) -> Markup:
    """In italics if a model read it from a note, and ticked if a person confirmed it."""
    attributes = {"class_": f"entry {entry.basis}", "title": " ".join([name(entry), *entry.flags])}
    if query_params.text("patient"):
        attributes["href"] = query_params.changed(view="summary", entry=entry_id(list_name, entry))
    return tag(
        "a",
        clinical_names.shortened(name(entry), letters),
        " ✓" if entry.basis is Basis.CONFIRMED else None,
        tag("b", " ⚠", class_="alert") if entry.flags else None,
        **attributes,
    )


def with_flags(list_name: str, entry: Entry) -> Markup:
    flags = (tag("p", flag, class_="alert") for flag in entry.flags)
    return Markup().join([link(list_name, entry), *([badge("Sensitive")] * entry.sensitive), *flags])


def day(time: datetime | None) -> str:
    return wording.day(time) if time and time != datetime.min else ""


def drug_status(drug: Drug) -> str:
    """As in "stopped 3 May 2024: GI bleed"."""
    status = DrugState(drug.status)
    words = [_DRUG_STATES.get(status, status.value)]
    if drug.since and status is not DrugState.INPATIENT:
        words.append("since " * (status in (DrugState.CURRENT, DrugState.UNCLEAR)) + days(drug.since))
    if drug.until and status is DrugState.CURRENT:
        words.append(f"until {day(drug.until - _TICK)}")
    return " ".join(words) + f": {drug.reason}" * bool(drug.reason)


def step(each: DrugStep) -> str:
    return " ".join(
        filter(None, [each.action, each.dose * (each.action not in ("stopped", "held"))])
    ) + f": {each.reason}" * bool(each.reason)


def when(entry: Problem | Due) -> str:
    return days(entry.when)


def days(interval: Interval | None) -> str:
    if interval and interval.end - interval.start < timedelta(days=1):
        return wording.day(interval.start)
    return wording.stretch(interval.start, interval.end) if interval else ""


def stay_time(stay: Stay) -> str:
    last = day(stay.end - _TICK) if stay.end else "an unknown end"
    return f"{day(stay.start)} to {last}" if stay.start else f"until {last}" if stay.end else "undated"
