"""Tells a procedure from the other things that are done to a patient, such as a diet or a dressing."""

from functools import lru_cache

from chronotale.core.summary.cues import cue


@lru_cache(maxsize=1 << 16)
def names_an_operation(label: str) -> bool:
    return bool(cue("procedures.operation").search(label)) and not cue("procedures.minor").search(label)


@lru_cache(maxsize=1 << 16)
def names_a_procedure(label: str) -> bool:
    """An operation, a study or a treatment."""
    return names_an_operation(label) or any(
        cue(name).search(label) for name in ("procedures.study", "procedures.treatment", "key_events.grave")
    )
