"""Times, codes and quantities as FHIR R4 writes them."""

from datetime import datetime, timedelta
from urllib.parse import quote

from dateutil.tz import tzlocal

from chronotale.core.concepts.systems import URIS
from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Code
from chronotale.core.timeline import Item, Timing
from chronotale.pipelines.common.json_types import Json

_BEFORE_THE_DOT = {"ICD9CM": 3, "ICD9PROC": 2, "ICD10CM": 3, "ICD10": 3}


def our_uri(*names: str) -> str:
    return ":".join(["urn:chronotale", *(quote(name, safe="") for name in names)])


def term(system: str, code: str) -> Json:
    """A coding in one of HL7's own code systems."""
    return {"system": f"http://terminology.hl7.org/CodeSystem/{system}", "code": code}


def concept(system: str, code: str | None) -> Json | None:
    return {"coding": [term(system, code)]} if code else None


def coding(code: Code) -> Json:
    text = " ".join(code.code.split())
    if position := _BEFORE_THE_DOT.get(code.system):
        position += code.system == "ICD9CM" and text.startswith("E")
        text = f"{text[:position]}.{text[position:]}".removesuffix(".")
    is_uri = code.system.startswith(("http://", "https://", "urn:")) and " " not in code.system
    system = URIS.get(code.system) or (code.system if is_uri else our_uri("system", code.system))
    return {"system": system, "code": text, "display": code.description}


def quantity(value: float | None, unit: str | None) -> Json | None:
    return None if value is None else {"value": value, "unit": unit}


def date(moment: Moment | None) -> str | None:
    return str(moment)[: len("YYYY-MM-DD")] if moment else None


def date_time(moment: Moment | None) -> str | None:
    """FHIR has no clock time without a zone. The record has none, so it gets this machine's."""
    if moment is None or not moment.has_clock:
        return date(moment)
    return instant(moment.start)


def instant(time: datetime | None) -> str | None:
    return time.replace(tzinfo=tzlocal()).isoformat(timespec="seconds") if time else None


def stated(item: Item) -> tuple[Moment | None, Moment | None]:
    """An item's start and end, where they are known as such and not only as bounds."""
    if item.conflict or item.timing not in (Timing.AT, Timing.LASTED):
        return None, None
    if item.stay:
        return item.stay.start, item.stay.end
    if len(item.coded) == 1 and item.coded[0].time:
        return item.coded[0].time, item.coded[0].end
    if item.timing is Timing.AT and item.earliest:
        fitting = (Moment(item.earliest, precision) for precision in Precision)
        return next((m for m in fitting if m.end == item.latest and Moment.parse(str(m)) == m), None), None
    return None, None


def period(item: Item) -> Json | None:
    """When it lasted, or within which it happened. FHIR's periods include their end."""
    if item.conflict or item.timing not in (Timing.AT, Timing.LASTED):
        return None
    start, end = stated(item)
    if not start:
        start, end = _edge(item.earliest, is_end=False), _edge(item.latest, is_end=True)
    elif item.timing is Timing.AT:
        end = start
    return {"start": date_time(start), "end": date_time(end)}


def when(item: Item, name: str) -> Json:
    """A choice element, such as effectiveDateTime or effectivePeriod."""
    start, _ = stated(item)
    if start and item.timing is Timing.AT:
        return {f"{name}DateTime": date_time(start)}
    return {f"{name}Period": period(item)}


def _edge(instant: datetime | None, *, is_end: bool) -> Moment | None:
    if instant is None:
        return None
    if instant.time() == datetime.min.time():
        return Moment(instant - timedelta(days=is_end), Precision.DAY)
    return Moment(instant - timedelta(seconds=is_end), Precision.SECOND)
