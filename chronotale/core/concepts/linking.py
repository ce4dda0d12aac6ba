"""From a name to its concept, in steps. The first sure step decides, as a wrong link is worse than none."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from math import prod

from chronotale.core.concepts.abbreviations import expansions
from chronotale.core.concepts.concept import Chronicity, Concept, Domain, combined_id
from chronotale.core.concepts.normalising import key_of, key_words, without
from chronotale.core.concepts.spelling import completions, near_spellings
from chronotale.core.concepts.terms import ASIDE, take_terms, word_list
from chronotale.core.concepts.vocabulary import concept_by_id, concept_by_key, known_words
from chronotale.core.text.phrases import words_of

# What a name may mean, each with its weight. There are several only where it holds an abbreviation.
Senses = Counter[Concept]

_LONGEST_NAME = 200  # characters
_MOST_EXPANSIONS = 64
_QUALIFIERS = ("sides", "severity", "positions", "course")
_TOKEN = re.compile(r"(?:[^\W\d_]\.){2,}|[^\W_]+(?:['’]s)?")
_GRADE = re.compile(
    r"(?i)\b(?:stage|grade|class|nyha|gold) (?:\d|iv|i{1,3}|v)[abc]?\b|\bx ?\d\b|(?<=ckd) ?\d[ab]?\b"
)
# What follows says how, why or with what, and not which condition.
_TAIL = re.compile(r"(?i),\s| (?:with|without|due to|secondary to|associated with|s/p) ")
_MEDICAL_WORD = re.compile(r"(?:itis|osis|oma|pathy|emia|idism|cancer|plegia|dementia|diabete|epilepsy)s?$")
_COMPLEMENT = re.compile(rf"{_TAIL.pattern}| (?:of|in|on|at|from|caused by) ")
# What clinicians leave unsaid, add as a figure, or say with an adjective
_ELLIPSES = [
    (re.compile(pattern, re.IGNORECASE), longer)
    for pattern, longer in {
        r"['’]s$": " disease",
        r" (?:of |to |up to )?\d[\d.]*\b.*": "",
        r"virus$": "virus infection",
        r"^(high|low) \w+$": r"\g<0> level",
        r"^(high|low) (\w+)$": r"\1 blood \2 level",
        r"(?<=[mnd])ic$": "ia",
        r"(?<=tens)ive$": "ion",
        r"thyroid$": "thyroidism",
    }.items()
]
_NUMBER = r"\d[\d,.]*(?:\s?(?:[-–/]|to)\s?\d[\d,.]*)*"
_UNIT = (
    r"(?:mg|mcg|[µμu]g|gm?|(?:milli|micro)?grams?|kg|ml|l|cc"
    r"|units?|unt|i?u|meq|mmol|m2|puffs?|hrs?|day|actuat)\b"
)
_DOSE = re.compile(rf"(?i)(?<![^\W\d_]-)(?:{_NUMBER}\s?(?:{_UNIT}|%)|/\s?{_UNIT})|^nda\d+")
_BARE_NUMBER = re.compile(rf"\s{_NUMBER}(?!\S)")
_DILUENT = re.compile(r"(?i) (?:in|for|via) .*")
_BETWEEN_INGREDIENTS = re.compile(r"(?i)[/+&,–-]| (?:and|with|plus) ")


@lru_cache(maxsize=1 << 16)
def senses(name: str, domain: Domain) -> Senses:
    if len(name) > _LONGEST_NAME:
        return Senses()
    return _drug(name) if domain is Domain.DRUG else _condition(name)


@lru_cache(maxsize=1 << 16)
def general_condition(name: str) -> Concept | None:
    """What a name is a kind of, by its last words: "viral sinusitis" is a sinusitis.

    One everyday word of a lasting condition is not enough, since it has other uses, as in "ST depression".
    """
    words = key_words(_COMPLEMENT.split(ASIDE.sub(" ", name[:_LONGEST_NAME]))[0])
    for start in range(len(words)):
        found = concept_by_key(key_of(words[start:]), Domain.CONDITION)
        is_unmistakable = len(words) - start > 1 or not start or _MEDICAL_WORD.search(words[-1])
        if found and (is_unmistakable or found.chronicity is not Chronicity.LASTING):
            return found
    is_an_abbreviation = len(words) > 1 and len(words[-1]) > 2 and words[-1] not in known_words(Domain.DRUG)
    meant = senses(words[-1], Domain.CONDITION) if is_an_abbreviation and any(expansions(words[-1])) else ()
    return next(iter(meant)) if len(meant) == 1 else None  # "viral URI"


def kind_of_condition(name: str, parent: Concept) -> Concept:
    """A concept for a name that the vocabulary lacks, so that a note and a code that share it are joined."""
    key = key_of(without(key_words(ASIDE.sub(" ", name)), *_QUALIFIERS))
    return replace(parent, id=f"NAME:{key}", name=name or parent.name, broader=(parent.id, *parent.broader))


def _condition(name: str) -> Senses:
    plain = _GRADE.sub(" ", ASIDE.sub(" ", name))
    head = _TAIL.split(plain)[0]
    sites, rest = take_terms(words_of(head), "sites")
    forms = [name, plain, head, *(pattern.sub(longer, head) for pattern, longer in _ELLIPSES)]
    if sites:
        forms.append(" ".join([*rest, *("lung" if site == "lobe" else site for site in sites)]))
    for text in dict.fromkeys(forms):
        if found := _in_steps(text, Domain.CONDITION, _QUALIFIERS):
            return found
    # "Calf cellulitis" is cellulitis, but "toe pain" and "jaw pain" must not meet in "pain".
    found = _in_steps(" ".join(rest), Domain.CONDITION, _QUALIFIERS) if sites else Senses()
    return Senses() if any(key_of(each.name) in word_list("vague") for each in found) else found


def _drug(name: str) -> Senses:
    if found := concept_by_key(key_of(name), Domain.DRUG):
        return Senses([found])
    plain = _DILUENT.sub("", _DOSE.sub(" ", ASIDE.sub(" ", name)))
    for text in dict.fromkeys([plain, _BARE_NUMBER.sub(" ", plain)]):
        if single := _one_drug(text):
            return single
    parts = [part for part in _BETWEEN_INGREDIENTS.split(text) if without(key_words(part), "forms")]
    for names in (parts, without(key_words(text), "forms", "salts")):
        if len(names) == 1 and (single := _one_drug(names[0])):
            return single
        drugs = [drug for part in names for drug, _ in _one_drug(part).most_common(1)]
        if names is not parts and len(drugs) == len(names) > 1 and all(drug.is_a_class for drug in drugs):
            return Senses(drugs[:1])  # "sulfonamide antibiotics" is no combination
        implied = {id_ for drug in drugs for id_ in drug.broader}  # "Lantus insulin" is one drug
        ids = [drug.id for drug in drugs if drug.id not in implied]
        if ids and len(drugs) == len(names) and (found := concept_by_id(combined_id(ids))):
            return Senses([found])
    return Senses()


def _one_drug(text: str) -> Senses:
    if found := _in_steps(text, Domain.DRUG, ("forms", "salts")):
        return found
    return _if_only(completions(key_of(without(key_words(text), "forms"))), Domain.DRUG)


def _in_steps(text: str, domain: Domain, may_lose: tuple[str, ...]) -> Senses:
    """The name as it stands, then with its abbreviations written out, and then respelled."""
    words = key_words(text)
    if found := _shortened(words, domain, may_lose):
        return Senses([found])
    weighed = Senses()
    for longer, weight in _written_out(text, domain):
        if found := _shortened(key_words(longer), domain, may_lose):
            weighed[found] += weight
    unknown = [word for word in without(words, *may_lose) if word not in known_words(domain)]
    # "Diabetes" is no slip for the drug DiaBeta.
    if weighed or len(unknown) != 1 or any(unknown[0] in known_words(each) for each in Domain):
        return weighed
    respelled = (
        [spelling if word == unknown[0] else word for word in without(words, *may_lose)]
        for spelling in near_spellings(unknown[0], domain)
    )
    return _if_only(list(map(key_of, respelled)), domain)


def _shortened(words: tuple[str, ...], domain: Domain, may_lose: tuple[str, ...]) -> Concept | None:
    """It loses no more than it must, so that "severe chronic kidney disease" keeps its "chronic"."""
    shorter = [without(words, *may_lose[:count]) for count in range(len(may_lose) + 1)]
    optional = [word for word in shorter[-2] if word not in shorter[-1]]
    if len(optional) > 1 and shorter[-1]:
        shorter[-1:-1] = [(*shorter[-1], word) for word in reversed(optional)]
    keys = dict.fromkeys(map(key_of, filter(None, shorter)))
    return next(filter(None, (concept_by_key(key, domain) for key in keys)), None)


def _written_out(text: str, domain: Domain) -> Iterator[tuple[str, int]]:
    yield from expansions(text)
    choices = []
    for token in _TOKEN.findall(text):
        is_word = len(token) > 3 and not token.isupper() and known_words(domain).issuperset(key_words(token))
        choices.append([(token, 1), *([] if is_word else expansions(token))])
    if len(choices) > 1 and prod(map(len, choices)) <= _MOST_EXPANSIONS:
        for chosen in product(*choices):
            yield " ".join(word for word, _ in chosen), prod(weight for _, weight in chosen)


def _if_only(keys: list[str], domain: Domain) -> Senses:
    found = {concept for key in keys if (concept := concept_by_key(key, domain))}
    return Senses(found if len(found) == 1 else ())
