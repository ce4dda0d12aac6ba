"""Records as MEDS rows, and back.

A row's `time` is when its fact became known, so that a model trained on these files sees nothing early.
Further columns keep all that MEDS has no place for, and from those `import` makes the same records again.
"""

from collections.abc import Collection

import polars as pl

from chronotale.core.intervals import Precision
from chronotale.core.records import Assertion, EncounterKind, Sex
from chronotale.db.loading.batches import RecordBatch

_RECORD = "chronotale_record"
_TIME = pl.Datetime("us")


def _typed(names: str, kind: pl.DataType) -> dict[str, pl.DataType]:
    return dict.fromkeys(names.split(), kind)


STANDARD = {"time": _TIME, "code": pl.String(), "numeric_value": pl.Float32(), "text_value": pl.String()}
EXTENSIONS = (
    _typed(f"{_RECORD} patient_id encounter_id part_of kind assertion status reason", pl.String())
    | _typed("system source_code description unit group_system group_code group_description", pl.String())
    | _typed("happened end followed_until", _TIME)
    | _typed("happened_precision end_precision", pl.String())
    | _typed("value low high", pl.Float64())
    | _typed("billing principal ended_in_death synthetic", pl.Boolean())
)

_BIRTH, _DEATH = "MEDS_BIRTH", "MEDS_DEATH"
_SEXES = {Sex.FEMALE.value: "GENDER//F", Sex.MALE.value: "GENDER//M", Sex.OTHER.value: "GENDER//OTHER"}
# The first three are named as in MIMIC-IV's MEDS, for which many tasks are written.
STAYS = {
    EncounterKind.INPATIENT.value: ("HOSPITAL_ADMISSION", "HOSPITAL_DISCHARGE"),
    EncounterKind.INTENSIVE_CARE.value: ("ICU_ADMISSION", "ICU_DISCHARGE"),
    EncounterKind.EMERGENCY.value: ("ED_REGISTRATION", "ED_OUT"),
    EncounterKind.OUTPATIENT.value: ("OUTPATIENT_START", "OUTPATIENT_END"),
    EncounterKind.OTHER.value: ("ENCOUNTER_START", "ENCOUNTER_END"),
}
_COARSE = {Precision.YEAR.value: "1y", Precision.MONTH.value: "1mo", Precision.DAY.value: "1d"}


def rows_of(batch: RecordBatch) -> pl.DataFrame:
    """Without `subject_id`, and unsorted."""
    parts = [*_patient_rows(batch.patients), *_encounter_rows(batch.encounters), _event_rows(batch.events)]
    schema = {**STANDARD, **EXTENSIONS}
    return pl.concat(
        part.select(
            (pl.col(name) if name in part.columns else pl.lit(None)).cast(kind).alias(name)
            for name, kind in schema.items()
        )
        for part in parts
    )


def is_ours(columns: Collection[str]) -> bool:
    """An earlier release wrote no `reason`."""
    return {*STANDARD, *EXTENSIONS} - {"reason"} <= set(columns)


def batch_of(rows: pl.DataFrame) -> RecordBatch:
    """One record for each row, so a patient or a stay comes in parts."""
    patients, stays, events = (
        rows.filter(pl.col(_RECORD) == record) for record in ("patient", "encounter", "event")
    )
    code = pl.col("code")
    return RecordBatch.of(
        patients=patients.with_columns(
            *(pl.when(code == _BIRTH).then(part) for part in _moment("happened", "born")),
            *(pl.when(code == _DEATH).then(part) for part in _moment("happened", "died")),
            sex=code.replace_strict(list(_SEXES.values()), list(_SEXES), default=None),
        ),
        encounters=stays.with_columns(*_moment("happened", "start"), id="encounter_id"),
        events=events.with_columns(
            *_moment("happened", "time"),
            known="time",
            lifelong=pl.col("time").is_null(),
            code="source_code",
            text="text_value",
        ),
    )


def _patient_rows(patients: pl.DataFrame) -> list[pl.DataFrame]:
    patients = patients.with_columns(pl.lit("patient").alias(_RECORD))
    sex = pl.col("sex").cast(pl.String).replace_strict(_SEXES, default="GENDER//UNKNOWN")
    return [
        patients.with_columns(code=sex),
        *(
            patients.drop_nulls(name).select(
                _RECORD, "patient_id", *_moment(name, "happened"), time=time, code=pl.lit(code)
            )
            for name, time, code in (("born", pl.col("born"), _BIRTH), ("died", _known("died"), _DEATH))
        ),
    ]


def _encounter_rows(stays: pl.DataFrame) -> list[pl.DataFrame]:
    stays = stays.with_columns(
        pl.lit("encounter").alias(_RECORD), *_moment("start", "happened"), encounter_id="id"
    )
    starting, ending = (
        pl.col("kind").cast(pl.String).replace_strict({kind: pair[side] for kind, pair in STAYS.items()})
        for side in (0, 1)
    )
    return [
        stays.drop("end", "end_precision")
        .with_columns(time=_known("start"), code=starting)
        .with_columns(ended_in_death=pl.when(stays["end"].is_null()).then("ended_in_death")),
        stays.drop_nulls("end").with_columns(
            time=pl.max_horizontal(_known("start"), _known("end")), code=ending
        ),
    ]


def _event_rows(events: pl.DataFrame) -> pl.DataFrame:
    """What is ruled out, planned or an allergy has a code of its own, so no model takes it for a fact."""
    assertion = pl.col("assertion").cast(pl.String)
    prefix = pl.when(assertion != Assertion.PRESENT.value).then(assertion.str.to_uppercase())
    return events.with_columns(
        pl.lit("event").alias(_RECORD),
        *_moment("time", "happened"),
        time="known",
        code=pl.concat_str(prefix, "system", "code", separator="//", ignore_nulls=True),
        source_code="code",
        numeric_value="value",
        text_value="text",
    )


def _moment(name: str, new_name: str) -> list[pl.Expr]:
    return [pl.col(name + part).alias(new_name + part) for part in ("", "_precision")]


def _known(name: str) -> pl.Expr:
    """As `Moment.known`: at its clock time, else as its day, month or year ends."""
    length = pl.col(f"{name}_precision").cast(pl.String).replace_strict(_COARSE, default="1s")
    return pl.col(name).dt.offset_by(length) - pl.duration(seconds=1)
