"""Words that are nearly in the vocabulary: mistyped, or cut short."""

from string import ascii_lowercase

from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.tables import table
from chronotale.core.concepts.vocabulary import known_words

_SHORTEST_RESPELLED = 7  # shorter words have too many neighbours
_SHORTEST_CLIPPED = 4


def near_spellings(word: str, domain: Domain) -> list[str]:
    """Known words one slip away that start alike. Hydralazine and hydroxyzine are four apart."""
    if len(word) < _SHORTEST_RESPELLED:
        return []
    slips = set()
    for at in range(2, len(word) + 1):
        before, after = word[:at], word[at:]
        slips |= {before + after[1:], before + after[1:2] + after[:1] + after[2:]}
        slips |= {before + letter + rest for letter in ascii_lowercase for rest in (after, after[1:])}
    return sorted(slips & known_words(domain))


def completions(word: str) -> list[str]:
    """The ingredients whose names start so, as "tacrolimus" does with "tacro"."""
    if len(word) < _SHORTEST_CLIPPED or not word.isalpha():
        return []
    rows = table("drug_names").starting_with(word)
    return [key for key, id_ in rows if id_.startswith("RXNORM") and _is_its_own_name(key, id_)]


def _is_its_own_name(key: str, id_: str) -> bool:
    return any(name.startswith(key) and classes for name, *_, classes in table("concepts").rows(id_))
