"""A two-step query against SQL written by hand for it, among 100,000 patients with 20 events each.

python -m benchmarks.find_speed [EMPTY DATABASE]
"""

import random
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from chronotale.core.cohorts import read_query
from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Code, CodedEvent, EventKind
from chronotale.db.cohorts.matching import matches
from chronotale.db.cohorts.results import subjects_of
from chronotale.db.loading import load_records
from chronotale.db.store import Store

PATIENTS, EVENTS = 100_000, 20
WARFARIN = EventKind.MEDICATION, Code("LOCAL", "w", "Warfarin 5 mg")
BLEED = EventKind.PROBLEM, Code("ICD10CM", "K922", "Gastrointestinal hemorrhage, unspecified")
OTHERS = [(EventKind.TEST, Code("LOCAL", str(number), f"Test {number}")) for number in range(200)]
QUERY = read_query(
    {"steps": [{"concept": "warfarin"}, {"concept": "gastrointestinal bleeding", "within_days_after": 90}]}
)
BY_HAND = sa.text("""
    SELECT DISTINCT drug.patient_key FROM coded_events drug
    JOIN coded_events bleed ON bleed.patient_key = drug.patient_key
    WHERE drug.code_key IN (SELECT key FROM codes WHERE code = 'w')
      AND bleed.code_key IN (SELECT key FROM codes WHERE code = 'K922')
      AND drug.assertion = 'present' AND bleed.assertion = 'present'
      AND NOT drug.superseded AND NOT bleed.superseded
      AND bleed.time BETWEEN drug.time AND drug.time + 90 * 86400""")


def records():
    chance = random.Random(0)
    days = [Moment(datetime(2020, 1, 1) + timedelta(day), Precision.DAY) for day in range(1000)]
    for patient in map(str, range(PATIENTS)):
        for kind, code in chance.choices([WARFARIN, BLEED, *OTHERS], [4, 2, *[1] * len(OTHERS)], k=EVENTS):
            at = chance.choice(days)
            yield CodedEvent(patient_id=patient, kind=kind, code=code, time=at, known=at.known)


def timed(work):
    """The least of five."""
    results = []
    for _ in range(5):
        started = time.perf_counter()
        found = set(work())
        results.append((time.perf_counter() - started, found))
    return min(results)


def main(database=None):
    with (
        tempfile.TemporaryDirectory() as folder,
        Store.open(database or Path(folder, "find.db"), create=True) as store,
    ):
        load_records(store, "simulated", records())
        with store.writing() as connection:
            connection.exec_driver_sql("ANALYZE")
        with store.reading() as connection:

            def ours():
                return connection.scalars(
                    sa.select(matches(QUERY, subjects_of(connection, QUERY)).c.patient_key)
                )

            (own, found), (theirs, expected) = timed(ours), timed(lambda: connection.scalars(BY_HAND))
    assert found == expected
    print(f"{own:.3f} s against {theirs:.3f} s: {own / theirs:.1f} times (target: at most 2)")


if __name__ == "__main__":
    main(*sys.argv[1:])
