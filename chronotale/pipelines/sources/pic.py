"""PIC, the Paediatric Intensive Care database, from its published schema."""

import polars as pl
from polars import col, lit

from chronotale.core.records import Assertion, DrugStatus, EncounterKind, EventKind
from chronotale.pipelines.sources.declared import Declaration, Join, Records, TableSpec, words
from chronotale.pipelines.sources.value_parsing import ColumnFormat

_ITEM = Join("d_items", {"itemid": "itemid"}, {"label": "label"})
_LAB_ITEM = Join("d_labitems", {"itemid": "itemid"}, {"label": "label"})
_DIAGNOSIS = Join(
    "d_icd_diagnoses", {"icd10_code_cn": "icd10_code_cn"}, {"icd10": "icd10_code", "title": "title"}
)
_DRUG = pl.coalesce("drug_name_en", "drug_name", "drug_name_generic")


def _event(kind: EventKind, system: str | pl.Expr, /, **fields: pl.Expr | str | bool) -> list[Records]:
    named = lit(system) if isinstance(system, str) else system
    return [
        Records("events", patient_id="subject_id", encounter_id="hadm_id", kind=kind, system=named, **fields)
    ]


def _measured(table: str, time: str, system: str = "PIC_ITEM", items: Join = _ITEM) -> TableSpec:
    value = pl.coalesce("valuenum", "value")
    fields = {
        "code": "itemid",
        "description": "label",
        "time": time,
        "known": "storetime",
        "unit": "valueuom",
    }
    return TableSpec(
        table, f"subject_id itemid {time}", _event(EventKind.TEST, system, **fields, value=value), [items]
    )


PIC = Declaration(
    [
        TableSpec(
            "patients",
            "subject_id dob expire_flag",
            [
                Records(
                    "patients",
                    patient_id="subject_id",
                    sex="gender",
                    born=col("dob").str.head(10),
                    died="dod",
                )
            ],
        ),
        TableSpec(
            "admissions",
            "subject_id hadm_id admittime dischtime",
            [
                Records(
                    "encounters",
                    patient_id="subject_id",
                    id="hadm_id",
                    kind=EncounterKind.INPATIENT,
                    start="admittime",
                    end="dischtime",
                    description=words(lit("Admission"), "admission_department", between=", "),
                    ended_in_death=col("hospital_expire_flag") == "1",
                )
            ],
        ),
        TableSpec(
            "icustays",
            "subject_id icustay_id intime",
            [
                Records(
                    "encounters",
                    patient_id="subject_id",
                    id="icu-" + col("icustay_id"),
                    part_of="hadm_id",
                    kind=EncounterKind.INTENSIVE_CARE,
                    start="intime",
                    end="outtime",
                    description="first_careunit",
                )
            ],
        ),
        TableSpec(
            "diagnoses_icd",
            "subject_id hadm_id icd10_code_cn",
            _event(
                EventKind.PROBLEM,
                "ICD10",
                # The Chinese edition adds digits to the WHO's code, and writes x where that has none.
                code=pl.coalesce(
                    "icd10", col("icd10_code_cn").str.extract(r"^([A-Z]\d\d(?:\.\d)?)"), "icd10_code_cn"
                ),
                description="title",
                billing=True,
                principal=col("seq_num") == "1",
            ),
            [_DIAGNOSIS],
        ),
        TableSpec(
            "prescriptions",
            "subject_id startdate",
            _event(
                EventKind.MEDICATION,
                "PIC_DRUG",
                code=_DRUG,
                description=_DRUG,
                time="startdate",
                end="enddate",
                text=words("dose_val_rx", "dose_unit_rx"),
                status=DrugStatus.INPATIENT_ONLY,
            ),
        ),
        _measured("labevents", "charttime", "PIC_LAB", _LAB_ITEM),
        _measured("chartevents", "charttime"),
        _measured("outputevents", "charttime"),
        _measured("surgery_vital_signs", "monitortime"),
        TableSpec(
            "microbiologyevents",
            "subject_id spec_itemid charttime",
            _event(
                EventKind.TEST,
                "PIC_MICRO",
                code="spec_itemid",
                description="spec_type_desc",
                time="charttime",
                text=words("org_name", words("ab_name", "interpretation"), between=": "),
            ),
        ),
        TableSpec(
            "or_exam_reports",
            "subject_id exam_item_name",
            _event(
                EventKind.TEST,
                "PIC_EXAM",
                code="exam_item_name",
                description="exam_item_name",
                time=pl.coalesce("examtime", "reporttime"),
                known="reporttime",
                text="exam_part_name",
            ),
        ),
        TableSpec(
            "emr_symptoms",
            "subject_id recordtime symptom_name",
            _event(
                EventKind.PROBLEM,
                "PIC_SYMPTOM",
                code="symptom_name",
                description="symptom_name",
                time="recordtime",
                assertion=pl.when(col("symptom_attribute").str.contains(r"(?i)^\s*(-|neg|absent)")).then(
                    lit(Assertion.NEGATED.value)
                ),
            ),
        ),
    ],
    ColumnFormat(midnight_is_day=True),
)
