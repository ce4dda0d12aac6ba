"""SCATE entities, which refer to each other by id."""

from dataclasses import dataclass

from chronotale.core.mentions import Span

Properties = dict[str, str | list[str] | None]

_PARENT_TYPES = {
    kind: parent
    for parent, kinds in {
        "Duration": "Period",
        "Interval": "Year",
        "Operator": "Sum Difference Union Intersection Every-Nth Two-Digit-Year This Last Next Before After "
        "Between NthFromStart NthFromEnd",
        "Other": "Number Modifier Frequency Event NotNormalizable",
    }.items()
    for kind in kinds.split()
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Entity:
    """An Anafora entity, such as a node of a SCATE tree. A property that links holds another's id."""

    id: str
    spans: tuple[Span, ...]
    type: str
    parent_type: str = ""
    properties: tuple[tuple[str, str], ...] = ()


class Entities(list[Entity]):
    def add(self, kind: str, span: Span, properties: Properties | None = None) -> str:
        """Add an entity and return its id. A property that is None is left out, and a list repeats."""
        pairs = tuple(
            (name, value)
            for name, values in (properties or {}).items()
            for value in ([values] if isinstance(values, str) else values or ())
        )
        parent = _PARENT_TYPES.get(kind, "Repeating-Interval")
        self.append(
            Entity(id=f"e{len(self) + 1}", spans=(span,), type=kind, parent_type=parent, properties=pairs)
        )
        return self[-1].id
