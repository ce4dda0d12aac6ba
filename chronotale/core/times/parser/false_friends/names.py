"""Names of months, days and schedules that are also everyday words: "may", "fall", "sat", "bid"."""

import re

from chronotale.core.times.parser.context import Context, words
from chronotale.core.times.parser.false_friends.base import false_friend
from chronotale.core.times.scate.periods import Node, Part

_SURNAME = re.compile(r" [A-Z][a-z]")


@false_friend(r"(?:jan|april|may|june|august)\.?")
def first_name(context: Context, tree: Node) -> bool:
    """As in "her daughter June" and "seen by Jan Kowalski"."""
    surname = _SURNAME.match(context.right) and not context.follows("in since")
    return context.follows("Title", 2) or context.follows("with") or bool(surname)


@false_friend(r"(?:jan|mar|march|apr|may|jun|aug|sept?|oct|dec)\.?")
def not_a_month(context: Context, tree: Node) -> bool:
    """As in "may resume diet", "see MAR", "dec breath sounds" and "OCT of the macula"."""
    if context.text == "March":
        return context.precedes("for") and not context.follows("InSpan")
    if context.text.istitle():
        return not context.follows("InSpan to and or for")
    return not context.follows("in since") or context.text in ("MAR", "OCT")


@false_friend(r"(?:the )?\w+[ -](?:may|march|mar|dec)", r"(?:may|march|mar|dec) \w+")
def verb_beside_a_number(context: Context, tree: Node) -> bool:
    """As in "type 2 may follow" and "this may be viral"."""
    if context.said.startswith(("this", "that")):
        return not context.text.split()[-1].istitle()
    return (
        context.text[1:].islower()
        and context.text[:3] not in ("May", "Mar", "Dec")
        and not context.follows("OnDay in from")
    )


@false_friend(r"(?:(?:this|that|last|next) )?(?:sat|sun|wed|mon)\.?(?: \d\d?)?")
def not_a_weekday(context: Context, tree: Node) -> bool:
    """As in "O2 sat 92", "last sat" and "sun exposure"."""
    if re.search("Mon|Wed", context.text):
        return False
    cued = context.follows("OnDay") or context.said.startswith(("last", "next", "this"))
    return not (cued and re.search("Sat|Sun", context.text)) or context.precedes("was is of")


@false_friend(r"(?:[a-z]+ )*(?:fall|spring)")
def not_a_season(context: Context, tree: Node) -> bool:
    """As in "after the fall", "her last fall" and "fall risk"."""
    if context.precedes("risk risks precautions prevention onto off down injury occurred ligament -"):
        return True
    if context.said.endswith("spring"):
        return context.said == "spring" and not context.follows("InSpan")
    if context.said.startswith(("last", "next", "this", "early", "late")):
        return context.follows("Determiner with after from of to before during") or context.precedes("was")
    return not context.follows("in") or context.follows(
        "hurt injured hit struck sustained broke fractured", 5
    )


@false_friend(r"(?:hd|pod|dol) ?\d.*")
def dialysis_not_day(context: Context, tree: Node) -> bool:
    """As in "on HD 3 times a week"."""
    return context.precedes("x times days / hours")


@false_friend("doa|dod|dos")
def label_not_day(context: Context, tree: Node) -> bool:
    """A day in "on DOA", but not in "DOS:" or "he was DOA"."""
    return not context.follows("on of")


@false_friend("daily|everyday|annual|quarterly")
def adjective_not_schedule(context: Context, tree: Node) -> bool:
    """As in "activities of daily living" and "the Daily Mail"."""
    name = context.text.istitle() and _SURNAME.match(context.right) and context.previous.isalpha()
    return context.said == "annual" or context.precedes("living activities life tasks") or bool(name)


@false_friend("bid")
def offer_not_schedule(context: Context, tree: Node) -> bool:
    """As in "a takeover bid"."""
    if context.near("Dose", 4, 1) or context.text == "BID":
        return False
    owned = context.follows("Determiner $ takeover", 4) or context.previous.endswith("'s")
    return owned or context.follows("to") or context.precedes("by of price")


@false_friend(r"od|o\.d\.|bd|hs|mane|tths")
def short_word_not_schedule(context: Context, tree: Node) -> bool:
    """As in "20/40 OD", which is the right eye, and "hs troponin"."""
    eye = context.said[0] == "o" and context.near("drop drops gtt eye os", 4, 2)
    dosed = context.near("Dose at", 4, 1) or context.previous.isdigit()
    return eye or not dosed or context.precedes("troponin crp -")


@false_friend(r"q ?\d")
def quarter_not_hours(context: Context, tree: Node) -> bool:
    """As in "Q3 earnings"."""
    return context.text[0] == "Q" and not context.near("Dose checks vitals", 4, 1)


@false_friend("soon")
def as_soon_as(context: Context, tree: Node) -> bool:
    return context.follows("as") or context.precedes("after afterwards thereafter")


@false_friend("(?:the|this) time")
def all_the_time(context: Context, tree: Node) -> bool:
    return not context.follows("at") or context.precedes("of")


@false_friend("the (?:past|future)")
def the_past_history(context: Context, tree: Node) -> bool:
    if context.said == "the future":
        return context.precedes_noun or context.precedes("of")
    return not context.follows("in for into") or context.precedes("medical surgical history")


@false_friend("the (?:day|week|month|year)")
def days_of_the_week(context: Context, tree: Node) -> bool:
    if context.follows("days months", 2) or context.precedes("-"):
        return True
    return context.said != "the year" and not context.follows("in during throughout through for on of")


@false_friend(
    r"(?:the )?(?:night|noc|morning|evening|afternoon|dawn|daytime|night-?time|dusk|sunset|sunrise)",
    r"(?:the )?[ap]\.?m\.?",
)
def not_a_time_of_day(context: Context, tree: Node) -> bool:
    """As in "night sweats", "AM labs" and "I am"."""
    if context.said.rstrip(".") in words("am pm a.m p.m"):
        return not context.follows("in") or context.precedes_noun
    return not context.follows("InSpan at around toward towards") or context.precedes(
        "sweats shift stiffness"
    )


@false_friend("overnight")
def an_overnight_stay(context: Context, tree: Node) -> bool:
    return context.follows("an the")


@false_friend(r"the (?:\w+[ -])?\w+ties")
def reading_not_decade(context: Context, tree: Node) -> bool:
    """As in "heart rate in the nineties"."""
    return context.near("Vital", 10, 3)


@false_friend("the latest period")
def menstrual_period(context: Context, tree: Node) -> bool:
    return not context.follows("in for during") and not context.precedes("includes included")


@false_friend("mn")
def minnesota(context: Context, tree: Node) -> bool:
    return not context.follows("after at @ past") or context.precedes_noun


@false_friend(r"cycles? .*", r"c ?\d+ ?[-/]? ?d ?\d+")
def not_a_treatment_cycle(context: Context, tree: Node) -> bool:
    """As in "menstrual cycle 28 days", "each cycle 2 vials" and the disc at C7-D1."""
    if not context.said.startswith("cycle"):
        spine = re.fullmatch(r"c ?7\W*d ?1", context.said) and context.near("Spine", 6, 4)
        return bool(spine) or context.follows("vitamin vit")
    if "/" in context.text and context.follows("last next previous"):
        return True  # "last cycle 2/10" gives a day
    measured = context.precedes("days day d weeks week wks") and not context.said.startswith("cycle day")
    ridden = context.precedes("to or") and context.precedes("miles km minutes", 3)
    return measured or ridden or context.follows("Cyclic each every per a")


@false_friend(r"t ?\+ ?\d+")
def not_a_transplant_day(context: Context, tree: Node) -> bool:
    """As in "T+15 min"."""
    return context.precedes("min mins minutes h hr hrs hours")


@false_friend(r"[a-z]+")
def recited(context: Context, tree: Node) -> bool:
    """A test of attention has the patient say the months: "December, November, October"."""
    return isinstance(tree, Part) and context.follows("Recital", 45) and context.near(",", 1, 1)


@false_friend("summer|winter|night")
def kind_of_thing(context: Context, tree: Node) -> bool:
    """As in "summer school" and "winter coat"."""
    return context.precedes("school college classes camp job coat clothes vomiting")


@false_friend(r"recent (?:[a-z]+day|morning|afternoon|evening|night)")
def one_of_several(context: Context, tree: Node) -> bool:
    """ "A recent afternoon" need not be the last one."""
    return context.follows("a one")
