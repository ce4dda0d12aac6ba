"""Which version of a record stood when, given all that its source ever said of it, in any order."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple


class Statement(NamedTuple):
    """What one row of one import says of a record."""

    parts: frozenset[int]  # the keys of its content. A retraction has none
    changed: datetime  # the source's time of change, or else the newest time in the import
    stated: bool  # whether the source gave that time
    revision: int | None  # the source's own number for the version
    arrival: tuple[object, ...]  # orders statements that nothing else does


class Spell(NamedTuple):
    """A part stood from `since` up to, but not including, `until`. None leaves that side open."""

    since: datetime | None
    until: datetime | None

    def holds(self, time: datetime) -> bool:
        return (self.since is None or self.since <= time) and (self.until is None or time < self.until)


ALWAYS = Spell(None, None)


def in_order(statements: Iterable[Statement]) -> list[Statement]:
    """Oldest first. Where they tie, content that was never seen before is the correction."""
    statements = _numbered(list(statements))
    first_seen: dict[frozenset[int], tuple[object, ...]] = {}
    for each in sorted(statements, key=lambda each: each.arrival):
        first_seen.setdefault(each.parts, each.arrival)
    # Version numbers start anew when a server is replaced, so they outrank only times that are guesses.
    by_number = all(each.revision is not None for each in statements) and not all(
        each.stated for each in statements
    )

    def rank(each: Statement) -> tuple[object, ...]:
        number = each.revision or 0
        return (number if by_number else 0), each.changed, number, first_seen[each.parts]

    return sorted(statements, key=rank)


def _numbered(statements: list[Statement]) -> list[Statement]:
    """One with no version number, such as a deletion, must not lose a tie in time for that alone."""
    numbers = dict(sorted((each.changed, each.revision) for each in statements if each.revision is not None))
    return [
        each._replace(revision=numbers.get(each.changed)) if each.revision is None else each
        for each in statements
    ]


def spells(statements: Sequence[Statement]) -> list[tuple[int, Spell]]:
    """Each part with a spell for which it stood, in the order in which they began."""
    found: list[tuple[int, Spell]] = []
    standing: dict[int, int] = {}  # a part, and its place in `found`
    time = datetime.min
    for number, each in enumerate(statements):
        time = max(time, each.changed)
        for part in standing.keys() - each.parts:
            place = standing.pop(part)
            found[place] = part, Spell(found[place][1].since, time)
        for part in sorted(each.parts - standing.keys()):
            standing[part] = len(found)
            found.append((part, Spell(time if number else None, None)))
    return found
