import pytest

from chronotale import tag


@pytest.mark.parametrize(
    ("text", "drugs"),
    [
        ("Potassium 3.1, so we gave potassium chloride.", ["potassium chloride"]),
        ("FOLFOX on 3/1/23.", ["FOLFOX"]),
        ("Allergies: sulfamethoxazole / trimethoprim", ["sulfamethoxazole / trimethoprim"]),
        ("SOCIAL HISTORY: She currently has Aetna.", []),
    ],
)
def test_the_vocabulary_has_the_last_word_on_what_is_a_drug(text, drugs):
    assert [event.text for event in tag(text).events if event.kind == "medication"] == drugs
