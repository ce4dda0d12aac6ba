"""Exports of one source that correct, withdraw, merge and repeat."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chronotale.core.cohorts import read_query
from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.core.records import Provenance
from chronotale.core.risk.data.sequences import EventSequence, seconds, visible
from chronotale.core.timeline import history_known_on
from chronotale.core.times import Settings
from chronotale.db.cohorts.outcomes import LeftOut, outcomes
from chronotale.db.corrections import add_correction
from chronotale.db.imports import list_imports
from chronotale.db.jobs import running
from chronotale.db.loading.taking_back import TakenBack, take_back, would_take_back
from chronotale.db.notes import note_versions, patient_notes
from chronotale.db.patient_search import SearchScope, count_patients, record_version
from chronotale.db.patients import all_patients, find_patient, history, record_counts
from chronotale.db.tables.imports import imports
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import patient_timeline
from tests.pipelines.importing.fhir_resources import (
    LOINC,
    coded,
    condition,
    deletion,
    document,
    ndjson,
    patient,
    resource,
    sodium,
    to,
)

pytestmark = pytest.mark.slow

NUMBERS = count()
DAYS = [datetime(2024, month, 20) for month in range(1, 7)]


def send(load, *resources, source="clinic"):
    return load({"export.ndjson": ndjson(*resources)}, f"night{next(NUMBERS)}", source=source)


def values(load, day=None, who="p"):
    record = history(load.store, find_patient(load.store, who))
    return [event.value for event in (history_known_on(record, day) if day else record).events]


def everything(store, source):
    """All that can be seen of a source, today and as known on each day."""
    seen = {}
    for person in all_patients(store, source):
        record, notes = history(store, person), note_versions(store, person.key)
        for day in (*DAYS, datetime.max):
            then = record if day is datetime.max else history_known_on(record, day)
            texts = Counter(
                note.note.text for note, stood in notes if any(spell.holds(day) for spell in stood)
            )
            seen[person.patient.id, day] = then.patient, then.encounters, Counter(then.events), texts
    return seen


@st.composite
def exports(draw):
    """One for each of some months. Any record may be absent, withdrawn or changed, with or without a time."""
    made = []
    for month in range(1, draw(st.integers(2, 4)) + 1):
        day, pick = f"2024-{month:02}-10", lambda *choices: draw(st.sampled_from(choices))
        when = {"changed": pick(day, None)}
        wrong = {"status": "entered-in-error"}
        pressure = [
            {"code": coded(code, system=LOINC), "valueInteger": pick(80, 120)}
            for code in ("8480-6", "8462-4")
        ]
        stay = {"period": {"start": "2023-12-01", "end": pick(None, "2023-12-05", "2023-12-09")}}
        link = pick([], [{"type": "replaced-by", "other": to("Patient/p")}])
        candidates = [
            patient(deceasedDateTime=pick(None, "2024-01-03", "2024-01-04"), **when),
            patient("q", link=link, **when),
            pick(sodium(pick(130, 140), **when), sodium(130, **when | wrong), deletion("Observation/o", day)),
            sodium(pick(130, 140), "of-q", of="q", time="2023-06-01", **when),
            resource(
                "Observation", "bp", effectiveDateTime="2024-01-02", component=pressure[: pick(1, 2)], **when
            ),
            condition("Gout", None, abatementDateTime=pick(None, "2024-01-05")),
            resource("Encounter", "e", **stay | when | pick({}, wrong)),
            document(pick("Left knee.", "Right knee."), **when | pick({}, wrong)),
        ]
        made.append(
            [sodium(135, f"of-{month}", time=day), *(each for each in candidates if pick(True, False))]
        )
    return made


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(exports(), st.randoms(use_true_random=False))
def test_any_order_of_the_same_exports_gives_the_same_record(load, exports, random):
    shuffled = [*exports, random.choice(exports)]
    random.shuffle(shuffled)
    first, second = (f"source {next(NUMBERS)}" for _ in range(2))
    for source, ordered in ((first, exports), (second, shuffled)):
        for export in ordered:
            send(load, *export, source=source)
    assert everything(load.store, second) == everything(load.store, first)


@settings(max_examples=5, suppress_health_check=list(HealthCheck))
@given(exports(), st.data())
def test_an_import_that_is_taken_back_might_never_have_been(load, exports, data):
    unwanted = data.draw(st.integers(0, len(exports) - 1))
    without, undone = (f"source {next(NUMBERS)}" for _ in range(2))
    numbers = [send(load, *export, source=undone).number for export in exports]
    take_back(load.store, numbers[unwanted])
    for export in exports[:unwanted] + exports[unwanted + 1 :]:
        send(load, *export, source=without)
    assert everything(load.store, undone) == everything(load.store, without)


def test_a_value_that_comes_back_stood_twice(load_into_each):
    for value, month in ((130, 1), (130, 3), (140, 2)):
        send(load_into_each, sodium(value, changed=f"2024-0{month}-10"))
    assert [values(load_into_each, day) for day in DAYS[:3]] == [[130], [140], [130]]
    assert record_counts(load_into_each.store)["coded_events"] == 1


def test_a_correction_with_no_later_time_wins_and_the_old_export_does_not_undo_it(load):
    for value in (1300, 130, 1300):
        send(load, sodium(value))
    assert values(load) == [130]


def test_version_numbers_order_what_has_no_time_of_change(load):
    send(load, sodium(140, version="2"))
    report = send(load, sodium(130, version="1"), sodium(135, "later", time="2024-05-01"))
    assert (values(load), "A newer version is stored" in report.cautions()[0]) == ([140, 135], True)


def test_a_history_bundle_keeps_each_version_for_its_days(load):
    send(load, sodium(140, changed="2024-03-01"), sodium(130, changed="2024-01-02"))
    assert (values(load, DAYS[0]), values(load)) == ([130], [140])


def test_a_backdated_entry_does_not_change_an_earlier_day(load):
    send(load, sodium(130, changed="2024-02-01"))
    send(load, sodium(140, "late", changed="2024-04-01"))
    assert (values(load, DAYS[0]), values(load, DAYS[1]), values(load)) == ([130], [130], [130, 140])


def test_a_result_that_moves_to_another_patient_leaves_the_first(load_into_each):
    send(load_into_each, sodium(118, changed="2024-01-02"))
    send(load_into_each, sodium(118, of="q", changed="2024-03-01"))
    assert [values(load_into_each, who=who) for who in "pq"] == [[], [118]]
    assert [values(load_into_each, DAYS[0], who) for who in "pq"] == [[118], []]
    take_back(load_into_each.store, 2)
    assert values(load_into_each) == [118]


def test_bundles_that_each_number_their_own_resources_lose_nothing(load):
    send(load, sodium(130, "1"), condition("Gout", "1"))
    send(
        load,
        sodium(130, "1", of="q"),
        document("One.", "1"),
        resource("DiagnosticReport", "1", conclusion="Two."),
    )
    assert [record_counts(load.store)[name] for name in ("coded_events", "notes")] == [3, 2]


def report(text):
    return resource("DiagnosticReport", "1", conclusion=text, issued="2024-02-01T09:00:00Z")


@pytest.mark.parametrize(
    ("nights", "texts"),
    [
        ([[document("Letter.", "1")], [report("Film.")]], ["Film.", "Letter."]),
        ([[document("Letter.", "1")], [deletion("DiagnosticReport/1", "2024-03-01")]], ["Letter."]),
        ([[report("Film.")], [deletion("DiagnosticReport/1", "2024-03-01")]], []),
        ([[report("Film."), document("Film.", "1")], [deletion("DocumentReference/1", "2024-03-01")]], []),
    ],
)
def test_reports_and_documents_are_numbered_apart(load, nights, texts):
    for night in nights:
        send(load, *night)
    assert sorted(note.text for note in load.notes) == texts


def test_a_report_from_an_earlier_release_takes_its_new_id(load_into_each):
    send(load_into_each, document("Film.", "1"))
    with load_into_each.store.writing() as connection:
        connection.execute(imports.update().values(at=None))  # as that release left a report
    send(load_into_each, report("Film."))
    assert [note.id for note in load_into_each.notes] == ["DiagnosticReport/1"]


def test_a_deletion_needs_no_patient_and_may_come_first(load_into_each):
    send(load_into_each, deletion("Observation/o", "2024-03-01"))
    send(load_into_each, sodium(118, changed="2024-01-02"), sodium(140, "other"))
    assert (values(load_into_each, DAYS[0]), values(load_into_each)) == ([140, 118], [140])
    take_back(load_into_each.store, 1)
    assert values(load_into_each) == [118, 140]


@pytest.mark.parametrize(
    ("bundle", "in_february"),
    [({}, []), ({"type": "transaction", "meta": {"lastUpdated": "2024-03-01T12:00:00Z"}}, [118])],
)
def test_a_deletion_with_no_version_withdraws_the_newest_record(load, bundle, in_february):
    for _ in range(2):
        send(load, sodium(118, changed="2024-01-02", version="3"))
        send(load, deletion("Observation/o") | bundle)
        assert (values(load, datetime(2024, 2, 1)), values(load)) == (in_february, [])
    send(load, sodium(118, changed="2024-01-02", version="3"))
    assert values(load) == []


def test_what_is_withdrawn_is_not_found_by_a_search(load):
    send(load, condition("Gout"))
    send(load, deletion("Condition/c", "2024-03-01"))
    assert count_patients(load.store, "gout", SearchScope.CODES) == 0


def test_a_risk_model_sees_on_each_day_what_stood_then(load):
    def stay(end, changed):
        period = {"start": "2024-01-01", "end": end}
        return resource("Encounter", changed=changed, period=period, **{"class": {"code": "IMP"}})

    def seen(day):
        sequence = EventSequence.of(load.histories[0])
        at = visible(sequence, seconds(day), 100)
        return [*zip(sequence.value[at].astype(str), sequence.known[at], strict=True)]

    send(load, sodium(118, changed="2024-01-02"), stay("2024-01-03", "2024-01-04"))
    before = seen(DAYS[0])
    send(load, sodium(138, changed="2024-03-01"), stay("2024-01-05", "2024-03-01"))
    assert seen(DAYS[0]) == before
    assert sorted(value for value, _ in seen(DAYS[3])) == ["138.0", "4.0", "nan"]


def test_a_note_shows_in_the_version_of_its_day_and_only_it_is_read_again(load):
    def texts(day=None):
        notes = patient_timeline(load.store, find_patient(load.store, "p"), day).notes
        return [note.stored.note.text for note in notes if note.extracted]

    other = document("Has asthma.", "other", of="q")
    send(load, document("Diagnosis: gout.", changed="2024-01-02"), other)
    extract(load.store, Settings(), rules_only=True)
    report = send(load, document("Diagnosis: cellulitis.", changed="2024-03-01"), other)
    assert (report.changed_patients, report.superseded) == (1, 1)
    assert extract(load.store, Settings(), rules_only=True).notes == 1
    assert (texts(DAYS[0]), texts()) == (["Diagnosis: gout."], ["Diagnosis: cellulitis."])


def test_only_a_patient_who_changed_is_marked(load):
    def marks():
        return [record_version(load.store, person.key) for person in all_patients(load.store)]

    send(load, patient(), patient("q"), sodium(130), sodium(130, "x", of="q"))
    before = marks()
    send(load, patient(), patient("q"), sodium(140), sodium(130, "x", of="q"))
    assert [now == then for now, then in zip(marks(), before, strict=True)] == [False, True]


def test_each_mark_knows_its_import_file_and_row(load_into_each):
    files = {
        "a/export.ndjson": ndjson(patient(), sodium(130), resource("Encounter", period={"start": "2024"}))
    }
    load_into_each(files)
    items = patient_timeline(load_into_each.store, find_patient(load_into_each.store, "p")).items
    assert {str(each) for item in items for each in item.provenance} == {
        "a/export.ndjson, row 2, import 1",
        "a/export.ndjson, row 3, import 1",
    }


def test_what_a_later_import_repeated_survives_and_takes_its_place(load_into_each):
    store = load_into_each.store
    send(load_into_each, sodium(130), sodium(120, "x", of="q"), document("Seen in May.", of="q"))
    send(load_into_each, patient(), sodium(130))
    [note] = patient_notes(store, find_patient(store, "q").key)
    add_correction(store, note.key, Correction(Span(8, 11), Field.TIME_TYPE, "DATE", None), seen=0)
    assert would_take_back(store, 1) == TakenBack(patients=1, events=1, notes=1, judgements=1)
    take_back(store, 1)
    assert [event.provenance for event in load_into_each.events] == [Provenance(2, "export.ndjson", 2)]
    assert [each.state.split()[0] for each in list_imports(store)] == ["done", "taken"]
    with pytest.raises(ChronotaleError, match="already"):
        take_back(store, 1)


@pytest.mark.slow
def test_the_commands_list_an_import_and_take_it_back(in_process, tmp_path):
    (tmp_path / "monday.ndjson").write_text(ndjson(patient(), sodium(130)))
    in_process("import", "monday.ndjson")
    assert "| monday | monday.ndjson" in in_process("imports").stdout
    assert "would remove 1 patient, 1 coded event" in in_process("take-back", 1, "--dry-run").stdout
    assert "Took back" in in_process("take-back", 1).stdout
    assert "no import 2" in in_process("take-back", 2).stderr


MRN = [{"type": coded("MR"), "value": "0042"}]


def test_a_merge_moves_the_record_and_can_be_taken_back(load_into_each):
    store = load_into_each.store
    send(
        load_into_each,
        patient(),
        patient("old"),
        sodium(130, of="old"),
        document("Mine."),
        document("His.", "2", of="old"),
    )
    send(
        load_into_each, patient(link=[{"type": "replaces", "other": to("Patient/old")}], changed="2024-02-01")
    )
    send(load_into_each, sodium(140, "later", of="old"))
    assert (find_patient(store, "old").patient.id, values(load_into_each)) == ("p", [130, 140])
    assert [record_counts(store)[name] for name in ("patients", "notes")] == [1, 2]
    take_back(store, 2)
    assert [values(load_into_each, who=who) for who in ("p", "old")] == [[], [130, 140]]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_records_under_an_mrn_reach_its_holder(load, order):
    parts = [patient(identifier=MRN), sodium(130) | {"subject": {"identifier": {"value": "0042"}}}]
    for number in order:
        send(load, parts[number])
    assert [(each.patient.id, len(each.events)) for each in load.histories] == [("p", 1)]
    assert (find_patient(load.store, "0042").patient.id, count_patients(load.store, "0042")) == ("p", 1)


def test_an_mrn_that_is_another_patients_id_takes_nothing_of_theirs(load):
    send(load, patient(identifier=MRN), patient("0042", "Bo Other", "1960-01-01"), sodium(130, of="0042"))
    assert [values(load, who=who) for who in ("p", "0042")] == [[], [130]]


HIM = patient(name="Bo Other", born="1960-05-06", gender="male")


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        ({"a.ndjson": [patient(), sodium(130)], "b.ndjson": [HIM, sodium(118, "x")]}, [130]),
        ({"a.ndjson": [patient(), sodium(130), HIM, sodium(118, "x")]}, [130]),
        ({"a.ndjson": [sodium(130), patient(), sodium(118, "x"), HIM]}, []),
        ({"Patient.ndjson": [patient(), HIM], "Observation.ndjson": [sodium(130), sodium(118, "x")]}, []),
    ],
)
def test_two_people_with_one_id_in_one_input_share_no_chart(load, files, kept):
    report = load({name: ndjson(*resources) for name, resources in files.items()})
    assert (values(load), load.histories[0].patient.name) == (kept, "Ada Example")
    assert "another patient has" in report.first_reject.reason


def test_one_changed_detail_is_a_correction(load):
    send(load, patient())
    send(load, patient(born="1950-02-01"), sodium(130))
    send(
        load, patient(name="Ada Married", born="1950-02-01"), sodium(130), sodium(140, "x", time="2024-02-01")
    )
    [record] = load.histories
    assert (record.patient.name, str(record.patient.born), len(record.events)) == (
        "Ada Married",
        "1950-02-01",
        2,
    )


def test_a_death_entered_in_error_is_cleared_but_stood_on_its_days(load):
    send(load, patient(deceasedDateTime="2024-01-05", changed="2024-01-06"))
    send(load, patient(changed="2024-03-01"))
    [record] = load.histories
    assert (record.patient.died, str(history_known_on(record, DAYS[0]).patient.died)) == (None, "2024-01-05")


MEASUREMENTS = "measurement_id,person_id,measurement_concept_id,measurement_date,value_as_number\n"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (["1,1,11,2024-01-01,4.3", "2,1,12,2024-01-02,140"], [4.3, 140]),  # corrected
        (["1,1,12,2024-01-02,140", "2,1,11,2024-01-01,6.8"], [6.8, 140]),  # numbered anew
        (["1,1,11,2024-02-01,5"], [6.8, 140, 5]),  # only what is new, numbered from 1
        (["1,1,11,2024-01-03,6.8", "2,1,12,2024-01-02,140"], [140, 6.8]),  # its date corrected
    ],
)
def test_a_row_number_is_an_identity_only_where_the_rows_bear_it_out(load, later, expected):
    for rows in (["1,1,11,2024-01-01,6.8", "2,1,12,2024-01-02,140"], later):
        load({"measurement.csv": MEASUREMENTS + "\n".join(rows)})
    assert [event.value for event in load.events] == expected


def test_a_corrected_event_differs_only_in_since_when_it_stands(load):
    send(load, sodium(130, changed="2024-01-02"))
    [first] = load.events
    send(load, sodium(140, changed="2024-03-01"))
    assert load.events == [replace(first, value=140, since=datetime(2024, 3, 1, 12))]


def test_a_new_name_and_sex_in_a_later_version_are_the_same_person(load):
    send(load, patient(changed="2024-01-01"))
    report = send(load, patient(name="Bo Example", gender="male", changed="2024-02-01"))
    assert (report.rejected.total(), load.histories[0].patient.sex) == (0, "male")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_discharge_need_not_repeat_the_stays_start(load, order):
    header = "MSH|^~\\&|A|B|C|D|{0}||ADT^{1}|{0}|P|2.5.1\rPID|1||7\rPV1|1|I" + "|" * 17 + "V1" + "|" * 25
    messages = [
        header.format("202403040820", "A01") + "202403040815",
        header.format("202403091105", "A03") + "|202403091100",
    ]
    for number in order:
        load({"feed.hl7": messages[number]}, f"night{number}", source="clinic")
    [stay] = load.histories[0].encounters
    assert (str(stay.start), str(stay.end)) == ("2024-03-04T08:15", "2024-03-09T11:00")


@pytest.mark.parametrize(("status", "standing"), [("entered-in-error", [140]), ("corrected", [135, 140])])
def test_a_file_of_only_corrections_needs_no_time_of_change(load, status, standing):
    first = sodium(130), sodium(140, "later", time="2024-05-01")
    for export in (first, [sodium(135, status=status)], first):
        send(load, *export)
    assert sorted(values(load)) == standing


def test_a_file_of_past_problems_that_corrects_nothing_is_known_by_its_own_dates(load):
    send(load, condition("Gout", recordedDate="2024-05-01"))
    send(load, condition("Anemia", "past", clinicalStatus=coded("resolved")))
    assert [each.code.description for each in history_known_on(load.histories[0], DAYS[1]).events] == [
        "Anemia"
    ]


def test_a_change_that_seems_older_than_what_it_would_replace_is_warned_of(load):
    send(load, sodium(130), sodium(140, "later", time="2024-05-01"))
    report = send(load, sodium(135))
    assert (values(load), "A newer version is stored" in report.cautions()[0]) == ([130, 140], True)


def test_a_death_that_is_moved_back_with_no_time_of_change_is_warned_of(load):
    send(load, patient(deceasedDateTime="2024-06-30"))
    assert "A newer version is stored" in send(load, patient(deceasedDateTime="2024-06-03")).cautions()[0]


def test_nothing_is_taken_back_while_an_import_runs(load):
    send(load, sodium(130))
    with running(load.store, "import"), pytest.raises(ChronotaleError, match="is running"):
        take_back(load.store, 1)


def test_a_withdrawn_result_is_no_sign_that_the_patient_was_followed(load):
    steps = [{"result": "sodium", "below": 135}, {"result": "sodium", "above": 145, "within_days_after": 30}]
    query, later = read_query({"steps": steps}), {"id": "later", "time": "2024-03-01"}
    send(load, patient(), sodium(130), sodium(140, **later))
    assert [each.label for each in outcomes(load.store, query)] == [False]
    send(load, sodium(140, **later, status="entered-in-error", changed="2024-03-02"))
    assert [each.label for each in outcomes(load.store, query)] == [LeftOut.NOT_FOLLOWED]
