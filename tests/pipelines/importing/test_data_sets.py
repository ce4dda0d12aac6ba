from datetime import datetime

import polars as pl
import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.records import Assertion, Code, DrugStatus, EncounterKind, EventKind
from chronotale.db.patients import record_counts
from chronotale.pipelines.sources import declared

MIMIC = {
    "hosp/patients.csv": "subject_id,gender,anchor_age,anchor_year,dod\n1,F,60,2150,\n",
    "hosp/admissions.csv": """subject_id,hadm_id,admittime,dischtime,hospital_expire_flag
1,10,2152-01-01 08:00:00,2152-01-09 12:00:00,0
1,20,2150-03-01 07:00:00,2150-03-05 16:00:00,0
""",
}
DIAGNOSES = "subject_id,hadm_id,seq_num,icd_code,icd_version\n"
LABS = """subject_id,hadm_id,itemid,charttime,storetime,value,valuenum,valueuom,comments
1,,5,2150-03-02 08:00:00,2150-03-02 10:30:00,4.1,4.1,mEq/L,
1,20,6,2150-03-03 08:00:00,,___,,,NEG
"""


def test_mimic_birth_is_a_year_and_stays_are_in_time_order(load_into_each):
    load_into_each(MIMIC)
    (history,) = load_into_each.histories
    assert history.patient.born == Moment.parse("2090")
    assert [stay.id for stay in history.encounters] == ["20", "10"]


def test_icd_codes_keep_their_zeros_and_their_version(load):
    rows = "1,20,1,0389,9\n1,20,2,389,9\n1,20,3,V30,9\n1,20,4,V30,10\n"
    load(MIMIC | {"hosp/diagnoses_icd.csv": DIAGNOSES + rows})
    codes = [(event.code.system, event.code.code) for event in load.events]
    assert codes == [("ICD9CM", "0389"), ("ICD9CM", "389"), ("ICD9CM", "V30"), ("ICD10CM", "V30")]
    assert load.events[0].code.description == "Unspecified septicemia"
    assert [event.principal for event in load.events] == [True, False, False, False]


def test_a_billing_code_is_known_at_discharge_even_when_it_comes_later(load_into_each):
    load_into_each(MIMIC)
    load_into_each({"diagnoses_icd.csv": DIAGNOSES + "1,20,1,Z8249,10\n"}, "later", source="export")
    (event,) = load_into_each.events
    assert (event.time.start, event.known) == (datetime(2150, 3, 1, 7), datetime(2150, 3, 5, 16))
    assert event.assertion is Assertion.SOMEONE_ELSE


def test_a_procedure_without_a_clock_is_known_as_its_day_ends(load):
    table = "subject_id,hadm_id,chartdate,icd_code,icd_version\n1,20,2150-03-02,3961,9\n"
    load(MIMIC | {"hosp/procedures_icd.csv": table})
    assert load.events[0].known == datetime(2150, 3, 2, 23, 59, 59)


def test_labs_are_drawn_then_known_and_need_no_stay_or_number(load):
    items = "itemid,label,fluid\n5,Potassium,Blood\n6,Protein,Urine\n"
    load(MIMIC | {"hosp/labevents.csv": LABS, "hosp/d_labitems.csv": items})
    potassium, protein = load.events
    assert (potassium.time.start.hour, potassium.known) == (8, datetime(2150, 3, 2, 10, 30))
    assert (potassium.value, potassium.unit, potassium.encounter_id) == (4.1, "mEq/L", None)
    assert (protein.code.description, protein.value, protein.text) == ("Protein (urine)", None, "NEG")


def test_mimic_emergency_charts_and_notes(load):
    modules = {
        "ed/edstays.csv": "subject_id,stay_id,intime,outtime\n1,7,2151-01-01 01:00,2151-01-01 05:00\n",
        "ed/diagnosis.csv": "subject_id,stay_id,icd_code,icd_version,icd_title\n1,7,R079,10,Pain\n",
        "ed/medrecon.csv": "subject_id,stay_id,charttime,name,ndc\n1,7,2151-01-01 02:00,aspirin,904404073\n",
        "ed/pyxis.csv": "subject_id,stay_id,charttime,name\n1,7,2151-01-01 03:00,Morphine\n",
        "icu/chartevents.csv": "subject_id,itemid,charttime,value,valuenum\n1,9,2152-01-02 03:00,80,80\n",
        "note/discharge.csv": 'note_id,subject_id,hadm_id,charttime,text\n1-DS,1,20,2150-03-05,"A\n""B"""\n',
    }
    load(MIMIC | modules)
    pain, aspirin, morphine, rate = load.events
    assert (pain.known, pain.encounter_id) == (datetime(2151, 1, 1, 5), "ed-7")
    assert (aspirin.code.code, aspirin.status) == ("00904404073", DrugStatus.UNKNOWN)
    assert (morphine.status, rate.value) == (DrugStatus.INPATIENT_ONLY, 80)
    assert record_counts(load.store)["notes"] == 1


def test_a_missing_column_is_named_and_nothing_is_stored(load):
    with pytest.raises(ChronotaleError, match=r"labevents\.csv has no column charttime"):
        load(MIMIC | {"hosp/labevents.csv": "subject_id,itemid\n1,5\n"})
    assert load.histories == []


def test_pic(load):
    tables = {
        "PATIENTS.csv": "ROW_ID,SUBJECT_ID,GENDER,DOB,DOD,EXPIRE_FLAG\n1,5,M,2098-11-09 18:30:00,,0\n",
        "ADMISSIONS.csv": "SUBJECT_ID,HADM_ID,ADMITTIME,DISCHTIME\n5,9,2098-11-10 08:00,2098-11-20 09:00\n",
        "DIAGNOSES_ICD.csv": "SUBJECT_ID,HADM_ID,SEQ_NUM,ICD10_CODE_CN\n5,9,1,J18.901\n",
        "EMR_SYMPTOMS.csv": "SUBJECT_ID,RECORDTIME,SYMPTOM_NAME,SYMPTOM_ATTRIBUTE\n5,2098-11-11,cough,-\n",
    }
    assert load(tables).formats == ["pic"]
    pneumonia, cough = load.events
    assert pneumonia.code == Code("ICD10", "J189", "Pneumonia, unspecified organism")
    assert cough.assertion is Assertion.NEGATED


OMOP = {
    "PERSON.csv": "person_id,gender_concept_id,year_of_birth,month_of_birth\n1,8532,1950,6\n",
    "CONDITION_OCCURRENCE.csv": """\
person_id,condition_concept_id,condition_start_date,condition_end_date,condition_source_value
1,11,2020-01-01,292278994-08-17,x
1,12,2020-01-02,,y
1,0,2020-01-03,,E11.9
""",
    "MEASUREMENT.csv": """\
person_id,measurement_concept_id,measurement_datetime,value_as_number,unit_concept_id,range_high
1,13,2021-05-04 09:30:00+00:00,7.5,14,6
""",
}
CONCEPTS = """concept_id\tconcept_name\tvocabulary_id\tconcept_code
0\tNo matching concept\tNone\tNo matching concept
11\t"Wet lung\tSNOMED\t111
12\t5" wound\tSNOMED\t222
13\tHbA1c\tLOINC\t4548-4
14\tpercent\tUCUM\t%
"""


@pytest.mark.parametrize("small", [10**7, 0])
def test_omop_with_its_vocabulary(load, monkeypatch, small):
    monkeypatch.setattr(declared, "_SMALL_LOOKUP_BYTES", small)
    report = load(OMOP | {"CONCEPT.csv": CONCEPTS})
    lung, wound, diabetes, sugar = load.events
    assert (lung.code, lung.end) == (Code("SNOMED", "111", '"Wet lung'), None)
    assert wound.code.description == '5" wound'
    assert (diabetes.code.system, diabetes.code.code) == ("ICD10CM", "E119")
    assert (str(sugar.time), sugar.value, sugar.unit, sugar.high) == ("2021-05-04T09:30:00", 7.5, "%", 6)
    assert "end is no date" in report.cautions()[0]
    assert str(load.histories[0].patient.born) == "1950-06"


def test_omop_without_a_vocabulary(load):
    load(OMOP)
    assert [event.code.code for event in load.events] == ["x", "y", "E119", "13"]


def test_omop_as_a_data_frame_saves_its_ids(load):
    load({"person.csv": "person_id,gender_concept_id,year_of_birth\n1.0,8532.0,1950\n"})
    assert [(each.patient.id, each.patient.sex) for each in load.histories] == [("1", "female")]


def test_meds(load):
    day = datetime(2020, 1, 1)
    rows = [
        (1, None, "GENDER//F", None),
        (1, datetime(1950, 2, 3), "MEDS_BIRTH", None),
        (1, day, "ICD10//J45.9", None),
        (1, day.replace(hour=9), "LAB//pH", 7.4),
        (None, day, "LAB//pH", 7.0),
    ]
    schema = {"subject_id": pl.Int64, "time": pl.Datetime, "code": pl.String, "numeric_value": pl.Float32}
    folder = load.write({"metadata/dataset.json": {"dataset_name": "trial"}})
    pl.DataFrame(rows, schema, orient="row").write_parquet(folder / "data/0.parquet", mkdir=True)
    report = load(folder)
    asthma, acidity = load.events
    assert (report.source, report.rejected["data"]) == ("trial", 1)
    assert str(load.histories[0].patient.born) == "1950-02-03"
    assert (asthma.code.system, asthma.code.code, asthma.known) == ("ICD10", "J459", day)
    assert (acidity.kind, acidity.value) == (EventKind.TEST, 7.4)


@pytest.mark.parametrize(
    ("folder", "patients", "encounters", "notes"),
    [
        ("ehr/mimic-iv-demo", 100, 275, 0),
        ("ehr/mimic-iv-demo-omop", 100, 852, 0),
        ("ehr/synthea-csv", 27, 604, 0),
        ("ehr/fhir-bulk", 13, 1215, 1215),
        ("ehr/fhir-bundles", 5, 37, 0),
        ("text/mtsamples.jsonl", 147, 0, 147),
    ],
)
def test_public_sets_load_whole_and_only_once(load, data, folder, patients, encounters, notes):
    assert not load(data / folder).rejected
    counts = record_counts(load.store)
    assert (counts["patients"], counts["encounters"], counts["notes"]) == (patients, encounters, notes)
    again = load(data / folder)
    assert all(again.repeated[table] == read for table, read in again.read.items())
    assert record_counts(load.store) == counts


def test_synthea_is_synthetic_and_keeps_allergies_and_stays(load, data):
    load(data / "ehr/synthea-csv")
    assert all(history.patient.synthetic and history.patient.name for history in load.histories)
    assert sum(event.assertion is Assertion.ALLERGY for event in load.events) >= 40
    assert EncounterKind.INPATIENT in {stay.kind for each in load.histories for stay in each.encounters}


def test_an_export_that_went_through_a_spreadsheet(load):
    table = "person_id,measurement_concept_id,measurement_date,measurement_datetime,"
    table += "operator_concept_id,value_as_number\n"
    load({"measurement.csv": table + "1,13,03/04/2021,NULL,4171756,0.01\n1,13,25/04/2021,NULL,NULL,2\n"})
    assert [(str(e.time), e.value, e.text) for e in load.events] == [
        ("2021-04-03", None, "<0.01"),
        ("2021-04-25", 2, None),
    ]
