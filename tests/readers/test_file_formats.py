"""The same rows in every format give the same examples."""

import datetime
import decimal
import gzip
import io
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_readers import SlowPipe, reader

from wltls_stream.readers import Reader, ReadError

COLUMNS = {
    "Label": ["007", "NA", "7"],
    "text": ['café, "au" lait', "a {brace", None],
    "price": [1.234, None, -3.0],
    "day": [datetime.date(2026, 3, 1), datetime.date(2026, 3, 25), None],
}
EXPECTED = [
    ({"text": 'café, "au" lait', "price": 1.234, "day": datetime.datetime(2026, 3, 1)}, "007"),
    ({"text": "a {brace", "day": datetime.datetime(2026, 3, 25)}, "NA"),
    ({"price": -3.0}, "7"),
]
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(*arguments, file, **options)
    return file.getvalue()


def arrow_stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


def workbook(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return written(book.save)


ROWS = [list(record.values()) for record in RECORDS]
FILES = {
    "parquet": written(pa.parquet.write_table, pa.table(COLUMNS), row_group_size=2),
    "pandas' parquet": written(pd.DataFrame(COLUMNS, index=[5, 9, 2]).astype({"Label": "category"}).to_parquet),
    "feather": written(pa.feather.write_feather, pa.table(COLUMNS)),
    "arrow stream": written(arrow_stream, pa.table(COLUMNS)),
    "xlsx": workbook([list(COLUMNS), *ROWS]),
    "untidy xlsx": workbook([], [["Read me"]], [["Export"], [], list(COLUMNS), ROWS[0], [], *ROWS[1:]]),
    "json": json.dumps(RECORDS, default=str).encode(),
    "pretty json": gzip.compress(json.dumps(RECORDS, default=str, indent=2).encode("utf-8-sig")),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_from_a_file_and_from_a_pipe(name):
    assert list(reader(FILES[name], raw=True)) == list(Reader(SlowPipe(FILES[name]), raw=True)) == EXPECTED
    recipe = reader("label,text,price,day\na,b,1,2026-01-01\n", raw=True).recipe
    assert list(reader(FILES[name], recipe=recipe, skip=1)) == EXPECTED[1:]
    assert [y for _, y in reader(FILES[name])] == COLUMNS["Label"]
    with pytest.raises(ReadError):
        list(reader(FILES[name][: len(FILES[name]) * 2 // 3]))
    with pytest.raises(ReadError, match="'queue'"):
        reader(FILES[name], label="queue")


@pytest.mark.parametrize(("name", "module"), [("parquet", "pyarrow"), ("xlsx", "openpyxl")])
def test_a_missing_library_names_its_extra(name, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r"pip install '\.\[(parquet|excel)\]'"):
        reader(FILES[name])


def test_arrow_lists_bytes_decimals_and_timestamps():
    table = pa.table(
        {
            "label": [[1, 2], [], None],
            "vector": pa.array([[0.5, 1.5], [2.5, 3.5], [0, 0]], pa.list_(pa.float32(), 2)),
            "old": [b"text", b"as bytes", None],
            "image": [b"\xff\xd8", b"\xff", None],
            "exact": [decimal.Decimal("1.50"), None, None],
            "when": pa.array([1_000_000_001, None, None], pa.timestamp("ns")),
        }
    )
    rows = reader(written(pa.parquet.write_table, table), raw=True, tags=True)
    (x, y), (_, no_tags) = rows
    assert (x.pop("vector").tolist(), y, no_tags, rows.unlabelled) == ([0.5, 1.5], ["1", "2"], [], 1)
    assert x == {"old": "text", "exact": 1.5, "when": datetime.datetime(1970, 1, 1, 0, 0, 1)}
    assert "'image' was left out" in rows.notes[0]


def test_one_large_group_of_parquet_rows_is_not_held_whole(tmp_path):
    texts = np.random.default_rng(0).bytes(20_000_000).hex()
    table = pa.table({"label": ["a"] * 40_000, "text": [texts[n : n + 1000] for n in range(0, len(texts), 1000)]})
    pa.parquet.write_table(table, tmp_path / "rows")
    code = "import pyarrow, sys, wltls_stream.readers as r; print(len([y for _, y in r.Reader(sys.argv[1], raw=True)]))"
    code += "; print(pyarrow.default_memory_pool().max_memory())"
    n_rows, peak = map(int, subprocess.check_output([sys.executable, "-c", code, tmp_path / "rows"]).split())
    assert n_rows == 40_000 and peak < table.nbytes / 3


def test_xlsx_keeps_leading_zeros_and_reports_row_numbers():
    book = openpyxl.Workbook()
    for row in (["label", "size"], [7, 1], ["two\nlines", 2], ["b", "large"]):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    rows = reader(written(book.save), raw=True)
    assert [next(rows)[1], next(rows)[1]] == ["007", "two lines"]
    with pytest.raises(ReadError, match=r"line 4: .*'large'"):
        next(rows)


@given(
    st.lists(st.text('a{}[],"\\\n é', max_size=8), min_size=1, max_size=4), st.sampled_from([None, 1]), st.booleans()
)
def test_a_json_array_is_split_into_its_objects(texts, indent, is_slow_pipe):
    records = [{"label": "y", "text": text, "more": {"deep": [text]}} for text in texts]
    data = json.dumps(records, indent=indent).encode()
    rows = Reader(SlowPipe(data) if is_slow_pipe else io.BytesIO(data), raw=True)
    assert [(x["more"], rows.line) for x, _ in rows] == [
        (record["more"], 2 + 9 * n if indent else 1) for n, record in enumerate(records)
    ]


def test_a_json_array_can_be_longer_than_a_line():
    assert sum(1 for _ in reader(json.dumps([{"label": "a", "text": "b" * 1000}] * 5000), raw=True)) == 5000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('[{"label": "a", "t": "b"},\n 7]', "line 2: expected an array of objects"),
        ('[{"label": "a", "t": "b"},\n{"label": "a" "t"}]', "line 2: expected one whole JSON object"),
        ('[{"label": "a", "t": "b"}', "cut short"),
        ("[]", "no rows"),
        ("1 | a\n1:0.5 2:1 | a\n", "line 2: .*costs"),
        ("1 | a\n1 a\n", r"line 2: expected a \|"),
        ("1 | a:nan\n", "not finite"),
        ("1 -2 | a\n", "negative"),
        ("billing\tcard charged\nbugs\tit crashes\n", "--names label,text"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(ReadError, match=cause):
        list(reader(data))


def test_vowpal_wabbits_format():
    lines = ["1 | card card", "2 0.5 't1 |w:2 app crashes:3 |n :4 :5 | x colour:red", "+1 2 t2|w a", "2|w b", "'t3 | c"]
    rows = reader("\n".join(lines), keep=["tag"])
    assert [(x, y, rows.weight, *rows.kept) for x, y in rows] == [
        ({"card": 2}, "1", 1, ""),
        ({"w^app": 2, "w^crashes": 6, "n^:1": 4, "n^:2": 5, "x": 1, "colour:red": 1}, "2", 0.5, "t1"),
        ({"w^a": 1}, "1", 2, "t2"),
        ({"w^b": 1}, "2", 1, ""),
    ]
    assert (rows.unlabelled, rows.recipe.idf) == (1, True)
    asked = reader("17|w a\n| b\n", recipe=rows.recipe, labels=False, keep=["tag"])
    assert [(x, *asked.kept) for x, _ in asked] == [({"w^a": 1}, "17"), ({"b": 1}, "")]
    assert [y for _, y in reader("1,2 | a\n", tags=True)] == [["1", "2"]]


@pytest.mark.parametrize(
    "data",
    [
        "a\tred, or blue\nb\tgreen\n",
        '\na,"red, or blue"\nb,green\n',
        "LABEL;Text\na;red, or blue\nb;green\n",
        workbook([["a", "red, or blue"], ["b", "green"]]),
    ],
    ids=range(4),
)
def test_given_names(data):
    assert list(reader(data, names=["label", "text"], raw=True)) == [
        ({"text": "red, or blue"}, "a"),
        ({"text": "green"}, "b"),
    ]


def test_numbers_that_are_one_label_keep_their_first_spelling():
    train = reader("+1 1:1\n-1 2:1\n1.0 1:1\n01 1:1\n1.10 1:1\n1.1 1:1\n")
    assert [y for _, y in train] == ["+1", "-1", "+1", "01", "1.10", "1.1"]
    assert [y for _, y in reader("1 1:1\n-1.000e+00 1:1\n", recipe=train.recipe)] == ["+1", "-1"]


@pytest.mark.parametrize("space", ["\xa0", "\u3000", "\x1c"])
def test_fasttext_labels_end_only_at_ascii_spaces(space):
    lines = f"__label__New{space}York subway\nmetro __label__New{space}Delhi\n"
    assert [y for _, y in reader(lines)] == [f"New{space}York", f"New{space}Delhi"]


def test_the_suffix_and_the_models_format_outrank_the_content(tmp_path):
    (tmp_path / "a.csv").write_text("__label__,text\nbilling,twice\n")
    assert [y for _, y in Reader(tmp_path / "a.csv", label="__label__")] == ["billing"]
    (tmp_path / "a.vw").write_text("label | a\n")
    assert list(Reader(tmp_path / "a.vw")) == [({"a": 1}, "label")]
    recipe = reader("__label__a b\n", raw=True).recipe
    for first in ("Text, then card charged", '{"odd": 1}', "[", "label", "1 2:3"):
        assert [x["text"] for x, _ in reader(f"{first}\nmore\n", recipe=recipe, labels=False)] == [first, "more"]
    assert list(reader("label,text\na,b\n", recipe=recipe, labels=False)) == [({"text": "b"}, None)]


def test_reading_continues_after_each_bad_row():
    errors, data = (
        [],
        'label,text,n\na,éé,1\nshort\nb,"stray,2\nc,y,3\nd,z,many\ne,"q",4\n'.encode() + b"f,\xff,5\ng,w,6",
    )
    rows = reader(data, raw=True, on_bad_row=errors.append)
    assert [y for _, y in rows] == ["a", "c", "e", "g"]
    assert ([error.line for error in errors], rows.rows) == ([3, 4, 6, 8], 8)
