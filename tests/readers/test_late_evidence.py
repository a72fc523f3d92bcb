"""What a file's first rows leave open is settled by later ones, or is an error."""

import datetime
import io
import json

import pytest

from wltls_stream.readers import Reader, ReadError
from wltls_stream.readers._resolve_recipe import SAMPLE_ROWS


class Pipe:
    def __init__(self, data):
        self.read = io.BytesIO(data).read


def values(source, name="v", **options):
    return [x.get(name) for x, _ in Reader(source, **options)]


def table(cells, delimiter=";"):
    return "".join(
        f"{label}{delimiter}{cell}\n" for label, cell in [("label", "v"), *(("a", c) for c in cells)]
    ).encode()


PLAIN = ["7"] * SAMPLE_ROWS


@pytest.mark.parametrize("delimiter", ";\t")
@pytest.mark.parametrize(
    ("cells", "number"),
    [
        ([*PLAIN, "1.250", "2.500,00"], 1250),
        ([*PLAIN, "1.250", "2.5"], 1.25),
        (["1.250", *PLAIN, "2,5"], 1250),
        ([*PLAIN, "2,5", "1.250"], 1250),
    ],
)
def test_a_later_number_settles_the_decimal_mark(cells, number, delimiter):
    assert values(io.BytesIO(table(cells, delimiter)))[cells.index("1.250")] == number


def test_one_stray_mark_does_not_outweigh_the_others():
    with pytest.raises(ReadError, match=r"line 2: '1.234' can be 1.234 or 1234"):
        values(io.BytesIO(table(["1.234"] * SAMPLE_ROWS + ["1,5", "1.25"], "\t")))


@pytest.mark.parametrize("cells", [["1.234", "2.500 €"], ["1,5", "2.5", *PLAIN, "2.500"]])
def test_every_ambiguous_number_is_checked(cells):
    with pytest.raises(ReadError, match=r"can be 2\.5 or 2500"):
        values(io.BytesIO(table(cells, "\t")))


def test_a_later_number_outweighs_the_models_decimal_mark():
    recipe = Reader(io.BytesIO(table(["2.5"]))).recipe
    assert values(io.BytesIO(table(["1.250", *PLAIN, "2,5"])), recipe=recipe)[0] == 1250
    assert values(io.BytesIO(table([*PLAIN, "1.250"])), recipe=recipe)[-1] == 1.25


@pytest.mark.parametrize("options", [{}, {"on_bad_row": print}])
def test_a_pipe_stops_where_it_cannot_be_sure_of_the_decimal_mark(options):
    assert values(Pipe(table([*PLAIN, "2,5", "1.250"])), **options)[-1] == 1250
    for source in (Pipe(table([*PLAIN, "1.250", "2,5"])), io.BytesIO(table([*PLAIN, "1.250"]))):
        with pytest.raises(ReadError, match=r"line 1002: '1.250' can be 1.25 or 1250; set the decimal mark"):
            values(source, **options)
    with pytest.raises(ReadError, match=r"line 1003: '2,5' shows that the earlier '1.250' was misread"):
        values(Pipe(table(["1.250", *PLAIN, "2,5"], "\t")), **options)


def test_a_later_date_settles_the_order_of_day_and_month():
    data = table(["01/03/2026"] * SAMPLE_ROWS + ["25/03/2026"])
    assert values(io.BytesIO(data))[0] == datetime.datetime(2026, 3, 1)
    with pytest.raises(ReadError, match="1 March or 3 January; give --date-order"):
        values(Pipe(data))
    recipe = Reader(io.BytesIO(table(["03/25/2026"]))).recipe
    assert values(io.BytesIO(data), recipe=recipe)[0] == datetime.datetime(2026, 3, 1)
    with pytest.raises(ReadError, match=r"line 1002: .*does not have the order mdy"):
        values(Pipe(data), recipe=recipe)


def test_a_key_that_comes_late_is_learned():
    rows = [{"label": "a", "text": "hi", "n": None}] * SAMPLE_ROWS + [{"label": "b", "Dept": "db", "n": 2}]
    data = "\n".join(map(json.dumps, rows)).encode()
    assert list(Reader(io.BytesIO(data)))[-1] == ({"dept": "db", "n": 2}, "b")
    assert values(Pipe(data), "dept", columns={"dept": "category"})[-1] == "db"
    with pytest.raises(
        ReadError, match="line 1001: the first rows did not have 'dept'; name each such key with --column"
    ):
        values(Pipe(data), on_bad_row=print)
