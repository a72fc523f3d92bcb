"""`wltls predict --output`."""

import csv
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from wltls_stream.cli import main

NEW = 'Code;Text;Price;Prediction\n007;"=green\ntea";2,5;old\n8;steel bolt;;\n'


@pytest.fixture
def wltls(tmp_path, monkeypatch):
    def run(command, text=None, status=0):
        result = CliRunner().invoke(main, command.split(), input=text)
        assert result.exit_code == status, result.output
        return result.output

    monkeypatch.chdir(tmp_path)
    run("learn - -m model", "label,text,price\n" + "@tea,green tea,2.5\nbolt,steel bolt,9\n" * 3)
    (tmp_path / "new.csv").write_text(NEW)
    return run


def rows_of(path):
    if path.suffix == ".xlsx":
        cells = list(openpyxl.load_workbook(path).active)
        assert all(cell.data_type != "f" for row in cells for cell in row)
        return [[cell.value for cell in row] for row in cells]
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        return [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    return list(csv.reader(path.read_text("utf-8-sig").splitlines(keepends=True)))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_the_table_has_the_inputs_columns_and_the_answers(wltls, tmp_path, suffix):
    wltls(f"predict new.csv -m model --output out{suffix}")
    header, *rows = rows_of(tmp_path / f"out{suffix}")
    assert header == ["Code", "Text", "Price", "Prediction", "prediction (2)", "probability"]
    if suffix == ".csv":
        assert [row[:5] for row in rows] == [
            ["007", "'=green\ntea", "2,5", "old", "'@tea"],
            ["8", "steel bolt", "", "", "bolt"],
        ]
    else:
        assert [row[:5] for row in rows] == [
            ["007", "=green\ntea", 2.5 if suffix == ".xlsx" else "2,5", "old", "@tea"],
            ["8", "steel bolt", None, None, "bolt"],
        ]
    lines = [line for line in wltls("predict new.csv -m model --json --top-k 1").splitlines() if line.startswith("{")]
    expected = [json.loads(line)["probabilities"][0] for line in lines]
    assert [float(row[5]) for row in rows] == pytest.approx(expected, rel=1e-5)


def test_options_add_columns_and_a_skipped_row_keeps_its_place(wltls, tmp_path):
    text = "id,text,price\n1,tea,dear\n2,green tea,2\n"
    wltls("predict - -m model -o out.parquet --keep id --top-k 3 --explain --precision 0.99 --bad-rows skip", text)
    skipped, row = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert "'dear' is not a finite number" in skipped.pop("error") and set(skipped.values()) == {None}
    assert [row[name] for name in ("id", "prediction", "probability", "label_1", "label_3")] == [
        "2",
        None,
        None,
        "@tea",
        None,
    ]
    assert "'green'" in row["explanation"] and row["probability_1"] > 0.5


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_long_number_is_not_rounded(wltls, tmp_path, suffix):
    wltls(f"predict - -m model -o out{suffix}", "text,price\ntea,1234567890123456789\n")
    assert rows_of(tmp_path / f"out{suffix}")[1][1] == "1234567890123456789"


def test_other_formats_and_tags(wltls, tmp_path):
    wltls("learn - -m tagger --tag-separator |", "label,text\na|b,green tea\n")
    wltls("predict - -m tagger -o out.csv", '{"text": "green tea", "id": 1.10}\n{"text": "tea", "more": [1]}\n')
    assert [row[:4] for row in rows_of(tmp_path / "out.csv")] == [
        ["text", "id", "more", "prediction"],
        ["green tea", "1.10", "", "a|b"],
        ["tea", "", "[1]", "a|b"],
    ]
    (tmp_path / "parts").mkdir()
    pq.write_table(pa.table({"Id": [b"\xff"], "text": ["tea"], "price": [2.0]}), tmp_path / "parts" / "0.parquet")
    wltls("predict parts -m model -o out.xlsx")
    assert [row[:4] for row in rows_of(tmp_path / "out.xlsx")] == [
        ["Id", "text", "price", "prediction"],
        ["ff", "tea", 2, "@tea"],
    ]


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("new.csv -o new.csv", None, "which this command reads"),
        ("new.csv -o out.txt", None, "must end in .csv"),
        ("- -o out.csv", "text,price\ntea,1\ntea,dear\n", "not a finite number"),
        ("- -o out.xlsx", "text,price\n" + "a" * 40_000 + ",1\n", "32,767 characters"),
    ],
    ids=range(4),
)
def test_a_failure_writes_nothing(wltls, tmp_path, command, text, cause):
    assert cause in wltls(f"predict {command} -m model", text, status=1)
    assert (
        sorted(path.name for path in tmp_path.iterdir()) == ["model", "new.csv"]
        and (tmp_path / "new.csv").read_text() == NEW
    )


def test_lists_of_floats_of_any_length_are_learned(wltls, tmp_path):
    pq.write_table(pa.table({"label": list("abc"), "v": [[0.5] * n for n in (20, 30, 3)]}), tmp_path / "lists.parquet")
    assert json.loads(wltls("learn lists.parquet -m lists --json"))["rows_learned"] == 3
