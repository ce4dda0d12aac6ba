"""Synthea's CSV export."""

import polars as pl
from polars import col, lit

from chronotale.core.concepts.systems import URIS, systems_named
from chronotale.core.records import Assertion, DrugStatus, EncounterKind, EventKind
from chronotale.pipelines.sources.declared import Declaration, Records, TableSpec, words

_VISITS = {
    "inpatient": EncounterKind.INPATIENT.value,
    "emergency": EncounterKind.EMERGENCY.value,
} | dict.fromkeys(
    ["ambulatory", "outpatient", "wellness", "urgentcare", "virtual"], EncounterKind.OUTPATIENT.value
)


def _events(table: str, kind: EventKind, system: str, /, **fields: pl.Expr | str | bool) -> TableSpec:
    named = systems_named(col("system"))
    usual: dict[str, pl.Expr | str | bool] = {
        "patient_id": "patient",
        "encounter_id": "encounter",
        "system": pl.when(named.is_in(list(URIS))).then(named).otherwise(lit(system)),
        "code": "code",
        "description": col("description").str.replace_all(" +", " "),
        "time": pl.coalesce("start", "date"),
        "end": "stop",
    }
    needs = f"patient encounter {fields.get('code', 'code description')}"
    return TableSpec(table, needs, [Records("events", kind=kind, **usual | fields)])


SYNTHEA = Declaration(
    [
        TableSpec(
            "patients",
            "id birthdate deathdate first last",
            [
                Records(
                    "patients",
                    patient_id="id",
                    name=words("first", "last"),
                    sex="gender",
                    born="birthdate",
                    died="deathdate",
                )
            ],
        ),
        TableSpec(
            "encounters",
            "id start patient encounterclass",
            [
                Records(
                    "encounters",
                    patient_id="patient",
                    id="id",
                    kind=col("encounterclass").replace_strict(_VISITS, default=EncounterKind.OTHER.value),
                    start="start",
                    end="stop",
                    description=words("description", "reasondescription", between=": "),
                )
            ],
        ),
        _events("conditions", EventKind.PROBLEM, "SNOMED"),
        _events("procedures", EventKind.PROCEDURE, "SNOMED"),
        _events("immunizations", EventKind.PROCEDURE, "CVX"),
        _events("observations", EventKind.TEST, "LOINC", value="value", unit="units"),
        _events("careplans", EventKind.OTHER, "SNOMED"),
        _events("devices", EventKind.OTHER, "SNOMED"),
        _events(
            "imaging_studies",
            EventKind.TEST,
            "DICOM",
            code="modality_code",
            description="modality_description",
            text="bodysite_description",
        ),
        _events(
            "allergies",
            EventKind.PROBLEM,
            "SNOMED",
            assertion=Assertion.ALLERGY,
            text=words("description1", "description2", between=", "),
        ),
        # The simulation writes every stop, so an order without one still runs.
        _events(
            "medications",
            EventKind.MEDICATION,
            "RXNORM",
            status=pl.when(col("stop").is_null())
            .then(lit(DrugStatus.ACTIVE.value))
            .otherwise(lit(DrugStatus.STOPPED.value)),
        ),
    ],
    synthetic=True,
)
