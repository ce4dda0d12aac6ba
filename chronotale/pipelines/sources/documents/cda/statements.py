"""The coded entries of a C-CDA document's sections, as events and visits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from chronotale.core.records import Assertion, DrugStatus, EncounterKind, EventKind
from chronotale.pipelines.sources.documents.cda.fields import (
    Narrative,
    attribute,
    end_of,
    id_at,
    quantity,
    start_of,
    time_at,
    unit_of,
)
from chronotale.pipelines.sources.documents.entries import Entry, Fields, allergy
from chronotale.pipelines.sources.documents.limits import Element

_SECTION, _ENTRY = "2.16.840.1.113883.10.20.22.2.", "2.16.840.1.113883.10.20.22.4."
# SNOMED CT
_ANY_PROBLEM = ("55607006", "64572001", "404684003", "160245001")
_ANY_DRUG = ("410942007", "182849000")
_ANY_ALLERGEN = ("105590001", "410942007", "373873005")
_NO_KNOWN_ALLERGY = "716186003"
_TO_A_DRUG = ("416098002", "419511003", "59037007")
_TO_ANYTHING = (None, "419199007", "420134006", "418038007", "106190000", *_TO_A_DRUG)
_ACTIVE, _OVER = ("55561003",), ("73425007", "413322009", "277022003")

_DRUG_STATUSES = {
    "active": DrugStatus.ACTIVE,
    "suspended": DrugStatus.HELD,
    "held": DrugStatus.HELD,
    "aborted": DrugStatus.STOPPED,
    "cancelled": DrugStatus.STOPPED,
}
_CLASSES = {
    "IMP": EncounterKind.INPATIENT,
    "ACUTE": EncounterKind.INPATIENT,
    "NONAC": EncounterKind.INPATIENT,
    "EMER": EncounterKind.EMERGENCY,
    "AMB": EncounterKind.OUTPATIENT,
}


@dataclass(frozen=True)
class Statement:
    element: Element
    narrative: Narrative
    written: str | None  # the document's time

    @property
    def status(self) -> str | None:
        return attribute(self.element, "statusCode", "code")

    @property
    def is_negated(self) -> bool:
        return self.element.get("negationInd") == "true"

    @property
    def concern(self) -> Element | None:
        """The act that tracks a problem or an allergy."""
        return next(self.element.iterancestors("act"), None)

    @property
    def stated_status(self) -> str | None:
        """The value of a status observation, which outranks any status code."""
        inner = self.element.iterfind("entryRelationship/observation")
        own = (each for each in inner if attribute(each, "code", "code") == "33999-4")
        return attribute(next(own, None), "value", "code")

    @property
    def is_over(self) -> bool:
        if self.stated_status:
            return self.stated_status in _OVER
        if concern := attribute(self.concern, "statusCode", "code"):
            return concern == "completed"
        return attribute(self.element, "effectiveTime/high", "nullFlavor") == "UNK"

    def coded(self, path: str, *more_words: str) -> Fields:
        words = (self.narrative.words(self.element.find(each)) for each in more_words)
        return self.narrative.coded(self.element.find(path), next(filter(None, words), None))

    def times(self) -> Fields:
        around = next(self.element.iterancestors("act", "organizer", "encounter"), None)
        return {"time": start_of(self.element) or start_of(around), "end": end_of(self.element)}

    def assertion(self) -> Assertion | None:
        if self.is_negated or self.status in ("cancelled", "aborted"):
            return Assertion.NEGATED
        return None if self.element.get("moodCode", "EVN") == "EVN" else Assertion.PLANNED


def _allergy(entry: Statement) -> Fields | None:
    substance, type_ = "participant/participantRole/playingEntity", attribute(entry.element, "value", "code")
    allergen = entry.coded(f"{substance}/code", f"{substance}/name")
    if not allergen["code"] or allergen["code"] in _ANY_ALLERGEN:
        if entry.is_negated:  # "no known food allergies" says nothing of drugs
            return {"system": "SNOMED", "code": _NO_KNOWN_ALLERGY} if type_ in _TO_ANYTHING else None
        allergen = entry.coded(f"{substance}/name" if type_ in _TO_ANYTHING else "value", "text")
    if not allergen["code"]:
        return None
    signs = (
        entry.narrative.coded(each.find("value"), entry.narrative.words(each.find("text")))["description"]
        for each in entry.element.iterfind("entryRelationship[@typeCode='MFST']/observation")
    )
    fields = allergy(allergen, to_a_drug=type_ in _TO_A_DRUG) | entry.times()
    fields["text"] = ", ".join(str(sign) for sign in signs if sign)
    if entry.is_over and (entry.stated_status or entry.concern is not None):
        fields["end"] = fields["end"] or end_of(entry.concern) or entry.written
    return fields | ({"assertion": Assertion.NEGATED} if entry.is_negated else {})


def _problem(entry: Statement) -> Fields | None:
    fields = entry.coded("value", "text") | entry.times() | {"kind": EventKind.PROBLEM}
    if not fields["code"] or fields["code"] in _ANY_PROBLEM:
        return None
    is_past = entry.is_over and not fields["end"]
    return fields | {"assertion": entry.assertion() or (Assertion.HISTORICAL if is_past else None)}


def _past_problem(entry: Statement) -> Fields | None:
    fields = _problem(entry)
    return fields and fields | {"assertion": fields["assertion"] or Assertion.HISTORICAL}


def _relatives_problem(entry: Statement) -> Fields | None:
    organizer = next(entry.element.iterancestors("organizer"), None)
    relative = attribute(organizer, "subject/relatedSubject/code", "displayName")
    fields = None if entry.is_negated else _problem(entry)
    return fields and fields | {"assertion": Assertion.SOMEONE_ELSE, "text": relative}


def _drug(entry: Statement, listed: DrugStatus = DrugStatus.UNKNOWN) -> Fields | None:
    """Many senders mark every entry as completed, so that ends a course only together with its dates."""
    product = "consumable/manufacturedProduct/manufacturedMaterial"
    fields = entry.coded(f"{product}/code", f"{product}/name") | entry.times()
    if not fields["code"] or fields["code"] in _ANY_DRUG:
        return None
    status = _DRUG_STATUSES.get(entry.status or "", listed)
    if entry.stated_status in (*_ACTIVE, *_OVER):
        status = DrugStatus.ACTIVE if entry.stated_status in _ACTIVE else DrugStatus.STOPPED
    elif fields["end"] and entry.status == "completed":
        status = DrugStatus.ACTIVE if str(fields["end"]) > (entry.written or "") else DrugStatus.COMPLETED
    period = quantity(entry.element.find("effectiveTime/period"))
    dose = [quantity(entry.element.find("doseQuantity")), period and f"every {period}"]
    inner = entry.element.iterfind("entryRelationship/substanceAdministration")
    directions = next((each for each in inner if attribute(each, "code", "code") == "76662-6"), None)
    written = None if directions is None else entry.narrative.words(directions.find("text"))
    return fields | {
        "kind": EventKind.MEDICATION,
        "status": status,
        "text": written or " ".join(filter(None, dose)),
        "assertion": Assertion.NEGATED if entry.is_negated else None,
    }


def _drug_at_discharge(entry: Statement) -> Fields | None:
    return _drug(entry, DrugStatus.ACTIVE)


def _drug_given(entry: Statement) -> Fields | None:
    fields = _drug(entry)
    return fields and fields | {"status": DrugStatus.INPATIENT_ONLY}


def _procedure(entry: Statement, code: str = "code") -> Fields | None:
    fields = entry.coded(code, "text") | entry.times()
    return fields | {"kind": EventKind.PROCEDURE, "assertion": entry.assertion()} if fields["code"] else None


def _immunization(entry: Statement) -> Fields | None:
    return _procedure(entry, "consumable/manufacturedProduct/manufacturedMaterial/code")


def _result(entry: Statement) -> Fields | None:
    value, fields = entry.element.find("value"), entry.coded("code") | entry.times()
    if value is None or not fields["code"] or entry.assertion():
        return None
    low, high = value.find("low"), value.find("high")
    number = value.get("value") or attribute(value, "translation", "value") or _interval(low, high)
    words = entry.narrative.coded(value)["description"] or entry.narrative.words(value)
    usual = "referenceRange/observationRange/value"
    if not (number or words):
        return None
    return fields | {
        "kind": EventKind.TEST,
        "value": number or words,
        "unit": unit_of(value) or unit_of(high) or unit_of(low),
        "low": attribute(entry.element, f"{usual}/low", "value"),
        "high": attribute(entry.element, f"{usual}/high", "value"),
    }


def _interval(low: Element | None, high: Element | None) -> str | None:
    """A result of "<0.01" is written as the interval from 0 to it."""
    lowest, highest = (attribute(end, ".", "value") for end in (low, high))
    if highest and lowest in (None, "0"):
        return ("<" if attribute(high, ".", "inclusive") == "false" else "≤") + highest
    if lowest and not highest:
        return (">" if attribute(low, ".", "inclusive") == "false" else "≥") + lowest
    return lowest and f"{lowest} to {highest}"


def visit_fields(element: Element, narrative: Narrative, usual: EncounterKind | None = None) -> Fields | None:
    code = element.find("code")
    codes = () if code is None else (each.get("code", "") for each in code.iter("code", "translation"))
    if not (start := start_of(element)) or element.get("moodCode", "EVN") != "EVN":
        return None
    return {
        "id": id_at(element),
        "kind": next((_CLASSES[each] for each in codes if each in _CLASSES), usual),
        "start": start,
        "end": end_of(element),
        "description": narrative.coded(code)["description"],
        "ended_in_death": attribute(element, "dischargeDispositionCode", "code") == "20",
    }


def _visit(entry: Statement) -> Fields | None:
    return visit_fields(entry.element, entry.narrative)


class _Section(NamedTuple):
    codes: str  # in LOINC
    templates: str  # of the section, after C-CDA's root
    tag: str  # of its statements
    entry_templates: str  # a statement with another of C-CDA's is a comment, a status or the like
    tally: str
    read: Callable[[Statement], Fields | None]


_PROBLEM_LISTS = "11450-4 11535-2 78375-3 46241-6 42347-5 29548-5 10218-6 59769-0"
_DRUG = "substanceAdministration"
_SECTIONS = (
    _Section("48765-2", "6 6.1", "observation", "7", "allergies", _allergy),
    _Section(_PROBLEM_LISTS, "5 5.1 24 43", "observation", "4", "problems", _problem),
    _Section("11348-0", "20", "observation", "4", "problems", _past_problem),
    _Section("10157-6", "15", "observation", "46", "problems", _relatives_problem),
    _Section("10160-0 42346-7", "1 1.1 44", _DRUG, "16", "drugs", _drug),
    _Section("10183-2 75311-1", "11 11.1", _DRUG, "16", "drugs", _drug_at_discharge),
    _Section("29549-3", "38", _DRUG, "16", "drugs", _drug_given),
    _Section("11369-6", "2 2.1", _DRUG, "52", "procedures", _immunization),
    _Section("47519-4", "7 7.1", "procedure observation act", "12 13 14", "procedures", _procedure),
    _Section("30954-2 8716-3", "3 3.1 4 4.1", "observation", "2 27", "results", _result),
    _Section("46240-8", "22 22.1", "encounter", "49", "visits", _visit),
    _Section("46240-8", "22 22.1", "observation", "4", "problems", _problem),
)


def statements(document: Element, narrative: Narrative, written: str | None) -> Iterator[Entry]:
    """Each with the id that the document gives it, if any."""
    for section in document.iter("section"):
        code, templates = attribute(section, "code", "code"), _templates(section, _SECTION)
        for kind in _SECTIONS:
            if code not in kind.codes.split() and templates.isdisjoint(kind.templates.split()):
                continue
            for element in _statements(section, kind):
                entry = Statement(element, narrative, written)
                retracted = "nullified" in (entry.status, attribute(entry.concern, "statusCode", "code"))
                if fields := kind.read(entry) or (
                    {"withdrawn": True} if retracted and id_at(element) else None
                ):
                    known = (
                        {}
                        if kind.tally == "visits"
                        else {"known": time_at(element, "author/time") or written}
                    )
                    common: Fields = {"id": id_at(element), "withdrawn": retracted, **known}
                    yield Entry(kind.tally, element.sourceline, common | fields)


def _statements(section: Element, kind: _Section) -> Iterator[Element]:
    """Those within another, such as a drug's indication or a problem's status, only describe it."""
    tags = kind.tag.split()
    describing = {"observation", _DRUG, "procedure", *tags}
    for entry in section.iterfind("entry"):
        for element in entry.iter(*tags):
            own = _templates(element, _ENTRY)
            is_inner = next(element.iterancestors(*describing), None) is not None
            if not is_inner and (not own or own.intersection(kind.entry_templates.split())):
                yield element


def _templates(element: Element, root: str) -> set[str]:
    roots = (each.get("root", "") for each in element.iterfind("templateId"))
    return {each.removeprefix(root) for each in roots if each.startswith(root)}
