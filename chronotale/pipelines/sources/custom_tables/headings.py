"""Decides from a table's headings which column holds which field."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files

from chronotale.core.concepts.systems import KNOWN
from chronotale.core.text.names import normalised_name
from chronotale.pipelines.sources.sheets import Sheet

WORDS = tomllib.loads((files("chronotale") / "assets/lexicon/tables.toml").read_text("utf-8"))
HEADINGS: dict[str, list[str]] = {field: names.split() for field, names in WORDS["headings"].items()}
HEADINGS["code"] += [
    name + end for name in KNOWN if name[:4] not in ("http", "urno", "9", "10") for end in ("", "code")
]
PERSONAL = {"name", "first_name", "last_name", "sex", "born", "died", "mrn"}
NAMING = ("code", "description")
REMARKS = ("note", "notes", "comment", "comments")
OF_THE_ROW = {"patient_id", "encounter_id", "time", "clock", "admitted", "discharged", "changed", *PERSONAL}

_BRACKETED = re.compile(r"(.+?)\s*[(\[（]([^()\[\]]+)[)\]）]")
_RANK = re.compile("^(primary|principal|secondary|additional|other)(?=diagnos|dx|icd|proc)")
OTHER_STATUSES = re.compile(WORDS["other_statuses"])
_SPELLED_OUT = {short: word for word, each in WORDS["abbreviations"].items() for short in each.split()}
_WORDED = {
    field: re.compile(re.sub(r"\|\n *", "|", each)) for field, each in WORDS["worded_headings"].items()
}


def columns_of(sheet: Sheet, given: Mapping[str, str]) -> dict[str, str]:
    """The column for each field, of which the user may have `given` some. No column serves two."""
    columns = {field: name for field, heading in given.items() if (name := column_headed(sheet, heading))}
    plain = {
        normalised_name(bracketed(heading)[0]): name for name, heading in reversed(sheet.headings.items())
    }
    plain |= {name: name for name in sheet.columns}
    for field, names in HEADINGS.items():
        free = [plain[name] for name in names if name in plain and plain[name] not in columns.values()]
        if free and field not in columns:
            columns[field] = free[0]
    for name in sheet.columns:
        if name.endswith("status") and name not in columns.values() and not OTHER_STATUSES.search(name):
            columns.setdefault("verification" if "status" in columns else "status", name)
    numbered = {
        name: field for field in NAMING for name in sheet.columns if _unnumbered(name) in HEADINGS[field]
    }
    only_describes = columns.get("text") not in (None, *REMARKS) or (
        columns.keys() & PERSONAL and not columns.keys() & {"time", "admitted", "known"}
    )  # a note or a patient
    if numbered and not columns.keys() & {*NAMING} and not only_describes:
        name, field = next(iter(numbered.items()))
        columns[field] = name
    columns = _with_stand_ins(_with_worded(sheet, columns))
    clock = columns.get("time", "").replace("date", "time")  # "Start time" beside "Start date"
    if clock in sheet.headings and clock not in columns.values():
        columns.setdefault("clock", clock)
    return columns


def _with_worded(sheet: Sheet, columns: dict[str, str]) -> dict[str, str]:
    """Each system words and shortens its headings in its own way, as in DX_CD or "Specimen taken at"."""
    free = {
        name: " ".join(_SPELLED_OUT.get(word, word) for word in words_in(bracketed(heading)[0]))
        for name, heading in sheet.headings.items()
        if name not in columns.values()
    }
    for field, names in HEADINGS.items():
        fitting = [
            name
            for name, words in free.items()
            if (name not in names and words.replace(" ", "") in names and " " in words)
            or (field in _WORDED and _WORDED[field].fullmatch(words))
        ]
        is_of_a_note = field in ("code", "value") and columns.get("text") not in (None, *REMARKS)
        if fitting and field not in columns and not is_of_a_note:
            columns[field] = fitting[0]
            del free[fitting[0]]
    lists_people = columns.keys() & PERSONAL and not columns.keys() & {"text", *NAMING}
    if (
        not (lists_people or columns.keys() & {"time", "admitted", "known"})
        and len(dates := _dates(free)) == 1
    ):
        columns["time"] = dates[0]
    return columns


def _dates(worded: Mapping[str, str]) -> list[str]:
    is_date, is_other = (re.compile(WORDS["date_headings"][each]).fullmatch for each in ("any", "other"))
    return [name for name, words in worded.items() if is_date(words) and not is_other(words)]


def words_in(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", heading[:200]).lower())


def _with_stand_ins(columns: dict[str, str]) -> dict[str, str]:
    if "value_in_words" in columns and "value" not in columns:
        is_report = "text" not in columns and ("line" in columns or not columns.keys() & {*NAMING})
        columns["text" if is_report else "value"] = columns.pop("value_in_words")
    if "id" in columns and columns.keys() & PERSONAL:
        if "patient_id" not in columns:
            columns["patient_id"] = columns.pop("id")
        elif columns["id"] == "id" and not columns.keys() & {"mrn", "time", "admitted", "text", *NAMING}:
            columns["mrn"] = columns.pop("id")
    if columns.get("name") == "name" and "code" in columns and "description" not in columns:
        columns["description"] = columns.pop("name")
    for other in ("clock", "known") if "admitted" not in columns else ("clock",):
        if other in columns and "time" not in columns:
            columns["time"] = columns.pop(other)
    return columns


def column_headed(sheet: Sheet, heading: str) -> str | None:
    return next((name for name in (heading, normalised_name(heading)) if name in sheet.headings), None)


def bracketed(heading: str) -> tuple[str, str | None]:
    """The two parts of "Sodium (mmol/L)"."""
    parts = _BRACKETED.fullmatch(heading[:200])
    return (parts[1], parts[2].strip()) if parts else (heading, None)


def further_events(sheet: Sheet, columns: Mapping[str, str]) -> dict[str, str]:
    """Columns such as "Diagnosis 2", with the field that each gives."""
    kinds = {kind_in(columns[field]) for field in NAMING if field in columns}
    return {
        name: field
        for name in sheet.columns
        for field in NAMING
        if name not in columns.values()
        and _unnumbered(name) in HEADINGS[field]
        and (name != _unnumbered(name) or (kind_in(name) and kind_in(name) not in kinds))
    }


def kind_in(heading: str) -> str | None:
    """Such as a problem for "Diagnosis code"."""
    return next(
        (
            kind
            for kind, each in WORDS["kinds"].items()
            if _RANK.sub("", heading).startswith(tuple(each.split()))
        ),
        None,
    )


def _unnumbered(heading: str) -> str:
    """Without the 2 of "Diagnosis 2" or of ICD10_2, or the rank in "Secondary diagnosis"."""
    bare = _RANK.sub("", heading)
    shorter = (bare, re.sub(r"\d$", "", bare))
    return next((each for each in shorter if each in KNOWN), re.sub(r"\d\d?$", "", bare))
