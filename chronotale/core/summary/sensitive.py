"""Keeps social and sensitive entries out of a header or a printout unless they are asked for.

The words that make an entry sensitive are in `assets/timeline/terms.toml`.
"""

from dataclasses import replace

from chronotale.core.summary.entries import Entry, Stay, Summary
from chronotale.core.summary.stays import UNNAMED

_LISTS = ("problems", "operations", "family_history", "drugs", "due", "courses")


def sensitive_entries(summary: Summary) -> list[tuple[str, Entry]]:
    """Each with the name of its list."""
    return [(name, each) for name in _LISTS for each in getattr(summary, name) if each.sensitive]


def unnamed_if_sensitive(stay: Stay) -> Stay:
    return replace(stay, label=UNNAMED, sensitive=False) if stay.sensitive else stay


def without_sensitive(summary: Summary) -> Summary:
    """An allergy is never withheld, and a stay loses only its name."""
    kept = {name: [each for each in getattr(summary, name) if not each.sensitive] for name in _LISTS}
    return replace(
        summary,
        stays=list(map(unnamed_if_sensitive, summary.stays)),
        struck=[pair for pair in summary.struck if not pair[1].sensitive],
        withheld=len(sensitive_entries(summary)),
        **kept,  # type: ignore[arg-type]
    )
