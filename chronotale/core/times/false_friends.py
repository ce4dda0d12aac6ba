"""Words and numbers that look like times and are not: scores, doses, codes, "may", "fall", "sat".

Each check has a shape. A phrase of that shape is dropped if the check is true of it.
"""

import re
from collections.abc import Callable

from chronotale.core.times.context import Context, words
from chronotale.core.times.operators import Age, Between, Shift, Tense, TwoDigitYear, Year
from chronotale.core.times.parts import Field, Frequency, Length, Node, Part
from chronotale.core.times.places import Unit

Check = Callable[[Context, Node], bool]
_CHECKS: list[tuple[re.Pattern[str], Check]] = []
_HEDGE = re.compile(r"^(?:about|around|approx\w*\.?|roughly|nearly|almost|circa|some|~) ?")

_DATE_CUES = words(
    "on since from until till til through thru by dated date dob before after between of for to"
)
_SPAN_CUES = words("in since during until till by from through of before after between throughout")
_MEASURES = words(
    """mg mcg ug g gm gms gram grams kg kilograms lb lbs pounds oz ml mls cc l liters litres dl meq mmol mol iu u unit
    units mm cm m km mmhg cmh kcal cal calories calorie % percent bpm beats breaths cells copies ng pg tab tabs tablet
    tablets cap caps capsules pill pills puffs drops dose doses mg/dl mg/day mg/d mg/kg mg/m ml/hr ml/h cc/hr ml/day
    units/hr u/l iu/l iu/ml ng/ml pg/ml ng/l mg/l g/l g/dl mmol/l ml/min degrees ° hz gy cgy rpm ms msec fr french ft
    feet miles steps ppd pack packs inch inches million billion shares people patients times x µg μg µl μl mosm"""
)
_SCORES = words(
    """pain strength power murmur pulse pulses reflex reflexes dtr dtrs grade graded score scored scores rated rates
    rating severity intensity scale vas nrs apgar apgars gcs mmse moca acuity vision va bp pressure pressures motor
    bipap cpap peep psv ps simv ipap epap vent ventilator settings setting ratio titer titre recall recalled recalls
    systolic diastolic holosystolic sem ejection bottles sets cultures nodes cores criteria bilaterally throughout
    tenderness edema oedema discomfort headache ache muscle grip flexion extension abduction out gleason spinal
    level levels para gravida dilated effaced objects words items ns saline strong"""
)
_CODES = words(
    """# no number mrn id accession specimen sample lot serial room rm bed suite ext extension pager phone tel fax call
    code cpt icd zip box unit model protocol trial study acct account order ref reference case batch version page
    chart record policy claim flight route resolution form"""
)
_LABS = words(
    """platelets platelet plt plts wbc count glucose ck cpk ldh bnp probnp ferritin lipase amylase ast alt dimer
    troponin weight wt weighing weighed output intake ebl loss volume uop total level hcg afp ca igg viral load tv"""
)


def is_false_friend(context: Context, tree: Node) -> bool:
    text, span = context.layout.text, context.span
    if _inside_a_word(text, span.start, span.end, tree):
        return True
    shape = _HEDGE.sub("", " ".join(context.text.lower().split()))
    return any(pattern.fullmatch(shape) and check(context, tree) for pattern, check in _CHECKS)


def _inside_a_word(text: str, start: int, end: int, tree: Node) -> bool:
    """As in B12, 5mg and T2-3d. An x may lead a length, as in x10d."""
    lead = text[max(0, start - 2) : start]
    if lead[-1:].isalnum() and text[start].isalnum():
        return not (isinstance(tree, Length) and lead[-1] in "xX")
    return text[end - 1].isalnum() and text[end : end + 1].isalnum() and text[end] not in "xX"


def false_friend(shape: str) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        _CHECKS.append((re.compile(shape), check))
        return check

    return register


def _near(context: Context, listed: frozenset[str], before: int, after: int = 0) -> bool:
    return not (listed.isdisjoint(context.before[:before]) and listed.isdisjoint(context.after[:after]))


def _measured(context: Context) -> bool:
    unit = context.after[1] if context.next in ("-", "/") and context.after[1:] else context.next
    return unit in _MEASURES or context.previous in ("$", "£", "€", "=", "<", ">", "±")


def _labelled(context: Context, labels: frozenset[str]) -> bool:
    """Whether the word before it, past any colon or "of", is one of the labels."""
    fillers = (":", ".", "-", "of", "was", "is", "at", "to", "were", "(")
    return next((word for word in context.before[:4] if word not in fillers), "") in labels


@false_friend(r".*\d")
def dose_or_measure(context: Context, tree: Node) -> bool:
    """ "May 5 mg", "2000 units", "day 3 tablets"."""
    sure = isinstance(tree, Frequency) or len(re.findall(r"\d+", context.text)) > 2 or ":" in context.text
    return (
        _measured(context)
        and not (context.next in ("x", "l", "m", "u", "dose", "patients") and not context.text.isdigit())
        and not (sure and context.next not in ("mg", "mcg", "%"))
    )


@false_friend(r"[\d/.-]+")
def code(context: Context, tree: Node) -> bool:
    """ "Room 2014", "S19-2004", "(555) 123-2010"."""
    joined = re.search(r"[^\W_][-/]$|\d\) ?$|\d{3} $", context.left[-4:]) or re.match(
        r"[-/]\d|-[A-Z]", context.right
    )
    if len(re.findall(r"\d+", context.text)) == 3:
        return _labelled(context, _CODES - {"specimen", "sample", "study", "call", "order", "unit", "bed"})
    return bool(joined and context.before[1:2] not in (["post"], ["pre"])) or _labelled(
        context, _CODES - {"study"}
    )


@false_friend(r"\d{4}")
def year_or_clock(context: Context, tree: Node) -> bool:
    """ "At 1930" is a clock time, "in 1930" a year, and "platelets 1930" neither."""
    hedged = not context.text[0].isdigit()
    if isinstance(tree, Part):
        cued = context.previous in ("at", "@") or (
            context.text[0] == "0" and (context.previous in _DATE_CUES or not context.before)
        )
        told = (
            context.previous in ("until", "by", "since", "from", "to")
            and context.text[-2:] in ("00", "15", "30", "45")
            and not "1950" < context.text[-4:] < "2030"
        )
        return not (
            cued or (told and context.text[0] == "0") or (hedged and context.text[-4] == "0")
        ) or _labelled(context, _LABS | {"peaked", "stable", "steady"})
    assert isinstance(tree, Year)
    if context.previous in ("at", "@") or (context.previous != "in" and _labelled(context, _LABS)):
        return True
    return not 1900 <= tree.value <= 2060 and context.previous not in ("in", "since")


@false_friend(r"\d{4} ?(?:hours|hrs|hr|h)")
def clock_or_hours(context: Context, tree: Node) -> bool:
    return isinstance(tree, Length) and (
        context.text[-8:].lstrip()[0] == "0" or context.previous not in ("for", "over", "of")
    )


@false_friend(r"\d{8}")
def record_number(context: Context, tree: Node) -> bool:
    return (context.previous.isalpha() and context.previous not in _DATE_CUES) or (
        context.previous == ":" and not _near(context, _DATE_CUES, 3)
    )


@false_friend(r"\d\d?:\d\d")
def ratio(context: Context, tree: Node) -> bool:
    """ "ANA 1:40", "I:E 1:20"."""
    named = _near(
        context, words("titer titre titers ratio dilution ana rpr vdrl diluted anca positive reactive"), 5, 2
    )
    return named and (context.text.startswith("1:") or context.previous != "at")


@false_friend(r".*clock")
def position_on_a_dial(context: Context, tree: Node) -> bool:
    sites = words(
        "position positions breast nipple lesion mass radian axis cervix tear labrum anal fissure areola"
    )
    return _near(context, sites, 6, 4)


@false_friend(r"\d\d?([/.-])\d\d?\1\d\d")
def three_scores(context: Context, tree: Node) -> bool:
    """ "Apgars 8/9/10", "vent 12/5/40"."""
    return context.previous not in _DATE_CUES - {"of", "to"} and _labelled(
        context, _SCORES - {"pain", "cultures", "headache", "level"}
    )


def _is_shorthand(context: Context) -> bool:
    """Whether 3/7, 6/52 or 2/12 stands where a length of time would."""
    if not re.search(r"(?<!\d)[1-9]\d?/(?:7|12|24|40|52)$", context.text) or _near(
        context, words("vision acuity va"), 5
    ):
        return False
    if (
        context.next in words("history hx h/o course duration gestation time")
        or not context.text[0].isdigit()
    ):
        return True
    if context.previous == "for":
        return not _near(context, words("scheduled booked planned set rescheduled appointment arranged"), 4)
    if context.previous == "in":
        return context.tense is not Tense.PAST and (
            context.tense is Tense.FUTURE or context.text[-2:] != "12"
        )
    if context.text.endswith(("/52", "/40")):
        return context.previous not in ("on", "since") and not _near(context, _SCORES, 2, 1)
    return context.previous in words("x over within lasting lasted") or (
        context.next == "of" and context.previous not in _DATE_CUES
    )


@false_friend(r"\d\d?/\d\d?")
def score_or_date(context: Context, tree: Node) -> bool:
    """ "Pain 7/10" is a score, "on 7/10" a day, "in 7/10" a month, and "a 3/7 history" three days."""
    if isinstance(tree, Length) or _is_shorthand(context):
        return not (isinstance(tree, Length) and _is_shorthand(context)) or context.text == "24/7"
    first, second = re.findall(r"\d+", context.text)
    padded = first[0] == "0" or second[0] == "0"
    scale = not padded and int(first) <= int(second) and int(second) in (2, 3, 4, 5, 6, 10, 12, 15, 20, 30)
    cued = context.previous in ("on", "since", "dated", "until", "till", "through", "thru", "by")
    if context.next in _SCORES - {"out", "level", "pain", "cultures", "bp"} or (
        scale and context.next in ("of", "pain", "cultures", "in") and not cued
    ):
        return True
    if not (cued or padded) and (
        _labelled(context, _SCORES - {"cultures", "out"}) or (scale and _near(context, _SCORES, 8, 4))
    ):
        return True
    monthly = context.previous in ("in", "during") and len(second) == 2
    if isinstance(tree, TwoDigitYear):
        impossible_day = not 1 <= int(second) <= 31
        return not (
            monthly or (impossible_day and (padded or context.previous in _DATE_CUES or _is_history(context)))
        )
    if monthly and int(first) <= 12:
        return True
    if cued or padded:
        return False
    dated = (
        context.previous in ("from", "for", "before", "after", "due", "date", "starting")
        or context.next == ":"
    )
    return (
        (scale or (int(first) > 12 and context.previous not in _DATE_CUES))
        and not (dated and (first, second) != ("1", "2"))
    ) or context.previous in ("a", "in", "+")


def _is_history(context: Context) -> bool:
    return context.section.kind.endswith("history") or context.previous == "(" or "s/p" in context.before[:6]


@false_friend(r"\d\d?-\d\d?")
def range_of_numbers(context: Context, tree: Node) -> bool:
    """ "On 09-13" is a date, and "10-12 glasses" is not."""
    padded = context.text[0] == "0" and len(context.text) == 5
    return not (
        context.previous in ("on", "dated")
        or (padded and (context.previous in _DATE_CUES or not context.previous.isalpha()))
    )


@false_friend(r"\d\d?/\d\d?-\d\d?/\d\d?")
def range_of_scores(context: Context, tree: Node) -> bool:
    denominators = re.findall(r"/(\d+)", context.text)
    return isinstance(tree, Between) and (denominators[0] == denominators[1] or _near(context, _SCORES, 2, 1))


@false_friend(r"\[\*\*\d\d?-\d\d?\*\*\]")
def masked_range(context: Context, tree: Node) -> bool:
    """MIMIC took "2-3 times" and "8/10 pain" for dates."""
    return (
        context.next in _MEASURES | _SCORES | words("days weeks months years hours minutes")
        and context.previous != "on"
    )


@false_friend(
    r"(?:(?:early|late|mid|this|that|last|next)[ -])?(?:may|march|mar|august|aug|dec|jan|sep|oct|jun|apr|june|april)\.?"
)
def not_a_month(context: Context, tree: Node) -> bool:
    """ "May resume diet", "see MAR", "dec breath sounds", "OCT of the macula", "Dr. June"."""
    *lead, name = re.findall(r"[A-Za-z]+", context.text)
    if _near(context, words("dr mr mrs ms miss nurse daughter wife sister named"), 2):
        return True
    if lead:
        return not name.istitle() and name.lower() in ("may", "march", "dec")
    if name.lower() in ("june", "april", "august") or name == "March":
        return False
    cued = context.previous in _SPAN_CUES | {"to", "and", "or", "for"}
    return not (
        cued and (name.istitle() or (context.previous in ("in", "since") and name not in ("MAR", "OCT")))
    )


@false_friend(
    r"\d\d?(?:st|nd|rd|th)? (?:may|march|mar|dec)|(?:may|march|dec|mar) \w+|(?:the )?(?:first|second|third) may"
)
def number_and_verb(context: Context, tree: Node) -> bool:
    """ "Type 2 may follow"."""
    return context.text.islower() and context.previous not in _DATE_CUES - {"of", "to", "for"}


@false_friend(r"(?:sat|sun|wed|mon|thu|tue|fri)\.?(?: \d\d?)?")
def not_a_weekday(context: Context, tree: Node) -> bool:
    """ "O2 sat 92", "sun exposure"."""
    if context.text[:3].lower() in ("fri", "tue", "thu") or context.text[:3] in ("Mon", "Wed"):
        return False
    return context.previous not in ("on", "since", "until", "by") or not context.text[0].isupper()


@false_friend(r"(?:[a-z]+ )*(?:fall|spring)")
def not_a_season(context: Context, tree: Node) -> bool:
    """ "After the fall", "her last fall", "fall risk"."""
    shape = context.text.lower().split()
    if context.next in words(
        "risk risks precautions prevention from onto off down injury was occurred ligament loaded"
    ):
        return not (context.previous == "in" and context.next in ("from", "was"))
    if shape[-1] == "spring":
        return len(shape) == 1 and context.previous not in _SPAN_CUES
    if shape[0] in ("last", "next", "this", "early", "late", "every", "each") and len(shape) <= 3:
        return context.previous in words("his her their the with after from of") or shape[0] in (
            "every",
            "each",
        )
    return context.previous != "in"


@false_friend(
    r"(?:a|an|one|another|per|the|every|each|half a) (?:\w+ )?(?:second|quarter)s?|.*(?:two|three) quarters|quarters|seconds"
)
def not_a_unit(context: Context, tree: Node) -> bool:
    """ "A second dose", "a quarter of the lung"."""
    if context.text.lower().startswith("the") and "quarter" in context.text.lower():
        return False
    return context.previous not in ("for", "within", "in") or (
        context.next.isalpha() and context.next not in ("and", "or", "then")
    )


@false_friend(r"the (?:first|second|third|\w+th|\d+(?:st|nd|rd)|\w+[ -](?:first|second|third|\w+th))")
def not_a_day(context: Context, tree: Node) -> bool:
    """ "On the 13th" is a day, but not with "rib" after it."""
    if not isinstance(tree, Part) or tree.field is not Field.DAY:
        return False
    clause = words("and or he she they the at with for when but because after we i his her it to in as")
    ends = not context.next.isalpha() or context.next in clause
    ranked = (
        context.after[1:2]
        and context.after[1][0].isdigit()
        and context.after[3:4]
        and context.after[3].isalpha()
    )
    return (
        context.previous not in ("on", "since", "until", "by", "till")
        or not ends
        or context.next == "-"
        or bool(ranked and context.after[3] in ("ribs", "rib", "digits", "toes", "fingers"))
    )


@false_friend(r"[\d.-]+ ?-?[dhwy]\.?")
def not_a_letter_unit(context: Context, tree: Node) -> bool:
    """ "2D echo", "3 h/o", "5 w/ assist", "45 y male"."""
    if re.match(r"/|\.?o\b|-?[A-Z]\b|-dimer|&", context.right) or _near(
        context, words("room bed floor ward unit figure fig table"), 2
    ):
        return True
    if context.previous in ("for", "x", "after", "within", "over") or context.next in (
        "course",
        "history",
        "of",
    ):
        return False
    return bool(re.fullmatch(r"[234]-?[dD]|.*[DHWY]|.*y", context.text))


@false_friend(
    r"[\d.]+ ?hr\.?|(?:d|h|w|y|night|nights|mo|min|hr|days|weeks|months|wks?)\.? ?[-#:]? ?[\d-]+|(?:d|day|week|month) ?[-:] ?\d+"
)
def not_a_count(context: Context, tree: Node) -> bool:
    """ "98.6 HR 80", "vitamin D-3", "D5 half normal", "per day 2 puffs"."""
    if isinstance(tree, Length):
        return context.text.endswith("HR") and (context.next[:1].isdigit() or context.next == ":")
    if context.text.lower().startswith(("days", "weeks", "d ")):
        return context.previous not in ("on", "from", "between", "at", "during", "by") or ":" in context.text
    return True


@false_friend(r"(?:day|week|month) (?:\d+|[a-z]+)")
def unit_then_number(context: Context, tree: Node) -> bool:
    return context.previous in words("a per each every / one")


@false_friend(r"(?:hd|pod|dol) ?\d.*")
def not_a_counter(context: Context, tree: Node) -> bool:
    """ "On HD 3 times a week" is dialysis."""
    return context.next in ("x", "times", "days", "/", "hours")


@false_friend(r"od|o\.d\.|bd|hs|bid|mane|annual|everyday|daily|tths")
def not_a_frequency(context: Context, tree: Node) -> bool:
    """ "20/40 OD", "hs troponin", "a takeover bid", "activities of daily living"."""
    word = context.text.lower()
    if word == "daily":
        return context.next in ("living", "activities", "life") or (
            context.text == "Daily" and context.previous.isalpha()
        )
    if word in ("annual", "everyday"):
        return word == "annual" or context.next in ("life", "activities", "tasks")
    dosed = _near(context, _MEASURES | words("po p.o iv sc sq orally prn o puff take taking at"), 4, 1)
    if word == "bid":
        return (
            not dosed
            and context.text != "BID"
            and (
                _near(context, words("a the its their his takeover hostile to $ that any"), 4)
                or (
                    context.next in ("for", "to")
                    and context.previous.isalpha()
                    and not context.after[1:2] == ["x"]
                    and not any(w[0].isdigit() for w in context.after[:2])
                )
            )
        )
    return (
        not dosed
        or (_near(context, words("drop drops gtt eye os"), 4, 2) and word != "bd" and word != "hs")
        or context.next in ("troponin", "crp", "-")
    )


@false_friend(r"(?:per|an?) (?:second|sec|minute|min|hour|hr)\.?")
def rate(context: Context, tree: Node) -> bool:
    """ "18 breaths per minute", "60 miles an hour"."""
    return isinstance(tree, Frequency) or context.previous in _MEASURES | words("respirations")


@false_friend(r"q ?\d")
def not_hours(context: Context, tree: Node) -> bool:
    """ "Q3 earnings", "22q11"."""
    return context.text[0] == "Q" and not _near(context, _MEASURES | words("po iv prn checks vitals"), 4, 1)


@false_friend(r".*(?:\bage[ds]?\b|old$|yo$|y/o$|of life$|\ds$|ties$|^when ).*")
def present_age(context: Context, tree: Node) -> bool:
    """ "A 42-year-old" says who the patient is. "At age 18" says when."""
    if not isinstance(tree, Age):
        return False
    if context.text.lower().startswith("when"):
        return context.next.isalpha() and context.next in words(
            "weeks months days pounds kg feet minutes hours"
        )
    if context.text.lower().startswith(("his", "her", "their")):
        return _near(context, words("man woman male female gentleman lady is"), 2)
    if context.previous in words("at since by from until till around before after about to between"):
        return _near(context, words("gestational"), 2)
    happened = (
        context.previous in ("(", ",")
        and context.section.kind.endswith("history")
        and context.text.lower().startswith("age")
    )
    return not (
        happened or "when" in context.before[:4] or context.previous in ("died", "diagnosed", "dx", "onset")
    )


@false_friend(r".*(?:years?|yrs?|months?|mos?|weeks?|wks?|days?|y)\.?")
def part_of_an_age(context: Context, tree: Node) -> bool:
    if isinstance(tree, Length | Shift) and re.match(
        r"[ -]*(?:old|olds|of age|young|(?:fe)?male|girl|boy|man|woman)\b", context.right
    ):
        return True
    aged = _labelled(context, words("age aged ages")) and "gestational" not in context.before[:4]
    return isinstance(tree, Length) and (
        aged or context.previous == "pack" or context.before[:2] == ["-", "pack"]
    )


@false_friend(r"(?:minutes|hours|days|nights|weeks|months|years|decades|centuries|[a-z]{2,4}s)\.?")
def bare_plural(context: Context, tree: Node) -> bool:
    """ "For years" measures a stretch, and "visiting hours" does not."""
    return isinstance(tree, Length) and context.previous not in words(
        "for within in over after lasting lasted last take took takes the"
    )


@false_friend(r"a while|some time|a (?:long|short) (?:time|while)")
def not_a_while(context: Context, tree: Node) -> bool:
    return context.previous not in ("for", "in", "after")


@false_friend(r"the (?:time|past|future|day|week|month|year|decade|century)|this time|soon|now")
def not_a_time_by_itself(context: Context, tree: Node) -> bool:
    """ "The past medical history", "all the time", "as soon as"."""
    match context.text.lower().split():
        case ["soon"]:
            return context.previous == "as" or context.next in ("after", "afterwards", "thereafter")
        case [_, "time"]:
            return context.previous != "at" or context.next == "of"
        case [_, "past" | "future"]:
            return context.previous not in ("in", "for", "into")
        case [_, "day" | "week" | "month"]:
            return context.next == "-" or context.previous not in words(
                "in during throughout through for on of"
            )
    return False


@false_friend(
    r"(?:the )?(?:night|morning|evening|afternoon|dawn|daytime|night-?time|dusk|sunset|sunrise)|overnight"
)
def not_a_time_of_day(context: Context, tree: Node) -> bool:
    """ "Night sweats", "morning stiffness"."""
    if context.text.lower() == "overnight":
        return context.previous in ("an", "the")
    return context.previous not in _SPAN_CUES | {"at", "around", "toward", "towards"} or context.next in (
        "sweats",
        "shift",
        "stiffness",
    )


@false_friend(r".* (?:back|ahead|post|pre|following|status post|s/p)")
def not_an_offset(context: Context, tree: Node) -> bool:
    """ "3 days back pain", "a 3-day post"."""
    return (
        isinstance(tree, Shift)
        and context.next in ("pain", "ache", "-")
        and tree.of.unit >= Unit.DAY
        and context.text.lower().endswith("back")
    )
