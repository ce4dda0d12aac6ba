"""Each answer is the event's rank."""

import pytest

PASSAGES = [
    "She had a {fever → 0}. She was given {drug: cefepime → 1}.",
    "She had a {fever → 1}. She has a history of {gout → 0}.",
    "We will get a {test: CT → 1}. She has a {cough → 0}.",
    "She had a {fever → 1} after the {procedure: biopsy → 0}.",
    "She was {encounter: admitted → 1} with {sepsis → 0}.",
    "She had a {rash → 1} on 9 March. She had a {fever → 0} on 6 March.",
]


@pytest.mark.parametrize("marked", PASSAGES)
def test_passage(passage, marked):
    passage(marked).check(lambda event: str(event.order))
