import bz2
import csv
import gzip
import io
import itertools
import lzma
import os
import re
import tracemalloc
import types

import pytest
from xopen import xopen

from wltls_stream import WLTLSClassifier
from wltls_stream._recipe import Recipe
from wltls_stream.readers import Reader, ReadError

CLEAN = "label,text,price\n007,café au lait,1.5\nNA,a 12 pizza,1234.25\n1.10,naïve tea,-3\n"


def reader(data, **options):
    return Reader(io.BytesIO(data.encode() if isinstance(data, str) else data), **options)


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        *(module.compress(CLEAN.encode("cp1252")) for module in (gzip, bz2, lzma)),
        CLEAN.replace("\n", "\r\n\r\n,,\r\n"),
        CLEAN.replace(",", ";").replace(".5", ",5").replace("1234.25", "1.234,25"),
        "My export, 2024\n\n" + CLEAN.replace("label,text", " LABEL , Text"),
        CLEAN.replace("café au lait", '"café,\n""au"" lait"'),
        CLEAN.replace(",", "\t").replace("12 ", '12" ').replace("café", '"café'),
        '{"label":"007","text":"café au lait","price":1.5}\n{"label":["NA"],"text":"a 12 pizza","price":1234.25}\n'
        '{"label":1.10,"text":"naïve tea","price":"-3"}',
    ],
    ids=itertools.count(),
)
def test_files_as_people_save_them(data):
    def without_punctuation(pairs):
        return [(x | {"text": re.findall(r"\w+", x["text"])}, y) for x, y in pairs]

    pairs = list(reader(data))
    assert without_punctuation(pairs) == without_punctuation(reader(CLEAN))
    assert [y for _, y in pairs] == ["007", "NA", "1.10"]


@pytest.mark.parametrize("data", [CLEAN, "__label__a One one\n__label__b two\n"])
def test_tables_and_text_give_records_with_or_without_raw(data):
    pairs, model = list(reader(data)), WLTLSClassifier(columns="auto", seed=0)
    assert pairs == list(reader(data, raw=True))
    for x, y in pairs:
        model.learn_one(x, y)
    assert [model.predict_one(x) for x, _ in pairs] == [y for _, y in pairs]


def test_only_raw_fills_in_the_zeros_of_dense_libsvm():
    data = "a 1:0.5 2:1 3:2\nb 1:1 3:4\n"
    features = reader(data)
    assert (list(features)[1][0], features.recipe.idf) == ({1: 1, 3: 4}, False)
    assert list(reader(data, raw=True))[1][0] == {1: 1, 2: 0, 3: 4}


def test_a_stored_recipe_of_version_1_gives_features_unless_raw():
    recipe = Recipe("label", {"text": "text", "price": "number"}, {"price": [0.5, 2.0]}, version=1)
    assert next(reader(CLEAN, recipe=recipe))[0] == {"#price": 0.5, "café": 1, "au": 1, "lait": 1}
    assert next(reader(CLEAN, recipe=recipe, raw=True))[0] == {"price": 1.5, "text": "café au lait"}


class SlowPipe(io.RawIOBase):
    """A pipe that gives one byte at a time."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def read(self, size):
        return self.data.read(1)


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_compressed_files_and_slow_pipes(tmp_path, suffix):
    path = tmp_path / f"rows.csv{suffix}"
    with xopen(path, "wt", threads=0) as file:
        file.write(CLEAN)
    assert list(Reader(path)) == list(Reader(SlowPipe(path.read_bytes()))) == list(reader(CLEAN))
    if suffix:
        with pytest.raises(ReadError, match="damaged or cut short"):
            list(reader(path.read_bytes()[:-9]))


@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        ("cp1250", [("účet", "Na účtu mi chybí včerejší platba"), ("doručení", "Balík měl přijít ve čtvrtek")]),
        ("cp1251", [("счёт", "Деньги списали дважды"), ("доставка", "Посылка не пришла")]),
        ("cp932", [("請求", "カードに二重に請求されました"), ("配送", "荷物がまだ届いていません")]),
        ("cp1252", [("BMW", "£5 off"), ("niño", "España")]),
        ("cp1252", [("café", "\x1b[31m<meta charset=windows-1251>"), ("b", "z")]),
        ("utf-16-le", [("บิล", "บัตรของฉันถูกเรียกเก็บเงินสองครั้ง")] * 20),
        ("utf-8", [("BMW", "é"), ("a\0b", "c")]),
    ],
)
def test_labels_keep_their_letters_in_any_encoding(encoding, rows):
    data = "label;text\n" + "".join(f"{label};{text}\n" for label, text in rows)
    assert [y for _, y in reader(data.encode(encoding))] == [label for label, _ in rows]


def test_a_byte_order_mark_settles_the_encoding():
    text = "文本,标签\n" + "我的卡被扣款两次" * 99 + ",账单\n"
    assert [y for _, y in Reader(SlowPipe(text.encode("utf-16")), label="标签")] == ["账单"]
    with pytest.raises(ReadError, match=r"line 2.*not utf-8"):
        list(reader("label,text\n".encode("utf-8-sig") + b"caf\xe9,cr\xe8me\n"))


def test_a_gzipped_pipe_gives_each_row_as_it_arrives():
    recipe, (reading, writing) = reader("label,text\na,b\n").recipe, os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb") as end, gzip.open(end, "wb") as zipped:
        zipped.write(b"text\ntea\n")
        zipped.flush()
        os.set_blocking(reading, False)  # A read that would wait for more fails instead.
        assert next(Reader(pipe, recipe=recipe, labels=False)) == ({"text": "tea"}, None)


def test_a_stream_that_only_claims_to_be_seekable():
    pipe = types.SimpleNamespace(read=io.BytesIO(gzip.compress(CLEAN.encode("cp1252"))).read)
    assert list(Reader(gzip.GzipFile(fileobj=pipe))) == list(reader(CLEAN))


def test_the_whole_file_settles_the_encoding():
    late = "účet,Proč mi strhli poplatek za vedení účtu\nchyba,Aplikace při spuštění spadne\n"
    data = ("label,text\na,café\n" + "a,plain\n" * 50_000 + late).encode("cp1250")
    assert [y for _, y in reader(gzip.compress(data))][-2:] == ["účet", "chyba"]


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ('bugs\t"crash\n\tat Foo.bar\n\tat Baz.qux"\nbilling\ttwice\n', ["bugs", "billing"]),
        ('a\t"two\n\nparagraphs"\n"b"\tc\n', ["a", "b"]),
        ('a\t"never closed\nb\t"Hello" she said\nc\t"nor this\n', ["a", "b", "c"]),
        ('a\t"never closed\n\tno label\nb\ta pizza of 12"\n', ["a", "b"]),
        ('a\tshoe\n"\tsock\n"\that\n', ["a", '"', '"']),
    ],
)
def test_tsv_with_and_without_quoting(rows, labels):
    assert [y for _, y in reader("label\ttext\n" + rows)] == labels


def test_a_long_cell_leaves_the_limit_of_csv_as_it_was():
    limit = csv.field_size_limit()
    assert list(reader("label,text\na," + "b " * limit)) == [({"text": "b " * limit}, "a")]
    assert csv.field_size_limit() == limit


def test_libsvm_keeps_its_indices():
    pairs = reader("3 9 2\n# note\n07\t0:1\t8:2.5 # why\n 1:1\n+1 qid:3 1:1\n")
    assert list(pairs) == [({0: 1, 8: 2.5}, "07"), ({1: 1}, "+1")]
    assert (pairs.rows, pairs.unlabelled, pairs.recipe.idf) == (3, 1, False)


def test_fasttext_lines_are_predicted_without_labels():
    train = reader("__label__a One one\ntwo __label__b\n")
    assert list(train) == [({"text": "One one"}, "a"), ({"text": "two  "}, "b")]
    unlabelled = reader("x, y\n!\n", recipe=train.recipe, labels=False)
    assert list(unlabelled) == [({"text": "x, y"}, None), ({"text": "!"}, None)]


def test_a_single_column_keeps_every_value():
    recipe = reader("label,text\na,b\n").recipe
    pairs = reader('text\n""\n\ntext\none, two\n', recipe=recipe, labels=False)
    assert [x for x, _ in pairs] == [{}, {"text": "text"}, {"text": "one, two"}]


def test_skipping_and_progress(tmp_path):
    path = tmp_path / "rows.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    pairs = Reader(path, skip=2)
    assert list(pairs) == list(reader(CLEAN))[2:]
    assert (pairs.rows, pairs.bytes_read) == (3, path.stat().st_size)


def test_an_accent_far_into_the_file_sets_the_encoding():
    pairs = reader(b"label,text\n" + b"a,plain\n" * 20_000 + b"b,caf\xe9\n")
    assert list(pairs)[-1] == ({"text": "café"}, "b")


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        ("label,text\na,b\nc,d,e\n", 3, "3 cells"),
        ('label,text\na,"b\nc,d\n', 2, "not closed"),
        ("class,text\na,b\n", 1, "no column 'label'"),
        ("label;n\na;1\nb;1.234\n", 3, "decimal mark"),
        ("label,n\na,1\nb,2\nc,\x1b\x07x\n", 4, "not a finite number"),
        ("label,text\na,éé\n".encode() + b"b,\xff\n", 3, "not utf-8"),
        pytest.param("label,text\na," + "x" * 4_000_001, 2, "limit", id="long line"),
        ("1 1:1\n1,2 1:1\n", 2, "several labels"),
        ("1 1:1\n1 1:nan\n", 2, "finite"),
        ("__label__a __label__b text\n", 1, "several labels"),
        ('{"label":["a","b"],"t":"x"}', 1, "several labels"),
    ],
)
def test_errors_name_their_line_and_cause(data, line, cause):
    with pytest.raises(ReadError, match=cause) as caught:
        list(reader(data))
    assert caught.value.line == line
    assert str(caught.value).isprintable()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("label,text,n\n", 'a,"one, two",1.5\n'),
        ("", '{"label":"a","t":"one two"}\n'),
        ("", "a 1:1 2:1.5 3:1 4:1\n"),
        ("", "__label__a one two\n"),
    ],
)
def test_memory_does_not_grow_with_the_file(header, row):
    peaks = []
    for count in (10_000, 30_000):
        stream = io.BytesIO((header + row * count).encode())
        tracemalloc.start()
        rows = sum(1 for _ in Reader(stream))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert rows == count
    assert peaks[1] < 1.1 * peaks[0]


def test_a_model_of_features_refuses_a_tables_numbers_unless_they_are_raw():
    table = b"label,age,income\na,20,50000\nb,35,41000\n"
    reader = Reader(io.BytesIO(table))
    model = WLTLSClassifier(idf=reader.recipe.idf)
    for x, y in [next(reader), *Reader(io.BytesIO(table), recipe=reader.recipe)]:
        for method, arguments in [(model.learn_one, (x, y)), (model.predict_one, (x,)), (model.features_one, (x,))]:
            with pytest.raises(TypeError, match='no longer makes features; make the model with columns="auto"'):
                method(*arguments)
    for columns, raw in [(None, True), ("auto", True), ("auto", False)]:
        model = WLTLSClassifier(columns=columns)
        for x, y in Reader(io.BytesIO(table), raw=raw):
            model.learn_one(x, y)
        assert model.classes == ["a", "b"]
