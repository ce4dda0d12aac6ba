"""Gives each code what its source left out: its system, kind, description, group and assertion."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl
from polars import col

from chronotale.core.concepts.absences import ABSENCES, is_absence
from chronotale.core.concepts.systems import KINDS, guessed_system, plain_code, titles
from chronotale.core.records import CODE_STATUS, Assertion, EventKind
from chronotale.pipelines.sources.plans import ParsedChunk

_GIVEN = ["system", "code", "description", "kind"]
_GROUP = ["group_system", "group_code", "group_description"]
_ASKS_CODE_STATUS = r"(?i)(code|resuscitation)[ _]status( \(observable entity\))?"
_ICD_ASSERTIONS = {
    Assertion.ALLERGY: {"ICD9CM": "V14|V150", "ICD10": "Z88|Z910"},
    Assertion.SOMEONE_ELSE: {"ICD9CM": "V1[6-9]", "ICD10": "Z8[0-4]"},
    Assertion.HISTORICAL: {"ICD9CM": "V1[0-35]", "ICD10": "Z8[5-7]|Z92"},
}
_WORDED_ASSERTIONS = {
    Assertion.ALLERGY: r"((personal )?history of )?allergy (status )?to\b",
    Assertion.SOMEONE_ELSE: r"family history\b|fh:",
    Assertion.HISTORICAL: r"(personal |past )?history of\b|h/o\b",
}


@dataclass(frozen=True)
class CodeEnricher:
    groups: Mapping[tuple[str, str], tuple[str, str, str | None]]
    mapped_systems: frozenset[str]

    @classmethod
    def with_maps(cls, maps: pl.DataFrame) -> "CodeEnricher":
        return cls(
            {(row[0], plain_code(*row[:2])): row[2:] for row in maps.reverse().iter_rows()},
            frozenset(maps["system"]),
        )

    def __call__(self, parsed: ParsedChunk) -> ParsedChunk:
        """Each distinct code is looked at once."""
        events = parsed.batch.events
        if events.is_empty():
            return parsed
        measured = pl.when(col("value").is_not_null()).then(pl.lit(EventKind.TEST.value))
        unsure = col("kind").is_null() & ~col("system").is_in(list(KINDS)).fill_null(False)
        events = events.with_columns(
            kind=pl.when(unsure).then(measured.cast(events["kind"].dtype)).otherwise("kind")
        )
        distinct = events.drop_nulls("code").group_by(_GIVEN).len()
        warnings: Counter[str] = Counter()
        filled = [self._filled(warnings, *row) for row in distinct.iter_rows()]
        names = [*_GIVEN, *_GROUP, "assertion"]
        found = pl.DataFrame(filled, {f"new_{name}": events[name].dtype for name in names}, orient="row")
        found = found.with_columns(
            absent=pl.Series(
                [is_absence(*row[1:3]) and row[3] != EventKind.TEST for row in filled], dtype=pl.Boolean
            )
        )
        events = events.join(
            distinct.drop("len").hstack(found), _GIVEN, "left", nulls_equal=True, maintain_order="left"
        )
        events = events.with_columns(
            *(col(f"new_{name}").alias(name) for name in _GIVEN),
            *(pl.coalesce(f"new_{name}", name).alias(name) for name in _GROUP),
            assertion=pl.when("absent").then(None).otherwise(pl.coalesce("assertion", "new_assertion")),
            status=pl.when("absent").then(None).otherwise("status"),
        ).select(parsed.batch.events.columns)
        return replace(
            parsed, batch=replace(parsed.batch, events=events), warnings=parsed.warnings + warnings
        )

    def _filled(
        self,
        warnings: Counter[str],
        system: str | None,
        code: str,
        description: str | None,
        kind: str | None,
        rows: int,
    ) -> tuple[str | None, ...]:
        system = system or guessed_system(code, kind)
        if kind == EventKind.PROCEDURE and system in ("ICD9CM", "ICD10CM", "ICD10"):
            system = _as_procedure(system, code)
        code = plain_code(system, code)
        group = self.groups.get((system, code.replace("-", "") if system == "NDC" else code))
        if not group and system in self.mapped_systems:
            warnings[f"{system}: the maps have no group for the code, which is kept as it is"] += rows
        description = description or titles(system).get(code) or (group and group[2]) or None
        if is_absence(code, description) and kind != EventKind.TEST:
            return system, code, description or ABSENCES.get(code), EventKind.OTHER.value, *[None] * 4
        if re.fullmatch(_ASKS_CODE_STATUS, description or code):
            return CODE_STATUS, "code_status", "Code status", EventKind.OTHER.value, *[None] * 4
        if group:
            group = (*group[:2], group[2] or description or group[1])
        kind = kind or (
            EventKind.PROCEDURE.value if (description or "").endswith("(procedure)") else KINDS.get(system)
        )
        is_finding = kind in (None, EventKind.PROBLEM, EventKind.OTHER)
        assertion = _assertion(system, code, description or "") if is_finding else None
        return system, code, description, kind or EventKind.OTHER.value, *(group or [None] * 3), assertion


def _as_procedure(system: str, code: str) -> str:
    """A table that says only "ICD-9" of a procedure means its third volume."""
    theirs = "ICD9PROC" if system == "ICD9CM" else "ICD10PCS"
    return theirs if plain_code(theirs, code) in titles(theirs) else system


def _assertion(system: str, code: str, description: str) -> str | None:
    family = "ICD10" if system == "ICD10CM" else system
    for assertion, patterns in _ICD_ASSERTIONS.items():
        if family in patterns and re.match(patterns[family], code):
            return assertion.value
    worded = (each for each, pattern in _WORDED_ASSERTIONS.items() if re.match(pattern, description, re.I))
    return next(map(str, worded), None)
