"""Turns the rows of a user's own table into records, given which column holds which field."""

import hashlib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

import polars as pl
from polars import col, lit

from chronotale.core.concepts.systems import KNOWN, LOCAL, system_named, systems_named
from chronotale.core.records import Assertion, EncounterKind
from chronotale.pipelines.sources.declared import Records, words
from chronotale.pipelines.sources.plans import Hints
from chronotale.pipelines.sources.value_parsing import without_blanks

WORDS = tomllib.loads((files("chronotale") / "assets/lexicon/tables.toml").read_text("utf-8"))
PERSONAL = {"name", "first_name", "last_name", "sex", "born", "died"}

_RANGE = r"^\s*([\d.,]+)\s*(?:-|–|to)\s*([\d.,]+)"


@dataclass(frozen=True)
class ColumnMap:
    columns: Mapping[str, str]  # by field
    name: str  # of the file or the sheet
    hints: Hints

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

    def records(self) -> list[Records]:
        """A row counts by the first. It may tell of its stay and its patient in passing."""
        main = {"notes": self._note, "events": self._event, "encounters": self._stay}.get(self.holds or "")
        stay = self.holds == "events" and self.has("admitted")
        return [
            *([main()] if main else []),
            *([self._stay()] if stay else []),
            *([self._patient()] if self.has(*PERSONAL) else []),
        ]

    def _cell(self, *fields: str) -> pl.Expr:
        return next((col(self.columns[field]) for field in fields if self.has(field)), lit(None, pl.String))

    def _cells(self, *fields: str) -> dict[str, pl.Expr]:
        return {field: self._cell(field) for field in ("patient_id", *fields) if self.has(field)}

    @property
    def _describes_a_stay(self) -> bool:
        """Beside an admission date, "Reason" does and "Procedure" does not."""
        return self.has("admitted") and not self.has("time") and not kind_in(self.columns["description"])

    @property
    def _text_is_a_note(self) -> bool:
        """Beside a description, a column called Notes holds remarks on an event."""
        is_remark = self.has("description") and self.columns["text"] in (
            "note",
            "notes",
            "comment",
            "comments",
        )
        return not is_remark or any(
            self.columns.get(field, "").startswith("note") for field in ("id", "kind")
        )

    @property
    def _time(self) -> pl.Expr:
        if not self.has("clock"):
            return self._cell("time")
        # A workbook gives a bare clock time a day in 1899.
        clock = without_blanks(self._cell("clock")).str.replace(r"^18\d\d-\d\d-\d\d ", "")
        return words(
            self._cell("time").str.strip_suffix(" 00:00:00"), clock.str.replace(r"^(\d\d?)(\d\d)$", "$1:$2")
        )

    def _patient(self) -> Records:
        name = pl.coalesce(self._cell("name"), words(self._cell("first_name"), self._cell("last_name")))
        return Records("patients", **self._cells("sex", "born", "died"), name=name)

    def _stay(self) -> Records:
        cell, own = self._cell, self.holds == "encounters"
        kind = _chosen(cell("kind"), "stays").fill_null(EncounterKind.INPATIENT.value)
        return Records(
            "encounters",
            **self._cells(*["description"] * own),
            id=pl.coalesce(cell("encounter_id", *["id"] * own), cell("admitted", "time")),
            kind=kind,
            start=cell("admitted", "time"),
            end=cell("discharged", *["end"] * own),
        )

    def _note(self) -> Records:
        cell = self._cell
        unnamed = cell("text").map_elements(_fingerprint, pl.String) + self._time.fill_null("")
        return Records(
            "notes",
            **self._cells("text", "encounter_id", "admitted", "discharged"),
            id=words(pl.coalesce(cell("id"), unnamed), cell("line"), between=", line "),
            title=cell("title", "kind", "description"),
            note_time=self._time,
        )

    def _event(self) -> Records:
        cell, hints, billed = self._cell, self.hints, not self.has("time") and self.has("discharged")
        headings = [self.columns[field] for field in ("code", "description") if self.has(field)]
        kind = str(hints.kind) if hints.kind else next(filter(None, map(kind_in, headings)), None)
        system = system_named(hints.system) if hints.system else KNOWN.get(headings[0].removesuffix("code"))
        fields = self._cells("encounter_id", "description", "end", "known", "unit", "low", "high", "value")
        if self.has("range"):
            fields = {
                "low": cell("range").str.extract(_RANGE, 1),
                "high": cell("range").str.extract(_RANGE, 2),
            } | fields
        named = (
            each
            for each, stem in WORDS["assertions_by_name"].items()
            if stem in " ".join([self.name.lower(), *headings])
        )
        return Records(
            "events",
            **fields | ({"known": cell("discharged")} if billed else {}),
            time=self._time if self.has("time") else cell("admitted"),
            kind=_chosen(cell("kind"), "kinds").fill_null(lit(kind, pl.String)),
            system=pl.when(cell("code").is_null())
            .then(lit(LOCAL))
            .otherwise(systems_named(cell("system")).fill_null(lit(system, pl.String))),
            code=pl.coalesce(cell("code"), cell("description")),
            text=words(cell("relative"), cell("reaction"), cell("text"), between=", "),
            status=_chosen(cell("status"), "statuses"),
            assertion=pl.coalesce(
                pl.when(~cell("relative").str.contains(r"(?i)^\s*(self|patient)\s*$")).then(
                    lit(Assertion.SOMEONE_ELSE.value)
                ),
                _chosen(cell("status"), "assertions"),
                _chosen(cell("kind"), "assertions"),
                pl.when(without_blanks(cell("reaction")).is_not_null()).then(lit(Assertion.ALLERGY.value)),
                lit(next(named, None), pl.String),
            ),
            billing=billed,
        )


def kind_in(heading: str) -> str | None:
    """Such as a problem for "Diagnosis code"."""
    return next(
        (kind for kind, each in WORDS["kinds"].items() if heading.startswith(tuple(each.split()))), None
    )


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:12] + " "


def _chosen(written: pl.Expr, choices: str) -> pl.Expr:
    meanings = {word: meaning for meaning, each in WORDS[choices].items() for word in each.split()}
    plain = written.str.to_lowercase().str.replace_all(r"[\W_]", "")
    return plain.replace_strict(meanings, default=None, return_dtype=pl.String)
