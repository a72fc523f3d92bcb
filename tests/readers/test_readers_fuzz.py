import csv
import io
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wltls_stream.readers import Reader, ReadError

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)
STARTS = [b"", b"label,t\n", b"label\tt\n", b"label;n\na;1\n", b"1 1:1\n", b"__label__a b\n", b'{"label":1,"t":2}\n']
PIECES = [*(bytes([c]) for c in b'\t\n\r ,;:."#-{}[]01a\0\xe9\xff'), b"1e999", b"__label__", b'{"label":', b',"t":']


@pytest.mark.parametrize("start", STARTS)
@quick
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_bytes_give_valid_rows_or_a_read_error(start, pieces):
    try:
        pairs = list(Reader(io.BytesIO(start + b"".join(pieces))))
    except ReadError as error:
        assert str(error).isprintable()
    else:
        assert all(y for _, y in pairs)
        assert all(math.isfinite(value) for x, _ in pairs for value in x.values() if isinstance(value, float))


@quick
@given(st.lists(st.text('ab ,;"\né', max_size=10), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(texts, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("label", "t"), *(("y", text) for text in texts)])
    pairs = Reader(io.BytesIO(file.getvalue().encode()), columns={"t": "text"})
    # Spaces at the edges of a cell or of one of its lines may be dropped.
    assert [(x.get("t", "").split(), y) for x, y in pairs] == [(text.split(), "y") for text in texts]


@quick
@given(st.dictionaries(st.integers(0, 10**12), st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_libsvm_is_read_back(x):
    line = "1 " + " ".join(f"{index}:{value!r}" for index, value in x.items())
    assert list(Reader(io.BytesIO(line.encode()))) == [(x, "1")]
