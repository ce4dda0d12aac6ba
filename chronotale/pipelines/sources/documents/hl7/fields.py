"""HL7 v2's data types as fields of text, and what every record of a message shares."""

from dataclasses import dataclass

from chronotale.core.concepts.systems import LOCAL, URIS, system_named
from chronotale.pipelines.sources.documents.entries import Coding, Entry, Fields, best_coding, iso_time
from chronotale.pipelines.sources.documents.hl7.messages import Segment

# Table 0396, where it names a system otherwise than we do
_SYSTEMS = {
    "LN": "LOINC",
    "SNM": "SNOMED",
    "I9": "ICD9CM",
    "I9C": "ICD9CM",
    "I9CDX": "ICD9CM",
    "I9CP": "ICD9PROC",
    "I10": "ICD10CM",
    "I10C": "ICD10CM",
    "I10P": "ICD10PCS",
    "C4": "CPT",
    "RXN": "RXNORM",
}


@dataclass(frozen=True)
class Context:
    patient: str
    visit: str
    sent: str | None

    def entry(self, tally: str, segment: Segment, fields: Fields) -> Entry:
        return Entry(tally, segment.line, {"patient_id": self.patient, "changed": self.sent} | fields)

    def event(self, tally: str, segment: Segment, fields: Fields) -> Entry:
        return self.entry(tally, segment, {"encounter_id": self.visit, "known": self.sent} | fields)


def time_in(segment: Segment, *numbers: int) -> str | None:
    """The first of those fields that has one."""
    return iso_time(next(filter(None, map(segment, numbers)), None))


def coded(segment: Segment, number: int, words: str = "", system: str = "") -> Fields:
    """A CE or CWE, which has room for two codings and for the words that were coded."""
    codings = (
        Coding(_system(segment(number, at + 2) or system), segment(number, at), segment(number, at + 1))
        for at in (1, 4)
    )
    return best_coding(codings, segment(number, 9) or words)


def patient_id(segment: Segment, number: int) -> str:
    """Of a list of ids, the medical record number, else the first that is no social security number."""
    ids = zip(segment.repetitions(number), segment.repetitions(number, 5), strict=True)
    ranked = sorted(ids, key=lambda each: (not each[0], each[1] not in ("MR", "MRN"), each[1] == "SS"))
    return ranked[0][0]


def _system(name: str) -> str | None:
    system = _SYSTEMS.get(name.upper()) or system_named(name)
    return system if system in URIS else LOCAL if name else None
