"""What the vocabulary is built from, and what each part of the build gives."""

import csv
import gzip
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chronotale.core.concepts.concept import Concept
from chronotale.core.concepts.normalising import FOLDER
from chronotale.core.errors import ChronotaleError

Row = dict[str, str]


@dataclass
class Part:
    concepts: dict[str, Concept] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # a concept's id by a name's key
    # HPO may be shipped only unaltered, so its name and id stand beside the key that finds them.
    as_published: dict[str, tuple[str, str]] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)  # and by SYSTEM:code
    abbreviations: set[tuple[str, str]] = field(default_factory=set)  # with a sense of each


def read_rows(folder: Path, name: str) -> list[Row]:
    try:
        with gzip.open(folder / f"{name}.tsv.gz", "rt", encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    except OSError as error:
        raise ChronotaleError(
            f"Cannot read {name}.tsv.gz in {folder}: {error.strerror or error}.\n"
            "Give the folder of open vocabularies that docs/concepts.md describes."
        ) from None


def additions(name: str) -> dict[str, Any]:
    table: dict[str, Any] = tomllib.loads((FOLDER / "additions.toml").read_text("utf-8"))[name]
    return table


def is_abbreviation(name: str) -> bool:
    """Such a name may have other senses, so it is weighed against them and not simply looked up."""
    return bool(re.fullmatch(r"[A-Z]{1,5}s?|\w{1,2}", name))
