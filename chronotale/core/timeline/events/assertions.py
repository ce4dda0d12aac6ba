"""Each event's assertion status, from cues, from the section and from the encoder's negation score."""

import re
from dataclasses import dataclass, replace

from chronotale.core.mentions import DrugChange
from chronotale.core.records import Assertion, EventKind
from chronotale.core.text.sections import PAST_HISTORIES, SectionKind
from chronotale.core.timeline.events.allergies import denial_of_allergies, is_listed_as_allergen, is_reaction
from chronotale.core.timeline.events.answers import Answer, Form
from chronotale.core.timeline.events.changes import drug_changes
from chronotale.core.timeline.events.cues import Scopes, Trigger, cue_words
from chronotale.core.timeline.events.sentences import EventWords, Sentence

# The probability of denial at which the encoder needs no cue, and the one under which it overrules a far cue.
_DENIED_WITHOUT_A_CUE = 0.9
_DOUBTS_A_FAR_CUE = 0.05
_CORRECTED = "a person said so"
_NEAR, _FAR = 3, 20  # words

# The first of these with a cue wins: "call if no better" denies nothing, and "no history of" is no history.
_PRECEDENCE = (
    Assertion.CONDITIONAL,
    Assertion.NEGATED,
    Assertion.SOMEONE_ELSE,
    Assertion.ALLERGY,
    Assertion.POSSIBLE,
    Assertion.PLANNED,
    Assertion.HISTORICAL,
)
_ACTS = (EventKind.PROCEDURE, EventKind.TEST, EventKind.ENCOUNTER)
_AHEAD = (SectionKind.FOLLOW_UP, SectionKind.INSTRUCTIONS, SectionKind.PENDING_RESULTS)
_PLAN = re.compile(r"(?i)plans?|recommendations?|recs|orders")

Reasons = dict[Assertion, str]


@dataclass(frozen=True, slots=True)
class Claim:
    assertion: Assertion
    reason: str = ""  # empty where nothing speaks for any assertion, and PRESENT stands by default
    change: DrugChange | None = None
    remark: str = ""  # what the label must add for the assertion to be read rightly
    reaction: bool = False  # a reaction to the allergen before it
    resolved: bool = False

    @property
    def is_corrected(self) -> bool:
        return self.reason == _CORRECTED

    def corrected_to(self, assertion: Assertion | None) -> "Claim":
        if assertion is None:
            return self
        if assertion is self.assertion:
            return replace(self, reason=_CORRECTED)
        change = None if assertion in (Assertion.NEGATED, Assertion.ALLERGY) else self.change
        return Claim(assertion, _CORRECTED, change, resolved=self.resolved and assertion.happened)


def claims(sentence: Sentence, others: list[str]) -> list[Claim]:
    """A claim for each of the sentence's events. `others` name whose each is, if not the patient's."""
    if not sentence.events:
        return []
    scopes, form = Scopes(sentence, "assertion"), Form(sentence)
    found: list[Claim] = []
    for index, (event, other, change) in enumerate(
        zip(sentence.events, others, drug_changes(sentence), strict=True)
    ):
        last = found[-1] if found else Claim(Assertion.PRESENT)
        if (last.assertion is Assertion.ALLERGY or last.reaction) and is_reaction(
            sentence, sentence.events[index - 1], event, after_another=last.reaction
        ):
            found.append(Claim(Assertion.HISTORICAL, "it is a reaction to an allergen", reaction=True))
            continue
        cues = scopes.over(event)
        resolved = "resolved" in cues or _has_ended_too(event, scopes, cues)
        reasons = _by_section(sentence, event, change) | _by_cue(cues, change)
        if other:
            reasons[Assertion.SOMEONE_ELSE] = f"it is told of “{other}”"
        if answer := form.answer(event):
            _take_answer(reasons, answer)
        elif denial := denial_of_allergies(sentence, event, is_allergen=Assertion.ALLERGY in reasons):
            reasons[Assertion.NEGATED] = f"the note says “{denial}”"
        elif not resolved or Assertion.NEGATED in cues:
            _weigh_denial(reasons, sentence, event, scopes, cues, change)
        found.append(_strongest(reasons, other, change, resolved=resolved))
    return found


def _has_ended_too(event: EventWords, scopes: Scopes, cues: dict[str, Trigger]) -> bool:
    """The encoder reads what is over as denied, so it can tell how far a "resolved" reaches."""
    is_absent = event.guess.negation >= _DENIED_WITHOUT_A_CUE and Assertion.NEGATED not in cues
    later = (cue for hit in scopes.hits if event.last <= hit.first < event.last + _FAR for cue in hit.cues)
    return (
        is_absent
        and event.kind is EventKind.PROBLEM
        and any((cue.means, cue.looks) == ("resolved", "back") for cue in later)
    )


def _by_section(sentence: Sentence, event: EventWords, change: DrugChange | None) -> Reasons:
    section, assertion = sentence.section, None
    if is_listed_as_allergen(sentence, event):
        assertion = Assertion.ALLERGY
    elif section.kind in PAST_HISTORIES:
        assertion = Assertion.HISTORICAL
    elif section.kind in _AHEAD and not sentence.past_tense:
        is_to_start = change is DrugChange.STARTED and section.kind is SectionKind.FOLLOW_UP
        is_under_way = sentence.words[max(0, event.first - 1) : event.last] in (
            ["is", "discharged"],
            ["being", "discharged"],
        )
        assertion = Assertion.PLANNED if (event.kind in _ACTS and not is_under_way) or is_to_start else None
    elif _is_to_be_done(sentence, event):
        assertion = Assertion.PLANNED
    return {assertion: f"it stands under “{section.heading}”"} if assertion else {}


def _is_to_be_done(sentence: Sentence, event: EventWords) -> bool:
    """A test or a procedure that stands with no verb and no result under a plan that is only a plan."""
    if event.kind not in (EventKind.TEST, EventKind.PROCEDURE) or not _PLAN.fullmatch(
        sentence.section.heading
    ):
        return False
    after = sentence.words[event.last :]
    is_reported = (
        any(word.endswith("ed") or word in cue_words("done") for word in after)
        or sentence.word(event.last)[:1].isdigit()
    )
    opens = not any(map(str.isalpha, sentence.words[: max(0, sentence.events[0].first - 2)]))
    is_told = sentence.narrates or sentence.present_tense or "continue" in sentence.words
    return opens and not (is_reported or is_told)


def _by_cue(cues: dict[str, Trigger], change: DrugChange | None) -> Reasons:
    reasons = {
        Assertion(means): f"the note says “{cue.words}”"
        for means, cue in cues.items()
        if means in _PRECEDENCE
    }
    if "offered" in cues and Assertion.NEGATED not in cues:
        reasons.setdefault(Assertion.CONDITIONAL, f"the note says “{cues['offered'].words}”")
    if change is DrugChange.CONTINUED:
        reasons.pop(Assertion.PLANNED, None)  # what will be continued is being taken
    return reasons


def _take_answer(reasons: Reasons, answer: Answer) -> None:
    """An answer outranks the words of its question, as in "Any history of fits? No"."""
    for assertion in (Assertion.CONDITIONAL, Assertion.NEGATED, Assertion.POSSIBLE, Assertion.PLANNED):
        reasons.pop(assertion, None)
    if not answer.is_yes:
        assertion = Assertion.POSSIBLE if answer.is_yes is None else Assertion.NEGATED
        reasons[assertion] = f"the note says “{answer.words}”"


def _weigh_denial(
    reasons: Reasons,
    sentence: Sentence,
    event: EventWords,
    scopes: Scopes,
    cues: dict[str, Trigger],
    change: DrugChange | None,
) -> None:
    """The encoder may overrule a far cue, and may deny what no cue reaches."""
    denial, cue = event.guess.negation, cues.get(Assertion.NEGATED)
    if change in (DrugChange.HELD, DrugChange.STOPPED):
        reasons.pop(Assertion.NEGATED, None)  # a drug that was stopped was taken
    elif cue is None:
        settled = reasons or change or scopes.holds_back(Assertion.NEGATED, event)
        can_deny = not cue_words("denying").isdisjoint(sentence.words)
        if denial >= _DENIED_WITHOUT_A_CUE and can_deny and not settled:
            reasons[Assertion.NEGATED] = "the encoder reads it as denied"
    elif _is_part_of_its_name(sentence, event, cue):
        del reasons[Assertion.NEGATED]
    elif not cue.listed and cue.distance > 0:
        doubted = cue.distance > _NEAR and 0 < denial < _DOUBTS_A_FAR_CUE  # 0 is no opinion
        if doubted or _is_a_finding_of_its_own(sentence, event, cue) or _is_nearer(cues.get("resolved"), cue):
            del reasons[Assertion.NEGATED]


def _is_part_of_its_name(sentence: Sentence, event: EventWords, cue: Trigger) -> bool:
    """ "Non-tender" is a denial, but "non-obstructive coronary disease" and "lack of sleep" are problems."""
    said = cue.words.lower()
    if said in ("non", "non-"):
        return sum(word.isalpha() and word != "non" for word in sentence.words[event.first : event.last]) > 1
    return said in ("lack of", "absence of") and sentence.words[event.first] in ("lack", "absence")


def _is_nearer(cue: Trigger | None, other: Trigger) -> bool:
    return cue is not None and cue.distance < other.distance


def _is_a_finding_of_its_own(sentence: Sentence, event: EventWords, cue: Trigger) -> bool:
    """In "alert, no distress, jaundiced", "no" is part of one item. A denied list would have an "or"."""
    start = event.first - cue.distance
    if cue.words.lower() not in ("no", "nil", "not") or sentence.word(start - 1) != cue.words.lower():
        return False
    if not sentence.commas(start, event.first) or not {"or", "nor", "and"}.isdisjoint(sentence.words[start:]):
        return False
    is_an_adjective = sentence.words[event.last - 1].endswith(("ed", "ic", "ile"))
    return is_an_adjective or sentence.word(event.last) in cue_words("affirming")


def _strongest(reasons: Reasons, other: str, change: DrugChange | None, *, resolved: bool) -> Claim:
    assertion = next((assertion for assertion in _PRECEDENCE if assertion in reasons), Assertion.PRESENT)
    remark = other  # lest a family's "no colon cancer" be read of the patient
    if not other and assertion is Assertion.NEGATED and Assertion.ALLERGY in reasons:
        remark = "allergy"
    if assertion in (Assertion.NEGATED, Assertion.ALLERGY):
        change = None
    return Claim(
        assertion, reasons.get(assertion, ""), change, remark, resolved=resolved and assertion.happened
    )
