"""Sentences with their times marked inline. All are model-labelled.

`{words → value}` marks a phrase. The value gives the type: "every P1D" is a SET, "P1D" a DURATION, one with a
clock a TIME, and "?" a DATE that has no value. Attributes may follow, as in `mod=APPROX` or
`latest=2024-03-20`. A sentence with no mark must have no times. A line that starts with `@` gives the dates
of the notes below it.
"""

import re
from pathlib import Path

import pytest

from chronotale import tag

MARK = re.compile(r"\{([^{}]+) → ([^{}]+)\}")


def sentences():
    for file in sorted((Path(__file__).parent / "corpus").glob("*.txt")):
        dates = {}
        for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
            if line.startswith("@"):
                dates = dict(pair.split("=") for pair in line.split()[1:])
            elif line and not line.startswith("#"):
                yield pytest.param(line.replace(r"\n", "\n"), dates, id=f"{file.name}:{number}")


def expectation(words, answer):
    value, *attributes = answer.removeprefix("every ").split()
    if answer.startswith("every"):
        kind = "SET"
    elif re.match(r"PT?[\dX]", value):
        kind = "DURATION"
    else:
        kind = "TIME" if re.search(r"\dT", value) else "DATE"
    given = dict(attribute.split("=") for attribute in attributes)
    return {"text": words, "type": kind, "value": value.replace("?", "None"), **given}


@pytest.mark.parametrize(("marked", "dates"), list(sentences()))
def test_sentence(marked, dates):
    expected = [expectation(*mark) for mark in MARK.findall(marked)]
    times = tag(MARK.sub(r"\1", marked), **dates, rules_only=True).times
    assert [time.text for time in times] == [wanted["text"] for wanted in expected]
    for time, wanted in zip(times, expected, strict=True):
        assert {name: str(getattr(time, name)).removesuffix(" 00:00:00") for name in wanted} == wanted
