"""Makes the name of a diagnosis, drug or test fit on a page without changing its meaning."""

import re

from chronotale.app.wording import sentence_case
from chronotale.core.concepts.concept import Concept

_FOR_CODERS = re.compile(
    r" \((disorder|finding|procedure|situation|regime/therapy|substance|primary)\)"
    r"|\b(other and |(?<!\bor )(?<!\band ))unspecified ((part|sites?|type) of )?(?=\w)"
    r"|^(personal history of allergy|allergy status) to "
    r"|(, (part |site )?unspecified\b|,? not (otherwise specified|elsewhere classified)|, site not specified"
    r"|, initial encounter|,? without (mention of |complication|current ))"
    # What a later clause adds, such as "with status epilepticus", is for the clinician.
    r".*?(?=,?(?<!whether) (with|affecting) (?!no )|$)",
    re.IGNORECASE,
)
_LONG_NAME = 32  # letters
_A_SIDE = re.compile(r"\b(?:left|right|bilateral)\b", re.IGNORECASE)
_DANGLING = re.compile(
    r"(?:[\s,]+(?:with|without|no|not|non|and|or|of|in|to|due|for|as|the|other))*[\s,:(-]*$", re.IGNORECASE
)
_DENIED_FROM = re.compile(r"\b(?:without|with no|not)\b.*", re.IGNORECASE)
_DENIED_AFTER = re.compile(
    r" (?:ruled out|excluded|negative|absent|not (?:found|detected|done)|declined)$", re.IGNORECASE
)


def brief(name: str) -> str:
    """A code's description without the words that only a coder needs."""
    return sentence_case(_FOR_CODERS.sub("", name).strip() or name)


def plain_name(description: str, concept: Concept | None) -> str:
    """A long description gives way to its concept's name, unless that would lose a side."""
    name = brief(description)
    is_better = concept and len(name) > _LONG_NAME > len(concept.name) and not _A_SIDE.search(name)
    return brief(concept.name) if concept and is_better else name


def shortened(name: str, letters: int = _LONG_NAME) -> str:
    """It cuts no clause such as "without coma" in two, and keeps a denial at the end."""
    name = " ".join(name.split())
    if len(name) > letters:  # these words would leave no room for the site
        name = name.replace("Malignant neoplasm", "Cancer").replace("malignant neoplasm", "cancer")
    if len(name) <= letters:
        return name
    denial = found[0] if (found := _DENIED_AFTER.search(name)) else ""
    head = name[: max(letters - len(denial), letters // 2)]
    head = head[:1] + _DENIED_FROM.sub("", head[1:])
    whole_words = _DANGLING.sub("", head.rpartition(" ")[0])
    # Part of a long word says more than "Introduction…" does.
    head = whole_words if 2 * len(whole_words) >= len(head) else _DANGLING.sub("", head[:-1])
    return f"{head}…{denial}"
