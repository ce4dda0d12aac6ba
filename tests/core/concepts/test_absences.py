import pytest

from chronotale.core.concepts.absences import is_absence


@pytest.mark.parametrize(
    "words",
    ["NKDA", "Not on File", "Unable to assess", "No home medications", "No significant past medical history"],
)
def test_a_list_says_that_it_is_empty_or_unknown(words):
    assert is_absence(None, words)


@pytest.mark.parametrize("words", ["No known allergies except latex", "Unknown primary cancer", "No-Doz"])
def test_a_real_entry_is_no_absence(words):
    assert not is_absence(None, words)
