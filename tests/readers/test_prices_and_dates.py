"""Prices and dates as people write them."""

import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_readers import reader

from wltls_stream.readers import ReadError


def column(cells, **options):
    rows = reader("label\tv\n" + "".join(f"a\t{cell}\n" for cell in cells), raw=True, **options)
    return [x.get("v") for x, _ in rows], " ".join(rows.notes)


@pytest.mark.parametrize(
    ("cell", "number"),
    {
        **{"$2.99": 2.99, "€3": 3, "3,50 €": 3.5, "£1,234": 1234, "US$ 1,234.50": 1234.5, "1.234,5\xa0EUR": 1234.5},
        **{"-$5": -5, "$-5": -5, "($5.00)": -5, "$(5.00)": -5, "5 zł": 5, "\uffe5300": 300, "$ -": None},
    }.items(),
)
def test_prices(cell, number):
    assert column(["0", "0", cell])[0] == [0, 0, number]
    assert column(["$1", cell]) == ([1, number], "")


def test_prices_among_words_stay_text_with_a_note():
    cells = ["$1", "$2", "Free"]
    values, notes = column(cells)
    assert values == cells and "not numbers, because of 'Free'" in notes


SPELLINGS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y", "%d-%b-%y", "%d %B %Y"),
    *("%B %d, %Y", "%a, %d %b %Y", "%A %b %d %Y", "%Y年%m月%d日", "%d%b%Y"),
]
TIMES = ["", " %H:%M", " %I:%M %p", " %H:%M:%S +0100", " %H:%M UTC"]


@given(
    st.datetimes(datetime.datetime(1990, 1, 1), datetime.datetime(2060, 1, 1)),
    st.sampled_from(SPELLINGS),
    st.sampled_from(TIMES),
)
def test_dates_in_their_usual_spellings(moment, spelling, time):
    moment = moment.replace(second=0, microsecond=0, **{} if time else {"hour": 0, "minute": 0})
    moments = [moment, moment.replace(day=25)]
    values, notes = column([one.strftime(spelling + time) for one in moments])
    assert ([value.replace(tzinfo=None) for value in values], notes) == (moments, "")


@pytest.mark.parametrize("cell", ["1.2.10", "May 2026", "12:30:45", "10.0.0.1", "13/13/2026", "Order 1 May 2026"])
def test_texts_that_only_resemble_dates_stay_text(cell):
    assert column([cell, cell]) == ([cell, cell], "")


def test_an_ambiguous_order_is_named():
    values, notes = column(["01/03/2026"])
    assert values == ["01/03/2026"] and "can be 1 March or 3 January; give --date-order" in notes
    assert "differs between" in column(["25/03/2026", "03/25/2026"])[1]
    assert column(["01/03/2026"], date_order="mdy") == ([datetime.datetime(2026, 1, 3)], "")
    with pytest.raises(ReadError, match=r"line 2: .*ambiguous"):
        column(["01/03/2026"], columns={"v": "date"})


def test_a_later_file_has_the_models_order_unless_it_shows_its_own():
    recipe = reader("label,v\na,25/03/2026\n", raw=True).recipe
    assert column(["01/03/2026"], recipe=recipe)[0][0].month == recipe({"v": "01/03/2026"})["v"].month == 3
    assert column(["01/03/2026", "03/25/2026"], recipe=recipe)[0][0].month == 1
    assert column(["01/03/2026"] * 1000 + ["03/25/2026"], recipe=recipe)[0][0].month == 1
