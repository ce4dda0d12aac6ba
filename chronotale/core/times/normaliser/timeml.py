"""TimeML's value, mod and freq for durations and sets. A date's value comes from its `ResolvedTime`."""

from datetime import timedelta

from chronotale.core.times.scate.periods import (
    CalendarInterval,
    EveryNth,
    Frequency,
    Length,
    Mod,
    Node,
    Number,
    Part,
    Period,
    Union,
)
from chronotale.core.times.scate.resolved_times import ResolvedTime, Unit
from chronotale.core.times.scate.trees import walk

_CODES = {
    Unit.YEAR: "Y",
    Unit.MONTH: "M",
    Unit.WEEK: "W",
    Unit.DAY: "D",
    Unit.HOUR: "H",
    Unit.MINUTE: "M",
    Unit.SECOND: "S",
}
# Half of these is a whole number of the next unit down.
_SMALLER = {Unit.YEAR: Unit.MONTH, Unit.DAY: Unit.HOUR, Unit.HOUR: Unit.MINUTE, Unit.MINUTE: Unit.SECOND}


def duration(length: Length, shortest: bool = False) -> str:
    """ISO 8601. A range gives its longer end unless told otherwise, and a vague amount is an X."""
    amounts: dict[Unit, float] = {}
    for sign, period in length.periods:
        if period.of is None:
            return "PXX"
        unit = period.of if period.of in _CODES else Unit.MONTH if period.of is Unit.QUARTER else Unit.YEAR
        if not period.counted or (period.number and period.number.vague and period.number.high):
            return f"P{'T' * (unit < Unit.DAY)}X{_CODES[unit]}"
        amount = sign * (period.quantity.low if shortest else period.quantity.high) * period.of / unit
        amounts[unit] = amounts.get(unit, 0) + amount
    if min(amounts.values()) < 0:
        amounts = {min(amounts): max(0, round(sum(unit * n for unit, n in amounts.items()) / min(amounts)))}
    return _iso(amounts)


def _iso(amounts: dict[Unit, float]) -> str:
    for unit, smaller in _SMALLER.items():
        rest = round(amounts.get(unit, 0) % 1 * unit / smaller, 6)
        if rest and rest == int(rest):
            amounts[unit] //= 1
            amounts[smaller] = amounts.get(smaller, 0) + rest
    given = {unit: n for unit, n in sorted(amounts.items(), reverse=True) if n} or {min(amounts): 0}
    written = {unit: f"{n:.3f}".rstrip("0").rstrip(".") + _CODES[unit] for unit, n in given.items()}
    clock = "".join(text for unit, text in written.items() if unit < Unit.DAY)
    return (
        "P" + "".join(text for unit, text in written.items() if unit >= Unit.DAY) + "T" * bool(clock) + clock
    )


def extent(resolved: ResolvedTime) -> str:
    """The length of a stretch between two times. Days, months and years count both ends."""
    if resolved.grain < Unit.DAY:
        hours, minutes = divmod(max(1, (resolved.end - resolved.start) // timedelta(minutes=1) - 1), 60)
        return _iso({Unit.HOUR: hours, Unit.MINUTE: minutes})
    seconds = (resolved.end - resolved.start).total_seconds()
    fitting = (unit for unit in _CODES if unit <= resolved.grain and round(seconds / unit))
    unit = max(fitting, default=Unit.SECOND)
    return _iso({unit: round(seconds / unit)})


def period_of(frequency: Frequency) -> Length:
    """A set's value is its period: a week for "on Mondays", and a day for b.i.d."""
    every = frequency.every
    if isinstance(every, Length):
        return every
    count = Number(every.span, every.n) if isinstance(every, EveryNth) else None
    of: CalendarInterval | Part = (
        every.of if isinstance(every, EveryNth) else every.parts[0] if isinstance(every, Union) else every
    )
    return Period(every.span, of.cycle if isinstance(of, Part) else of.unit, count)


def freq(frequency: Frequency) -> str | None:
    if frequency.times:
        return None if frequency.times.vague else f"{frequency.times.high or frequency.times.value:g}X"
    return f"{len(frequency.every.parts)}X" if isinstance(frequency.every, Union) else None


def mod(tree: Node) -> str | None:
    """The outermost modifier. A range or a vague amount is approximate."""
    nodes = list(walk(tree))
    for node in nodes:
        if node.modifier and node.modifier.kind is not Mod.FISCAL:
            return node.modifier.kind.value
    return Mod.APPROX.value if any(isinstance(n, Number) and (n.vague or n.high) for n in nodes) else None
