"""When a found TimeML value counts as the gold one."""

import pytest

from chronotale.core.mentions import TimeType
from chronotale.pipelines.evaluation.scoring.values import agrees
from chronotale.pipelines.formats import TimeAnnotation


@pytest.mark.parametrize(
    ("gold", "right", "wrong"),
    [
        ("2021-03-04", ["2021-03-04"], ["2021-03-05", "2021-03", "2021-03-04T10:00", "XXXX-03-04", None]),
        ("XXXX-03-04", ["XXXX-03-04", "2021-03-04", None], ["2021-04-03"]),
        ("2021-XX", ["2021-07"], ["2021-SU", "2020-07"]),
        (None, [None, "XXXX-03-04"], ["2021-03-04", "P1D"]),
        ("2021-03-04T10:00:00", ["2021-03-04T10:00"], ["2021-03-04T10:00:30", "2021-03-04T10"]),
        ("2021-03-04T10:00", ["2021-03-04T10:00:00"], ["2021-03-04T22:00"]),
        ("P2W", ["P14D", "PT336H"], ["P2D", "P15D", "2021-W02", None]),
        ("P1Y6M", ["P18M", "P1.5Y"], ["P1Y"]),
        ("P1M", ["P1M"], ["PT1M", "P4W"]),
        ("PT90M", ["PT1.5H", "PT1H30M"], ["PT90S"]),
        ("PXD", ["PXD", "P3D"], ["PXW"]),
    ],
)
def test_dates_and_lengths(gold, right, wrong):
    found = [TimeAnnotation(start=0, end=1, values=(value,)) for value in right + wrong]
    assert [time.value for time in found if agrees(gold, time)] == right


@pytest.mark.parametrize(
    ("gold", "value", "freq", "right"),
    [
        ("XXXX-XX-XX", "P1D", None, True),
        ("P1W", "XXXX-WXX", None, True),
        ("XXXX-XX-XX", "P1W", None, False),
        ("XXXX-XX-XX", None, None, False),
        ("RPT12H", "P1D", "2X", True),  # 24 hours / 2
        ("RPT12H", "P1D", "3X", False),
        ("RPT12H", "P1D", None, False),
        ("RP2.33D", "P1W", "3X", True),  # 7 days / 3, rounded
        ("RP2D", "P1W", "3X", False),
    ],
)
def test_repeats(gold, value, freq, right):
    assert (
        agrees(gold, TimeAnnotation(start=0, end=1, type=TimeType.SET, values=(value,), freq=freq)) is right
    )
