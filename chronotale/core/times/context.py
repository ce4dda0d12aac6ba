"""The words around a phrase, and the tense that they give it."""

import re
from functools import cached_property

from chronotale.core.layout import Layout, Section, SectionKind
from chronotale.core.mentions import Span
from chronotale.core.times.operators import Tense
from chronotale.core.times.tokens import plain

_REACH = 160  # characters each way, so that a sentence of any length costs the same
_WORD = re.compile(r"[a-z]+(?:[/'][a-z]+)*|[0-9]+(?:[./:][0-9]+)*|[^\s\w]")


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_WILL = words(
    """will shall should must won't going plan plans planned planning scheduled rescheduled booked due expected
    expects expect anticipate anticipated upcoming recommend recommended recommends advised instructed asked
    rtc please intends expires expire payable effective awaiting tentatively hopes would slated"""
)
# These ask for something to be done, unless a verb in the past says that it was.
_TO_DO = words(
    """follow followup f/u fu return recheck repeat review see call come schedule reassess reevaluate appointment
    appt continue start stop resume restart remove check take complete finish hold begin obtain get next need needs
    rescan redraw retest revisit taper increase decrease discontinue until till matures mature begins starts"""
)
_DID = words(
    """was were had did said began came went took saw fell underwent felt got woke awoke became gave found told met
    ran broke ate drank lost made quit sustained s/p since ago rose sold won wrote spoke held brought left grew
    sent struck hit bought caught threw slept sat bit stung last dated dob born died"""
)
_NOT_PAST = words("need bleed feed proceed indeed bed red speed united hundred med wed exceed")
_FUTURE_SECTIONS = {
    SectionKind.FOLLOW_UP,
    SectionKind.INSTRUCTIONS,
    SectionKind.DISCHARGE_MEDICATIONS,
    SectionKind.ASSESSMENT_PLAN,
    SectionKind.DISPOSITION,
}
_PAST_SECTIONS = {
    SectionKind.PRESENT_ILLNESS,
    SectionKind.PAST_HISTORY,
    SectionKind.FAMILY_HISTORY,
    SectionKind.SOCIAL_HISTORY,
    SectionKind.HOSPITAL_COURSE,
    SectionKind.RESULTS,
    SectionKind.PROCEDURES,
}


class Context:
    """`before` and `after` are the lower-case words of the sentence, each with the nearest first."""

    def __init__(self, layout: Layout, span: Span) -> None:
        self.layout, self.span = layout, span
        self.sentence = layout.sentence_at(span.start)
        self.text = plain(layout.text[span.start : span.end])

    @cached_property
    def left(self) -> str:
        return plain(self.layout.text[max(self.sentence.start, self.span.start - _REACH) : self.span.start])

    @cached_property
    def right(self) -> str:
        return plain(self.layout.text[self.span.end : min(self.sentence.end, self.span.end + _REACH)])

    @cached_property
    def before(self) -> list[str]:
        return _WORD.findall(self.left.lower())[::-1]

    @cached_property
    def after(self) -> list[str]:
        return _WORD.findall(self.right.lower())

    @cached_property
    def previous(self) -> str:
        return self.before[0] if self.before else ""

    @cached_property
    def next(self) -> str:
        return self.after[0] if self.after else ""

    @cached_property
    def section(self) -> Section:
        return self.layout.section_at(self.span.start)

    @cached_property
    def tense(self) -> Tense:
        """By the nearest verb before the phrase, or else after it, or else by the section."""
        if self.previous in ("since", "dated"):
            return Tense.PAST
        if tense := _tense_of(self.before, leftward=True) or _tense_of(self.after, leftward=False):
            return tense
        if self.section.kind in _FUTURE_SECTIONS:
            return Tense.FUTURE
        return Tense.PAST if self.section.kind in _PAST_SECTIONS else Tense.UNKNOWN


def _tense_of(nearest_first: list[str], leftward: bool) -> Tense | None:
    weak = None
    for index, word in enumerate(nearest_first):
        earlier = index + 1 if leftward else index - 1
        governor = nearest_first[earlier] if 0 <= earlier < len(nearest_first) else ""
        if word == ";" and (weak or not leftward):
            break
        if word in _WILL or (word in _TO_DO and governor == "to") or (word == "be" and governor == "to"):
            return Tense.FUTURE
        if word in _DID and not (
            word in ("left", "last", "held") and (weak or governor in ("the", "be", "to"))
        ):
            return Tense.PAST
        if word in _TO_DO:
            weak = weak if weak is Tense.PAST and not leftward else Tense.FUTURE
        elif (
            word.endswith("ed") or word in ("seen", "done", "given", "taken", "drawn")
        ) and word not in _NOT_PAST:
            weak = weak if governor == "as" or (weak is Tense.FUTURE and not leftward) else Tense.PAST
    return weak
