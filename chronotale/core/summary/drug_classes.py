"""What follows from a drug's classes."""

from collections.abc import Collection, Iterable
from functools import cache

from chronotale.core.concepts.concept import Concept
from chronotale.core.summary.cues import read_asset
from chronotale.core.summary.entries import ONGOING, Drug, DrugState


def is_in_class(concept: Concept | None, name: str) -> bool:
    """By a name in `assets/summary/classes.toml`."""
    return bool(concept and not {concept.id, *concept.broader}.isdisjoint(read_asset("classes")[name]))


def is_cancer_treatment(concept: Concept | None) -> bool:
    return is_in_class(concept, "given_in_cycles")


def taken_now(drugs: Iterable[Drug]) -> list[Drug]:
    """Those that a reader must not miss come first: the flagged, the held and the high-alert."""
    return sorted(
        (drug for drug in drugs if drug.status in ONGOING),
        key=lambda drug: (
            not drug.flags,
            drug.status is DrugState.CURRENT,
            not is_in_class(drug.concept, "high_alert"),
        ),
    )


def narrow_classes(concept: Concept | None) -> set[str]:
    """Its classes that a writer may name in its place."""
    return _narrow_classes().intersection(concept.broader if concept else ())


@cache
def _narrow_classes() -> set[str]:
    classes = read_asset("classes")
    return {*classes["cross_reacting"], *classes["short_courses"], *classes["high_alert"]}


def without_classes(drugs: Collection[Drug]) -> list[Drug]:
    """ "Antibiotics" is no further drug where the record says which."""
    named = {id_ for drug in drugs if drug.concept and "+" not in drug.key for id_ in drug.concept.broader}
    named |= {
        id_ for drug in drugs if drug.concept for id_ in drug.concept.broader if id_.startswith("CLASS:")
    }
    return [drug for drug in drugs if drug.key not in named]
