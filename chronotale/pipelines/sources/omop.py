"""The OMOP Common Data Model, 5.3 and 5.4, with or without its vocabulary."""

import polars as pl
from polars import col, lit

from chronotale.core.concepts.systems import URIS, systems_named
from chronotale.core.records import Assertion, EncounterKind, EventKind
from chronotale.pipelines.sources.declared import Declaration, Join, Records, TableSpec, words
from chronotale.pipelines.sources.value_parsing import ColumnFormat

_SEXES = {"8507": "male", "8532": "female", "8521": "other"}
_VISITS = {
    concept: kind.value
    for kind, concepts in {
        EncounterKind.INPATIENT: "9201 262 8717 8971 581379 581385",
        EncounterKind.INTENSIVE_CARE: "32037",
        EncounterKind.EMERGENCY: "9203 8870",
        EncounterKind.OUTPATIENT: "9202 8756 8883 5083 581476 581477 38004207",
    }.items()
    for concept in concepts.split()
}
# Type concepts: claims, and the billing records of an EHR.
_BILLED = ["32810", "32821", "32852", "32853", "32854", "32855", "32859", "32860", "32861", "32871", "32873"]
_OPERATORS = {"4171756": "<", "4171754": "<=", "4172704": ">", "4171755": ">="}
_PRINCIPAL = ["32902", "32903"]
# Observations that say something of the concept in their value.
_ABOUT_THE_VALUE = {
    "4167217": Assertion.SOMEONE_ELSE.value,
    "4210989": Assertion.SOMEONE_ELSE.value,
    "4214956": Assertion.HISTORICAL.value,
    "1340204": Assertion.HISTORICAL.value,
    "439224": Assertion.ALLERGY.value,
}


def _time(prefix: str) -> pl.Expr:
    return pl.coalesce(f"{prefix}_datetime", f"{prefix}_date")


def _part_of_birth(part: str) -> pl.Expr:
    return col(f"{part}_of_birth").str.strip_suffix(".0").str.zfill(2).replace("00", None)


def _concept(column: str, name: str) -> Join:
    parts = {
        f"{name}_name": "concept_name",
        f"{name}_system": "vocabulary_id",
        f"{name}_code": "concept_code",
    }
    return Join("concept", {column: "concept_id"}, parts)


def _of(name: str, column: str, part: str) -> pl.Expr:
    """Concept 0 is "No matching concept", which says nothing."""
    return pl.when(col(column).str.contains("[1-9]")).then(f"{name}_{part}")


def _clinical(
    table: str, prefix: str, kind: EventKind, time: str, /, **fields: pl.Expr | str | bool
) -> TableSpec:
    """The site's own code if its system is known, else the standard one, else the source's text."""
    standard, source, written = (
        f"{prefix}_concept_id",
        f"{prefix}_source_concept_id",
        f"{prefix}_source_value",
    )
    own = {part: _of("source", source, part) for part in ("name", "system", "code")}
    usual = {part: _of("standard", standard, part) for part in ("name", "system", "code")}
    own_is_known = systems_named(own["system"]).is_in(list(URIS)).fill_null(False)

    def best(part: str, unlisted: pl.Expr) -> pl.Expr:
        return pl.coalesce(pl.when(own_is_known).then(own[part]), usual[part], own[part], unlisted)

    record = Records(
        "events",
        patient_id="person_id",
        encounter_id="visit_occurrence_id",
        kind=kind,
        system=systems_named(best("system", pl.when(col(written).is_null()).then(lit("OMOP")))),
        code=best("code", pl.coalesce(written, pl.when(col(standard).str.contains("[1-9]")).then(standard))),
        description=best("name", lit(None)),
        time=_time(time),
        **fields,
    )
    joins = [_concept(standard, "standard"), _concept(source, "source")]
    if "value" in fields:
        joins += [_concept("unit_concept_id", "unit"), _concept("value_as_concept_id", "answer")]
    return TableSpec(table, f"person_id {standard}", [record], joins)


_ANSWER = _of("answer", "value_as_concept_id", "name")
_RESULT = {
    "value": pl.coalesce(
        col("operator_concept_id").replace_strict(_OPERATORS, default="") + col("value_as_number"),
        "value_as_string",
        _ANSWER,
        "value_source_value",
    ),
    "unit": pl.coalesce("unit_source_value", _of("unit", "unit_concept_id", "code")),
}
_CONDITION_IS_BILLED = col("condition_type_concept_id").is_in(_BILLED)
_VISIT_KIND = col("visit_concept_id").replace_strict(_VISITS, default=EncounterKind.OTHER.value)

OMOP = Declaration(
    [
        TableSpec(
            "person",
            "person_id year_of_birth",
            [
                Records(
                    "patients",
                    patient_id="person_id",
                    sex=col("gender_concept_id").replace_strict(_SEXES, default=col("gender_source_value")),
                    born=words(
                        col("year_of_birth").str.strip_suffix(".0"),
                        _part_of_birth("month"),
                        pl.when(_part_of_birth("month").is_not_null()).then(_part_of_birth("day")),
                        between="-",
                    ),
                )
            ],
        ),
        TableSpec(
            "death",
            "person_id death_date",
            [Records("patients", patient_id="person_id", died=_time("death"))],
        ),
        TableSpec(
            "observation_period",
            "person_id observation_period_end_date",
            [Records("patients", patient_id="person_id", followed_until="observation_period_end_date")],
        ),
        TableSpec(
            "visit_occurrence",
            "visit_occurrence_id person_id visit_concept_id",
            [
                Records(
                    "encounters",
                    patient_id="person_id",
                    id="visit_occurrence_id",
                    kind=_VISIT_KIND,
                    start=_time("visit_start"),
                    end=_time("visit_end"),
                    description=_of("visit", "visit_concept_id", "name"),
                    ended_in_death=pl.coalesce("discharged_to_concept_id", "discharge_to_concept_id")
                    == "4216643",
                )
            ],
            [_concept("visit_concept_id", "visit")],
        ),
        _clinical(
            "condition_occurrence",
            "condition",
            EventKind.PROBLEM,
            "condition_start",
            end=pl.when(~_CONDITION_IS_BILLED.fill_null(False)).then(_time("condition_end")),
            billing=_CONDITION_IS_BILLED,
            principal=col("condition_status_concept_id").is_in(_PRINCIPAL),
        ),
        _clinical(
            "procedure_occurrence", "procedure", EventKind.PROCEDURE, "procedure", end=_time("procedure_end")
        ),
        _clinical(
            "drug_exposure",
            "drug",
            EventKind.MEDICATION,
            "drug_exposure_start",
            end=_time("drug_exposure_end"),
            text=pl.coalesce("sig", "route_source_value"),
        ),
        _clinical(
            "device_exposure",
            "device",
            EventKind.OTHER,
            "device_exposure_start",
            end=_time("device_exposure_end"),
        ),
        _clinical(
            "measurement",
            "measurement",
            EventKind.TEST,
            "measurement",
            **_RESULT,
            low="range_low",
            high="range_high",
        ),
        _clinical(
            "observation",
            "observation",
            EventKind.OTHER,
            "observation",
            **_RESULT,
            billing=col("observation_type_concept_id").is_in(_BILLED),
            assertion=col("observation_concept_id").replace_strict(_ABOUT_THE_VALUE, default=None),
        ),
        TableSpec(
            "note",
            "note_id person_id note_text",
            [
                Records(
                    "notes",
                    patient_id="person_id",
                    id="note_id",
                    encounter_id="visit_occurrence_id",
                    title="note_title",
                    text="note_text",
                    note_time=_time("note"),
                )
            ],
        ),
    ],
    ColumnFormat(midnight_is_day=True),
    named_by=("cdm_source", "cdm_source_name"),
)
