"""Decides whether two TimeML values are equivalent."""

import re

from chronotale.core.mentions import TimeType
from chronotale.pipelines.formats import TimeAnnotation

_DAY = 24 * 60 * 60
_UNITS = {
    "years": 365 * _DAY,
    "months": 365 * _DAY / 12,
    "weeks": 7 * _DAY,
    "days": _DAY,
    "hours": 60 * 60,
    "minutes": 60,
    "seconds": 1,
}
_AMOUNTS = [rf"(?:(?P<{unit}>\d+|\d*\.\d+){unit[0].upper()})?" for unit in _UNITS]
_DURATION = re.compile(rf"(?:R\d*)?P{''.join(_AMOUNTS[:4])}(?:T{''.join(_AMOUNTS[4:])})?")
# TimeML may write "daily" as any day.
_PERIODS = {"XXXX-XX-XX": "P1D", "XXXX-WXX": "P1W", "XXXX-XX": "P1M", "XXXX": "P1Y"}
_NO_YEAR = "XXXX"


def agrees(gold: str | None, found: TimeAnnotation) -> bool:
    """Lengths agree by their seconds. An X in the gold is any digit. No value agrees with no year."""
    value, repeats = found.value, found.type is TimeType.SET
    if gold is None:
        return not value or value.startswith(_NO_YEAR)
    if not value:
        return gold.startswith(_NO_YEAR) and not repeats
    if repeats:
        gold, value = _PERIODS.get(gold, gold), _PERIODS.get(value, value)
    if length := _seconds(gold):
        count = re.fullmatch(r"([1-9]\d*)X", found.freq or "")
        if gold.startswith("R") and count:  # i2b2 gives the gap between two times: twice a day is RPT12H
            return abs(_seconds(value) / int(count[1]) - length) <= length / 100
        return length == _seconds(value)
    gold, value = _without_zero_seconds(gold), _without_zero_seconds(value)
    return len(gold) == len(value) and all(
        wanted == given or (wanted == "X" and given.isdigit())
        for wanted, given in zip(gold, value, strict=True)
    )


def _seconds(value: str) -> float:
    match = _DURATION.fullmatch(value)
    return round(sum(float(match[unit] or 0) * size for unit, size in _UNITS.items()), 0) if match else 0


def _without_zero_seconds(value: str) -> str:
    return value.removesuffix(":00") if re.search(r"T\d\d:\d\d:00$", value) else value
