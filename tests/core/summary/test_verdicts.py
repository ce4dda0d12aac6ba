import pytest

from chronotale.core.summary import opening_rows
from chronotale.core.summary.verdicts import Judgement, Verdict
from tests.core.summary.records import statuses, summary_of

FIRST = "2024-01-05", "PLAN: Start Keppra 500 mg twice daily."


def verdict(judgement):
    (drug,) = summary_of(FIRST).drugs
    return Verdict("drugs", drug.key, Judgement(judgement), drug.label, drug.status, "Ann")


def test_a_strike_holds_for_every_name_of_the_concept():
    summary = summary_of(FIRST, "PLAN: Continue levetiracetam.", verdicts=[verdict("struck")])
    assert (summary.drugs, opening_rows(summary.series)) == ([], [])
    assert [(name, each.flags[0]) for name, each in summary.struck] == [("drugs", "Struck by Ann.")]


def test_a_strike_can_be_taken_back():
    summary = summary_of(FIRST, verdicts=[verdict("struck"), verdict("withdrawn")])
    assert (statuses(summary.drugs), summary.struck) == ({"levetiracetam": "current"}, ())


@pytest.mark.parametrize(
    ("notes", "status", "confirmed_by"),
    [([FIRST], "current", "Ann"), ([], "current", "Ann"), ([FIRST, "PLAN: Stop Keppra."], "stopped", None)],
    ids=["as seen", "no longer extracted", "changed since"],
)
def test_a_confirmation_holds_until_the_record_has_news(notes, status, confirmed_by):
    (drug,) = summary_of(*notes, verdicts=[verdict("confirmed")]).drugs
    assert (drug.status, drug.confirmed_by) == (status, confirmed_by)
