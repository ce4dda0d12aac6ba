"""What a note claims of each event: from cues, from the section, and from the encoder's sense of denial."""

import re
from dataclasses import dataclass

from chronotale.core.layout import SectionKind
from chronotale.core.mentions import DrugChange
from chronotale.core.records import Assertion, EventKind
from chronotale.core.timeline.cues import Finding, Scopes
from chronotale.core.timeline.sentences import EventWords, Sentence

# The probability of denial at which the encoder needs no cue, and those under which it overrules one.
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
_ACTS = (EventKind.PROCEDURE, EventKind.TEST, EventKind.ENCOUNTER)
_AHEAD = (SectionKind.FOLLOW_UP, SectionKind.INSTRUCTIONS)
_PAST_TENSE = frozenset(["was", "were", "had", "showed", "revealed", "underwent", "received", "did"])
_BEFORE_A_REACTION = frozenset(
    [
        "(",
        "-",
        ":",
        "cause",
        "causes",
        "caused",
        "causing",
        "gives",
        "gave",
        "with",
        "gets",
        "develops",
        "developed",
    ]
)
_ALLERGY_WORD = re.compile(r"(?i)allerg(?:y|ies|ic)(?: reactions?)?|intoleran(?:t|ce)")
_NO_ALLERGY = re.compile(r"(?i)nkd?f?a|none(?: known)?")


@dataclass(frozen=True, slots=True)
class Claim:
    assertion: Assertion
    reason: str = ""  # empty where nothing speaks for any assertion, and PRESENT stands by default
    change: DrugChange | None = None
    about: Assertion | None = None  # what a denial is of, if not the patient's own event
    relative: str = ""
    reaction: bool = False  # a reaction to the allergen before it


def claims(sentence: Sentence) -> list[Claim]:
    """A claim for each of the sentence's events."""
    scopes = [Scopes(sentence, family) for family in ("assertion", "subject")]
    has_drug = any(event.kind is EventKind.MEDICATION for event in sentence.events)
    changes = Scopes(sentence, "change") if has_drug else None
    past_tense = not _PAST_TENSE.isdisjoint(sentence.words)
    found: list[Claim] = []
    for index, event in enumerate(sentence.events):
        cues = scopes[0].over(event) | scopes[1].over(event)
        change = _change(changes.over(event)) if changes else None
        reasons = _by_section(sentence, event, past_tense) | _by_cue(sentence, event, cues, change)
        if index and (found[-1].assertion is Assertion.ALLERGY or found[-1].reaction):
            if _is_reaction(sentence, sentence.events[index - 1], event, found[-1]):
                found.append(Claim(Assertion.HISTORICAL, "a reaction to an allergen", reaction=True))
                continue
        found.append(_strongest(reasons, cues, change))
    return found


def is_only_a_cue(text: str) -> bool:
    """ "Allergic" says something of an event, and is none itself."""
    return bool(_ALLERGY_WORD.fullmatch(text))


def _change(cues: dict[str, Finding]) -> DrugChange | None:
    return DrugChange(min(cues, key=lambda means: cues[means].distance)) if cues else None


def _by_section(sentence: Sentence, event: EventWords, past_tense: bool) -> dict[Assertion, str]:
    section, assertion = sentence.section, None
    if section.kind is SectionKind.FAMILY_HISTORY:
        assertion = Assertion.SOMEONE_ELSE
    elif section.kind is SectionKind.ALLERGIES and event.kind not in (EventKind.TEST, EventKind.ENCOUNTER):
        assertion = Assertion.ALLERGY
    elif section.kind is SectionKind.PAST_HISTORY:
        assertion = Assertion.HISTORICAL
    elif section.kind in _AHEAD and event.kind in _ACTS and not past_tense:
        assertion = Assertion.PLANNED
    return {assertion: f"it stands under “{section.heading}”"} if assertion else {}


def _by_cue(
    sentence: Sentence, event: EventWords, cues: dict[str, Finding], change: DrugChange | None
) -> dict[Assertion, str]:
    reasons = {Assertion(means): f"the note says “{cue.words}”" for means, cue in cues.items()}
    denial, cue = event.guess.negation, cues.get(Assertion.NEGATED)
    if _NO_ALLERGY.fullmatch(text := sentence.quote(event.first, event.last)):
        reasons[Assertion.NEGATED] = f"the note says “{text}”"
    elif change in (DrugChange.HELD, DrugChange.STOPPED):
        reasons.pop(Assertion.NEGATED, None)  # a drug that was stopped was taken
    elif cue and cue.distance > _NEAR and 0 < denial < _DOUBTS_A_FAR_CUE:  # 0 is no opinion
        del reasons[Assertion.NEGATED]
    elif not reasons and not change and denial >= _DENIED_WITHOUT_A_CUE:
        reasons[Assertion.NEGATED] = "the encoder reads it as denied"
    return reasons


def _is_reaction(sentence: Sentence, previous: EventWords, event: EventWords, claim: Claim) -> bool:
    """Whether this is the "hives" of "penicillin (hives)"."""
    if event.kind is not EventKind.PROBLEM or event.first - previous.last > 8:
        return False
    gap = sentence.words[previous.last : event.first]
    return (claim.reaction and ")" not in gap) or not _BEFORE_A_REACTION.isdisjoint(gap)


def _strongest(reasons: dict[Assertion, str], cues: dict[str, Finding], change: DrugChange | None) -> Claim:
    assertion = next((assertion for assertion in _PRECEDENCE if assertion in reasons), Assertion.PRESENT)
    about = None
    if assertion is Assertion.NEGATED:
        about = next(
            (other for other in (Assertion.SOMEONE_ELSE, Assertion.ALLERGY) if other in reasons), None
        )
    relative = cues[Assertion.SOMEONE_ELSE].words if Assertion.SOMEONE_ELSE in cues else ""
    if assertion in (Assertion.NEGATED, Assertion.ALLERGY):
        change = None
    return Claim(assertion, reasons.get(assertion, ""), change, about, relative)
