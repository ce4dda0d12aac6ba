"""The formats' names, apart from their code so that the commands' help loads none of it."""

from enum import StrEnum


class Format(StrEnum):
    JSONL = "jsonl"
    TIMEML = "timeml"
    I2B2 = "i2b2"
    SCATE = "scate"  # Anafora XML with SCATE's entities
    ANAFORA = "anafora"  # Anafora XML with THYME's times and events
    BRAT = "brat"


class TimelineFormat(StrEnum):
    CSV = "csv"
    JSON = "json"
    FHIR = "fhir"


class SourceFormat(StrEnum):
    MIMIC = "mimic"
    PIC = "pic"
    OMOP = "omop"
    FHIR = "fhir"
    MEDS = "meds"
    SYNTHEA = "synthea"
    TABLE = "table"
    NOTES = "notes"
    HL7 = "hl7"
    CDA = "cda"
    DOCUMENTS = "documents"
