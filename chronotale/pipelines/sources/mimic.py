"""MIMIC-IV: its hosp, icu, ed and note modules."""

import polars as pl
from polars import col, lit

from chronotale.core.records import CODE_STATUS, DrugStatus, EncounterKind, EventKind
from chronotale.pipelines.sources.declared import Declaration, Join, Records, TableSpec, words

_ED_STAY = "ed-" + col("stay_id")
_ITEM = Join("d_items", {"itemid": "itemid"}, {"label": "label"})
_ITEM_RANGE = Join("d_items", {"itemid": "itemid"}, {"low": "lownormalvalue", "high": "highnormalvalue"})
_ITEM_CODE = {"system": lit("MIMIC_ITEM"), "code": col("itemid"), "description": col("label")}
_ICD = {"icd_code": "icd_code", "icd_version": "icd_version"}
_BEYOND_THE_SCALE = pl.when(col("value").str.contains(r"^\s*[<>]")).then("value")
_BLOOD_PRESSURE = col("result_name").str.starts_with("Blood Pressure") & col("result_value").str.contains("/")


def _event(kind: EventKind, where: pl.Expr | None = None, /, **fields: pl.Expr | str | bool) -> Records:
    return Records(
        "events", where, **{"patient_id": "subject_id", "encounter_id": "hadm_id"} | fields, kind=kind
    )


def _icd(nine: str, ten: str) -> pl.Expr:
    return pl.when(col("icd_version").cast(pl.Float64, strict=False) == 9).then(lit(nine)).otherwise(lit(ten))


def _drug(name: str) -> dict[str, pl.Expr]:
    """MIMIC writes 0 where a drug has no NDC."""
    has_ndc = col("ndc").str.contains("[1-9]")
    return {
        "system": pl.when(has_ndc).then(lit("NDC")).otherwise(lit("MIMIC_DRUG")),
        "code": pl.when(has_ndc).then(col("ndc").str.strip_suffix(".0").str.zfill(11)).otherwise(name),
        "description": col(name),
    }


def _said(column: str) -> pl.Expr:
    """MIMIC writes ___ where it took something out."""
    return pl.when(col(column).str.contains(r"[^_\s.]")).then(column)


def _day(column: str) -> pl.Expr:
    return col(column).str.strip_suffix(" 00:00:00")


def _outpatient_measure(position: int, part: str) -> Records:
    name = pl.when(_BLOOD_PRESSURE).then(lit(f"{part} ") + col("result_name")).otherwise("result_name")
    value = col("result_value")
    return _event(
        EventKind.TEST,
        _BLOOD_PRESSURE,
        system=lit("MIMIC_OMR"),
        code=name,
        description=name,
        time="chartdate",
        value=pl.when(_BLOOD_PRESSURE)
        .then(value.str.split("/").list.get(position, null_on_oob=True))
        .otherwise(value),
        unit=pl.when(_BLOOD_PRESSURE).then(lit("mmHg")),
    )


def _note(table: str, title: str, time: pl.Expr) -> TableSpec:
    fields = {"patient_id": "subject_id", "encounter_id": "hadm_id", "id": "note_id", "text": "text"}
    return TableSpec(
        table, "note_id subject_id text", [Records("notes", **fields, title=lit(title), note_time=time)]
    )


_PEOPLE_AND_STAYS = [
    TableSpec(
        "patients",
        "subject_id anchor_year anchor_age",
        [
            Records(
                "patients",
                patient_id="subject_id",
                sex="gender",
                born=(
                    col("anchor_year").cast(pl.Float64, strict=False)
                    - col("anchor_age").cast(pl.Float64, strict=False)
                )
                .cast(pl.Int64, strict=False)
                .cast(pl.String),
                died=_day("dod"),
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
                description=words(lit("Admission"), col("admission_type").str.to_lowercase(), between=", "),
                ended_in_death=(col("hospital_expire_flag") == "1") | col("deathtime").is_not_null(),
            ),
            # MIMIC looks for deaths until a year after the last discharge.
            Records(
                "patients",
                patient_id="subject_id",
                died="deathtime",
                followed_until=col("dischtime")
                .str.head(10)
                .str.to_date("%Y-%m-%d", strict=False)
                .dt.offset_by("1y")
                .cast(pl.String),
            ),
        ],
    ),
    *(
        TableSpec(
            table,
            "subject_id stay_id intime",
            [
                Records(
                    "encounters",
                    patient_id="subject_id",
                    id=prefix + col("stay_id"),
                    part_of="hadm_id",
                    kind=kind,
                    start="intime",
                    end="outtime",
                    description="first_careunit",
                )
            ],
        )
        for table, prefix, kind in (
            ("icustays", "icu-", EncounterKind.INTENSIVE_CARE),
            ("edstays", "ed-", EncounterKind.EMERGENCY),
        )
    ),
]

_HOSPITAL = [
    TableSpec(
        "diagnoses_icd",
        "subject_id hadm_id icd_code icd_version",
        [
            _event(
                EventKind.PROBLEM,
                system=_icd("ICD9CM", "ICD10CM"),
                code="icd_code",
                description="title",
                billing=True,
                principal=col("seq_num") == "1",
            )
        ],
        [Join("d_icd_diagnoses", _ICD, {"title": "long_title"})],
    ),
    TableSpec(
        "procedures_icd",
        "subject_id hadm_id icd_code icd_version",
        [
            _event(
                EventKind.PROCEDURE,
                system=_icd("ICD9PROC", "ICD10PCS"),
                code="icd_code",
                description="title",
                time=_day("chartdate"),
                billing=col("chartdate").is_null(),
            )
        ],
        [Join("d_icd_procedures", _ICD, {"title": "long_title"})],
    ),
    TableSpec(
        "hcpcsevents",
        "subject_id hcpcs_cd",
        [
            _event(
                EventKind.PROCEDURE,
                system=lit("HCPCS"),
                code="hcpcs_cd",
                description=pl.coalesce("title", "short_description"),
                time=_day("chartdate"),
                billing=col("chartdate").is_null(),
            )
        ],
        [Join("d_hcpcs", {"hcpcs_cd": "code"}, {"title": "long_description"})],
    ),
    TableSpec(
        "drgcodes",
        "subject_id hadm_id drg_code",
        [
            _event(
                EventKind.OTHER,
                system=words(lit("DRG"), "drg_type", between="_"),
                code="drg_code",
                description="description",
                billing=True,
            )
        ],
    ),
    TableSpec(
        "prescriptions",
        "subject_id starttime drug",
        [
            _event(
                EventKind.MEDICATION,
                **_drug("drug"),
                time="starttime",
                end="stoptime",
                text=words("dose_val_rx", "dose_unit_rx", "route"),
                status=DrugStatus.INPATIENT_ONLY,
            )
        ],
    ),
    TableSpec(
        "labevents",
        "subject_id itemid charttime",
        [
            _event(
                EventKind.TEST,
                id="labevents/" + col("labevent_id"),
                counter=True,  # each release numbers its rows anew
                system=lit("MIMIC_LAB"),
                code="itemid",
                description=words(
                    "label",
                    pl.when(col("fluid") != "Blood").then("(" + col("fluid").str.to_lowercase() + ")"),
                ),
                time="charttime",
                known="storetime",
                value=pl.coalesce(_BEYOND_THE_SCALE, "valuenum", _said("value")),
                text=pl.when(col("valuenum").is_null()).then(_said("comments")),
                unit="valueuom",
                low="ref_range_lower",
                high="ref_range_upper",
            )
        ],
        [Join("d_labitems", {"itemid": "itemid"}, {"label": "label", "fluid": "fluid"})],
    ),
    TableSpec(
        "microbiologyevents",
        "subject_id test_itemid chartdate",
        [
            _event(
                EventKind.TEST,
                system=lit("MIMIC_MICRO"),
                code="test_itemid",
                description=col("test_name").str.to_titlecase(),
                time=pl.coalesce("charttime", _day("chartdate")),
                known=pl.coalesce("storetime", _day("storedate")),
                text=words(
                    "spec_type_desc",
                    pl.coalesce("org_name", _said("comments")),
                    words("ab_name", "interpretation"),
                    between=": ",
                ),
            )
        ],
    ),
    TableSpec(
        "omr",
        "subject_id chartdate result_name result_value",
        [_outpatient_measure(0, "Systolic"), _outpatient_measure(1, "Diastolic")],
    ),
    TableSpec(
        "poe_detail",
        "subject_id poe_id field_name field_value",
        [
            _event(
                EventKind.OTHER,
                system=lit(CODE_STATUS),
                code=lit("code_status"),
                description=lit("Code status"),
                time="ordered",
                encounter_id="stay",
                text="field_value",
            )
        ],
        [Join("poe", {"poe_id": "poe_id"}, {"ordered": "ordertime", "stay": "hadm_id"})],
        only=col("field_name") == "Code status",
    ),
]

_CHARTED = {**_ITEM_CODE, "time": col("charttime"), "known": col("storetime"), "unit": col("valueuom")}
_RUNNING = {
    **_ITEM_CODE,
    "time": col("starttime"),
    "end": col("endtime"),
    "known": col("storetime"),
    "withdrawn": col("statusdescription") == "Rewritten",  # it was entered again, and this row never ran
}
_INTENSIVE_CARE = [
    TableSpec(
        "chartevents",
        "subject_id itemid charttime",
        [_event(EventKind.TEST, **_CHARTED, value=pl.coalesce("valuenum", "value"), low="low", high="high")],
        [_ITEM, _ITEM_RANGE],
    ),
    TableSpec(
        "outputevents",
        "subject_id itemid charttime",
        [_event(EventKind.TEST, **_CHARTED, value="value")],
        [_ITEM],
    ),
    TableSpec(
        "inputevents",
        "subject_id itemid starttime",
        [
            _event(
                EventKind.MEDICATION,
                **_RUNNING,
                text=words(
                    col("amount")
                    .cast(pl.Float64, strict=False)
                    .round_sig_figs(4)
                    .cast(pl.String)
                    .str.strip_suffix(".0"),
                    "amountuom",
                ),
                status=DrugStatus.INPATIENT_ONLY,
            )
        ],
        [_ITEM],
    ),
    TableSpec(
        "procedureevents", "subject_id itemid starttime", [_event(EventKind.PROCEDURE, **_RUNNING)], [_ITEM]
    ),
]

_EMERGENCY = [
    TableSpec(
        "diagnosis",
        "subject_id stay_id icd_code icd_version",
        [
            _event(
                EventKind.PROBLEM,
                encounter_id=_ED_STAY,
                system=_icd("ICD9CM", "ICD10CM"),
                code="icd_code",
                description="icd_title",
                billing=True,
                principal=col("seq_num") == "1",
            )
        ],
    ),
    *(
        TableSpec(
            table,
            "subject_id stay_id charttime name",
            [
                _event(
                    EventKind.MEDICATION,
                    **_drug("name"),
                    encounter_id=_ED_STAY,
                    time="charttime",
                    status=status,
                )
            ],
        )
        for table, status in (("medrecon", DrugStatus.UNKNOWN), ("pyxis", DrugStatus.INPATIENT_ONLY))
    ),
]

# A summary's charttime is only the day of discharge, and a report's is the time of the study.
_WRITTEN = pl.coalesce("storetime", _day("charttime"))
_NOTES = [_note("discharge", "Discharge summary", _WRITTEN), _note("radiology", "Radiology report", _WRITTEN)]

MIMIC = Declaration([*_PEOPLE_AND_STAYS, *_HOSPITAL, *_INTENSIVE_CARE, *_EMERGENCY, *_NOTES])
