"""What a header or a printout says of a patient."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from chronotale.core.concepts.concept import Chronicity
from chronotale.core.records import Assertion, DrugStatus, EventKind
from chronotale.core.timeline import Basis, Item, item_concept

_STATUS_ORDER = (
    DrugStatus.ACTIVE,
    DrugStatus.HELD,
    DrugStatus.UNKNOWN,
    DrugStatus.INPATIENT_ONLY,
    DrugStatus.STOPPED,
)


@dataclass(frozen=True, slots=True)
class Overview:
    problems: list[Item]  # coded, confirmed or lasting ones, the most recently recorded first
    drugs: list[Item]  # the last word on each drug, active ones first
    allergies: list[Item]  # an empty list means "none recorded", not "none"
    withheld: int  # social or sensitive problems and drugs that are left out


def overview(items: Iterable[Item], *, sensitive: bool = False) -> Overview:
    """Social and sensitive findings are left out unless asked for. An allergy never is."""
    problems: dict[object, Item] = {}
    drugs: dict[object, Item] = {}
    allergies, withheld = [], set()
    wanted = (EventKind.PROBLEM, EventKind.MEDICATION)
    for item in sorted(
        (i for i in items if i.kind in wanted or i.assertion is Assertion.ALLERGY), key=_last_recorded
    ):
        if item.assertion is Assertion.ALLERGY:
            allergies.append(item)
        elif item.assertion.happened and item.sensitive and not sensitive:
            withheld.add(item_concept(item).key)
        elif item.assertion.happened:
            named = item_concept(item)
            if item.kind is EventKind.MEDICATION:
                drugs[named.key] = max(item, drugs.get(named.key, item), key=_authority)
            elif item.basis is not Basis.READ or named.chronicity is Chronicity.LASTING:
                key = named.identity
                problems[key] = max(item, problems.get(key, item), key=_is_open)
    return Overview(
        sorted(problems.values(), key=_last_recorded, reverse=True),
        sorted(
            drugs.values(),
            key=lambda item: (_STATUS_ORDER.index(item.status or DrugStatus.UNKNOWN), item.label.lower()),
        ),
        allergies,
        len(withheld),
    )


def _last_recorded(item: Item) -> datetime:
    if item.coded:
        return item.coded[-1].known or datetime.min
    return max((source.written.known for source in item.sources if source.written), default=datetime.min)


def _is_open(problem: Item) -> bool:
    """An episode that has ended does not close an entry that stands."""
    return not (problem.coded and problem.coded[-1].end)


def _authority(item: Item) -> tuple[bool, bool]:
    """Text never overrides an order, nor does a later order that has ended override one that stands."""
    return bool(item.coded), item.status in (DrugStatus.ACTIVE, DrugStatus.HELD)
