"""Each event's assertion status, from cues, from the section and from the encoder's negation score."""

import re
from dataclasses import dataclass, replace

from chronotale.core.concepts.terms import word_list
from chronotale.core.mentions import DrugChange
from chronotale.core.records import Assertion, EventKind
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline.events.cues import Scopes, Trigger
from chronotale.core.timeline.events.sentences import EventWords, Sentence

# The probability of denial at which the encoder needs no cue, and the one under which it overrules a far cue.
_DENIED_WITHOUT_A_CUE = 0.9
_DOUBTS_A_FAR_CUE = 0.05
_NEAR = 3  # words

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
_ENDINGS = ("resolved", "discontinued")
_ACTS = (EventKind.PROCEDURE, EventKind.TEST, EventKind.ENCOUNTER)
_AHEAD = (SectionKind.FOLLOW_UP, SectionKind.INSTRUCTIONS)
_BEFORE_A_REACTION = re.compile(r"[(:-]|caus(?:es?|ed|ing)|gives|gave|with|gets|develop(?:s|ed)")
_NO_ALLERGY = re.compile(r"(?i)nkd?f?a|none(?: known)?")
_ANY_DRUG = re.compile(r"(?i)(?:any )?(?:medicines?|medications?|drugs?)")
_OF_THE_PATIENT = re.compile(r"(?:the )?(?:patient|pt) (?!' s)")
_TAKES = frozenset(["takes", "taking", "tolerates", "tolerated", "uses"])


@dataclass(frozen=True, slots=True)
class Claim:
    assertion: Assertion
    reason: str = ""  # empty where nothing speaks for any assertion, and PRESENT stands by default
    change: DrugChange | None = None
    remark: str = ""  # what the label must add for the assertion to be read rightly
    reaction: bool = False  # a reaction to the allergen before it

    def corrected_to(self, assertion: Assertion | None) -> "Claim":
        if assertion is None:
            return self
        if assertion is self.assertion:
            return replace(self, reason="a person said so")
        change = None if assertion in (Assertion.NEGATED, Assertion.ALLERGY) else self.change
        return Claim(assertion, "a person said so", change)


def claims(sentence: Sentence) -> list[Claim]:
    """A claim for each of the sentence's events."""
    scopes = [Scopes(sentence, family) for family in ("assertion", "subject")]
    has_drug = any(event.kind is EventKind.MEDICATION for event in sentence.events)
    changes = Scopes(sentence, "change") if has_drug else None
    found: list[Claim] = []
    for index, event in enumerate(sentence.events):
        if index and _is_reaction(sentence, sentence.events[index - 1], event, found[-1]):
            found.append(Claim(Assertion.HISTORICAL, "it is a reaction to an allergen", reaction=True))
            continue
        cues = scopes[0].over(event) | scopes[1].over(event)
        change = _change(changes.over(event)) if changes else None
        reasons = _by_section(sentence, event) | _by_cue(sentence, event, cues, change)
        found.append(_strongest(reasons, cues, change))
    return found


def _change(cues: dict[str, Trigger]) -> DrugChange | None:
    return DrugChange(min(cues, key=lambda means: cues[means].distance)) if cues else None


def _by_section(sentence: Sentence, event: EventWords) -> dict[Assertion, str]:
    section, assertion = sentence.section, None
    if section.kind is SectionKind.FAMILY_HISTORY:
        own = _OF_THE_PATIENT.match(" ".join(sentence.words[:4])) and "family" not in sentence.words
        if not own and not (sentence.word(0) in ("he", "she") and sentence.follows_a_gap):
            assertion = Assertion.SOMEONE_ELSE
    elif section.kind is SectionKind.ALLERGIES and event.kind not in (EventKind.TEST, EventKind.ENCOUNTER):
        if _TAKES.isdisjoint(sentence.words) and not (sentence.follows_a_gap and len(sentence.words) > 6):
            assertion = Assertion.ALLERGY
    elif section.kind is SectionKind.PAST_HISTORY:
        assertion = Assertion.HISTORICAL
    elif section.kind in _AHEAD and event.kind in _ACTS and not sentence.past_tense:
        assertion = Assertion.PLANNED
    return {assertion: f"it stands under “{section.heading}”"} if assertion else {}


def _by_cue(
    sentence: Sentence, event: EventWords, cues: dict[str, Trigger], change: DrugChange | None
) -> dict[Assertion, str]:
    reasons = {
        Assertion.NEGATED if means in _ENDINGS else Assertion(means): f"the note says “{cue.words}”"
        for means, cue in cues.items()
    }
    denial, cue = event.guess.negation, cues.get(Assertion.NEGATED)
    if _NO_ALLERGY.fullmatch(text := sentence.quote(event.first, event.last)):
        reasons[Assertion.NEGATED] = f"the note says “{text}”"
    elif (Assertion.ALLERGY in reasons and _ANY_DRUG.fullmatch(text)) and (
        none := {"none", "no", "not"}.intersection(sentence.words)
    ):
        reasons[Assertion.NEGATED] = f"the note says “{min(none)}”"
    elif change in (DrugChange.HELD, DrugChange.STOPPED):
        reasons.pop(Assertion.NEGATED, None)  # a drug that was stopped was taken
    elif cue and cue.distance > _NEAR and 0 < denial < _DOUBTS_A_FAR_CUE:  # 0 is no opinion
        del reasons[Assertion.NEGATED]
    elif not reasons and not change and denial >= _DENIED_WITHOUT_A_CUE:
        reasons[Assertion.NEGATED] = "the encoder reads it as denied"
    return reasons


def _is_reaction(sentence: Sentence, previous: EventWords, event: EventWords, claim: Claim) -> bool:
    """Whether this is the "hives" of "penicillin (hives)"."""
    if not (claim.assertion is Assertion.ALLERGY or claim.reaction):
        return False
    if sentence.words[event.last - 1] in word_list("reactions"):
        return True
    if event.kind is not EventKind.PROBLEM or event.first - previous.last > 8:
        return False
    gap = sentence.words[previous.last : event.first]
    return (claim.reaction and ")" not in gap) or any(map(_BEFORE_A_REACTION.fullmatch, gap))


def _strongest(reasons: dict[Assertion, str], cues: dict[str, Trigger], change: DrugChange | None) -> Claim:
    assertion = next((assertion for assertion in _PRECEDENCE if assertion in reasons), Assertion.PRESENT)
    remark = ""
    if Assertion.SOMEONE_ELSE in reasons:  # lest a family's "no colon cancer" be read of the patient
        remark = cues[Assertion.SOMEONE_ELSE].words.lower() if Assertion.SOMEONE_ELSE in cues else "family"
    elif assertion is Assertion.NEGATED and Assertion.ALLERGY in reasons:
        remark = "allergy"
    elif assertion is Assertion.NEGATED and Assertion.NEGATED not in cues:
        remark = next((ending for ending in _ENDINGS if ending in cues), "")
    if assertion in (Assertion.NEGATED, Assertion.ALLERGY):
        change = None
    return Claim(assertion, reasons.get(assertion, ""), change, remark)
