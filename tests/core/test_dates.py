"""One table of spellings, which a note's date, an option and a table's column must all read alike."""

import polars as pl
import pytest

from chronotale.core.dates import read_date
from chronotale.core.intervals import Moment
from chronotale.pipelines.sources.fields import known_at
from chronotale.pipelines.sources.value_parsing import ColumnFormat, moments

SPELLINGS = {
    "2024": ["2024"],
    "2024-03": ["2024-03", "March 2024", "3/2024", "2024/03"],
    "2024-03-13": [
        "2024-03-13",
        " 2024-03-13 ",
        "2024/3/13",
        "20240313",
        "3/13/2024",
        "13 March 2024",
        "13-MAR-2024",
        "March 13th, 2024",
        "Wednesday, 13th of March 2024",
        "2024年3月13日",
    ],
    "2024-03-13T15": ["2024-03-13T15"],
    "2024-03-13T15:00": ["March 13, 2024 at 3 p.m."],
    "2024-03-13T00:05": ["3/13/2024 12:05 AM"],
    "2024-03-13T15:30": [
        "2024-03-13 15:30",
        "2024-03-13T15:30+01:00",
        "2024-03-13 15:30 AEST",
        "3/13/2024 3:30 pm",
        "202403131530",
    ],
    "2024-03-13T15:30:07": ["2024-03-13T15:30:07.250Z", "13MAR2024:15:30:07", "20240313153007-0500"],
}
CASES = [(written, iso) for iso, spellings in SPELLINGS.items() for written in spellings]


def in_a_column(written, **column):
    start, precision = moments(pl.Series([written]), ColumnFormat(**column))["start", "precision"].row(0)
    return start and Moment(start, precision)


@pytest.mark.parametrize(("written", "iso"), CASES)
def test_a_spelling_is_read_alike_everywhere(written, iso):
    assert read_date(written) == in_a_column(written) == Moment.parse(iso)


@pytest.mark.parametrize(
    "written", ["2023-02-29", "30 February 2024", "13/13/2024", "3/13/24", "March", "soon"]
)
def test_what_is_no_date_is_refused_everywhere(written):
    assert in_a_column(written) is None
    with pytest.raises(ValueError, match="is not"):
        read_date(written)


@pytest.mark.parametrize(
    "written", ["Wed Mar 13 15:30:07 UTC 2024", "15:30:07 on 13 March 2024", "3/13/2024 153007"]
)
def test_a_single_date_may_have_its_clock_time_anywhere_or_with_no_colon(written):
    assert str(read_date(written)) == "2024-03-13T15:30:07"


def test_a_date_that_fits_either_order_needs_the_setting():
    assert read_date("4/3/2024", day_first=True) == in_a_column("4/3/2024", day_first=True)
    assert str(read_date("4/3/2024", day_first=True)) == "2024-03-04"
    with pytest.raises(ValueError, match="write it as 2024-04-03 or 2024-03-04"):
        read_date("4/3/2024")


def test_only_a_table_reads_a_count_of_days():
    assert str(in_a_column("45364")) == "2024-03-13"
    with pytest.raises(ValueError, match="is not"):
        read_date("45364")


@pytest.mark.parametrize("iso", SPELLINGS)
def test_a_column_becomes_known_when_a_single_time_does(iso):
    read = moments(pl.Series([iso]), ColumnFormat()).rename({"precision": "start_precision"})
    assert read.select(known_at("start")).item() == Moment.parse(iso).known
