import json
from dataclasses import replace
from datetime import datetime

import meds
import polars as pl
import pyarrow.parquet as pq
import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import Patient
from chronotale.db.loading import load_records
from chronotale.db.patients import all_patients, histories
from chronotale.db.store import Store
from chronotale.pipelines.export import cohort
from chronotale.pipelines.export.cohort import export_cohort


@pytest.fixture(scope="module")
def folder(ward, tmp_path_factory):
    out = tmp_path_factory.mktemp("meds")
    assert export_cohort(ward, out) == len(all_patients(ward))
    return out


def nameless_histories(store):
    found = histories(store, all_patients(store))
    return {h.patient.id: replace(h, patient=replace(h.patient, name=None)) for h in found}


def test_the_meds_package_validates_it(folder):
    codes = pq.read_table(folder / meds.code_metadata_filepath)
    meds.CodeMetadataSchema.validate(codes)
    meds.SubjectSplitSchema.validate(pq.read_table(folder / meds.subject_splits_filepath))
    meds.DatasetMetadataSchema.validate(json.loads((folder / meds.dataset_metadata_filepath).read_text()))
    shards = [pq.read_table(file) for file in folder.glob("data/*/*.parquet")]
    assert shards
    for shard in shards:
        meds.DataSchema.validate(shard)
        assert set(shard["code"].to_pylist()) <= set(codes["code"].to_pylist())


def test_a_row_stands_where_its_fact_became_known(folder):
    rows = pl.read_parquet(folder / "data/*/*.parquet").filter(subject_id=7)
    assert rows.select("time", "code").rows() == [
        (None, "GENDER//F"),
        (None, "ALLERGY//RXNORM//7980"),
        (datetime(1950, 1, 1), "MEDS_BIRTH"),
        (datetime(2017, 6, 30, 23, 59, 59), "NEGATED//ICD10CM//I10"),
        (datetime(2024, 3, 1, 8), "HOSPITAL_ADMISSION"),
        (datetime(2024, 3, 1, 9), "RXNORM//11124"),
        (datetime(2024, 3, 2, 10, 30), "LOINC//1925-7"),
        (datetime(2024, 3, 2, 23, 59, 59), "ICU_ADMISSION"),
        (datetime(2024, 3, 3, 23, 59, 59), "lab 2//x"),
        (datetime(2024, 3, 5, 23, 59, 59), "HOSPITAL_DISCHARGE"),
        (datetime(2024, 3, 5, 23, 59, 59), "ICD9CM//0389"),
        (datetime(2024, 6, 1, 23, 59, 59), "MEDS_DEATH"),
    ]


@pytest.mark.slow
def test_import_reads_back_all_but_the_names(ward, folder, in_process, tmp_path):
    assert in_process("import", folder).returncode == 0
    with Store.open(tmp_path / "chronotale.db") as again:
        assert nameless_histories(again) == nameless_histories(ward)


def test_each_patient_lies_whole_in_one_shard(store, records, tmp_path, monkeypatch):
    monkeypatch.setattr(cohort, "_PATIENTS_A_QUERY", 2)
    monkeypatch.setattr(cohort, "_ROWS_A_SHARD", 3)
    load_records(store, "ward", [*records, *(Patient(id=str(number)) for number in range(10, 30))])
    export_cohort(store, tmp_path / "out")
    shards = [pl.read_parquet(file)["subject_id"] for file in tmp_path.glob("out/data/*/*")]
    assert len(shards) > 3
    assert all(shard.is_sorted() for shard in shards)
    assert sum(shard.n_unique() for shard in shards) == 22


def test_two_sources_with_one_id_are_not_merged(store, tmp_path):
    for source in "ab":
        load_records(store, source, [Patient(id="1")])
    with pytest.raises(ChronotaleError, match="in both a and b"):
        export_cohort(store, tmp_path / "out")
    assert export_cohort(store, tmp_path / "out", ["b"]) == 1


@pytest.mark.slow
def test_a_folder_in_use_is_left_alone(ward, folder, in_process):
    refused = in_process("export", "cohort", "--db", ward.name, "--out", folder)
    assert (refused.returncode, "new or an empty folder" in refused.stderr) == (1, True)
