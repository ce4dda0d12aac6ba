"""The list of imports, and what taking one back removes, in words."""

import json
from collections.abc import Sequence

from chronotale.db.imports import Import
from chronotale.db.loading.taking_back import TakenBack
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.importing.report import counted

HEADINGS = ["import", "when", "who", "source", "file or folder", "stored", "repeated", "rejected", "state"]


def cells(each: Import) -> list[str]:
    counts = (each.stored, each.repeated, each.rejected)
    return [
        str(each.number),
        each.at.isoformat(" ", "minutes") if each.at else "",
        each.who or "",
        each.source,
        each.name or "",
        *("" if count is None else f"{count:,}" for count in counts),
        each.state,
    ]


def as_table(imports: Sequence[Import]) -> str:
    return text_table(HEADINGS, list(map(cells, imports))) if imports else "There are no imports."


def as_json_lines(imports: Sequence[Import]) -> str:
    return "\n".join(json.dumps(each._asdict(), default=lambda time: time.isoformat()) for each in imports)


def losses_in_words(losses: TakenBack) -> str:
    counts = {
        "patient": losses.patients,
        "stay": losses.encounters,
        "coded event": losses.events,
        "note": losses.notes,
    }
    words = ", ".join(counted(count, noun) for noun, count in counts.items() if count) or "no record"
    if losses.judgements:
        words += f", with {losses.judgements:,} of people's corrections, sign-offs and verdicts"
    return words
