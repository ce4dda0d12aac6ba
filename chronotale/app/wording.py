"""How the app words times, counts and types."""

from datetime import datetime, time, timedelta

from chronotale.core.intervals import Moment, Precision
from chronotale.core.mentions import TimeType
from chronotale.core.records import DrugStatus, Note, Patient
from chronotale.core.timeline import Basis, Item

TYPE_NAMES = {
    TimeType.DATE: "Date",
    TimeType.TIME: "Time",
    TimeType.DURATION: "Duration",
    TimeType.SET: "Frequency",
}


def words(value: str) -> str:
    """An enum's value as a label."""
    return value.replace("_", " ").capitalize()


def sentence_case(label: str) -> str:
    """Names such as "pH" and "eGFR" stay as they are."""
    return label if label[1:2].isupper() else label[:1].upper() + label[1:]


def grounds(item: Item) -> str:
    """What it rests on."""
    notes = len({source.note_id for source in item.sources})
    if item.basis is Basis.CODED:
        return "coded" + f", and in {counted(notes, 'note')}" * bool(notes)
    return f"read from {counted(notes, 'note')}" + ", and confirmed" * (item.basis is Basis.CONFIRMED)


def drug_status(item: Item) -> str:
    if item.status is DrugStatus.UNKNOWN:
        return f"{item.change}, by a note" if item.change and not item.coded else "status unknown"
    return (item.status or "").replace("_", " ")


def score(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def percent(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    if share > 0.99:
        return "over 99%"
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"


def day(instant: datetime) -> str:
    return f"{instant.day} {instant:%b %Y}"


def moment(value: Moment | None) -> str:
    """No more precisely than it is known."""
    if value is None:
        return ""
    if value.precision is Precision.YEAR:
        return str(value.start.year)
    if value.precision is Precision.MONTH:
        return f"{value.start:%b %Y}"
    return f"{day(value.start)} {value.start:%H:%M}" if value.has_clock else day(value.start)


def stretch(earliest: datetime | None, latest: datetime | None) -> str:
    """A half-open interval, either end of which may be unknown."""
    if earliest is None or latest is None:
        return f"after {day(earliest)}" if earliest else f"before {day(latest)}" if latest else "unplaced"
    for precision in Precision:
        whole = Moment.parse(str(Moment(earliest, precision)))
        if (whole.start, whole.end) == (earliest, latest):
            return moment(whole)
    if earliest.time() == latest.time() == time.min or latest - earliest > timedelta(days=3):
        return f"{day(earliest)} to {day(latest - timedelta(seconds=1))}"
    return " to ".join(moment(Moment(end, Precision.MINUTE)) for end in (earliest, latest))


def length(time: timedelta) -> str:
    unit, days = ("year", 365) if time.days > 700 else ("month", 30) if time.days > 56 else ("day", 1)
    return counted(round(time.days / days), unit) if time.days > 0 else "under a day"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def patient_name(patient: Patient) -> str:
    return patient.name or patient.id


def note_name(note: Note) -> str:
    return f"{moment(note.dates.note_time) or 'Undated'} · {note.title or note.id}"
