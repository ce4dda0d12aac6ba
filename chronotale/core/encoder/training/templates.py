"""Model-labelled sentences in the style of real notes, written as templates with their answers inline.

`[cough|problem]` is an event, `[cough|problem-]` a negated one, and `[for a week|DURATION]` a time.
`<a~b>` is a choice, and `{name}` one of the choices that a file in `slots` lists under that name.
`¶` is a line break and `→` the gap between two columns. `‹` and `›` stand for `<` and `>`.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from chronotale.core.concepts.tables import table
from chronotale.core.encoder.data.labelled import LabelledEvent, LabelledText, LabelledTime
from chronotale.core.encoder.inference.checkpoint import SHIPPED
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import EventKind
from chronotale.core.text.sections import segment

FOLDER = SHIPPED.parent / "sentences"
TOPICS = ("findings", "reports", "care", "notes", "times", "forms", "ward", "cases")

_CHOICE = re.compile(r"<([^<>]*)>")
_SLOT = re.compile(r"\{(\w+)\}")
_MARK = re.compile(r"\[(?:([^\[\]|^]*)\^)?([^\[\]|]*)\|(\w+)(-?)\]")
_SIGNS = str.maketrans({"¶": "\n", "→": "   ", "‹": "<", "›": ">"})
_PLAIN_NAME = re.compile(
    r"(?!.*\b(?i:with|without|due|and|or|other|unspecified|not|in)\b)[A-Za-z][\w' -]{4,40}"
)


def written_lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").splitlines() if line and not line.startswith("#")]


@cache
def _slots() -> dict[str, list[str]]:
    slots = _listed_names()
    for line in (line for file in sorted(FOLDER.glob("slots/*.txt")) for line in written_lines(file)):
        # A slot's name stands alone on its line; a choice that is only another slot never does.
        if name := _SLOT.fullmatch(line):
            choices = slots[name[1]] = []
        else:
            choices.extend(re.split(r" ~ (?![^<]*>)", line))
    return slots


def _listed_names() -> dict[str, list[str]]:
    """From the vocabulary: prescribable drugs with their brands, and conditions that have a code."""
    drugs = table("drug_names").starting_with("")
    concepts = table("concepts").starting_with("")
    return {
        "listed_drug": [
            key for key, id_, *_ in drugs if id_.startswith("RXNORM") and key[4:].isalpha() and key.isalpha()
        ],
        "listed_condition": [
            name for _, name, _, icd10, *_ in concepts if "A" <= icd10 < "T" and _PLAIN_NAME.fullmatch(name)
        ],
    }


def fill(template: str, chance: random.Random) -> str:
    """Makes every choice that a template offers."""
    while True:
        template, made = _CHOICE.subn(lambda choice: chance.choice(choice[1].split("~")), template)
        if not made:
            template, made = _SLOT.subn(lambda slot: chance.choice(_slots()[slot[1]]), template)
        if not made:
            return " ".join(template.split()).translate(_SIGNS)


def unmark(marked: str) -> LabelledText:
    """A sentence with its answers taken out of the text."""
    text, position = "", 0
    times, events = [], []
    for mark in _MARK.finditer(marked):
        lead, words, label, negated = mark.groups("")
        text += marked[position : mark.start()] + lead + words
        position = mark.end()
        span = Span(len(text) - len(words), len(text))
        if label.isupper():
            times.append(LabelledTime(span, TimeType(label), relative=label in ("DATE", "DURATION")))
        else:
            events.append(LabelledEvent(span, EventKind(label), bool(negated)))
    text += marked[position:]
    return LabelledText(
        id=marked,
        text=text,
        sentences=(Span(0, len(text)),),
        times=tuple(times),
        events=tuple(events),
        all_times=True,
        all_events=True,
    )


def model_labelled(seed: int = 0, topics: tuple[str, ...] = TOPICS) -> Iterator[LabelledText]:
    """Sentences without end. Each template has its turn before any has another."""
    chance = random.Random(seed)
    templates = [line for topic in topics for line in written_lines(FOLDER / f"{topic}.txt")]
    while True:
        for template in chance.sample(templates, len(templates)):
            text = unmark(fill(template, chance))
            yield replace(text, sentences=tuple(segment(text.text).sentences))


def shipped_checks() -> list[LabelledText]:
    """Sentences that nothing is trained on."""
    return [unmark(line) for line in written_lines(FOLDER / "checks.txt")]
