import pytest

VALUES = [
    "{test: Sodium → 131 mmol/L} 131 mmol/L, {test: potassium → 4.1} was 4.1.",
    "{test: K → 4.1}-4.1",
    "{test: Platelets → 212000} 212,000.",
    "{test: Hemoglobin → 9.1 g/dL | 7.4 g/dL} fell from 9.1 to 7.4 g/dL.",
    "{test: EF → 35 %} 35%.",
    "{test: TSH → 6.2 mU/L} (normal 0.4-4.0) was 6.2 mU/L.",
    # No number to plot
    "{test: Troponin} <0.01.",
    "{test: BP} 120/80.",
    "{test: Chest X-ray} 2 views.",
    "{test: Urinalysis} was normal.",
]
DAYS = [
    "{test: Creatinine → 2.1 on 10 Mar | 1.3 on 13 Mar} was 2.1 on admission and 1.3 today.",
    "{test: Lactate → 4.2 on 11 Mar | 1.1 on 12 Mar} 4.2 on 3/11 and 1.1 on 3/12.",
    "Labs  3/11/24  3/12/24\n{test: WBC → 14.2 on 11 Mar | 9.8 on 12 Mar}  14.2  9.8",
]


@pytest.mark.parametrize("marked", VALUES)
def test_value_and_unit(passage, marked):
    passage(marked).check(lambda event: f"{event.value:g} {event.unit or ''}".strip() if event.value else "")


@pytest.mark.parametrize("marked", DAYS)
def test_each_result_has_its_day(passage, marked):
    passage(marked, admitted="2024-03-10").check(lambda event: f"{event.value:g} on {event.earliest:%d %b}")
