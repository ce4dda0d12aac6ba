import pytest

from chronotale.app import wording


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Gout", "Gout"),
        ("Type 2 diabetes mellitus type without coma", "Type 2 diabetes mellitus type…"),
        ("Acute duodenal ulcer without hemorrhage", "Acute duodenal ulcer…"),
        ("Acute pulmonary embolism of the left lung ruled out", "Acute pulmonary… ruled out"),
        ("x" * 40, "x" * 31 + "…"),
    ],
)
def test_shortening_keeps_the_meaning(name, expected):
    assert wording.shortened(name) == expected
