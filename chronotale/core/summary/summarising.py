"""Builds a patient's summary, and after a correction redoes only what that note touched."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from threading import Lock

from chronotale.core.concepts.note_linking import linked_by_record, open_senses
from chronotale.core.intervals import Interval, Moment
from chronotale.core.mentions import Tagging
from chronotale.core.records import EncounterKind, EventKind, History, Note
from chronotale.core.summary import allergies, code_status, courses, drugs, due, histories, problems, stays
from chronotale.core.summary.allergy_check import checked_against
from chronotale.core.summary.death import coded_death, noted_death
from chronotale.core.summary.drug_classes import without_classes
from chronotale.core.summary.drug_statements import (
    DrugList,
    DrugStatement,
    drug_lists,
    drug_statements,
    statements_by_drug,
)
from chronotale.core.summary.entries import (
    Allergy,
    CodeStatus,
    Drug,
    DrugState,
    Entry,
    Evidence,
    Problem,
    Stay,
    Summary,
)
from chronotale.core.summary.importance import Weigher
from chronotale.core.summary.key_events import ranked_series
from chronotale.core.summary.memo import Memo
from chronotale.core.summary.notes import SegmentedNote
from chronotale.core.summary.orders import order_statements
from chronotale.core.summary.problem_statements import ProblemStatement, coded_statements, problem_statements
from chronotale.core.summary.verdicts import Verdict, with_verdicts
from chronotale.core.text.sections import Segmentation
from chronotale.core.timeline import (
    Item,
    SeriesIndex,
    SeriesKey,
    TaggedNotes,
    history_known_on,
    notes_known_on,
    of_kind,
    record_end,
)


@dataclass(frozen=True, slots=True)
class _Statements:
    """All that one note says, or all that the coded record does."""

    problems: Sequence[ProblemStatement]
    drugs: Sequence[DrugStatement]
    allergies: Sequence[allergies.AllergyStatement]
    code_statuses: Sequence[CodeStatus]
    death: tuple[Entry, Moment | None] | None
    visits: Sequence[tuple[str, Evidence]]  # with the service that saw the patient
    drug_lists: Sequence[DrugList] = ()
    plans: Sequence[due.Plan] = ()
    stay: Stay | None = None
    emergency_visit: Stay | None = None
    segmentation: Segmentation | None = None


class Summariser:
    def __init__(self, history: History, as_known_on: datetime | None = None) -> None:
        self._as_known_on = as_known_on
        self._history = history_known_on(history, as_known_on) if as_known_on else history
        self._coded_until = record_end(self._history)
        self._lock, self._index, self._weighers = Lock(), SeriesIndex(), Memo[Weigher]()
        self._coded, self._notes = Memo[_Statements](), Memo[_Statements]()
        self._lists, self._open_senses = Memo[list[DrugList]](), Memo[set[str]]()
        self._problems, self._drugs = Memo[list[Problem]](), Memo[Drug]()
        self._operations, self._all_drugs = Memo[list[Problem]](), Memo[list[Drug]]()

    def summary(self, notes: TaggedNotes, items: Sequence[Item], verdicts: Iterable[Verdict] = ()) -> Summary:
        """`items` are the timeline of the same record, as known at the same time."""
        if self._as_known_on:
            notes = notes_known_on(notes, self._as_known_on)
        written = (note.dates.note_time.known for note, _ in notes if note.dates.note_time)
        now = self._as_known_on or max([self._coded_until, *written])
        with self._lock:
            said = [self._coded.get("", _coded_statements, self._history, now)]
            named = {each.key for each in said[0].drugs}
            named |= {event.concept for _, tagging in notes for event in tagging.events if event.concept}
            for note, tagging in notes:
                senses = self._open_senses.get(note.id, open_senses, tagging) & named
                said.append(self._notes.get(note.id, _note_statements, note, tagging, senses))
            series = self._index.series([item for item in items if item.assertion.happened])
            summary = self._fold(said, series, now)
            summary = replace(summary, family_history=histories.family_history(items))
            summary = _cross_checked(with_verdicts(summary, verdicts))
            sections = {
                note.id: one.segmentation
                for (note, _), one in zip(notes, said[1:], strict=True)
                if one.segmentation
            }
            weigher = self._weighers.get("", Weigher, sections)
            visits = [one.emergency_visit for one in said if one.emergency_visit]
            statuses = code_status.code_status_changes(
                [each for one in said[1:] for each in one.code_statuses]
            )
            return replace(summary, series=ranked_series(series, summary, visits, statuses, weigher))

    def _fold(self, said: list[_Statements], series: dict[SeriesKey, list[Item]], now: datetime) -> Summary:
        allergy_list, none_known = allergies.allergy_list(each for one in said for each in one.allergies)
        death, died = next((one.death for one in said if one.death), (None, None))
        stay_list = stays.stay_list(
            of_kind(series, EventKind.ENCOUNTER), (one.stay for one in said if one.stay)
        )
        visits = defaultdict(list)
        for service, evidence in (visit for one in said for visit in one.visits):
            visits[service].append(evidence)
        discharges = [stay.end for stay in stay_list if stay.end]
        planned = [] if death else [plan for one in said for plan in one.plans]
        of_drugs = [each for one in said for each in one.drugs]
        lists = [each for one in said for each in one.drug_lists]
        return Summary(
            now=now,
            problems=self._problem_list(said, now),
            operations=self._operations.get("", histories.operations, of_kind(series, EventKind.PROCEDURE)),
            drugs=self._all_drugs.get("", self._drug_list, of_drugs, lists, stay_list, now),
            allergies=allergy_list,
            no_known_allergies=none_known,
            code_status=code_status.latest_code_status([each for one in said for each in one.code_statuses]),
            death=death,
            died=died,
            stays=stay_list,
            due=due.due_list(planned, series.values(), visits, discharges, now),
            courses=courses.courses(series.values()),
        )

    def _problem_list(self, said: list[_Statements], now: datetime) -> list[Problem]:
        families = defaultdict(list)
        for statement in (each for one in said for each in one.problems):
            families[statement.said.key].append(statement)
        reviewed = max((problems.review_time(one.problems) for one in said[1:]), default=datetime.min)
        found = (
            self._problems.get(key, problems.problems_of, own, reviewed, now) for key, own in families.items()
        )
        return problems.problem_list(problem for family in found for problem in family)

    def _drug_list(
        self, statements: list[DrugStatement], lists: list[DrugList], stay_list: list[Stay], now: datetime
    ) -> list[Drug]:
        by_drug = statements_by_drug(statements)
        lists = drugs.trusted_lists(lists, by_drug)
        lists = self._lists.get("", list, lists)  # the same list as before is quick to compare
        spans = [Interval(stay.start, stay.end) for stay in stay_list if stay.start and stay.end]
        found = [
            self._drugs.get(key, drugs.reconciled, own, lists, spans, now) for key, own in by_drug.items()
        ]
        return courses.ended_by_later_treatment(without_classes(found))


def _coded_statements(history: History, now: datetime) -> _Statements:
    seen = (each for each in history.encounters if each.kind is EncounterKind.OUTPATIENT)
    return _Statements(
        list(coded_statements(history.events, now)),
        order_statements(history.events, now),
        list(allergies.coded_allergies(history.events, now)),
        list(code_status.coded_code_statuses(history.events, now)),
        coded_death(history),
        [(due.ANY_VISIT, Evidence(visit.start.known, coded=visit)) for visit in seen],
    )


def _note_statements(note: Note, tagging: Tagging, senses: set[str]) -> _Statements:
    """`senses` are what the rest of the record suggests for its abbreviations."""
    read = SegmentedNote(note, linked_by_record(tagging, senses) if senses else tagging)
    of_drugs = drug_statements(read)
    return _Statements(
        problem_statements(read),
        of_drugs,
        list(allergies.allergy_statements(read)),
        code_status.code_statuses(read),
        noted_death(read),
        due.visits_shown_by(read),
        list(drug_lists(read, of_drugs)),
        list(due.plans(read)),
        stays.noted_stay(read),
        stays.emergency_visit(read),
        read.segmentation,
    )


def _cross_checked(summary: Summary) -> Summary:
    """What one list means for another, once people have had their word on each."""

    def checked(drug: Drug, allergy_list: Sequence[Allergy]) -> Drug:
        if summary.death and drugs.was_taken_until(drug, summary.death.evidence[0]):
            since = summary.died.interval if summary.died else None
            return replace(drug, status=DrugState.STOPPED, since=since, reason="death", flags=())
        return checked_against(drug, allergy_list)

    found = (checked(drug, summary.allergies) for drug in summary.drugs)
    order = list(DrugState)
    return replace(
        summary,
        drugs=sorted(found, key=lambda drug: (order.index(DrugState(drug.status)), drug.label.lower())),
    )
