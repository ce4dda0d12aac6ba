"""The OMOP Common Data Model, 5.3 and 5.4, with or without its vocabulary."""

import polars as pl
from polars import col, lit

from chronotale.core.concepts.systems import URIS, systems_named
from chronotale.core.records import Assertion, DrugStatus, EncounterKind, EventKind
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
_NO = ["4188540", "45878245"]  # as an answer, in SNOMED CT and in LOINC
_RESOLVED = "32906"
# A preliminary diagnosis, in versions 5.4 and 5.3, and one that a procedure is to confirm.
_UNCONFIRMED = ["32899", "4033240", "32892"]
_STATUS_WORDS = {
    Assertion.NEGATED: r"(?i)ruled[ -]out|refuted|excluded",
    Assertion.POSSIBLE: r"(?i)rule[ -]out|^r/o|prelim|provisional|suspected|differential|unconfirmed",
    Assertion.HISTORICAL: r"(?i)resolved|inactive|history",
}
_IN_ERROR = r"(?i)in[ -]error|deleted|retracted"
_ADMINISTERED = ["32818", "38000179", "38000180"]  # type concepts
# Observations that say something of the concept in their value: by their own concept, and by its name.
_ABOUT_THE_VALUE = {
    Assertion.SOMEONE_ELSE: (
        "4167217 4210989",
        r"family history( of (clinical finding|disorder|procedure)| with explicit context)",
    ),
    Assertion.HISTORICAL: (
        "4214956 1340204 4215685",
        r"(past )?history of (event|procedure|clinical finding.*)",
    ),
    Assertion.ALLERGY: (
        "439224 4169307 4188027",
        r"(allergy|intolerance|propensity to adverse reactions?)( to (drug|food|substance))?"
        r"|(drug|food) allergy",
    ),
}
_DOMAINS = {"Condition": "problem", "Drug": "medication", "Procedure": "procedure"}


def _time(prefix: str) -> pl.Expr:
    return pl.coalesce(f"{prefix}_datetime", f"{prefix}_date")


def _part_of_birth(part: str) -> pl.Expr:
    return col(f"{part}_of_birth").str.strip_suffix(".0").str.zfill(2).replace("00", None)


def _concept(column: str, name: str) -> Join:
    parts = {
        f"{name}_name": "concept_name",
        f"{name}_system": "vocabulary_id",
        f"{name}_code": "concept_code",
        f"{name}_domain": "domain_id",
    }
    return Join("concept", {column: "concept_id"}, parts)


def _of(name: str, column: str, part: str) -> pl.Expr:
    """Concept 0 is "No matching concept", which says nothing."""
    return pl.when(col(column).str.contains("[1-9]")).then(f"{name}_{part}")


def _said_of_the_value() -> pl.Expr:
    name = _of("standard", "observation_concept_id", "name").fill_null(col("observation_source_value"))
    return pl.coalesce(
        pl.when(
            col("observation_concept_id").is_in(ids.split()) | name.str.contains(f"(?i)^({names})$")
        ).then(lit(assertion.value))
        for assertion, (ids, names) in _ABOUT_THE_VALUE.items()
    )


def _named_by_its_value(named: dict[str, pl.Expr], has_own_code: pl.Expr) -> dict[str, pl.Expr]:
    """A row for "Allergy to drug" is about the drug in its value, unless the site's own code says which."""
    answer = {
        part: _of("answer", "value_as_concept_id", part) for part in ("name", "system", "code", "domain")
    }
    written = pl.coalesce("value_as_string", "value_source_value", "observation_source_value")
    unlisted = pl.when(col("value_as_concept_id").str.contains("[1-9]")).then("value_as_concept_id")
    theirs = {
        "kind": answer["domain"].replace_strict(_DOMAINS, default=EventKind.OTHER.value),
        "system": pl.coalesce(systems_named(answer["system"]), pl.when(written.is_null()).then(lit("OMOP"))),
        "code": pl.coalesce(answer["code"], written, unlisted),
        "description": pl.coalesce(
            answer["name"], pl.when(written.is_null()).then("OMOP concept " + unlisted)
        ),
        "value": pl.when(answer["code"].is_not_null() & (col("value_as_string") != answer["name"])).then(
            "value_as_string"
        ),
    }
    is_specific = has_own_code & (col("observation_source_concept_id") != col("observation_concept_id"))
    is_about_it = _said_of_the_value().is_not_null() & theirs["code"].is_not_null() & ~is_specific
    ours = named | {"value": _RESULT["value"]}
    return {name: pl.when(is_about_it).then(theirs[name]).otherwise(ours[name]) for name in ours}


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

    named = {
        "kind": lit(kind.value),
        "system": systems_named(best("system", pl.when(col(written).is_null()).then(lit("OMOP")))),
        "code": best(
            "code", pl.coalesce(written, pl.when(col(standard).str.contains("[1-9]")).then(standard))
        ),
        "description": best("name", lit(None)),
    }
    if table == "observation":
        named = _named_by_its_value(named, own_is_known)
    record = Records(
        "events",
        patient_id="person_id",
        encounter_id="visit_occurrence_id",
        id=lit(f"{table}/") + col(f"{table}_id"),
        counter=True,  # many sites number the rows anew each time that they build their tables
        time=_time(time),
        **fields | named,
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
_IS_DENIED = _of("standard", "observation_concept_id", "name").str.contains(
    r"(?i)allerg|history of|^h/o|^fh:"
) & (col("value_as_concept_id").is_in(_NO) | _RESULT["value"].str.contains("(?i)^(no|false|absent)$"))
_CONDITION_IS_BILLED = col("condition_type_concept_id").is_in(_BILLED)
_STATUS_IN_WORDS = words("condition_status_source_value", "stop_reason")
_CONDITION_END = pl.when(~_CONDITION_IS_BILLED.fill_null(False)).then(_time("condition_end"))
_CONDITION_ASSERTION = pl.coalesce(
    pl.when(_STATUS_IN_WORDS.str.contains(_STATUS_WORDS[Assertion.NEGATED])).then(
        lit(Assertion.NEGATED.value)
    ),
    pl.when(
        col("condition_status_concept_id").is_in(_UNCONFIRMED)
        | _STATUS_IN_WORDS.str.contains(_STATUS_WORDS[Assertion.POSSIBLE])
    ).then(lit(Assertion.POSSIBLE.value)),
    pl.when(
        (col("condition_status_concept_id") == _RESOLVED)
        | _STATUS_IN_WORDS.str.contains(_STATUS_WORDS[Assertion.HISTORICAL]),
        _CONDITION_END.is_null(),
    ).then(lit(Assertion.HISTORICAL.value)),
)
_FILLS = col("refills").cast(pl.Float64, strict=False).fill_null(0).clip(0) + 1
_SUPPLY = (col("days_supply").cast(pl.Float64, strict=False) * _FILLS).cast(pl.Int64, strict=False)
_LAST_DAY_OF_SUPPLY = pl.when(_SUPPLY.is_between(1, 10_000)).then(
    col("drug_exposure_start_date").str.head(10).str.to_date("%Y-%m-%d", strict=False)
    + pl.duration(days=_SUPPLY.clip(1, 10_000) - 1)
)
_RAN_OUT = col("stop_reason").str.contains("(?i)complete")
_DRUG_STATUS = (
    pl.when(col("drug_type_concept_id").is_in(_ADMINISTERED))
    .then(lit(DrugStatus.INPATIENT_ONLY.value))
    .when(~_RAN_OUT)
    .then(lit(DrugStatus.STOPPED.value))
    .when(_RAN_OUT | _LAST_DAY_OF_SUPPLY.is_not_null())
    .then(lit(DrugStatus.COMPLETED.value))
)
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
                    mrn="person_source_value",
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
            end=_CONDITION_END,
            assertion=_CONDITION_ASSERTION,
            withdrawn=_STATUS_IN_WORDS.str.contains(_IN_ERROR),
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
            end=pl.coalesce(
                _time("drug_exposure_end"), "verbatim_end_date", _LAST_DAY_OF_SUPPLY.cast(pl.String)
            ),
            status=_DRUG_STATUS,
            reason=pl.when(~_RAN_OUT).then("stop_reason"),
            withdrawn=col("stop_reason").str.contains(_IN_ERROR),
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
            assertion=pl.when(_IS_DENIED).then(lit(Assertion.NEGATED.value)).otherwise(_said_of_the_value()),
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
