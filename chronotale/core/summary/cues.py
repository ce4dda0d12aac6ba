"""The patterns in `assets/summary/cues.toml`."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

FOLDER = files("chronotale") / "assets" / "summary"


@cache
def read_asset(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))


@cache
def cue(name: str) -> re.Pattern[str]:
    """By its table and its name, as in "drugs.taking"."""
    table, entry = name.split(".")
    pattern = read_asset("cues")[table][entry]
    for short, words in read_asset("cues")["choices"].items():
        pattern = pattern.replace(f"<{short}>", f"(?:{words})")
    spaced = re.sub(r"\n\s*", "", pattern).replace(" ?", r"\s*").replace(" ", r"\s+")
    return re.compile(spaced, re.IGNORECASE)
