"""The tagger's figures stay at their floors, which are in floors.toml."""

import json
import re
import tomllib
from itertools import combinations
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
FLOORS = tomllib.loads((FOLDER / "floors.toml").read_text("utf-8"))
MARGIN = 0.005  # a floor lies this far under its figure, as int8 arithmetic differs between processors
GAIN = 0.01  # a figure that has risen by more than this needs a new floor
PUBLIC_SETS = {
    "mtsamples": "mtsamples.jsonl",
    "maccrobat": "maccrobat.jsonl",
    "e3c": "e3c.jsonl",
    "context": "context.jsonl",
    "news": "news.jsonl",
    "scate": "scate",
}

# The top of notes.txt explains the marks.
MARK = re.compile(
    r"[{\[](?P<words>[^{}\[\]]+?)(?P<sign> → |\|)(?P<label>[^{}\[\]]+?)(?: @(?P<link>\d+))?[}\]]"
)
COUNTED_UNITS = re.compile(r"\b(minute|hour|day|week|month|year)s?\b")


def gold_time(words, label):
    values = label.removeprefix("every ").split(" or ")
    if label.startswith("every "):
        kind = "SET"
    elif label.startswith("P"):
        kind = "DURATION"
    else:
        kind = "TIME" if "T" in label else "DATE"
    relative = kind in ("DATE", "DURATION") and bool(COUNTED_UNITS.search(words))
    return {"type": kind, "values": values, "relative": relative}


def gold_note(source):
    """A note with inline marks, as a record of a gold file."""
    header, *lines, order = source.strip().splitlines()
    marked = "\n".join(lines)
    times, events = [], []
    for mark in MARK.finditer(marked):
        words, label = mark["words"], mark["label"]
        start = len(MARK.sub(r"\g<words>", marked[: mark.start()]))
        span = {"start": start, "end": start + len(words), "text": words, "link": mark["link"]}
        if label == "optional":
            span["optional"] = True
        elif mark["sign"] == "|":
            span |= {"kind": label.removesuffix("-"), "negated": label.endswith("-")}
        else:
            span |= gold_time(words, label)
        (events if mark["sign"] == "|" else times).append(span)
    links = [time.pop("link") for time in times]
    for event in events:
        link = event.pop("link")
        event["times"] = [links.index(link)] if link else []
    names = [event["text"] for event in events]
    chain = [names.index(name) for name in order.removeprefix("order: ").split(" < ")]
    return dict(pair.split("=") for pair in header.split()) | {
        "text": MARK.sub(r"\g<words>", marked),
        "times": times,
        "events": events,
        "before": list(combinations(chain, 2)),
    }


def own_notes():
    _, *notes = (FOLDER / "notes.txt").read_text("utf-8").split("\n@ ")
    return [gold_note(note) for note in notes]


def check_floors(chronotale, gold, name):
    done = chronotale("evaluate", "times", gold, "--json")
    assert done.returncode == 0, done.stderr
    figures, faults = json.loads(done.stdout), []
    for figure, floor in FLOORS[name].items():
        score = figures[figure]
        if score < floor:
            faults.append(f"{name}: {figure} fell to {score:.3f}, under its floor of {floor:.3f}.")
        elif score > round(floor + MARGIN + GAIN, 3):
            faults.append(
                f"{name}: {figure} rose to {score:.3f}. Raise it in floors.toml to {score - MARGIN:.3f}."
            )
    if faults:
        hint = f"To list the mistakes: chronotale evaluate times {gold} --errors"
        pytest.fail("\n".join([*faults, hint]), pytrace=False)


def test_own_notes_have_no_broken_mark():
    assert [note["id"] for note in own_notes() if re.search(r"[{}\[\]|→@]", note["text"])] == []


def test_own_notes(chronotale, tmp_path):
    gold = tmp_path / "gold.jsonl"
    gold.write_text("".join(json.dumps(note) + "\n" for note in own_notes()), "utf-8")
    check_floors(chronotale, gold, "own")


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC_SETS)
def test_public_set(chronotale, data, name):
    check_floors(chronotale, data.resolve() / "text" / PUBLIC_SETS[name], name)
