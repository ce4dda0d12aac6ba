"""The problem list: each problem's status, with the general taken in by the specific, the gravest first."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache

from chronotale.core.concepts.concept import Chronicity, Concept
from chronotale.core.concepts.terms import is_sensitive
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.records import CodedEvent
from chronotale.core.summary.cues import cue, read_asset
from chronotale.core.summary.entries import Evidence, Problem, ProblemStatus
from chronotale.core.summary.problem_statements import Finding, ProblemStatement, is_a_habit

_PASSES = timedelta(days=45)  # a passing illness that nobody names again is past after this
_LEFT_OUT = timedelta(days=6)  # or once an assessment this much later leaves it out
_FEWEST_IN_A_REVIEW = 2
_GRAVE = 2
_SAME_ITEM = 20  # characters, as in "ESRD, status post kidney transplant"
_HISTORY = (Finding.LISTED, Finding.PAST)
_FADES = timedelta(days=365)  # and one of which we do not know whether it lasts
_OPEN_PASSES = timedelta(days=365)  # a coded problem list is seldom tidied


def review_time(statements: Sequence[ProblemStatement]) -> datetime:
    """A note's time, if its assessment goes over the patient's problems."""
    diagnosed = [each for each in statements if each.finding is Finding.DIAGNOSED]
    return diagnosed[0].evidence.time if len(diagnosed) >= _FEWEST_IN_A_REVIEW else datetime.min


def problems_of(statements: Sequence[ProblemStatement], reviewed: datetime, now: datetime) -> list[Problem]:
    """From the statements on one family of concepts. The most specific claim those that may be theirs."""
    groups: list[list[ProblemStatement]] = []
    claimed: dict[object, list[ProblemStatement]] = {}
    for each in sorted(statements, key=_precedence):
        if not (group := claimed.get(each.said.identity)):
            group = next((group for group in groups if _is_one_problem(group[0], each)), None) or []
            groups += [] if group else [group]
            claimed[each.said.identity] = group
        group.append(each)
    return [problem for group in groups if (problem := _folded(group, reviewed, now))]


def _precedence(statement: ProblemStatement) -> tuple[int, timedelta, bool]:
    """Within one note, a diagnosis names a problem better than the history does."""
    age = datetime.max - statement.evidence.time
    return -_specificity(statement), age, statement.finding is not Finding.DIAGNOSED


def _specificity(statement: ProblemStatement) -> int:
    """Stages are alike, so that the latest leads. Only what was affirmed can lead at all."""
    said = statement.said
    if statement.finding is Finding.RULED_OUT:
        return -1
    if _is_staged(statement):
        return 100
    return len(said.concept.broader if said.concept else ()) + len(said.sites) + len(said.sides)


def _is_staged(statement: ProblemStatement) -> bool:
    return bool(statement.said.concept and cue("problems.staged").search(statement.label))


def _is_one_problem(leader: ProblemStatement, other: ProblemStatement) -> bool:
    if (_is_staged(leader) and _is_staged(other)) or _share_a_category(leader, other):
        return True
    if (
        _lasts(leader)
        and leader.said.sides == other.said.sides
        and _only_adds_words(leader.label, other.label)
    ):
        return True
    general = replace(other.said, is_vague=leader.said.is_vague)
    # That one kind of pneumonia has resolved says nothing of another, but all kinds of diabetes are one.
    lasts = leader.said.chronicity is Chronicity.LASTING
    is_close = abs(leader.evidence.time - other.evidence.time) < _PASSES
    is_close &= (leader.finding is Finding.PAST) == (other.finding is Finding.PAST)
    is_copied = other.finding is Finding.LISTED and other.evidence.time > leader.evidence.time
    is_same = leader.said.concept == other.said.concept
    return leader.said.may_be(general) and (lasts or is_close or is_same or is_copied)


@lru_cache(maxsize=1 << 14)
def _only_adds_words(first: str, second: str) -> bool:
    """As "post-transplant diabetes mellitus" does to "post-transplant diabetes"."""
    shorter, longer = sorted([first.lower(), second.lower()], key=len)
    return " " in shorter and longer.startswith(f"{shorter} ") and " " not in longer[len(shorter) + 1 :]


def _share_a_category(first: ProblemStatement, second: ProblemStatement) -> bool:
    """A lasting illness gets another code of its category for each exacerbation, and on each stay's bill."""
    both = first, second
    is_a_turn = all(map(_is_billed, both)) or any(cue("problems.episode").search(each.label) for each in both)
    codes = [each.said.concept.icd10[:3] for each in both if each.said.concept and is_a_turn]
    return len(codes) == 2 and _lasts(first) and max(codes).startswith(min(codes) or "?")


def _is_billed(statement: ProblemStatement) -> bool:
    return isinstance(statement.evidence.coded, CodedEvent) and statement.evidence.coded.billing


def _folded(group: list[ProblemStatement], reviewed: datetime, now: datetime) -> Problem | None:
    leader, in_order = group[0], sorted(group, key=lambda each: (each.evidence.time, _authority(each)))
    status, decided, open_entries = None, in_order[0], set()
    # A history goes on listing end-stage renal disease after the transplant.
    is_renewed = _lasts(leader) and not cue("problems.end_stage").search(leader.label)
    for each in in_order:
        finding, coded = each.finding, each.evidence.coded
        if finding is Finding.OPEN:
            open_entries.add(id(coded))
        elif finding is Finding.RESOLVED and coded:
            open_entries.discard(id(coded))
        if finding in (Finding.DIAGNOSED, Finding.OPEN) or (
            finding is Finding.LISTED and (status is None or (is_renewed and decided.finding in _HISTORY))
        ):
            status, decided = ProblemStatus.ACTIVE, each
        elif (finding is Finding.RESOLVED and not (coded and open_entries) and _ends(each, leader)) or (
            finding is Finding.PAST and status is None
        ):
            status, decided = ProblemStatus.PAST, each
        elif finding is Finding.RULED_OUT and each.said.concept == leader.said.concept and not open_entries:
            status = None if in_order[0].evidence.time + _PASSES > each.evidence.time else status
    if status is None or (
        all(each.finding is Finding.RESOLVED for each in group) and not _is_a_disease(leader)
    ):
        return None
    if status is ProblemStatus.ACTIVE and (
        _has_passed(leader, decided, reviewed, now) or _was_never_taken_up(group, reviewed)
    ):
        status = ProblemStatus.PAST
    concept, label = leader.said.concept, _label(group)
    # An illness that passes began with its latest episode.
    dating = (
        each for each in in_order if _lasts(leader) or decided.evidence.time - each.evidence.time < _PASSES
    )
    return Problem(
        key=" ".join([leader.said.identity[0], *leader.said.identity[1], *leader.said.identity[2]]),
        label=label,
        concept=concept,
        status=status,
        evidence=tuple(dict.fromkeys([in_order[0].evidence, decided.evidence])),
        when=next((each.when for each in dating if each.when and each.finding is not Finding.RESOLVED), None),
        sensitive=is_sensitive(f"{label} {concept.name if concept else ''}"),
    )


def _authority(statement: ProblemStatement) -> int:
    """Within one note, that it has resolved is the last word."""
    return [
        Finding.RULED_OUT,
        Finding.PAST,
        Finding.LISTED,
        Finding.DIAGNOSED,
        Finding.OPEN,
        Finding.RESOLVED,
    ].index(statement.finding)


def _ends(resolved: ProblemStatement, leader: ProblemStatement) -> bool:
    """The end of an exacerbation is not the end of the illness."""
    return leader.said.chronicity is not Chronicity.LASTING or not cue("problems.episode").search(
        resolved.label
    )


def _lasts(statement: ProblemStatement) -> bool:
    return statement.said.chronicity is Chronicity.LASTING or bool(
        cue("problems.lasting").search(statement.label)
    )


def _is_a_disease(statement: ProblemStatement) -> bool:
    said = statement.said
    return said.chronicity in (Chronicity.LASTING, Chronicity.PASSING) and not is_a_habit(said)


def _has_passed(
    leader: ProblemStatement, decided: ProblemStatement, reviewed: datetime, now: datetime
) -> bool:
    chronicity, silence = leader.said.chronicity, now - decided.evidence.time
    if _lasts(leader):
        return False
    if decided.finding is Finding.OPEN:
        return chronicity is Chronicity.PASSING and silence > _OPEN_PASSES
    is_unknown = chronicity is Chronicity.UNKNOWN and not cue("problems.mishap").search(leader.label)
    if is_unknown:
        return silence > _FADES
    return silence > _PASSES or (
        chronicity is not Chronicity.FINDING and reviewed - decided.evidence.time > _LEFT_OUT
    )


def _was_never_taken_up(group: list[ProblemStatement], reviewed: datetime) -> bool:
    """One note names it in passing, and a much later assessment leaves it out. A grave illness stays."""
    time = group[0].evidence.time
    is_told_once = all(each.in_passing and each.evidence.time == time for each in group)
    return is_told_once and reviewed - time > _PASSES and gravity(group[0].said.concept) < _GRAVE


def _label(group: list[ProblemStatement]) -> str:
    """The latest of the most specific names, and one without "acute" for an illness that lasts."""
    alike = [each for each in group if each.said.identity == group[0].said.identity]
    is_an_episode = _lasts(group[0]) and cue("problems.episode").search(group[0].label)
    if (is_an_episode or all(map(_is_billed, group))) and not _is_staged(group[0]):
        alike = sorted(
            group, key=lambda each: (each.finding is Finding.PAST, datetime.max - each.evidence.time)
        )
    plain = [each for each in alike if not cue("problems.episode").search(each.label)]
    written_out = [each for each in plain if not each.label.isupper() or len(each.label) > 5]
    lasts = group[0].said.chronicity is Chronicity.LASTING
    return ((written_out or plain if lasts and not _is_staged(group[0]) else []) or alike)[0].label


def problem_list(problems: Iterable[Problem]) -> list[Problem]:
    """A problem makes its forerunner past, as diabetes does prediabetes."""
    problems = list(problems)
    codes = [each.concept.icd10 for each in problems if each.concept and each.status is ProblemStatus.ACTIVE]
    outgrown = tuple(
        before
        for before, after in read_asset("problems")["forerunners"].items()
        if any(code.startswith(tuple(after.split())) for code in codes)
    )
    kept = (
        replace(each, status=ProblemStatus.PAST) if _was_transplanted(each, problems) else each
        for each in problems
        if not (each.concept and each.concept.icd10.startswith(outgrown))
    )
    return sorted(
        kept,
        key=lambda each: (
            each.status is ProblemStatus.PAST,
            -gravity(each.concept),
            datetime.max - each.evidence[-1].time,
            each.label,
        ),
    )


def _was_transplanted(problem: Problem, problems: Sequence[Problem]) -> bool:
    """End-stage renal disease is past with a transplant that is told after it, and not diagnosed again."""
    return bool(cue("problems.end_stage").search(problem.label)) and any(
        cue("problems.kidney_transplant").search(each.label)
        and each.status is ProblemStatus.ACTIVE
        and _follows(each.evidence[0], problem.evidence[-1])
        for each in problems
    )


def _follows(later: Evidence, earlier: Evidence) -> bool:
    if later.span and earlier.span and later.note_id == earlier.note_id:
        return 0 < later.span.start - earlier.span.end < _SAME_ITEM
    return later.time > earlier.time


def gravity(concept: Concept | None) -> int:
    """From 0 to 6, by its ICD-10-CM code or that of its nearest ancestor."""
    lineage = (concept, *map(concept_by_id, concept.broader)) if concept else ()
    code = next((each.icd10 for each in lineage if each and each.icd10), "")
    weights = read_asset("problems")["gravity"].items()
    return max(
        (int(weight) for weight, starts in weights if code.startswith(tuple(starts.split()))), default=0
    )
