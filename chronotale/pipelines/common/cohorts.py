"""Selects the patients that `train` and `predict` work on."""

from collections.abc import Sequence

from chronotale.core.errors import ChronotaleError
from chronotale.db.patients import StoredPatient, all_patients
from chronotale.db.store import Store


def patients_of(store: Store, sources: Sequence[str]) -> list[StoredPatient]:
    """With no `sources`, everyone."""
    people = all_patients(store)
    if not people:
        raise ChronotaleError(f"The database {store.name} has no patients. Run `chronotale import` first.")
    present = sorted({person.source for person in people})
    if unknown := [source for source in sources if source not in present]:
        raise ChronotaleError(f"There is no source named {unknown[0]}. Choose from {', '.join(present)}.")
    return [person for person in people if not sources or person.source in sources]


def id_in_two_sources(one: StoredPatient, other: StoredPatient) -> str:
    return f"the id {one.patient.id!r} is in both {one.source} and {other.source}. Name one with --source."
