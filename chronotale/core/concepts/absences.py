"""Codes and words by which a list says that it is empty, or that nobody knows."""

import re

# From SNOMED CT, and from the International Patient Summary's code system for absent and unknown data.
ABSENCES = {
    "716186003": "No known allergy",
    "160244002": "No known allergies",
    "409137002": "No known drug allergy",
    "429625007": "No known food allergy",
    "428607008": "No known environmental allergy",
    "716184000": "No known latex allergy",
    "1631000175102": "Patient not asked",
    "160245001": "No current problems or disability",
    "787481004": "No known medications",
    "787480003": "No known procedures",
    "787482006": "No known immunizations",
    "no-known-allergies": "No known allergies",
    "no-known-medication-allergies": "No known medication allergies",
    "no-known-food-allergies": "No known food allergies",
    "no-known-environmental-allergies": "No known environmental allergies",
    "no-known-problems": "No known problems",
    "no-known-medications": "No known medications",
    "no-known-procedures": "No known procedures",
    "no-known-immunizations": "No known immunizations",
    "no-allergy-info": "No information about allergies",
    "no-problem-info": "No information about problems",
    "no-medication-info": "No information about medications",
    "no-procedure-info": "No information about procedures",
    "no-immunization-info": "No information about immunizations",
}
_WORDS = re.compile(
    r"(?i)\W*(nk[dfm]?a\b|(none|nil)\W*$|no(ne)? known\b|no information (about|on)\b|(patient )?not asked\b|"
    r"not on file\b|(unable to|could not|cannot) (assess|obtain|verify)\b|unknown\W*$|"
    r"no (known |current |active |home |regular |significant )*"
    r"((drug )?allergies|problems|medications|meds|(past )?(medical|surgical) history)( on file)?\W*$)"
)
_EXCEPTION = re.compile(r"(?i)[,;:]|\b(except|but|other than|apart from|besides)\b")


def is_absence(code: str | None, description: str | None) -> bool:
    words = description or code or ""
    return code in ABSENCES or bool(_WORDS.match(words) and not _EXCEPTION.search(words))
