"""Whose event it is: the patient's, or a relative's. A mother and her baby share their notes."""

import re
from datetime import timedelta

from chronotale.core.records import Assertion, NoteDates
from chronotale.core.text.phrases import words_of
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline.events.cues import Family, Scopes, Trigger, cue_words
from chronotale.core.timeline.events.sentences import EventWords, Sentence

_CHILDHOOD = timedelta(days=12 * 365)
_OLD = r"[- ]?(?:(?:year|yr)[- ]old|y/?o\b|y\.o)"
# The first of these in a note tells whom it is about.
_PATIENT = re.compile(
    rf"""\b(?:(?P<adult>(?:1[3-9]|[2-9]\d){_OLD}|G\d+\ ?P\d|gravida|primi\w+|multip(?:ara|arous)|post-?partum
        |delivery\ (?:note|summary)|(?:she|patient|pt)\ (?:\w+ly\ )?(?:delivered|gave\ birth)|(?:delivered|delivery\ of)\ an?\b
        |her\ (?:baby|infant|newborn))
      | (?P<child>(?:\d|1[0-2]){_OLD}|\w+[- ](?:hour|day|week|month)[- ]old|newborn|neonat\w+|infant|baby|nicu
        |born\ (?:at|to|by|via)|birth\ history|maternal\ (?:history|labs)|(?:mother|mom)\ is\ an?\ \d))""",
    re.VERBOSE | re.IGNORECASE,
)
_SEX = re.compile(
    r"(?i)\b(?:(?P<he>he|his|him|mr|man|male|boy)|(?P<she>she|her|mrs|ms|woman|female|girl|lady))\b"
)
_OF_THE_PATIENT = re.compile(r"(?:the )?(?:patient|pt|infant|baby|child) (?!' s)")
_BEFORE_A_SUBJECT = frozenset(["his", "her", "the", "patient", "infant", "baby", "'", "s"])
_OPENING = 3000  # characters


class Subjects:
    """Reads a note's sentences in order, and remembers the relative that "she" or "he" may go on about."""

    def __init__(self, text: str, dates: NoteDates) -> None:
        self._is_child = _is_of_a_child(text, dates)
        self._other: Family = "mother" if self._is_child else "baby"
        first = _SEX.search(text)
        self._patients_pronoun = first.lastgroup if first else None
        self._last_relative = ""

    def others(self, sentence: Sentence) -> list[str]:
        """For each event, the words that make it someone else's, or none."""
        relative = self._relative_who_is_the_subject(sentence)
        self._last_relative = relative
        if not sentence.events:
            return []
        scopes = Scopes(sentence, "subject", self._other)
        by_pronoun = relative if sentence.word(0) in ("he", "his", "she", "her") else ""
        by_pronoun = by_pronoun if sentence.word(1) != relative else ""
        by_pronoun = by_pronoun or self._teller_of_own_illness(sentence)
        his_or_hers = {"he": {"he", "him"}, "she": {"she"}}.get(self._patients_pronoun or "", set())
        of_the_patient = cue_words("patient") | (his_or_hers - {sentence.word(0)})
        patient = next((at for at, word in enumerate(sentence.words) if word in of_the_patient), None)
        return [
            _named_by(cue)
            if (cue := scopes.over(event).get(Assertion.SOMEONE_ELSE))
            and not _only_acts(sentence, event, cue)
            else (by_pronoun if patient is None or event.first < patient else "") or _by_section(sentence)
            for event in sentence.events
        ]

    def _teller_of_own_illness(self, sentence: Sentence) -> str:
        """ "Her husband says that he had shingles", where the patient is no "he"."""
        for at, word in enumerate(sentence.words[:3]):
            for pronoun, relatives in (("he", "men"), ("she", "women")):
                tells_it = word in cue_words(relatives) and pronoun in sentence.words[at + 2 : at + 4]
                if tells_it and self._patients_pronoun not in (pronoun, None):
                    return word
        return ""

    def _relative_who_is_the_subject(self, sentence: Sentence) -> str:
        at = next((at for at, word in enumerate(sentence.words) if word not in _BEFORE_A_SUBJECT), 0)
        word, last = sentence.word(at), self._last_relative
        if word in cue_words("women") | cue_words("men"):
            return word if sentence.word(at + 1) in cue_words("of_oneself") else ""
        pronoun = {"her": "she", "his": "he"}.get(sentence.word(0), sentence.word(0))
        agrees = pronoun in ("she", "he") and last in cue_words("women" if pronoun == "she" else "men")
        if sentence.starts_a_line or not agrees:
            return ""
        # Where the patient is a "she" as well, only the tale of a pregnancy is surely the mother's.
        of_a_pregnancy = self._is_child and last in ("mother", "mom", "mum") and sentence.past_tense
        return last if pronoun != self._patients_pronoun or of_a_pregnancy else ""


def _only_acts(sentence: Sentence, event: EventWords, cue: Trigger) -> bool:
    """A relative who does something other than fall ill, as in "her son dropped her off with a fever"."""
    at = event.first - cue.distance
    if cue.who or cue.listed or cue.distance == 0 or sentence.word(at - 1) != cue.words.lower():
        return False
    verb = sentence.word(at)
    is_a_verb = verb.endswith(("ed", "s")) and len(verb) > 3 and not sentence.events_within(at, at + 1)
    return (
        is_a_verb
        and verb not in cue_words("of_oneself")
        and cue.words.lower() not in ("maternal", "paternal")
    )


def _named_by(cue: Trigger) -> str:
    relatives = (word for word in words_of(cue.words) if word in cue_words("women") | cue_words("men"))
    return cue.who or next(relatives, cue.words.lower().lstrip("(-–: "))


def _is_of_a_child(text: str, dates: NoteDates) -> bool:
    if dates.born and (written := dates.note_time or dates.admitted):
        return written.start - dates.born.start < _CHILDHOOD
    first = _PATIENT.search(text, 0, _OPENING)
    return first is not None and first.lastgroup == "child"


def _by_section(sentence: Sentence) -> str:
    if sentence.section.kind is not SectionKind.FAMILY_HISTORY:
        return ""
    own = _OF_THE_PATIENT.match(" ".join(sentence.words[:4])) and "family" not in sentence.words
    if own or (sentence.word(0) in ("he", "she") and sentence.follows_a_gap):
        return ""
    return "mother" if sentence.section.heading.lower().startswith(("maternal", "prenatal")) else "family"
