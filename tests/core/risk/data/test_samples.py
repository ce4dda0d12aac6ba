import random
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.records import (
    Assertion,
    Code,
    CodedEvent,
    Encounter,
    EncounterKind,
    EventKind,
    History,
    Patient,
)
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.cohort import SampleTable
from chronotale.core.risk.data.samples import FollowUp, Sample, Samples, Status, outline
from chronotale.core.risk.data.tasks import find_tasks
from chronotale.core.risk.metrics import Evaluator, label, labels_of
from chronotale.core.risk.training.training import learnable

CASE, DEATH, CENSORED = Status.CASE, Status.DEATH, Status.CENSORED


def coded(day, code, **more):
    time = Moment.parse(f"{day}T00:00")
    return CodedEvent(
        patient_id="p",
        kind=EventKind.PROBLEM,
        code=Code("ICD10CM", code, code),
        time=time,
        known=time.known,
        **more,
    )


def stay(start, end, kind=EncounterKind.INPATIENT, **more):
    start, end = (Moment.parse(f"{day}T00:00") for day in (start, end))
    return Encounter(patient_id="p", id=f"{kind} {start}", kind=kind, start=start, end=end, **more)


def samples(task, *records, **patient):
    stays, events = (
        tuple(each for each in records if isinstance(each, kind)) for kind in (Encounter, CodedEvent)
    )
    course = FollowUp(History(Patient(id="p", **patient), stays, events))
    return [
        (str(time.date()), round(days), ending) for time, days, ending in course.samples(*find_tasks([task]))
    ]


FIRST = coded("2020-01-01", "J00")


@pytest.mark.parametrize(
    ("records", "patient", "expected"),
    [
        ([coded("2020-09-01", "I10")], {}, [("2020-01-01", 244, CASE), ("2020-07-01", 62, CASE)]),
        ([coded("2020-03-01", "J00")], {}, [("2020-01-01", 60, CENSORED)]),
        ([], {"died": Moment.parse("2020-03-01T00:00")}, [("2020-01-01", 60, DEATH)]),
        ([coded("2020-01-01", "I10"), coded("2022-01-01", "J00")], {}, []),
        ([coded("2020-03-01", "I10", assertion=Assertion.HISTORICAL)], {}, [("2020-01-01", 60, CENSORED)]),
        ([coded("2020-03-01", "I10", assertion=Assertion.SOMEONE_ELSE)], {}, [("2020-01-01", 60, CENSORED)]),
    ],
)
def test_onsets(records, patient, expected):
    assert samples("hypertension", FIRST, *records, **patient) == expected


@pytest.mark.parametrize("seed", range(30))
def test_an_outline_gives_the_times_and_onsets_of_the_whole_record(seed):
    chance, events = random.Random(seed), []
    for _ in range(40):
        day, code = f"{chance.randrange(1990, 2020)}-03-01", chance.choice(["E119", "I10", "J00"])
        event = coded(day, code, assertion=chance.choice(list(Assertion)))
        changes = chance.choices([{}, {"time": None, "known": None}, {"since": datetime(2021, 1, 1)}], k=2)
        events.append(replace(event, **changes[0] | changes[1]) if chance.random() < 0.1 else event)
    history = History(Patient(id="p"), (stay("2001-01-01", "2001-01-05"),), tuple(events))
    whole, short = FollowUp(history), FollowUp(outline(history))
    assert len(outline(history).events) < len(events) and short.last_record == whole.last_record
    for task in find_tasks(["onset"]):
        assert (short.onset(task), short.times(task)) == (whole.onset(task), whole.times(task))


def test_readmission_is_asked_at_each_discharge_alive():
    stays = stay("2020-01-01", "2020-01-05"), stay("2020-01-15", "2020-01-20", ended_in_death=True)
    assert samples("readmission", *stays) == [("2020-01-05", 10, CASE)]


def test_the_outcomes_of_a_stay():
    whole = stay("2020-01-01", "2020-01-20", ended_in_death=True)
    intensive = stay("2020-01-03", "2020-01-06", EncounterKind.INTENSIVE_CARE, part_of=whole.id)
    records = (
        stay("2019-01-01", "2019-01-03"),
        whole,
        intensive,
        coded("2020-01-20", "J189", encounter_id=whole.id),
    )
    assert samples("long-stay", *records) == [("2019-01-01", 1, CENSORED), ("2020-01-01", 1, CASE)]
    assert samples("icu-long-stay", *records) == [("2020-01-04", 1, CENSORED)]
    assert samples("icu-mortality", *records) == [("2020-01-04", 1, CASE)]
    assert samples("pneumonia", *records) == [("2019-01-02", 1, CENSORED), ("2020-01-02", 1, CASE)]


@pytest.mark.parametrize(
    ("system", "code", "is_it"),
    [
        ("ICD10", "E11", True),
        ("ICD10CM", "E11.65", True),
        ("ICD9CM", "25000", True),
        ("ICD9CM", "25001", False),
        ("SNOMED", "44054006", True),
        ("ICD10CM", "E10", False),
    ],
)
def test_a_disease_is_known_in_each_system_at_any_depth(system, code, is_it):
    assert find_tasks(["type-2-diabetes"])[0].is_disease(Code(system, code, "")) is is_it


def test_short_follow_up_is_censored_and_never_negative():
    now = datetime(2020, 1, 1)
    found = label(
        Samples.of(
            [
                Sample(now, 10, CENSORED),
                Sample(now, 20, CASE),
                Sample(now, 20, DEATH),
                Sample(now, 90, CENSORED),
            ]
        ),
        [30],
    )
    assert found.case[:, 0].tolist() == [0, 1, 0, 0]
    assert found.weight[:, 0] == pytest.approx([0, 4 / 3, 4 / 3, 4 / 3])


def test_scores_agree_with_scikit_learn(cohort, tasks):
    table = SampleTable.of(cohort, cohort[0].store)
    case, weight = (part[:, -1] for part in labels_of(table, tasks[0]))
    risks = np.random.default_rng(0).random(len(case)).round(1) + 0.3 * case
    auroc, auprc, _ = Evaluator(table, tasks[0], -1, 0.1).ranking(risks)
    assert auroc.value == pytest.approx(roc_auc_score(case, risks, sample_weight=weight))
    assert auprc.value == pytest.approx(average_precision_score(case, risks, sample_weight=weight))
    assert auroc.low < auroc.value < auroc.high


def test_fewer_than_ten_cases_are_refused(cohort, tasks):
    few = cohort[:9]
    with pytest.raises(ChronotaleError, match="Too few cases"):
        learnable(tasks, few)


def test_a_task_is_a_file_and_its_faults_are_named(tmp_path):
    file = tmp_path / "gout.toml"
    file.write_text('title = "Gout"\noutcome = "onset"\nhorizons_days = [365]\n[codes]\nICD10 = ["M10*"]')
    assert find_tasks([str(file)])[0].is_disease(Code("ICD10CM", "M109", ""))
    file.write_text('title = "Gout"\noutcome = "onset"')
    with pytest.raises(ChronotaleError, match="needs horizons_days"):
        find_tasks([str(file)])


@pytest.mark.parametrize(
    ("setting", "cause"), [("colour=red", "no setting colour"), ("epochs=0", "--set epochs")]
)
def test_a_wrong_setting_is_named(setting, cause):
    with pytest.raises(ChronotaleError, match=cause):
        RiskConfig().with_settings([setting])
