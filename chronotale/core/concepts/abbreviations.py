"""An abbreviation's senses, and the choice among them."""

from collections import Counter
from collections.abc import Collection
from functools import cache

from chronotale.core.concepts.concept import Concept, Domain
from chronotale.core.concepts.normalising import key_words, short_form, without, word_class
from chronotale.core.concepts.tables import table

_SEEN_IN_NOTES = 100  # a weight: a tenth of its uses in one inventory
_DOMINANT = 2 / 3  # the share of its uses from which a sense needs no other evidence


def expansions(abbreviation: str) -> list[tuple[str, int]]:
    """Each sense in words, with how common it is. A plural has its singular's."""
    if abbreviation in word_class("everyday_words"):
        return []
    rows = table("abbreviations").rows(short_form(abbreviation))
    if not rows and abbreviation.endswith("s") and abbreviation[:-1].rstrip("'’").isupper():
        rows = table("abbreviations").rows(short_form(abbreviation[:-1]))
    # "Cold" is a word and "DD" can be anything, unless notes are known to use them so.
    least = 0 if len(abbreviation) > 2 and sum(map(str.isupper, abbreviation)) > 1 else _SEEN_IN_NOTES
    return [(sense, int(weight)) for sense, weight in rows if int(weight) >= least and len(abbreviation) > 1]


def chosen_sense(senses: Counter[Concept], named: Collection[str] = (), sentence: str = "") -> Concept | None:
    """The sense that is `named` elsewhere, else the dominant one, else the one its sentence is about."""
    if len(senses) < 2:
        return next(iter(senses), None)
    weights = Counter({sense: weight for sense, weight in senses.items() if sense.id in named}) or senses
    usual = weights.most_common(1)[0][0]
    if sum(w for sense, w in weights.items() if sense.family == usual.family) >= _DOMINANT * weights.total():
        return usual
    if usual.domain is Domain.DRUG:  # what a sentence says of a dose fits any drug
        return None
    words = {word for word in without(key_words(sentence), "sides", "severity", "course") if len(word) > 3}
    shared = {sense: words & _related_words(sense) for sense in weights}
    fitting = [sense for sense in weights if shared[sense] - set.intersection(*shared.values())]
    return fitting[0] if len(fitting) == 1 else None


@cache
def _related_words(concept: Concept) -> frozenset[str]:
    """The words of the longer names that hold its name: "relapsing" for multiple sclerosis."""
    own = set(key_words(concept.name))
    rarest = max(own, key=len)
    keys = (
        line.partition("\t")[0].split() for line in table(f"{concept.domain}_names").lines if rarest in line
    )
    return frozenset(word for key in keys if own.issubset(key) for word in key)
