"""Whether a phrase is about the past or the future: by the nearest verb, or else by its section."""

from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from chronotale.core.text.sections import PAST_HISTORIES, SectionKind
from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.scate.operators import Tense
from chronotale.core.times.scate.periods import Part
from chronotale.core.times.scate.resolved_times import Unit

_K = SectionKind
_BY_SECTION = {
    **dict.fromkeys((_K.FOLLOW_UP, _K.INSTRUCTIONS, _K.DISCHARGE_MEDICATIONS), Tense.FUTURE),
    **dict.fromkeys((_K.ASSESSMENT_PLAN, _K.DISPOSITION), Tense.FUTURE),
    **dict.fromkeys((_K.PRESENT_ILLNESS, *PAST_HISTORIES, _K.FAMILY_HISTORY, _K.SOCIAL_HISTORY), Tense.PAST),
    **dict.fromkeys((_K.HOSPITAL_COURSE, _K.RESULTS, _K.PROCEDURES), Tense.PAST),
}


_TIMETABLED = {("set", "for"), ("set", "to"), ("takes", "effect"), ("likely", "to")}


class Sign(NamedTuple):
    """A word that points to a tense, and the words between it and the phrase."""

    tense: Tense
    word: str
    between: list[str]


def tense_of(context: Context) -> Tense:
    sign = governing_sign(context)
    return sign.tense if sign else _BY_SECTION.get(context.section.kind, Tense.UNKNOWN)


def tense_of_date(part: Part, context: Context) -> Tense:
    """As `tense_of`, but left open where the verb is not the date's, so that nearness decides."""
    tense = tense_of(context)
    if part.cycle <= Unit.DAY:
        return tense
    if tense is Tense.FUTURE:
        if context.next.endswith("ed") and not context.precedes("Will NotDone"):
            return Tense.PAST
        if (context.follows("the") and context.precedes_noun) or context.right[:2] == "'s":
            return Tense.UNKNOWN  # "we will review the March 5 scan", "Friday's scan"
    if part.cycle is Unit.WEEK:
        return Tense.FUTURE if tense is Tense.UNKNOWN and _is_fixed_for(context) else tense
    sign = governing_sign(context)
    if tense is Tense.FUTURE:
        return _once_ahead(sign) if sign and sign.word in words("would Promised") else tense
    open_ended = _may_run_on(part, sign, context) or (sign and _has_own_verb(sign))
    return Tense.UNKNOWN if open_ended else tense


def _is_fixed_for(context: Context) -> bool:
    """As in "the operation is on Friday", but not "today is Friday"."""
    verb, subject, *_ = *context.before[context.follows("on") :], "", ""
    return verb in ("is", "are") and subject not in words("today it day date onset")


def _once_ahead(sign: Sign) -> Tense:
    """What lay ahead in "she agreed to stop it in March" or "it would end in March" may be past by now."""
    planned = sign.word == "would" or not words("ToDo").isdisjoint(sign.between[:2])
    return Tense.ONWARD if planned else Tense.UNKNOWN


def _may_run_on(part: Part, sign: Sign | None, context: Context) -> bool:
    """What began in the past can end in the future: "discharged on cefazolin through 4/5"."""
    if context.follows("the") and context.precedes("Awaited"):
        return True
    last_dose = sign is not None and [sign.word, *sign.between] == ["last", "dose"]
    ends = last_dose or context.follows("until till til through thru")
    return ends and bool(part.sub or (sign and sign.word in words("Prolonged")))


def _has_own_verb(sign: Sign) -> bool:
    """As in "he said that the vote could come in April", where only the saying is past."""
    if not words("Done from").isdisjoint(sign.between):
        return False
    reported = sign.word == "said" and len(sign.between) > 3
    return reported or not words("is are could might can").isdisjoint(sign.between)


def governing_sign(context: Context) -> Sign | None:
    """The sign of tense that the phrase goes by, if its sentence has one."""
    if context.follows("since dated"):
        return Sign(Tense.PAST, context.previous, [])
    at = len(context.before)
    sentence = [*context.before[::-1], "", *context.after]
    sides = [range(at - 1, -1, -1), range(at + 1, len(sentence))]
    new_clause = context.follows("on in") and context.follows("but and then", 2)
    opens = new_clause or (context.follows("until") and not context.before[2:])
    if opens and context.precedes("Subject ,"):
        sides.reverse()  # its verb is still to come: "..., and on Friday he will"
    for side in sides:
        if found := _nearest(sentence, side):
            index, tense = found
            return Sign(tense, sentence[index], sentence[index + 1 : at])
    return None


def _nearest(sentence: list[str], indices: Iterable[int]) -> tuple[int, Tense] | None:
    """Where the nearest sure sign in the clause stands, or else the first hint in it."""
    hints = []
    for index in indices:
        if sentence[index] == ";":
            break
        if sign := _sign(sentence, index):
            tense, sure = sign
            if sure:
                return index, tense
            hints.append((index, tense))
    return min(hints, key=lambda hint: hint[0], default=None)


def _sign(sentence: list[str], index: int) -> tuple[Tense, bool] | None:
    """The tense that a word points to, and whether it is sure."""
    word = sentence[index]
    earlier, previous = ["", "", *sentence[max(0, index - 2) : index]][-2:]
    if word in words("Will") or word.endswith("'ll"):
        if word == "due" and previous in words("was were"):
            return None
        return Tense.FUTURE, not (word in words("plan plans") and previous in words("Determiner"))
    if word in words("Promised asked"):
        ahead = takewhile(bool, sentence[index + 1 : index + (4 if word == "asked" else 12)])
        if "to" in ahead:
            return Tense.FUTURE, True
    if previous == "to" and word in words("ToDo be"):
        if earlier in words("Promised"):
            return None  # that word has the say
        return Tense.PAST if earlier in words("Tried") else Tense.FUTURE, True
    participle = word in words("Did") and previous in words("be is are") and word != "s/p"
    if (word in words("Did") and not participle) or (word == "come" and previous in words("has have")):
        return Tense.PAST, True
    if word in words("ToDo"):
        return None if word == "have" else (Tense.FUTURE, False)
    if (previous, word) in _TIMETABLED:
        return Tense.FUTURE, True
    if participle or word in words("Done") or (word.endswith("ed") and word not in words("NotDone")):
        if "be" in (earlier, previous) or previous == "as":
            return None  # "will be removed", "as needed"
        hyphen = previous == "-" and earlier != "-"
        if earlier in words("Determiner") and (previous in words("still newly recently previously")):
            return Tense.PAST, False  # "a newly diagnosed"
        adjective = (
            hyphen or word in words("Done") or previous in words("Determiner Preposition ToDo is are and")
        )
        return Tense.PAST, not adjective
    return None
