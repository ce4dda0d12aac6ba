from tests.core.summary.records import coded, summary_of


def test_cycles_gather_into_courses_and_lines():
    summary = summary_of(
        ("2023-04-01", "She received FOLFOX on 3/1/23, 3/15/23, and 3/29/23."),
        ("2023-10-20", "She received FOLFIRI on 10/3/23 and 10/17/23."),
    )
    found = [(each.label, each.line, each.count, str(each.start.date())) for each in summary.courses]
    assert found == [("FOLFOX", 1, 3, "2023-03-01"), ("FOLFIRI", 2, 2, "2023-10-03")]


def test_a_long_gap_ends_a_course_of_sessions():
    days = [f"2023-{month}-0{day}" for month in ("01", "06") for day in (1, 3, 5)]
    summary = summary_of(*(coded("procedure", "SNOMED", "302497006", "Hemodialysis", day) for day in days))
    assert [(each.start.month, each.count, each.line) for each in summary.courses] == [
        (1, 3, None),
        (6, 3, None),
    ]
