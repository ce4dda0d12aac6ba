from chronotale.core.records import DrugStatus
from chronotale.core.summary.drug_classes import taken_now
from tests.core.summary.records import order, summary_of


def test_high_alert_drugs_are_named_first():
    orders = (order(name, "2024-03-01", DrugStatus.ACTIVE) for name in ("Allopurinol", "Warfarin"))
    assert [drug.label for drug in taken_now(summary_of(*orders).drugs)] == ["Warfarin", "Allopurinol"]
