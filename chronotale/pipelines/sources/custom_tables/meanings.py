"""What a table's rows claim: that something happened, was ruled out, is an allergy, or was a mistake."""

import re
from collections.abc import Mapping

import polars as pl

from chronotale.core.records import Assertion
from chronotale.core.text.names import normalised_name
from chronotale.pipelines.sources.custom_tables.headings import NAMING, OTHER_STATUSES, WORDS
from chronotale.pipelines.sources.plans import Hints, UndecidedError
from chronotale.pipelines.sources.sheets import Sheet

RETRACTED = "retracted"

_IN_WORDS = {
    Assertion.ALLERGY: "allergies",
    Assertion.SOMEONE_ELSE: "family history",
    Assertion.NEGATED: "ruled out",
}
_DISTINCT_STATUSES, _WORDS_OF_A_STATUS = 20, 4
_SHOWN_BY = {Assertion.ALLERGY: "reaction", Assertion.SOMEONE_ELSE: "relative"}


def chosen(written: pl.Expr, choices: str) -> pl.Expr:
    """The meaning of a cell that is wholly one of the lexicon's words."""
    meanings = {word: meaning for meaning, each in WORDS[choices].items() for word in each.split()}
    plain = written.str.to_lowercase().str.replace_all(r"[\W_]", "")
    return plain.replace_strict(meanings, default=None, return_dtype=pl.String)


def stated(status: pl.Expr, choices: str) -> pl.Expr:
    """The first meaning whose pattern is in a status, which may say more: "Deleted, wrong patient"."""
    plain = status.str.to_lowercase().str.replace_all(r"[\W_]+", " ").str.strip_chars()
    return pl.coalesce(
        pl.when(plain.str.contains(_whole_words(pattern))).then(pl.lit(meaning))
        for meaning, pattern in WORDS[choices].items()
    )


def unknown_statuses(cells: pl.Series) -> list[str]:
    status = pl.col(cells.name)
    known = pl.coalesce(stated(status, each) for each in ("claims", "courses", "plain_statuses"))
    return cells.drop_nulls().unique().sort().to_frame().filter(known.is_null()).to_series().to_list()


def with_claiming_columns(sheet: Sheet, columns: Mapping[str, str]) -> Mapping[str, str]:
    """Under a heading that we do not know, cells such as "Deleted" or "Mother" must not go unheeded."""
    free = [
        name for name in sheet.columns if name not in columns.values() and not OTHER_STATUSES.search(name)
    ]
    if not free or (top := next(sheet.frames(), None)) is None:
        return columns
    found = dict(columns)
    for name in free:
        cells = top[name].drop_nulls().unique().head(_DISTINCT_STATUSES + 1)
        if len(cells) > _DISTINCT_STATUSES or cells.str.count_matches(r"\S+").gt(_WORDS_OF_A_STATUS).any():
            continue
        claims = set(cells.to_frame().select(stated(pl.col(name), "claims")).to_series().drop_nulls())
        if columns.get("value", "dose") != "dose":  # beside a result, "absent" interprets it
            claims &= {RETRACTED}
        if cells.str.contains("(?i)" + _whole_words("|".join(WORDS["relatives"].split()))).sum() * 2 > len(
            cells
        ):
            found.setdefault("relative", name)
        elif claims and len(unknown_statuses(cells)) <= max(len(cells) // 2, 1):
            found.setdefault("status" if "verification" in found else "verification", name)
    return found


def claim_of_every_row(
    sheet: Sheet, file_name: str, columns: Mapping[str, str], hints: Hints
) -> Assertion | None:
    """A heading says so, as does a sheet called just "Allergies". Any other name is only a hint."""
    headings = [sheet.headings[columns[field]] for field in NAMING if field in columns]
    title = [sheet.title] * (normalised_name(sheet.title) in WORDS["titles"].split())
    if inside := next(filter(None, map(_named, headings + title)), None):
        return inside
    named = _named(sheet.title) or _named(file_name.partition(".")[0])
    if not named or _SHOWN_BY.get(named) in columns:
        return named
    if named is Assertion.NEGATED and columns.keys() & {"status", "verification"}:
        return None
    if hints.trust_names is None:
        raise UndecidedError(
            f"{sheet.name}: only its name says that its rows are {_IN_WORDS[named]}.",
            "Give --trust-names if they are, or --ignore-names if they are not.",
            "trust_names",
        )
    return named if hints.trust_names else None


def _named(name: str) -> Assertion | None:
    plain = re.sub(r"[\W_\d]+", " ", re.sub("(?<=[a-z])(?=[A-Z])", " ", name)).lower()
    plain = re.sub(_whole_words(WORDS["specialties"]), " ", plain)
    return next(
        (Assertion(each) for each, words in WORDS["claims_by_name"].items() if re.search(words, plain)), None
    )


def _whole_words(pattern: str) -> str:
    return r"\b(?:" + re.sub(r"\|\s+", "|", pattern) + r")\b"
