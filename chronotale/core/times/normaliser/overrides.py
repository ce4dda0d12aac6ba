"""Values and anchors that people have set. They apply during resolution, so later phrases follow them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from chronotale.core.corrections import pointed_at
from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span, TimeMention
from chronotale.core.times.normaliser.anchors import Anchors, NarrativeTime
from chronotale.core.times.scate.operators import Origin
from chronotale.core.times.scate.resolved_times import ResolvedTime
from chronotale.core.times.scate.trees import POINTS

_ORIGINS = {"admission": Origin.ADMISSION, "discharge": Origin.DISCHARGE, "birth": Origin.BIRTH}
_LENGTH = re.compile(r"R?\d*P[\d.XT].*")
_WHY = "a person set it to"


@dataclass(frozen=True, slots=True)
class Overrides:
    values: Mapping[Span, str | None] = field(default_factory=dict)
    anchors: Mapping[Span, str | None] = field(default_factory=dict)

    def anchor_of(
        self, span: Span, anchors: Anchors, earlier: Mapping[Span, NarrativeTime]
    ) -> ResolvedTime | None:
        if not (name := self.anchors.get(span)):
            return None
        if target := pointed_at(name):
            return next(
                (narrative_time.as_anchor for at, narrative_time in earlier.items() if at.overlaps(target)),
                None,
            )
        return anchors.origin(_ORIGINS[name]) if name in _ORIGINS else anchors.written

    def laid_over(
        self, mention: TimeMention, resolved: ResolvedTime | None
    ) -> tuple[TimeMention, ResolvedTime | None]:
        """A value that was set for another type of phrase has lapsed."""
        value = self.values.get(mention.span)
        if not value or value == mention.value or (mention.type in POINTS) == bool(_LENGTH.fullmatch(value)):
            return mention, resolved
        unresolved = replace(mention, value=value, earliest=None, latest=None, offset=None, anchor=None)
        try:
            resolved = ResolvedTime.of(Moment.parse(value), "person", _WHY)
        except ValueError:
            return replace(unresolved, why=f"{_WHY} {value}"), None
        return replace(
            unresolved, earliest=resolved.start, latest=resolved.end, anchor="person", why=resolved.why
        ), resolved


NO_OVERRIDES = Overrides()
