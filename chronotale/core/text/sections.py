"""A note's sections and sentences."""

import re
import tomllib
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

from chronotale.core.mentions import Span
from chronotale.core.text.sentence_ends import sentence_ends

_TITLE = 400  # characters
_SUMMARY_TITLE = re.compile(
    r"(?i)\b(?:(?:e?discharge|death|transfer|d/c)\s+(?:summary|note|letter|notification|referral)"
    r"|summary\s+of\s+(?:stay|admission))"
)


class SectionKind(StrEnum):
    OPENING = "opening"  # all before the first heading, which may be the whole note
    CHIEF_COMPLAINT = "chief_complaint"
    PRESENT_ILLNESS = "present_illness"
    PAST_HISTORY = "past_history"  # medical, or of no stated kind
    SURGICAL_HISTORY = "surgical_history"
    PROBLEM_LIST = "problem_list"
    FAMILY_HISTORY = "family_history"
    SOCIAL_HISTORY = "social_history"
    ALLERGIES = "allergies"
    HOME_MEDICATIONS = "home_medications"
    ADMISSION_MEDICATIONS = "admission_medications"
    HOSPITAL_MEDICATIONS = "hospital_medications"  # ordered or given during the stay or the visit
    DISCHARGE_MEDICATIONS = "discharge_medications"
    STOPPED_MEDICATIONS = "stopped_medications"
    MEDICATIONS = "medications"  # a list that does not say which of those it is
    REVIEW_OF_SYSTEMS = "review_of_systems"
    EXAM = "exam"
    RESULTS = "results"
    PENDING_RESULTS = "pending_results"
    PROCEDURES = "procedures"
    HOSPITAL_COURSE = "hospital_course"
    DIAGNOSES = "diagnoses"
    ASSESSMENT_PLAN = "assessment_plan"
    DISPOSITION = "disposition"
    INSTRUCTIONS = "instructions"
    FOLLOW_UP = "follow_up"
    OTHER = "other"


_K = SectionKind
PAST_HISTORIES = frozenset([_K.PAST_HISTORY, _K.SURGICAL_HISTORY, _K.PROBLEM_LIST])
DRUG_LISTS = frozenset(kind for kind in SectionKind if kind.endswith("medications"))


class StayPhase(StrEnum):
    """The end of a stay that a heading names, as in "Discharge exam" or "Labs on admission"."""

    ADMISSION = "admission"
    DISCHARGE = "discharge"


@dataclass(frozen=True, slots=True)
class Section:
    start: int  # where its heading starts
    end: int
    heading: str  # as written, without its colon
    kind: SectionKind
    body: int = 0  # where the text after its heading starts
    stage: StayPhase | None = None


@dataclass(frozen=True, slots=True)
class Segmentation:
    """Sections cover the whole text. Sentences leave out white space, and a heading is a sentence."""

    text: str
    sections: list[Section]
    sentences: list[Span]

    def section_at(self, offset: int) -> Section:
        return self.sections[max(0, bisect_right(self.sections, offset, key=lambda s: s.start) - 1)]

    def sentence_at(self, offset: int) -> Span:
        """The last sentence to start at or before the offset, or else the first."""
        if not self.sentences:
            return Span(0, len(self.text))
        return self.sentences[max(0, bisect_right(self.sentences, (offset, len(self.text))) - 1)]


def is_titled_as_a_discharge_summary(text: str) -> bool:
    return bool(_SUMMARY_TITLE.search(text, 0, _TITLE))


def segment(text: str, headings: Iterable[tuple[str, SectionKind]] = ()) -> Segmentation:
    """Split a note. `headings` are a site's own, which win over the built-in ones."""
    sections = _sections(text, {_plain(heading): kind for heading, kind in headings})
    lists = [Span(section.body, section.end) for section in sections if section.kind in _LISTS]
    cuts = {0, len(text), *sentence_ends(text, lists)}
    cuts.update(cut for section in sections for cut in (section.start, section.body))
    sentences = []
    for start, end in pairwise(sorted(cuts)):
        raw = text[start:end]
        if words := raw.strip():
            start += len(raw) - len(raw.lstrip())
            sentences.append(Span(start, start + len(words)))
    return Segmentation(text, sections, sentences)


_WORDS = r"[A-Za-z0-9][\w/&'’()-]{0,24}+(?:[ \xa0]{1,2}[\w/&'’()-]{1,24}+){0,7}"
_HEADING = re.compile(
    rf"""(?:^|(?<=\r))[ \t\xa0\ufeff]{{0,40}}+(?P<line>[\#*=_]{{0,6}}+[ ]?(?:DS:[ ])?(?P<first>{_WORDS})
         (?:[^()\r\n]{{1,50}}+\))?(?:[ ]?[*=_]{{1,6}}+)?
         (?:[ \t\xa0]{{0,60}}+(?::\*{{0,2}}|(?:(?<=\s\s)Status[ ]*+)?(?=\r|$))))
      | (?<=[.,;\s])(?P<inline>[A-Z][A-Z/&-]{{1,24}}+(?:[ ][A-Z/&-]{{1,24}}+){{0,7}})[ ]?:
      | (?<=[.][ ])(?P<titled>[A-Z][A-Za-z/&-]{{1,24}}+(?:[ ][A-Za-z/&-]{{1,24}}+){{0,4}}):""",
    re.MULTILINE | re.VERBOSE,
)
_STAGE = re.compile(
    r"^(?:(admission|admitting|admit|initial)|discharge|d and c) "
    r"| (?:on|at|upon) (?:the )?(?:(?:time|day) of )?"
    r"(?:(admission|presentation|arrival)|discharge|disposition)$"
)
_FILLER = re.compile(r"^(?:(?:brief|pertinent|relevant|significant|the|your|patient(?: s)?) )+| s$")
_ASIDE = re.compile(r" (?:\(.*|(?:as of |from |on )?\d[\d/.-]*(?: [A-Z][a-z]{2,8} \d{4})?)$")

_LISTS = {*DRUG_LISTS, *PAST_HISTORIES, _K.ALLERGIES, _K.DIAGNOSES, _K.PENDING_RESULTS}
_OPENING_LISTS = {_K.ALLERGIES, _K.MEDICATIONS, _K.HOME_MEDICATIONS, _K.PROBLEM_LIST}
# Sections that are written with subheadings: organs, problems or tests.
_SUBDIVIDED = {_K.OPENING, _K.OTHER, _K.PRESENT_ILLNESS, *PAST_HISTORIES, _K.REVIEW_OF_SYSTEMS, _K.EXAM}
_SUBDIVIDED |= {_K.RESULTS, _K.HOSPITAL_COURSE, _K.DIAGNOSES, _K.ASSESSMENT_PLAN, _K.INSTRUCTIONS}
# Headings that are only subheadings of these sections, when they are written in another style.
_NESTED = {
    _K.RESULTS: {_K.ASSESSMENT_PLAN, _K.CHIEF_COMPLAINT, _K.EXAM},
    _K.ASSESSMENT_PLAN: {_K.MEDICATIONS, _K.RESULTS, _K.PROCEDURES, _K.SOCIAL_HISTORY, _K.PROBLEM_LIST},
    _K.PROCEDURES: {_K.ASSESSMENT_PLAN},
    _K.HOSPITAL_COURSE: {_K.RESULTS, _K.PROCEDURES, _K.SOCIAL_HISTORY, _K.INSTRUCTIONS},
    _K.SOCIAL_HISTORY: {_K.INSTRUCTIONS, _K.FAMILY_HISTORY},
}
_NEVER_NESTED = re.compile(r"(?i)assessment\W+(?:and )?\w|^a[&/]p$")  # no report of a study has one
# Within a discussion of problems these are a problem's name or a part of its discussion: "ALL: in remission".
_LABELS = re.compile(r"all|problem|comment|report|pending|ddx|differential.*")
_BY_PROBLEM = (_K.ASSESSMENT_PLAN, _K.HOSPITAL_COURSE, _K.PROBLEM_LIST)
_SOAP = {"S": _K.PRESENT_ILLNESS, "O": _K.EXAM, "A": _K.ASSESSMENT_PLAN, "P": _K.ASSESSMENT_PLAN}
_OBJECTIVE = re.compile(r"(?m)^[ \t]{0,8}O:")  # without it, "A:" is an answer
_PROSE = re.compile(
    r"\S[ \t\r]*+\n[ \t\r]*+\n\s*+"
    r"(?=(?:I|We|He|She|His|Her|They|Thank|Dear|[A-Z]\w+ (?:[A-Z]\w+ )?(?:is|was|has|had)) )"
)
# A paragraph of several sentences that is no item, and gives no dose
_PARAGRAPH = re.compile(
    r"[^\s:][ \t\r]*+\n[ \t\r]*+\n\s*+"
    r"(?!(?i:axis|primary|principal|secondary|other|additional)\b|[^.\n]*\d ?(?:mg|mcg|units?)\b)"
    r"(?=[A-Z][a-z ](?=.{100})[^\n]{5,200}?[a-z\d]\. [A-Z])"
)
# Allergies that follow their heading on its line end with that line, unless the next one adds to them.
_AFTER_A_LINE_OF_ALLERGIES = re.compile(
    r"[ \t]*+[^\r\n]*[^\s,:;][ \t\r]*+\n\s*+(?!.*(?i:allerg|react|intoleran|sensitiv|sever|food|caus))"
    r"(?=[A-Z][\w -]{1,30}(?:\(.{1,40}\))?:|[A-Z].{80})"
)
_LONGEST_SMALL_WORD, _MOST_WORDS_OF_A_LABEL = 4, 3
_A_NUMBER = re.compile(r" ?\d\d")  # as in the pulse "P: 80"
_AMBIGUOUS_ALONE = {"pe", "pc", "sh", "fh", "cc", "hx", "family", "social", "course", "activity", "diet"}
_AMBIGUOUS_ALONE |= {"all", "pending", "problem", "comment", "obs", "past", "active", "inactive"}


def _plain(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[&/]", " and ", heading.casefold())))


@cache
def _headings() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """The whole headings, and the keywords of the others."""
    table = tomllib.loads((files("chronotale") / "assets/lexicon/headings.toml").read_text("utf-8"))
    keywords = table.pop("keywords")
    return (
        re.compile("|".join(f"(?P<{kind}>{'|'.join(forms)})" for kind, forms in table.items())),
        re.compile("|".join(rf"(?P<{kind}>.*\b(?:{'|'.join(forms)})\b)" for kind, forms in keywords.items())),
    )


@lru_cache(maxsize=4096)
def _classify(heading: str) -> tuple[SectionKind | None, StayPhase | None]:
    """Two headings in one, as in "Problem list/Past history", are of the first one's kind."""
    name, stage = _plain(_ASIDE.sub("", heading)), None
    if staged := _STAGE.search(name):
        stage = StayPhase.ADMISSION if staged[1] or staged[2] else StayPhase.DISCHARGE
    unstaged = _STAGE.sub("", name)
    parts = [_kind_of(part) for part in unstaged.split(" and ")]
    kind = _kind_of(name) or _kind_of(unstaged) or (parts[0] if all(parts) else None)
    if kind is _K.MEDICATIONS and stage:
        kind = _K.ADMISSION_MEDICATIONS if stage is StayPhase.ADMISSION else _K.DISCHARGE_MEDICATIONS
    return kind, stage


def _kind_of(name: str) -> SectionKind | None:
    match = _headings()[0].fullmatch(_FILLER.sub("", name))
    return SectionKind(str(match.lastgroup)) if match else None


def _by_keyword(match: re.Match[str], current: Section) -> SectionKind | None:
    """A line such as "Outpatient Medications Marked as Taking", but no sentence and no subheading."""
    heading = match["first"] or ""
    is_a_title = all(word[0].isupper() for word in heading.split() if len(word) > _LONGEST_SMALL_WORD)
    is_set_apart = is_a_title or (":" in match[0] and len(heading.split()) <= _MOST_WORDS_OF_A_LABEL)
    is_under_capitals = current.heading.isupper() and len(current.heading) > _LONGEST_SMALL_WORD
    if not is_set_apart or (is_under_capitals and not heading.isupper()):
        return None
    found = _headings()[1].match(_plain(heading))
    return SectionKind(str(found.lastgroup)) if found else None


def _is_subheading(heading: str, kind: SectionKind, current: Section) -> bool:
    is_nested = kind in _NESTED.get(current.kind, ()) and not _NEVER_NESTED.search(heading)
    return is_nested and heading.isupper() != current.heading.isupper()


def _sections(text: str, own: dict[str, SectionKind]) -> list[Section]:
    opened, is_soap = [Section(0, 0, "", _K.OPENING)], bool(_OBJECTIVE.search(text))
    for match in _HEADING.finditer(text):
        heading, current = match["first"] or match["inline"] or match["titled"], opened[-1]
        name, has_colon = _plain(heading), ":" in match[0]
        kind, stage = _classify(heading)
        kind = kind or _by_keyword(match, current)
        if name in own:
            kind = own[name]
        elif (
            heading in _SOAP
            and match["first"]
            and has_colon
            and is_soap
            and not _A_NUMBER.match(text, match.end())
        ):
            kind = _SOAP[heading]
        elif not has_colon and (heading.islower() or name in _AMBIGUOUS_ALONE):
            continue  # the end of a wrapped line, or an item in a list
        elif (
            name in ("active", "inactive") and (current.kind in DRUG_LISTS or current.kind is _K.ALLERGIES)
        ) or (current.kind in _BY_PROBLEM and _LABELS.fullmatch(name)):
            continue
        elif kind is None:
            # An unknown heading in the style of the known ones ends a list, such as one of allergies.
            alike = match["first"] and has_colon and heading.isupper() and current.heading.isupper()
            if not alike or current.kind in _SUBDIVIDED or re.search(r"\d|MOTHER|FATHER|SIST|BROTH", heading):
                continue
            kind = _K.OTHER
        elif has_colon and not stage and _is_subheading(heading, kind, current):
            continue
        start = match.start("line") if match["line"] else match.start()
        opened.append(Section(start, 0, heading, kind, match.end(), stage))
    if len(opened) > 1 and opened[1].start == 0:
        del opened[0]
    ends = [section.start for section in opened[1:]] + [len(text)]
    closed = (
        Section(s.start, end, s.heading, s.kind, s.body, s.stage) for s, end in zip(opened, ends, strict=True)
    )
    return [part for section in closed for part in _apart_from_prose(text, section)]


def _apart_from_prose(text: str, section: Section) -> list[Section]:
    """A list ends where prose begins, though no heading says so or only an unknown one does."""
    found = section.kind in _OPENING_LISTS and _PROSE.search(text, section.body, section.end)
    if section.kind in (*_OPENING_LISTS, _K.DIAGNOSES):
        found = _PARAGRAPH.search(text, section.body, found.start() if found else section.end) or found
    if section.kind is _K.ALLERGIES:
        found = (
            _AFTER_A_LINE_OF_ALLERGIES.match(text, section.body, found.start() + 1 if found else section.end)
            or found
        )
    if not found:
        return [section]
    return [replace(section, end=found.end()), Section(found.end(), section.end, "", _K.OTHER, found.end())]
