"""Which events under an allergy heading are allergens, which are reactions, and where the list ends."""

import re

from chronotale.core.concepts.terms import word_list
from chronotale.core.mentions import TimeType
from chronotale.core.records import EventKind
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.sentences import EventWords, Sentence

_BEFORE_A_REACTION = re.compile(
    r"[(:|–—→=-]|caus(?:es?|ed|ing)|gives|gave|with|gets|develop(?:s|ed)|reactions?"
)
_NONE = re.compile(r"(?i)nkd?f?a|none(?: known)?")
_ANY_DRUG = re.compile(r"(?i)(?:any )?(?:medicines?|medications?|drugs?)")
_ABOUT_ALLERGY = re.compile(r"allerg|intoleran|react|sensitiv|anaphyla|caus(?:es|ed)")
_DOSE = re.compile(r"(?i) [\d.]+ ?(?:mg|mcg|g|units?)\b")
_LONGEST_ITEM = 3  # words besides its events


def is_listed_as_allergen(sentence: Sentence, event: EventWords) -> bool:
    """The first sentence under the heading lists allergens. A later one must look like an item to go on."""
    if sentence.section.kind is not SectionKind.ALLERGIES or event.kind in (
        EventKind.TEST,
        EventKind.ENCOUNTER,
    ):
        return False
    before = sentence.words[: event.first]
    if (
        not cue_words("taking").isdisjoint(before)
        or "tolerated" in sentence.words[event.last : event.last + 2]
    ):
        return False
    lead_in = sentence.lead_in
    if (lead_in and sentence.number == lead_in.number + 1) or any(map(_ABOUT_ALLERGY.match, sentence.words)):
        return True
    if sentence.word(event.last) in ("gave", "gives", "made", "makes") and _causes_something(sentence):
        return True
    has_a_dose = _DOSE.match(sentence.text, event.guess.span.end) and not _causes_something(sentence)
    if has_a_dose or any(time.mention.type is TimeType.SET for time in sentence.times):
        return False  # a prescription
    opens_with_it = all(
        word in ("also", "and") for word in sentence.words[: sentence.events[0].first] if word.isalpha()
    )
    others = sum(map(str.isalpha, sentence.words)) - sum(each.last - each.first for each in sentence.events)
    if lead_in and sentence.starts_a_line:
        return opens_with_it or others <= _LONGEST_ITEM
    is_drug = sentence.events[0].kind is EventKind.MEDICATION
    is_ordered = not cue_words("taking").isdisjoint(sentence.words)
    return (
        opens_with_it
        and not is_ordered
        and ((is_drug and others <= _LONGEST_ITEM) or (bool(lead_in) and not others))
    )


def _causes_something(sentence: Sentence) -> bool:
    return any(each.kind is EventKind.PROBLEM for each in sentence.events)


def is_reaction(sentence: Sentence, previous: EventWords, event: EventWords, *, after_another: bool) -> bool:
    """Whether an event that follows an allergen is the "hives" of "penicillin (hives)"."""
    if sentence.words[event.last - 1] in word_list("reactions"):
        return True
    gap = sentence.words[previous.last : event.first]
    if event.kind is not EventKind.PROBLEM or len(gap) > 8 or ";" in gap:
        return False
    return (after_another and ")" not in gap) or any(map(_BEFORE_A_REACTION.fullmatch, gap))


def denial_of_allergies(sentence: Sentence, event: EventWords, *, is_allergen: bool) -> str:
    """The words with which "NKDA" and "Allergies to medicines: none" deny the event itself."""
    text = sentence.quote(event.first, event.last)
    if _NONE.fullmatch(text):
        return text
    denials = {"none", "no", "not"}.intersection(sentence.words)
    return min(denials) if denials and is_allergen and _ANY_DRUG.fullmatch(text) else ""
