"""Turns the rows of a user's own table into records, given which column holds which field."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl
from polars import col, lit

from chronotale.core.concepts.systems import KNOWN, LOCAL, system_named, systems_named
from chronotale.core.records import Assertion, EncounterKind, EventKind
from chronotale.pipelines.sources.custom_tables.headings import (
    NAMING,
    PERSONAL,
    REMARKS,
    WORDS,
    bracketed,
    kind_in,
)
from chronotale.pipelines.sources.custom_tables.meanings import RETRACTED, chosen, stated
from chronotale.pipelines.sources.declared import Records, words
from chronotale.pipelines.sources.documents import UnreadableError, attachment_text
from chronotale.pipelines.sources.plans import Hints
from chronotale.pipelines.sources.value_parsing import (
    measured,
    range_ends,
    without_blanks,
)

_NO_PATIENT = r"(?i)^\W*((grand |sub)?totals?|sum|average|mean)?\W*$"  # as in a table's last row
_KEPT_AS_TEXT = r'^="(.*)"$'  # how an export makes Excel keep leading zeros
_A_DAY = r"\d[-/. ]?\w{1,3}[-/. ]\d\d|^\d{8}"
_NO_DAY = r"\b(0000|0001|1753|1899|1900|2100|9999)"  # what databases write for none
_MARKED_UP = r"^\s*(?i:\{\\rtf|<!doctype html|<html|<body|<div|<p[ >])"


@dataclass(frozen=True)
class ColumnMap:
    columns: Mapping[str, str]  # by field
    headings: Mapping[str, str]  # by column
    hints: Hints
    claim: Assertion | None = None  # of every row
    shared_ids: pl.Series | None = None  # those that several different events have

    def has(self, *fields: str) -> bool:
        return any(field in self.columns for field in fields)

    @property
    def holds(self) -> str | None:
        if self.has("text") and not self.has("code", "value") and self._text_is_a_note:
            return "notes"
        if self.has("code") or (self.has("description") and not self._describes_a_stay):
            return "events"
        if self.has("admitted") or (self.has("encounter_id") and self.has("time")):
            return "encounters"
        return "patients" if self.has(*PERSONAL) and not self.has("time") else None

    @property
    def has_remarks(self) -> bool:
        """A column called Notes or Comments, which may only remark on its row."""
        return self.columns.get("text") in REMARKS and not any(
            self.columns.get(field, "").startswith("note") for field in ("id", "kind")
        )

    def records(self) -> list[Records]:
        """A row counts by the first. It may tell of its stay and its patient in passing."""
        main = {"notes": self._note, "events": self._event, "encounters": self._stay}.get(self.holds or "")
        stay = self.holds == "events" and self.has("admitted")
        return [
            *([main()] if main else []),
            *([self._stay()] if stay else []),
            *([self._patient()] if self.has(*PERSONAL) else []),
        ]

    def what_it_names(self) -> pl.Expr:
        """What tells apart events that share an id, as the tests of a panel do."""
        return words(self._cell("patient_id"), self._cell(*NAMING), between="/")

    def _cell(self, *fields: str) -> pl.Expr:
        return next((col(self.columns[field]) for field in fields if self.has(field)), lit(None, pl.String))

    def _cells(self, *fields: str) -> dict[str, pl.Expr]:
        written = without_blanks(self._cell("patient_id")).str.replace(_KEPT_AS_TEXT, "$1")
        mrn = pl.when(written.is_null()).then(self._cell("mrn"))
        patient = pl.coalesce(pl.when(~written.str.contains(_NO_PATIENT)).then(written), mrn)
        return {"patient_id": patient} | {field: self._cell(field) for field in fields if self.has(field)}

    @property
    def _describes_a_stay(self) -> bool:
        """Beside an admission date, "Reason" does and "Procedure" does not."""
        return self.has("admitted") and not self.has("time") and not kind_in(self.columns["description"])

    @property
    def _text_is_a_note(self) -> bool:
        return not (self.has("description") and self.has_remarks)

    @property
    def _time(self) -> pl.Expr:
        if not self.has("clock"):
            return self._cell("time")
        clock = without_blanks(self._cell("clock")).str.replace(r"^18\d\d-\d\d-\d\d ", "")  # Excel's day 0
        day = self._cell("time").str.strip_suffix(" 00:00:00")
        both = words(day, clock.str.replace(r"^(\d\d?)(\d\d)$", "$1:$2"))
        return pl.when(clock.str.contains(r"\d[-/.]\w+[-/.]\d+[ T]\d")).then(clock).otherwise(both)

    def _stated(self, choices: str) -> pl.Expr:
        if not self.has("status", "verification"):
            return lit(None, pl.String)
        return pl.coalesce(
            stated(self._cell(field), choices) for field in ("verification", "status") if self.has(field)
        )

    def _version(self, *retracting: str) -> dict[str, pl.Expr]:
        """Whether the row is retracted, and where it stands among others of its id."""
        deleted = self._cell("deleted")
        may_be_dated = "void" not in self.columns.get("deleted", "")  # as a bladder is, at a time
        is_retracted = pl.any_horizontal(
            chosen(deleted, "answers") == "yes",
            deleted.str.contains(_A_DAY) & ~deleted.str.contains(_NO_DAY) & may_be_dated,
            self._is_ruled_out & (Assertion.NEGATED.value in retracting),
            *(
                stated(self._cell(field), "claims").is_in([RETRACTED, *retracting])
                for field in ("verification", "status")
                if self.has(field)
            ),
        )
        retraction = (
            {"withdrawn": is_retracted} if self.has("deleted", "ruled_out", "status", "verification") else {}
        )
        if self.has("status", "verification"):
            retraction["corrects"] = self._stated("plain_statuses") == "correction"
        return self._cells("changed", "revision") | retraction

    def _patient(self) -> Records:
        name = pl.coalesce(self._cell("name"), words(self._cell("first_name"), self._cell("last_name")))
        own = ["changed"] * (self.holds == "patients")
        return Records("patients", **self._cells("sex", "born", "died", "mrn", *own), name=name)

    def _stay(self) -> Records:
        cell, own = self._cell, self.holds == "encounters"
        kind = chosen(cell("kind"), "stays").fill_null(EncounterKind.INPATIENT.value)
        version = self._version(Assertion.NEGATED.value) if own else {}
        if not self.has("encounter_id", "id"):  # patients who came on one day would seem to share a stay
            version.pop("changed", None)
        return Records(
            "encounters",
            **self._cells(*["description"] * own) | version,
            id=pl.coalesce(cell("encounter_id", *["id"] * own), cell("admitted", "time")),
            kind=kind,
            start=cell("admitted", "time"),
            end=cell("discharged", *["end"] * own),
        )

    def _note(self) -> Records:
        cell = self._cell
        unnamed = cell("text").map_elements(_fingerprint, pl.String) + self._time.fill_null("")
        marked_up = cell("text").str.extract(f"(?s)({_MARKED_UP}.*)")
        return Records(
            "notes",
            **self._cells("encounter_id", "admitted", "discharged") | self._version(),
            id=pl.coalesce(cell("id"), unnamed),
            text=marked_up.map_elements(_plain, pl.String).fill_null(cell("text")),
            title=cell("title", "kind", "description"),
            note_time=self._time,
        )

    def _event(self) -> Records:
        cell, hints, billed = self._cell, self.hints, not self.has("time") and self.has("discharged")
        headings = [self.columns[field] for field in NAMING if self.has(field)]
        named = str(hints.kind) if hints.kind else next(filter(None, map(kind_in, headings)), None)
        kind = chosen(cell("kind"), "kinds").fill_null(lit(named, pl.String))
        system = system_named(hints.system) if hints.system else KNOWN.get(headings[0].removesuffix("code"))
        relative = pl.when(chosen(cell("relative"), "answers").is_null()).then(cell("relative"))
        description = cell("description").str.replace_all("\xa0", " ")
        fields = {
            "kind": kind,
            "system": pl.when(cell("code").is_null())
            .then(lit(LOCAL))
            .otherwise(systems_named(cell("system")).fill_null(lit(system, pl.String))),
            "code": pl.coalesce(cell("code"), description),
            "description": description,
            "text": words(relative, cell("reaction"), cell("directions"), cell("text"), between=", "),
            "assertion": self._assertion(kind),
        }
        if self.claim is Assertion.ALLERGY or self.has("reaction", "kind"):
            is_over = (self._course == "stopped") | (self._stated("claims") == Assertion.HISTORICAL.value)
            inactive = pl.when(is_over & (fields["assertion"] == Assertion.ALLERGY.value)).then(
                lit("inactive")
            )
            fields["text"] = words(fields["text"], inactive, between=", ")  # it still warns
        return Records(
            "events",
            **self._cells("encounter_id", "end", "known", "reason")
            | self._version()
            | self._identity()
            | self._result(kind)
            | fields
            | ({"known": cell("discharged")} if billed else {}),
            time=self._time if self.has("time") else cell("admitted"),
            status=self._course.fill_null(self._ending(kind)),
            billing=billed,
        )

    def _identity(self) -> dict[str, pl.Expr]:
        if not self.has("id"):
            return {}
        own, heading = without_blanks(self._cell("id")), self.columns["id"]
        if self.shared_ids is not None and len(self.shared_ids):
            longer = words(own, self.what_it_names(), self._time, between="/")
            own = pl.when(self._cell("id").is_in(self.shared_ids.implode())).then(longer).otherwise(own)
        return {"id": lit(f"{heading}/") + own, "counter": lit(heading in WORDS["counters"].split())}

    def _result(self, kind: pl.Expr) -> dict[str, pl.Expr]:
        cell, fields = self._cell, self._cells("unit", "low", "high")
        if self.has("range"):
            fields = range_ends(cell("range")) | fields
        if not self.has("value"):
            return fields
        written = cell("value")
        if self.has("comparator"):
            written = cell("comparator").str.extract(r"[<>≤≥]=?", 0).fill_null("") + written
        if self.has("value_in_words"):  # "<0.01" says more than the 0.01 that stands beside it
            is_bound = cell("value_in_words").str.contains(r"^\s*[<>≤≥]") | without_blanks(written).is_null()
            written = pl.when(is_bound).then(cell("value_in_words")).otherwise(written)
        number, unit = measured(written)
        is_dose = (kind == EventKind.MEDICATION.value).fill_null(False)
        of_the_column = lit(bracketed(self.headings[self.columns["value"]])[1], pl.String)
        return fields | {
            "value": pl.when(is_dose).then(cell("value")).otherwise(number),
            "unit": pl.coalesce(cell("unit"), pl.when(~is_dose).then(unit), of_the_column),
        }

    @property
    def _is_ruled_out(self) -> pl.Expr:
        return chosen(self._cell("ruled_out"), "answers") == "yes"

    @property
    def _course(self) -> pl.Expr:
        answer = chosen(self._cell("active"), "answers")
        flagged = answer.replace_strict({"yes": "active", "no": "stopped"}, default=None)
        return self._stated("courses").fill_null(flagged)

    def _ending(self, kind: pl.Expr) -> pl.Expr:
        """A drug's end alone may be a plan. With a reason for stopping, it has come."""
        if not (self.has("reason") and self.has("end")):
            return lit(None, pl.String)
        reason, end = (without_blanks(self._cell(field)) for field in ("reason", "end"))
        has_come = reason.is_not_null() & end.is_not_null() & ~end.str.contains(_NO_DAY)
        how = (
            pl.when(stated(reason, "courses") == "completed").then(lit("completed")).otherwise(lit("stopped"))
        )
        return pl.when(has_come, kind == EventKind.MEDICATION.value).then(how)

    def _assertion(self, kind: pl.Expr) -> pl.Expr:
        """An allergy or a relative's illness stays one whatever its status, unless that refutes it."""
        cell, said = self._cell, self._stated("claims").replace(RETRACTED, None)
        is_own = cell("relative").str.contains(r"(?i)^\s*(self|patient|no?|none|false|0)\s*$")
        is_over = (self._course == "stopped") & (kind != EventKind.MEDICATION.value).fill_null(True)
        return pl.coalesce(
            pl.when(said == Assertion.NEGATED.value).then(said),
            pl.when(self._is_ruled_out).then(lit(Assertion.NEGATED.value)),
            pl.when(~is_own).then(lit(Assertion.SOMEONE_ELSE.value)),
            pl.when(without_blanks(cell("reaction")).is_not_null()).then(lit(Assertion.ALLERGY.value)),
            pl.when(is_own.is_null()).then(lit(self.claim and self.claim.value, pl.String)),
            chosen(cell("kind"), "claims_by_kind"),
            said,
            pl.when(is_over).then(lit(Assertion.HISTORICAL.value)),
        )


def _plain(markup: str) -> str:
    """Record systems keep notes as RTF or HTML, and export them so."""
    try:
        return attachment_text(markup.encode(), "text/html; charset=utf-8")
    except UnreadableError:
        return markup


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:12] + " "
