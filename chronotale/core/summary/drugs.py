"""Drug reconciliation: the latest complete list decides, and later statements amend it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from chronotale.core.concepts.terms import is_sensitive
from chronotale.core.intervals import Interval
from chronotale.core.summary.cues import cue
from chronotale.core.summary.drug_actions import Action, NotePart
from chronotale.core.summary.drug_classes import is_cancer_treatment, is_in_class
from chronotale.core.summary.drug_statements import DrugList, DrugStatement
from chronotale.core.summary.entries import ONGOING, Drug, DrugState, DrugStep, Evidence
from chronotale.core.summary.notes import day_of

_LONGEST_UNMENTIONED = timedelta(days=550)  # a drug that only notes name is unclear after this silence
_SHORT_COURSE = timedelta(days=42)  # and an antibiotic with no length after this
_ENDED = (DrugState.HELD, DrugState.STOPPED, DrugState.COMPLETED)
_STATE_AFTER = {
    Action.HELD: DrugState.HELD,
    Action.STOPPED: DrugState.STOPPED,
    Action.COMPLETED: DrugState.COMPLETED,
}


def trusted_lists(lists: Iterable[DrugList], said: Mapping[str, Sequence[DrugStatement]]) -> list[DrugList]:
    """Marks as stale each list that repeats an earlier one, though a drug has changed between them."""
    changes = sorted(
        (_order_of_change(each), key, each.action is Action.STARTED)
        for key, statements in said.items()
        for each in statements
        if (each.action is Action.STARTED or each.action in _STATE_AFTER) and not each.in_hospital
    )
    first_named = {key: min(each.time for each in statements) for key, statements in said.items()}
    found, seen, at = [], set(), 0
    is_taken: dict[str, bool] = {}
    for each in sorted(lists, key=lambda each: each.order):
        while at < len(changes) and changes[at][0] < each.order:
            is_taken[changes[at][1]] = changes[at][2]
            at += 1
        names_a_stopped_one = any(is_taken.get(key) is False for key in each.keys - each.ended)
        is_stale = each.part is NotePart.LIST and (each.keys in seen or names_a_stopped_one)
        kept_until = max((first_named[key] for key in each.keys), default=datetime.min)
        found.append(replace(each, is_stale=each.is_stale or is_stale, kept_until=kept_until))
        seen.add(each.keys)
    return found


def _order_of_change(said: DrugStatement) -> tuple[datetime, int]:
    """A restart that a note's history tells of came before that note's own list."""
    return (said.time, -1) if said.part is NotePart.HISTORY and said.action is Action.STARTED else said.order


def reconciled(
    statements: Sequence[DrugStatement], lists: Sequence[DrugList], stays: Sequence[Interval], now: datetime
) -> Drug:
    """One drug's entry, from all that is said of it."""
    discharges = {each.evidence.note_id for each in lists if each.part is NotePart.DISCHARGE}
    ends = {each.order for each in statements if each.action in _STATE_AFTER and not each.is_order}
    statements = [
        replace(each, in_hospital=True)
        if each.part is NotePart.PLAN
        and each.evidence.note_id not in discharges
        and any(each.time in stay for stay in stays)
        else each
        for each in statements
        # "It was refilled by mistake, and is still on hold" resumes nothing.
        if not (
            each.action is Action.CONTINUED
            and each.part is NotePart.PLAN
            and not each.dose
            and each.order in ends
        )
    ]
    drug = _Reconciliation(statements[0])
    stale = {each.evidence.note_id for each in lists if each.is_stale}
    # A list comes after its own items.
    steps: list[DrugStatement | DrugList] = [*statements, *lists]
    for each in sorted(
        steps, key=lambda each: (*each.order, isinstance(each, DrugList) and not each.is_complete)
    ):
        drug.advance_to(each.order[0])
        if isinstance(each, DrugList):
            drug.check_list(each)
        else:
            drug.apply(each, is_stale=each.part is NotePart.LIST and each.evidence.note_id in stale)
    drug.advance_to(now)
    drug.expire(now)
    return drug.entry()


@dataclass
class _Reconciliation:
    named: DrugStatement  # the statement that gives its label
    state: DrugState | None = None
    decided: DrugStatement | None = None
    evidence: list[Evidence] = field(default_factory=list)
    history: list[DrugStep] = field(default_factory=list)
    listed_as: set[str] = field(default_factory=set)
    since: Interval | None = None
    until: datetime | None = None
    reason: str = ""
    flag: str = ""
    before_the_stay: DrugState | None = None
    in_hospital: bool = False
    left_out_by: str | None = None  # the latest note whose complete list lacks it
    has_an_order: bool = False  # that stands

    def apply(self, said: DrugStatement, *, is_stale: bool) -> None:
        if said.action is Action.LISTED:
            self._list(said, is_stale)
        elif said.action in _STATE_AFTER:
            self._end(said)
        elif said.action in (Action.STARTED, Action.CONTINUED):
            self._start(said)
        elif said.action is Action.GIVEN and self.state in (None, DrugState.INPATIENT):
            is_a_course = said.until and not said.is_order  # "she had five days of cefotaxime"
            self._become(DrugState.COMPLETED if is_a_course else DrugState.INPATIENT, said)
        elif self.state is None or (said.is_order and said.action is Action.TAKEN_BEFORE):
            self._become(DrugState.UNCLEAR, said)
            self.until = said.until

    def check_list(self, listed: DrugList) -> None:
        """A list may leave this drug out. A copied list counts only if it names a newer drug."""
        if listed.is_stale and (
            self.has_an_order or not self.evidence or self.evidence[-1].time >= listed.kept_until
        ):
            return
        ends_the_stay = listed.part is NotePart.DISCHARGE and self.in_hospital
        if self.named.key in listed.keys or (self.in_hospital and not ends_the_stay):
            return
        if listed.is_complete:
            self.left_out_by = listed.evidence.note_id
        if self.state not in ONGOING:
            return
        if (
            ends_the_stay
            and self.state is DrugState.CURRENT
            and self.before_the_stay is not DrugState.CURRENT
        ):
            is_known = listed.is_complete or _is_injected(self.named)
            self.state = self.before_the_stay or (DrugState.INPATIENT if is_known else DrugState.UNCLEAR)
            self.in_hospital = False
        elif listed.is_complete and self.state is DrugState.CURRENT and not self._outranks(listed):
            self.state, self.since = DrugState.UNCLEAR, day_of(listed.evidence.time)
            self.reason = "left out of a later list"
            self.flag = "An order for it stands, but a later list leaves it out." * self.has_an_order
            self.evidence.append(listed.evidence)

    def advance_to(self, time: datetime) -> None:
        if self.until and self.until < time and self.state in (DrugState.CURRENT, DrugState.UNCLEAR):
            self.since = day_of(self.until - timedelta(seconds=1))
            self.history.append(DrugStep("completed", self.since, self.evidence[-1]))
            self.state, self.until, self.reason = DrugState.COMPLETED, None, ""

    def expire(self, now: datetime) -> None:
        if self.state is DrugState.CURRENT and not (self.has_an_order or self.until):
            is_short = is_in_class(self.named.concept, "short_courses") or (
                self.in_hospital and self.before_the_stay is not DrugState.CURRENT
            )
            is_short |= is_in_class(self.named.concept, "for_acute_pain") and self._was_started_as_needed()
            is_short |= self._was_named_once_for_a_while()
            if now - self.evidence[-1].time > (_SHORT_COURSE if is_short else _LONGEST_UNMENTIONED):
                self.state, self.reason = DrugState.UNCLEAR, "not mentioned since"
                self.since = day_of(self.evidence[-1].time)

    def entry(self) -> Drug:
        named = self.named
        return Drug(
            key=named.key,
            label=named.label,
            concept=named.concept,
            status=self.state or DrugState.UNCLEAR,
            evidence=tuple(dict.fromkeys(self.evidence[:1] + self.evidence[-1:])) or (named.evidence,),
            since=self.since,
            until=self.until,
            reason=self.reason,
            history=tuple(self.history),
            flags=(self.flag,) if self.flag else (),
            sensitive=is_sensitive(f"{named.label} {named.concept.name if named.concept else ''}"),
        )

    def _was_started_as_needed(self) -> bool:
        is_new = self.decided and self.decided.action is Action.STARTED
        return bool(is_new and cue("drugs.as_needed").search(self.named.label))

    def _was_named_once_for_a_while(self) -> bool:
        is_of_one_note = self.evidence[0].note_id == self.evidence[-1].note_id
        return bool(self.decided and self.decided.is_brief and is_of_one_note)

    def _outranks(self, listed: DrugList) -> bool:
        """What a note's own plan starts need not be in its list, nor what is given in cycles."""
        said = self.decided
        is_planned = said and said.evidence.note_id == listed.evidence.note_id and said.part is NotePart.PLAN
        return bool(is_planned) or is_cancer_treatment(self.named.concept)

    def _is_in_the_same_plan(self, said: DrugStatement) -> bool:
        last = self.decided
        return bool(
            last
            and last.evidence.note_id == said.evidence.note_id
            and last.part is said.part is NotePart.PLAN
        )

    def _list(self, said: DrugStatement, is_stale: bool) -> None:
        is_copied = is_stale or not said.dose or said.label in self.listed_as
        self.listed_as.add(said.label)
        was_ordered = self.decided and self.decided.is_order
        if self.state in _ENDED and (is_copied or was_ordered):
            self.flag = f"It was {self.state}, but a later note still lists it."
        elif self.state is DrugState.CURRENT and (is_copied or was_ordered):
            if not (is_stale or was_ordered):
                self.evidence.append(said.evidence)
        elif self.state in (None, DrugState.INPATIENT) or not is_stale:
            self._become(DrugState.CURRENT, said)

    def _start(self, said: DrugStatement) -> None:
        if said.in_hospital and not self.in_hospital:
            was_taken = self.state is DrugState.CURRENT or (
                self.state is DrugState.HELD and said.part is NotePart.CARE
            )
            goes_on = said.action is Action.CONTINUED and self.state is None and not _is_injected(said)
            self.before_the_stay = DrugState.CURRENT if was_taken or goes_on else self.state
        if said.in_hospital and _is_injected(said) and (self.state or said.part is NotePart.CARE):
            if self.state is None:
                self._become(DrugState.INPATIENT, said)
            return
        if (
            self.state in _ENDED
            and self._is_in_the_same_plan(said)
            and said.action is Action.CONTINUED
            and not said.dose
        ):
            return  # named again while its stop is explained
        if (
            said.part is NotePart.DISCHARGE
            and not said.is_order
            and self.left_out_by == said.evidence.note_id
        ):
            said = replace(said, action=Action.STARTED, when=said.when or day_of(said.time))
        disagrees = self.state in _ENDED and self.decided and self.decided.is_order and not said.is_order
        self._become(DrugState.CURRENT, said)
        self.in_hospital, self.has_an_order = said.in_hospital, self.has_an_order or said.is_order
        self.flag = "A note has it as taken, though its order has ended." * bool(disagrees)

    def _end(self, said: DrugStatement) -> None:
        state = _STATE_AFTER[said.action]
        if _is_injected(said) and not _is_injected(self.named) and self.state is DrugState.CURRENT:
            return  # the end of an infusion is not the end of the tablets
        if state is DrugState.HELD and self.state is DrugState.STOPPED and _only_reminds(said, self.decided):
            return
        began = None if self.state is DrugState.UNCLEAR else self.since
        if said.part is NotePart.HISTORY and said.when and began and said.when.end <= began.start:
            return  # an old stop, told again
        reason, is_told_again = self.reason if self.state in _ENDED else "", self.state is state
        self._become(state, said)
        self.reason = reason if reason and is_told_again else said.reason or reason
        self.flag = f"A note has it as {state}, but an order for it stands." * (
            self.has_an_order and not said.is_order
        )
        self.has_an_order &= not said.is_order
        self.in_hospital = False

    def _become(self, state: DrugState, said: DrugStatement) -> None:
        is_new_dose = state is DrugState.CURRENT and _figures(said) not in ((), _figures(self.named))
        if state is not self.state:
            self.since, self.reason, self.until, self.flag = said.when, "", None, ""
            action = _step_name(state, said, resumes=self.state is DrugState.HELD)
            self.history.append(
                DrugStep(action, said.when, said.evidence, said.label, said.dose, said.reason)
            )
        elif is_new_dose and _figures(self.named):
            self.history.append(
                DrugStep(
                    "changed",
                    said.when or day_of(said.time),
                    said.evidence,
                    said.label,
                    said.dose,
                    said.reason,
                )
            )
        elif said.reason and self.history and not self.history[-1].reason and state in _ENDED:
            self.history[-1] = replace(self.history[-1], reason=said.reason)
        if said.is_order or is_new_dose or self.state in (None, DrugState.INPATIENT, DrugState.UNCLEAR):
            self.named = said
        if state is DrugState.CURRENT and (said.until or said.part > NotePart.LIST):
            self.until = said.until or (self.until if said.action is Action.CONTINUED else None)
        self.state, self.decided = state, said
        self.evidence.append(said.evidence)


def _only_reminds(hold: DrugStatement, stop: DrugStatement | None) -> bool:
    """As a later note's "do not restart it" does."""
    return bool(stop and stop.time < hold.time) and not (hold.reason or hold.is_order)


def _step_name(state: DrugState, said: DrugStatement, *, resumes: bool) -> str:
    if state is DrugState.CURRENT:
        return "resumed" if resumes else "started" if said.action is Action.STARTED else "listed"
    return {DrugState.INPATIENT: "given", DrugState.UNCLEAR: "recorded"}.get(state, state.value)


def _figures(said: DrugStatement) -> tuple[str, ...]:
    return tuple(cue("drugs.dose").findall(said.label.lower()))


def _is_injected(said: DrugStatement) -> bool:
    return not said.is_order and bool(cue("drugs.injected").search(said.label))


def was_taken_until(drug: Drug, death: Evidence) -> bool:
    """The note that tells of a death may name the drugs of the last days with no word on their end."""
    is_of_the_last_note = bool(death.note_id and drug.evidence) and drug.evidence[-1].note_id == death.note_id
    return drug.status in ONGOING or (drug.status is DrugState.UNCLEAR and is_of_the_last_note)
