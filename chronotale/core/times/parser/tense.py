"""Whether a phrase is about the past or the future: by the nearest verb, or else by its section."""

from collections.abc import Iterable

from chronotale.core.text.sections import PAST_HISTORIES, SectionKind
from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.scate.operators import Tense

_K = SectionKind
_BY_SECTION = {
    **dict.fromkeys((_K.FOLLOW_UP, _K.INSTRUCTIONS, _K.DISCHARGE_MEDICATIONS), Tense.FUTURE),
    **dict.fromkeys((_K.ASSESSMENT_PLAN, _K.DISPOSITION), Tense.FUTURE),
    **dict.fromkeys((_K.PRESENT_ILLNESS, *PAST_HISTORIES, _K.FAMILY_HISTORY, _K.SOCIAL_HISTORY), Tense.PAST),
    **dict.fromkeys((_K.HOSPITAL_COURSE, _K.RESULTS, _K.PROCEDURES), Tense.PAST),
}


def tense_of(context: Context) -> Tense:
    if context.follows("since dated"):
        return Tense.PAST
    at = len(context.before)
    sentence = [*context.before[::-1], "", *context.after]
    sides = [range(at - 1, -1, -1), range(at + 1, len(sentence))]
    if context.follows("on in") and context.follows("but and then", 2) and context.precedes("Subject ,"):
        sides.reverse()  # it opens a clause of its own: "..., and on Friday he will"
    for side in sides:
        if tense := _nearest(sentence, side):
            return tense
    return _BY_SECTION.get(context.section.kind, Tense.UNKNOWN)


def _nearest(sentence: list[str], indices: Iterable[int]) -> Tense | None:
    """The nearest sure sign in the clause, or else the first hint in it."""
    hints = {}
    for index in indices:
        if sentence[index] == ";":
            break
        if sign := _sign(sentence[index], sentence[max(0, index - 2) : index][::-1]):
            tense, sure = sign
            if sure:
                return tense
            hints[index] = tense
    return hints[min(hints)] if hints else None


def _sign(word: str, before: list[str]) -> tuple[Tense, bool] | None:
    """The tense that a word points to, and whether it is sure."""
    previous, earlier = [*before, "", ""][:2]
    if word in words("Will") or word.endswith("'ll"):
        return None if word == "due" and previous in words("was were") else (Tense.FUTURE, True)
    if previous == "to" and word in words("ToDo be"):
        return Tense.PAST if earlier in words("Tried") else Tense.FUTURE, True
    if word in words("Did"):
        return Tense.PAST, True
    if word in words("ToDo"):
        return None if word == "have" else (Tense.FUTURE, False)
    if word in words("Done") or (word.endswith("ed") and word not in words("NotDone")):
        if "be" in before or previous == "as":
            return None  # "will be removed", "as needed"
        adjective = word in words("Done") or previous in words("Determiner Preposition ToDo - is are and")
        return Tense.PAST, not adjective
    return None
