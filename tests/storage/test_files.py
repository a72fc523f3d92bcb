"""Saving and loading: nothing is lost, and no file can harm the process."""

import enum
import json
import os
import pickle
import random
import stat
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from streams import run_python, state, teach, topics, trained

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._storage import files
from wltls_stream._storage.schema import FIELDS

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or uses Linux's limits")
labels = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False) | st.binary() | st.text(st.characters()),
    lambda parts: st.lists(parts, max_size=3).map(tuple),
    max_leaves=4,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.wltls"


def parts(path):
    with safetensors.safe_open(path, "np") as file:
        return json.loads(file.metadata()[files.METADATA_KEY]), file.get_tensors()


@pytest.mark.parametrize(
    "parameters",
    [{}, {"rerank": 0, "assignment": "random"}, {"idf": True, "width": 3, "max_size": 0.25, "forgetting": 0.002}],
)
def test_a_restart_in_another_process_ends_in_the_same_bits(path, parameters):
    model = trained(2000, 100, **parameters)
    model.remove_class("c7")
    model.save(path)
    more = "sorted(streams.topics(2000, 300, seed=1, noise=9999), key=lambda pair: pair[1][:2])"
    run_python(
        f"import sys, streams; streams.teach(streams.WLTLSClassifier.load(sys.argv[1]), {more}).save(sys.argv[1])", path
    )
    teach(model, sorted(topics(2000, 300, seed=1, noise=9999), key=lambda pair: pair[1][:2]))
    model.save(path.with_name("never stopped"))
    assert path.read_bytes() == path.with_name("never stopped").read_bytes()
    assert WLTLSClassifier.load(path).stats() == model.stats()


@pytest.mark.parametrize("model", [WLTLSClassifier(top_k=3), teach(WLTLSClassifier.paper(30, 5), topics(99))], ids="ep")
def test_empty_and_paper_models_come_back(path, model):
    model.save(path)
    loaded = WLTLSClassifier.load(path)
    assert (state(loaded), repr(loaded)) == (state(model), repr(model))


@given(st.lists(labels, max_size=8, unique=True))
def test_labels_keep_their_types(tmp_path_factory, some_labels):
    path = tmp_path_factory.mktemp("labels") / "model"
    teach(WLTLSClassifier(), [({}, label) for label in some_labels]).save(path)
    assert repr(WLTLSClassifier.load(path).classes) == repr(some_labels)


def test_numpy_labels_come_back_as_equal_values(path):
    teach(WLTLSClassifier(), [({}, y) for y in [np.int8(3), np.str_("a"), (np.float32(0.5), np.True_)]]).save(path)
    assert repr(WLTLSClassifier.load(path).classes) == "[3, 'a', (0.5, True)]"


class Colour(enum.IntEnum):
    RED = 1


@pytest.mark.parametrize(("label", "loss"), [(frozenset(), "log"), (Colour.RED, "log"), ("a", np.cos)])
def test_what_save_cannot_store_points_to_pickle(path, label, loss):
    model = teach(WLTLSClassifier(loss=loss), [({"a": 1}, label)])
    with pytest.raises(TypeError, match="pickle"):
        model.save(path)
    assert list(path.parent.iterdir()) == []
    assert state(pickle.loads(pickle.dumps(model))) == state(model)


def test_permissions_are_ordinary_or_those_of_the_old_file(path):
    previous = os.umask(0o027)
    try:
        trained(10).save(path)
    finally:
        os.umask(previous)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    path.chmod(0o604)
    link = path.with_name("link")
    link.symlink_to(path)
    trained(20).save(link)
    assert stat.S_IMODE(path.stat().st_mode) == 0o604
    assert WLTLSClassifier.load(path).stats()["examples"] == 20


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give a file away")
def test_a_save_by_root_leaves_the_file_with_its_owner(path):
    trained(10).save(path)
    os.chown(path, 1234, 4321)
    trained(20).save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 4321)


def test_a_killed_save_leaves_a_whole_file_and_its_draft_is_cleared_later(path):
    trained(3000, 300).save(path)
    code = "import sys, wltls_stream as w\nm = w.WLTLSClassifier.load(sys.argv[1])\nprint(flush=True)\n"
    code += "for _ in range(9999): m.learn_one({'a': 1}, 'y'); m.save(sys.argv[1])"
    for delay in [0.003, 0.011, 0.023, 0.05, 0.12]:
        with subprocess.Popen([sys.executable, "-c", code, path], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(delay)
            process.kill()
        assert WLTLSClassifier.load(path).stats()["examples"] >= 3000
    (path.parent / f".{path.name}.draft-{'0' * 16}").mkdir()
    for leftover in list(path.parent.rglob("*")):
        os.utime(leftover, (0, 0))
    trained(10).save(path)
    assert list(path.parent.iterdir()) == [path]


@on_linux
def test_a_full_disk_leaves_the_old_file(path):
    trained(10).save(path)
    before = path.read_bytes()
    code = """
import resource, sys, streams
model = streams.trained()
resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
try:
    model.save(sys.argv[1])
except OSError as error:
    print(error)
"""
    assert "model.wltls" in run_python(code, path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@on_linux
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitizer keeps freed memory")
def test_loading_holds_no_second_copy(path):
    model = teach(WLTLSClassifier(seed=0), topics(40_000, 3000, noise=10**6))
    model.save(path)
    code = """
import re, sys, wltls_stream, wltls_stream._storage.files
def kilobytes(name): return int(re.search(name + r':\\s*(\\d+)', open('/proc/self/status').read())[1])
before = kilobytes('VmRSS')
model = wltls_stream.WLTLSClassifier.load(sys.argv[1])
print(1024 * (kilobytes('VmHWM') - before))
"""
    assert int(run_python(code, path)) < 1.3 * model.stats()["bytes"]


def test_bad_files_are_named_with_their_cause(path):
    with pytest.raises(FileNotFoundError, match=r"model\.wltls"):
        WLTLSClassifier.load(path)
    trained().save(path)
    good, (header, tensors) = path.read_bytes(), parts(path)
    for cause, spoil in [
        ("cut short", lambda: path.write_bytes(good[:-1])),
        ("not a model", lambda: path.write_bytes(b"")),
        ("not a model", lambda: path.write_bytes(pickle.dumps(trained(5)))),
        ("not a wltls_stream model", lambda: safetensors.numpy.save_file({"a": np.ones(3)}, path)),
        ("checksum", lambda: path.write_bytes(good[:-99] + bytes([good[-99] ^ 1]) + good[-98:])),
        ("checksum", lambda: path.write_bytes(good.replace(b'rerank\\":32', b'rerank\\":33'))),
        ("version 99.*upgrade", lambda: files.write(path, header | {"version": 99}, tensors)),
        ("impossible", lambda: files.write(path, header | {"settings": {}}, tensors)),
        ("edge is impossible", lambda: files.write(path, header, tensors | {"weight_edges.0": np.uint16([544])})),
        ("unknown array", lambda: files.write(path, header, tensors | {"more": np.ones(1)})),
    ]:
        spoil()
        with pytest.raises(ValueError, match=rf"model\.wltls.*{cause}"):
            WLTLSClassifier.load(path)


def test_random_damage_never_gives_another_model(path):
    model = trained(60)
    model.save(path)
    good, rng, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(300):
        data = bytearray(good)
        data[rng.randrange(rng.choice([2500, len(data)]))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
        try:
            assert state(WLTLSClassifier.load(path)) == state(model)
        except ValueError:
            refused += 1
    assert refused > 290


def rows(kind, n, n_classes):
    """Records with a column of most kinds."""
    labelled = (lambda y: [y, f"family {len(y)}"]) if kind is WLTLSTagger else str
    stream = topics(n, n_classes, signed=True)
    vectors = np.random.default_rng(0).random((n, 3))
    return [
        ({"text": " ".join(x), "size": sum(x.values()), "tags": x, "odd": len(y) > 2, "place": vector}, labelled(y))
        for (x, y), vector in zip(stream, vectors, strict=True)
    ]


@pytest.fixture(scope="module", params=[WLTLSClassifier, WLTLSTagger])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def good_file(kind, tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "model"
    model = teach(kind(4, seed=0, forgetting=0.001, max_size=1.5, columns="words"), rows(kind, 900, 120))
    teach(model, sorted(rows(kind, 1100, 6)[900:], key=lambda row: row[1]))  # Label runs create held-out examples.
    model.remove_class("c3")
    model.merge_classes("c4", "c5")
    if kind is WLTLSTagger:  # Removing a tag has emptied the fingerprint table.
        teach(model, rows(kind, 3, 2))
    model.save(path)
    return path


@settings(max_examples=600)
@given(st.sampled_from([*FIELDS, "labels"]), st.integers(0, 2**32))
def test_impossible_contents_under_a_good_checksum_are_refused_or_harmless(kind, good_file, column, seed):
    path, (header, tensors) = good_file.with_name("corrupt"), parts(good_file)
    assume(not column.startswith(("probe_", "trace_") if kind is WLTLSTagger else "tag_"))
    rng, array = random.Random(seed), tensors[f"{column}.0"].copy()
    index = rng.randrange(len(array))
    extremes = [0, -1, np.nan, np.inf, 1e14, -1e14, 1e29, 1e-45] if array.dtype.kind == "f" else [0, 1, 3, 17, 127]
    match rng.randrange(5):
        case 0:
            array = rng.choice([np.delete(array, index), np.insert(array, index, 1)])
        case 1:
            array.view(np.uint8)[rng.randrange(array.nbytes)] = rng.randrange(256)
        case 2:
            array[index] = rng.choice(array)
        case _:
            array[index] = rng.choice(extremes)
    files.write(path, header, tensors | {f"{column}.0": array})
    try:
        model = kind.load(path)
    except ValueError as error:
        assert str(path) in str(error)
        return
    stream = rows(kind, 40, 150)
    try:
        teach(model, stream + stream[:1] * 5).remove_class(rows(WLTLSClassifier, 1, 150)[0][1])
    except (TypeError, ValueError):
        assert column in ("column_kinds", "column_lengths")
        return
    model.prune(0.05)
    model.max_size = 0.25
    for x, _ in stream[:10]:
        if kind is WLTLSTagger:
            assert all(0 <= p <= 1 for p in model.rank_one(x).values())
        else:
            assert sum(model.predict_proba_one(x).values()) == pytest.approx(1)
