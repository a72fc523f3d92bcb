"""Files as spreadsheets, databases and other libraries write them."""

import dataclasses
import datetime
import io
import json
import re
import uuid
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wltls_stream.readers import Reader, ReadError


def read(content, name=None, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    if name:
        stream.name = name
    reader = Reader(stream, **options)
    return list(reader), reader


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def test_a_stray_quote_that_swallows_rows_is_named():
    with pytest.raises(ReadError, match=r"line 3: .*takes in the next 4 lines, which are rows"):
        read('label,text\na,hello\nb,"Cannot log in\n' + "a,hello there\n" * 3 + 'b,screen is 15"\n')
    letter = "Hello, all\nI paid, twice\nso, please refund\nThanks, Ann\nSent by phone"
    assert read(f'label,text\na,hello\nb,"{letter}"\n')[0][1] == ({"text": letter}, "b")


def test_prose_that_starts_a_line_with_a_label_is_no_stray_quote():
    prose = "I have issues with\nbilling, mostly\nand shipping, too\nthanks"
    assert read(f'label,text\nbilling,"{prose}"\n')[0] == [({"text": prose}, "billing")]


def test_a_class_called_total_stays_where_rows_have_no_text():
    assert [y for _, y in read("label,a,notes\ntotal,1,\npartial,2,\ntotal,3,\n")[0]] == ["total", "partial", "total"]


@pytest.mark.parametrize("n_rows", [2, 1500])
@pytest.mark.parametrize("ending", ["Total,9,9\n", "Total,9,9\n,,\n\n"])
def test_a_last_row_of_totals_is_left_out_of_a_table_of_numbers(ending, n_rows):
    content = "label,a,b\n" + "".join(f"k{n % 2},{n},1\n" for n in range(n_rows)) + ending
    rows, reader = read(content)
    assert len(rows) == n_rows and reader.notes == ["1 row of totals was left out"]
    assert read(content, is_class="Total".__eq__)[0][-1][1] == "Total"
    assert [y for _, y in read(content + "k0,1,1\n")[0][-2:]] == ["Total", "k0"]
    assert [y for _, y in read(content + ending)[0][-2:]] == ["Total", "Total"]


def test_one_date_does_not_make_numbers_serial():
    with pytest.raises(ReadError, match=r"line 22: .*'2026-01-02' is not a finite number"):
        read("label,pay\n" + "a,45000\n" * 20 + "a,2026-01-02\n")


def test_an_older_model_reads_maps_and_class_numbers_as_it_learned_them():
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": {"names": ["neg", "pos"]}}}})}
    attrs = pa.array([[("k", "v")]], pa.map_(pa.string(), pa.string()))
    content = parquet(pa.table({"label": [1], "attrs": attrs}, metadata=metadata))
    recipe = dataclasses.replace(read(content)[1].recipe, keeps_map_keys=False)
    assert read(content, recipe=recipe, is_class=str.isdecimal)[0] == [({"attrs": [("k", "v")]}, "1")]


@pytest.mark.parametrize("start", ['{"data":[', '{"version": 1, "data": [\n', '{"label": "export", "data": ['])
def test_wrapped_rows_keep_their_spelling_and_may_be_on_one_long_line(start):
    rows = ",".join(f'{{"label": {label}, "text": "{"a" * 2_500_000}"}}' for label in ("1.10", "1.1"))
    assert [y for _, y in read(start + rows + "]}")[0]] == ["1.10", "1.1"]


@pytest.mark.parametrize("form", ["{}", "[{}]", '{{"data": [{}]}}'])
def test_the_exports_weights_count_in_any_form_of_json(form):
    assert read(form.format('{"label": "a", "text": "b", "wltls_weight": 3}'))[1].weight == 3


def test_rows_of_totals_are_left_out_but_a_class_called_total_is_not():
    rows, reader = read("label,text,amount\nfood,bread,2\nSubtotal,,2\nTotal,petrol,40\nGrand Total,,42\n")
    assert [y for _, y in rows] == ["food", "Total"] and reader.notes == ["2 rows of totals were left out"]


def test_a_writer_may_leave_out_empty_last_cells_but_one_short_row_is_broken():
    rows, _ = read("payee,label,memo,reference\nGrocer,food\nFuel,car\nWater,home,March,r1\n")
    assert [(x.get("memo"), y) for x, y in rows] == [(None, "food"), (None, "car"), ("March", "home")]
    with pytest.raises(ReadError, match="line 3: the row has 2 cells"):
        read("payee,label,memo\nGrocer,food,\nFuel,car\nWater,home,\n")


def test_a_repeated_name_is_numbered_in_this_file_and_later_ones():
    content = "label,currency,balance,Currency\na,EUR,1,USD\n"
    rows, reader = read(content)
    assert (
        rows == [({"balance": 1, "currency": "EUR", "currency (2)": "USD"}, "a")] and "currency (2)" in reader.notes[0]
    )
    assert read(content, recipe=reader.recipe)[0] == rows
    with pytest.raises(ReadError, match="'currency' more than once"):
        read(content, recipe=read("label,currency\na,EUR\n")[1].recipe)


def test_empty_columns_share_one_note():
    assert len(read("label,title,a,b,c\nlamp,desk lamp,,,\n")[1].notes) == 1


def test_a_model_remembers_the_names_of_a_file_without_a_header():
    rows, reader = read("late parcel\tshipping\n", names=["text", "label"])
    recipe = type(reader.recipe).from_json(reader.recipe.to_json())
    options = {"recipe": recipe, "is_class": {"shipping"}.__contains__}
    for content in ("late parcel\tshipping\n", "Label,Text\nshipping,late parcel\n"):
        assert read(content, **options)[0] == rows == [({"text": "late parcel"}, "shipping")]
    for content in ("body,category\nlate,shipping\n", "late, again\n"):
        with pytest.raises(ReadError, match="as in --names text,label"):
            read(content, **options)


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["2026.03.01.", "2026. 3. 14.", "14.3.2026."], [(2026, 3, 1), (2026, 3, 14), (2026, 3, 14)]),
        (["25/12/69", "25 Dec 69", "25/12/68", "25-Dec-68"], [(1969, 12, 25)] * 2 + [(2068, 12, 25)] * 2),
        (["46082", "46082.5", "2026-03-02"], [(2026, 3, 1), (2026, 3, 1, 12), (2026, 3, 2)]),
    ],
)
def test_dates_with_a_last_dot_a_short_year_or_a_serial_number(cells, dates):
    rows, _ = read("label,when\n" + "".join(f"a,{cell}\n" for cell in cells))
    assert [x["when"] for x, _ in rows] == [datetime.datetime(*date) for date in dates]


def test_serial_numbers_alone_are_dates_only_for_a_model_that_expects_dates():
    assert read("label,when\na,46082\n")[0][0][0] == {"when": 46082}
    recipe = read("label,when\na,2026-01-01\n")[1].recipe
    assert read("label,when\na,46082\n", recipe=recipe)[0][0][0] == {"when": datetime.datetime(2026, 3, 1)}


@pytest.mark.parametrize("other_column", ["", ",city"])
@pytest.mark.parametrize("tags", [False, True])
def test_an_excel_error_in_a_csv_is_no_label(other_column, tags):
    lines = ["label,text", "tea,green", "#N/A,steel", "#REF!,brass", "NA,sodium"]
    rows, reader = read("".join(f"{line}{other_column}\n" for line in lines), tags=tags)
    assert [y for _, y in rows] == ([["tea"], ["NA"]] if tags else ["tea", "NA"]) and reader.unlabelled == 2


def test_a_workbooks_whole_numbers_errors_and_escapes():
    workbook = openpyxl.Workbook()
    for row in [
        ["label", "text", "zip"],
        [4000, "one_x000B_two_x000D_\nthree", 1234],
        ["#N/A", "b", 1],
        [7, "#REF!", 1],
    ]:
        workbook.active.append(row)
    workbook.active["C2"].number_format = "00000"
    workbook.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(as_java := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(rb"<v>(4000|1234)</v>", rb"<v>\1.0</v>", source.read(name)))
    rows, reader = read(as_java.getvalue())
    assert rows == [({"text": "one two three", "zip": "01234"}, "4000"), ({"zip": "1"}, "7")] and reader.unlabelled == 1


def test_maps_keep_their_keys():
    pairs = pa.map_(pa.string(), pa.string())
    columns = {"attrs": pa.array([[("lace", "blue")]], pairs), "parts": pa.array([[[("k", "v")]]], pa.list_(pairs))}
    assert read(parquet(pa.table({"label": ["a"], **columns})))[0] == [
        ({"attrs": {"lace": "blue"}, "parts": [{"k": "v"}]}, "a")
    ]


@pytest.mark.parametrize(
    ("numbers", "feature", "labels"),
    [
        ([1, 0, -1], {"names": ["shipping", "billing"]}, ["billing", "shipping"]),
        ([[1], [0, 1], []], {"feature": {"names": ["a", "b"]}}, [["b"], ["a", "b"], []]),
    ],
)
def test_hugging_faces_class_names(numbers, feature, labels):
    metadata = {"huggingface": json.dumps({"info": {"features": {"text": {"dtype": "string"}, "label": feature}}})}
    content = parquet(pa.table({"text": list("xyz"), "label": numbers}, metadata=metadata))
    assert [y for _, y in read(content, tags="feature" in feature)[0]] == labels


def test_binary_ids_far_dates_and_times():
    key, end = uuid.UUID(int=2**128 - 1), datetime.datetime(9999, 12, 31)
    columns = {"id": pa.array([key.bytes], pa.binary(16)), "end": pa.array([end], pa.timestamp("us"))}
    columns |= {"at": pa.array([34_200_000_000_001], pa.time64("ns")), "label": ["a"]}
    content = parquet(pa.table(columns), use_deprecated_int96_timestamps=True, store_schema=False)
    rows, reader = read(content, keep=["id"], columns={"id": "ignore"})
    assert rows == [({"at": "09:30:00", "end": end}, "a")] and reader.kept == [key.hex]


def test_lists_of_floats_are_vectors_only_if_they_have_one_length():
    for lists, kind in [([[0.5, 1.5], [2.5, 1.0]], "vector"), ([[0.5], [1.5, 2.5], [0.5, 1.0, 2.0]], "nested")]:
        rows, reader = read(parquet(pa.table({"label": ["a"] * len(lists), "v": lists})))
        assert reader.recipe.columns == {"v": kind} and [list(x["v"]) for x, _ in rows] == lists


def test_a_folder_of_parts(tmp_path):
    for name, columns in [
        ("007/part.10", {"text": ["c"], "n": [1]}),
        ("007/part.2", {"text": ["b"]}),
        ("6/p", {"text": ["a"]}),
    ]:
        (path := tmp_path / f"label={name}.parquet").parent.mkdir(exist_ok=True)
        pq.write_table(pa.table(columns), path)
    (tmp_path / "_SUCCESS").touch()
    assert list(Reader(tmp_path)) == [({"text": "a"}, "6"), ({"text": "b"}, "007"), ({"n": 1, "text": "c"}, "007")]
    assert len(list(Reader(tmp_path, recipe=Reader(tmp_path).recipe))) == 3
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ReadError, match="outdated parts"):
        Reader(tmp_path)
    (tmp_path / "empty").mkdir()
    with pytest.raises(ReadError, match=r"has no .parquet files"):
        Reader(tmp_path / "empty")


def test_labels_inside_objects():
    content = '{"text": "boats", "subjects": [{"uri": "ships", "name": "Ships"}, {"uri": "forts"}]}\n'
    assert read(content, label="subjects.uri", tags=True)[0] == [({"text": "boats"}, ["ships", "forts"])]
    assert read('{"doc": {"cat": "a", "text": "b"}}', label="doc.cat")[0] == [({"doc": {"text": "b"}}, "a")]
    with pytest.raises(ReadError, match=r"as in --label 'subjects.uri'"):
        read(content, label="subjects", tags=True)


@pytest.mark.parametrize("indent", [None, 1])
def test_rows_inside_one_object(indent):
    rows = [{"text": "late", "label": "shipping"}, {"text": "wrong", "label": "billing"}]
    assert [y for _, y in read(json.dumps({"version": 1, "train": rows}, indent=indent))[0]] == ["shipping", "billing"]
    with pytest.raises(ReadError, match="several lists of rows, 'train', 'test'"):
        read(json.dumps({"train": rows, "test": rows}, indent=indent))


@pytest.mark.parametrize(("name", "content"), [("intents.yml", "nlu:\n- intent: a\n"), (None, "@relation fruit\n")])
def test_a_format_that_is_not_read_says_so(name, content):
    with pytest.raises(ReadError, match=r"(YAML|ARFF) is not read; the formats that are: CSV"):
        read(content, name)
