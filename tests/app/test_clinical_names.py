import pytest

from chronotale.app import clinical_names


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Gout", "Gout"),
        ("Type 2 diabetes mellitus type without coma", "Type 2 diabetes mellitus type…"),
        ("Acute duodenal ulcer without hemorrhage", "Acute duodenal ulcer…"),
        ("Acute pulmonary embolism of the left lung ruled out", "Acute pulmonary… ruled out"),
        ("Other myeloid leukemia not having achieved remission", "Other myeloid leukemia…"),
        ("Introduction of Other Antineoplastic into Central Vein", "Introduction of Other Antineopl…"),
        ("Secondary malignant neoplasm of liver", "Secondary cancer of liver"),
        ("x" * 40, "x" * 31 + "…"),
    ],
)
def test_shortening_keeps_the_meaning(name, expected):
    assert clinical_names.shortened(name) == expected


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Acute myeloid leukemia, without mention of having achieved remission", "Acute myeloid leukemia"),
        (
            "Malignant neoplasm of other and unspecified sites of male breast",
            "Malignant neoplasm of male breast",
        ),
        ("Gastritis, unspecified, with bleeding", "Gastritis, with bleeding"),
        (
            "Epilepsy, unspecified, not intractable, with status epilepticus",
            "Epilepsy, with status epilepticus",
        ),
        ("Hemiplegia, unspecified affecting left side", "Hemiplegia affecting left side"),
        ("Respiratory failure, unspecified whether with hypoxia or hypercapnia", "Respiratory failure"),
        ("Chronic or unspecified gastric ulcer", "Chronic or unspecified gastric ulcer"),
    ],
)
def test_a_description_loses_what_only_a_coder_needs(description, expected):
    assert clinical_names.brief(description) == expected
