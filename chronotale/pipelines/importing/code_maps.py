"""Map files that roll codes up: ICD to PheCode, procedures to CCS, NDC to RxNorm."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
from polars import col, lit

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.sources.files import File, files_at
from chronotale.pipelines.sources.sheets import sheets_of

_SCHEMA = pl.Schema(
    dict.fromkeys(["system", "code", "group_system", "group_code", "group_description"], pl.String)
)
_HEADINGS = {
    "icd": "icd icdcode code icd9 icd10 icd10cm",
    "phecode": "phecode",
    "version": "flag vocabularyid",
    "phenotype": "phecodestring phenotype phecodestr",
    "pcs": "icd10pcscode",
    "range": "coderange",
    "ccs": "ccscategory ccs",
    "label": "ccscategorydescription ccslabel",
    "ndc": "ndc ndccode ndc11",
    "rxnorm": "rxnorm rxcui rxnormcode",
    "drug": "name description",
}
_ALSO = {"ICD10CM": "ICD10", "HCPCS": "CPT"}  # systems whose codes the same rows serve


def read_maps(paths: Sequence[Path]) -> pl.DataFrame:
    """One group for each code. Where a map gives several, the first holds."""
    maps = [_SCHEMA.to_frame(), *(_map(file) for path in paths for file in files_at(path))]
    whole = pl.concat(maps)
    twins = whole.filter(col("system").is_in(list(_ALSO))).with_columns(col("system").replace(_ALSO))
    whole = pl.concat([whole, twins]).drop_nulls(["code", "group_code"])
    return whole.unique(["system", "code"], keep="first", maintain_order=True)


def _map(file: File) -> pl.DataFrame:
    if re.match(r"\s*Appendix B\b", file.head()):
        return pl.DataFrame(_single_level_ccs(file), _SCHEMA, orient="row")
    for sheet in sheets_of(file, {name for names in _HEADINGS.values() for name in names.split()}):
        found = {
            field: col(present[0]).str.strip_chars(" '")
            for field, names in _HEADINGS.items()
            if (present := [name for name in names.split() if name in sheet.columns])
        }
        if columns := _columns(found, sheet.columns):
            rows = [frame.select(**dict(zip(_SCHEMA, columns, strict=True))) for frame in sheet.frames()]
            return _spread(pl.concat([_SCHEMA.to_frame(), *rows]))
    raise ChronotaleError(
        f"{file} is no map that Chronotale knows.\n"
        "Give a PheCode or CCS file as it is published, or a table with the columns NDC and RxNorm."
    )


def _columns(found: dict[str, pl.Expr], headings: Sequence[str]) -> list[pl.Expr] | None:
    nothing = lit(None, pl.String)
    if {"icd", "phecode"} <= found.keys():
        nine = found["version"].str.contains("9") if "version" in found else lit("icd9" in headings)
        system = pl.when(nine).then(lit("ICD9CM")).otherwise(lit("ICD10CM"))
        return [system, found["icd"], lit("PHECODE"), found["phecode"], found.get("phenotype", nothing)]
    if "ccs" in found and found.keys() & {"pcs", "range"}:
        name, code = ("ICD10PCS", found["pcs"]) if "pcs" in found else ("HCPCS", found["range"])
        return [lit(name), code, lit("CCS"), found["ccs"], found.get("label", nothing)]
    if {"ndc", "rxnorm"} <= found.keys():
        ndc = found["ndc"].str.replace_all("-", "").str.zfill(11)
        return [lit("NDC"), ndc, lit("RXNORM"), found["rxnorm"], found.get("drug", nothing)]
    return None


def _spread(rows: pl.DataFrame) -> pl.DataFrame:
    """The CCS for services and procedures gives ranges, such as 61000-61001 and G0008-G0010."""

    def codes(written: str) -> list[str]:
        ends = re.fullmatch(r"([A-Z]?)(\d{4,5})([A-Z]?)-\1(\d{4,5})\3", written)
        if not ends:
            return [written]
        return [f"{ends[1]}{n:0{len(ends[2])}}{ends[3]}" for n in range(int(ends[2]), int(ends[4]) + 1)]

    ranged = rows.filter(system="HCPCS").with_columns(col("code").map_elements(codes, pl.List(pl.String)))
    return pl.concat([rows.filter(col("system") != "HCPCS"), ranged.explode("code")])


def _single_level_ccs(file: File) -> Iterator[tuple[str, ...]]:
    """A category's number and name, and under them its ICD-9 procedures, indented."""
    category: tuple[str, ...] = ()
    for line in file.lines():
        if heading := re.match(r"(\d+)\s+(.*\S)", line):
            category = heading.groups()
        elif category and line[:1].isspace():
            yield from (("ICD9PROC", code, "CCS", *category) for code in line.split())
