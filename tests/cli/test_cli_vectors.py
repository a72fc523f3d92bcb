"""Vectors and dense numbers in files."""

import io
import json

import numpy as np
import pytest
from click.testing import CliRunner
from streams import blobs, state, teach

from wltls_stream import WLTLSClassifier
from wltls_stream.cli import main
from wltls_stream.readers import Reader, ReadError

STREAM = blobs(400, 8, length=20)
X, Y = np.array([x for x, _ in STREAM]), [y for _, y in STREAM]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def wltls(*arguments):
    done = CliRunner().invoke(main, arguments)
    assert done.exit_code == 0, done.output
    return done.stdout


def accuracy_on(path):
    return json.loads(wltls("evaluate", path, "-m", "model", "--json"))["accuracy"]


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return io.BytesIO(file.getvalue())


def test_every_kind_of_file_gives_the_model_that_python_does(folder):
    np.savez_compressed("a.npz", X=X, y=Y)
    np.savez("b.npz", x=X.astype(float), Label=np.array(Y, "S")[:, None], names=["a", "b"])
    (folder / "c.jsonl").write_text("".join(json.dumps({"x": x.tolist(), "label": y}) + "\n" for x, y in STREAM))
    (folder / "d.csv").write_text("x,label\n" + "".join(f'"{x.tolist()}",{y}\n' for x, y in STREAM))
    expected = teach(WLTLSClassifier(columns="auto", seed=0), [({"x": x}, y) for x, y in STREAM])
    for path in ["a.npz", "b.npz", "c.jsonl", "d.csv"]:
        wltls("learn", path, "-m", f"{path}.model")
        model = WLTLSClassifier.load(f"{path}.model")
        assert state(model) == state(expected)
        assert list(model.predict_many(X)) == [model.predict_one(x) for x in X] == list(expected.predict_many(X))


def cells(spell):
    return io.BytesIO(("v,label\n" + "".join(f'"{spell(x)}",a\n' for x in X[:9].astype(float).round(3))).encode())


def joined(x, separator):
    return separator.join(map(str, x))


@pytest.mark.parametrize(
    "spell",
    [
        str,
        repr,
        lambda x: repr(x.astype(np.float32)),
        lambda x: [x.tolist()],
        lambda x: tuple(x.tolist()),
        lambda x: "[" + ", ".join(f"np.float32({value})" for value in x) + "]",
        lambda x: "{" + joined(x, ",") + "}",
        lambda x: joined(x, ","),
        lambda x: joined(x, " "),
        lambda x: "[" + joined(x, "; ").replace(".", ",") + "]",
    ],
)
def test_every_spelling_of_a_vector_in_a_cell_is_the_same(spell):
    assert np.array_equal([x["v"] for x, _ in Reader(cells(spell), raw=True)], X[:9].astype(float).round(3))


@pytest.mark.parametrize("cell", ["(1,234.50)", "2026-03-01", "1.5 2.5", joined(range(20), " "), "{1.5, 2}"])
def test_a_few_numbers_or_bare_codes_are_no_vector(cell):
    assert Reader(cells(lambda _: cell), raw=True).recipe.columns["v"] != "vector"


def test_decimal_commas_between_spaces_are_refused():
    with pytest.raises(ReadError, match=r"line 2.*not a list of numbers"):
        list(Reader(cells(lambda x: "[" + joined(x, " ").replace(".", ",") + "]"), raw=True))


def test_quoted_numbers_are_a_vector_and_quoted_codes_are_not():
    rows = [{"v": [*map(str, x.tolist())], "codes": ["250.01", "401.9"], "label": "a"} for x in X[:9]]
    reader = Reader(io.BytesIO("\n".join(map(json.dumps, rows)).encode()), raw=True)
    assert reader.recipe.columns == {"v": "vector", "codes": "nested"}
    assert np.array_equal([x["v"] for x, _ in reader], X[:9])


def test_an_npy_file_is_refused_by_name():
    np.save("a.npy", X)
    with pytest.raises(ReadError, match=r"\.npy file"):
        Reader("a.npy", raw=True)


def test_a_model_of_plain_arrays_reads_a_file_of_vectors():
    teach(WLTLSClassifier(columns="auto", seed=0), STREAM[:300]).save("model")
    np.savez("new.npz", embeddings=X[300:], y=Y[300:])
    assert accuracy_on("new.npz") > 0.95 and "(plain arrays)" in wltls("info", "-m", "model")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": X}, "no array named 'label' or 'y'"),
        ({"x": X, "y": Y[1:]}, "'x' has 400 rows, and the others have 399"),
        ({"x": X.reshape(400, 4, 5), "y": Y}, "one vector a row"),
        ({"x": X, "y": np.eye(400)}, "not one label a row"),
        ({"x": X, "y": np.array(Y, object)}, "Python objects"),
        ({"data": [1], "indices": [0], "indptr": [0, 1]}, "sparse matrix"),
    ],
)
def test_a_bad_npz_is_refused_by_its_cause(arrays, cause):
    with pytest.raises(ReadError, match=cause):
        list(Reader(npz(**arrays), raw=True))


def test_a_cut_npz_and_a_cut_vector_are_refused():
    with pytest.raises(ReadError, match=r"not a whole \.npz"):
        Reader(io.BytesIO(npz(x=X, y=Y).read(9999)), raw=True)
    with pytest.raises(ReadError, match=r"line 2.*cut short"):
        list(Reader(io.BytesIO(f"x,label\n{np.arange(2000.0)},a\n".encode()), raw=True))


def test_dense_libsvm_is_numbers_with_zeros_left_out(folder):
    lines = []
    for x, y in blobs(900, 8, length=6, noise=0.3):
        values = np.maximum(x, 0) * 10.0 ** np.arange(-3, 3)
        lines.append(" ".join([y, *(f"{i}:{value}" for i, value in enumerate(values, 1) if value)]) + "\n")
    (folder / "train.svm").write_text("".join(lines[:700]))
    (folder / "test.svm").write_text("".join(lines[700:]))
    wltls("learn", "train.svm", "-m", "model")
    model = WLTLSClassifier.load("model")
    assert model.stats()["dimensions"] == 6 and accuracy_on("test.svm") > 0.85
    assert model.predict_proba_one({1: 0.06}) == model.predict_proba_one({1: 0.06, 2: 0})


def test_sparse_libsvm_stays_finished_features():
    lines = "".join(f"{n % 9} {n % 9}:1 {n % 50 + 9}:2\n" for n in range(200))
    assert Reader(io.BytesIO(lines.encode()), raw=True).recipe.columns == {}
