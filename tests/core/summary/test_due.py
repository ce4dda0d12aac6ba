import pytest

from tests.core.summary.records import summary_of

PLANNED = "2024-01-10", "PLAN: Repeat chest CT in 3 months."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PLAN: Repeat chest CT in 3 months.", {"Repeat chest CT": "due"}),
        ("PLAN: Follow up with cardiology in 2 weeks.", {"Cardiology follow-up": "due"}),
        ("PLAN: Refer to nephrology.", {"Nephrology referral": "due"}),
        ("Blood cultures are pending.", {"Blood cultures": "pending"}),
        ("PLAN:\nThese were performed:\n- throat culture\n- pregnancy test", {}),
        ("PLAN: Regular diet. She will check her blood sugars and increase ambulation.", {}),
        ("HOSPITAL COURSE: In 2019 she was recommended for a colectomy.", {}),
        ("HPI: Please refer to the chart.", {}),
        ("PLAN: I do not think she needs a colonoscopy.", {}),
        ("PLAN: She declined colonoscopy.", {}),
        ("PLAN: Return to the clinic if the fever comes back.", {}),
        ("PLAN: The chest CT showed no nodule.", {}),
        ("PLAN: PT and OT to evaluate and treat.", {"PT follow-up": "due", "OT follow-up": "due"}),
        ("PLAN: I recommend a bone scan.", {"bone scan": "due"}),
        ("PLAN: The throat culture is pending and we will call if it grows.", {"throat culture": "pending"}),
        ("LABS: Also pending are the thyroid antibodies.", {"thyroid antibodies": "pending"}),
        ("She needs a colonoscopy.", {"colonoscopy": "due"}),
        ("HOSPITAL COURSE: He was sent home. He was referred to urology.", {"Urology referral": "due"}),
        (
            "FOLLOW-UP: Dr. Ames on 3/20/2024. Dr. Reed on 4/9/2024.",
            {"Dr. Ames on 3/20/2024": "due", "Dr. Reed on 4/9/2024": "due"},
        ),
        ("HPI: She has seen a neurologist, who recommended rest.", {}),
        ("ASSESSMENT:\n1. Kidney transplant, good function.", {}),
    ],
)
def test_what_is_due(text, expected):
    assert {each.label: each.status for each in summary_of(text).due} == expected


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (("2024-02-01", "She feels well."), "due"),
        (("2024-08-01", "She feels well."), "overdue"),
        (("2024-08-01", "A chest CT on 4/12/2024 showed a stable nodule."), "done"),
        (("2024-08-01", "A head CT on 4/12/2024 showed no bleed."), "overdue"),
    ],
)
def test_a_later_record_shows_whether_it_was_done(later, expected):
    (due,) = summary_of(PLANNED, later).due
    assert (due.status, due.when.start.month) == (expected, 4)


@pytest.mark.parametrize(
    ("plan", "later", "expected"),
    [
        ("Staple removal in 10 days.", "The staples were removed yesterday.", "done"),
        ("Refer to nephrology.", "She saw nephrology last week.", "done"),
        ("Refer to nephrology.", "She never saw nephrology.", "due"),
    ],
)
def test_a_later_note_may_tell_of_the_visit(plan, later, expected):
    summary = summary_of(("2024-03-01", f"PLAN: {plan}"), f"Telephone call\n\n\nHPI: {later}")
    assert {each.status for each in summary.due} == {expected}
