"""The two cluster functions: their results in one thread, and their faults on a cluster of real processes."""

import dataclasses
import enum
import os
import random
import signal
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

import dask
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster, WorkerPlugin
from river import preprocessing
from river.utils import VectorDict
from streams import accuracy, blobs, run_python, state, teach, tickets, topics, trained

from wltls_stream import WLTLSClassifier
from wltls_stream._estimator import internal_api
from wltls_stream._recipe import Recipe
from wltls_stream.distributed import _blocks as blocks
from wltls_stream.distributed import _plan as plan
from wltls_stream.distributed import learn, predict
from wltls_stream.distributed._state_tables import COUNT, to_tables

STREAM = topics(3000, signed=True)
TEST = topics(500, seed=1, signed=True)


def bag(*partitions):
    return dask.bag.from_delayed([dask.delayed(list(part), traverse=False) for part in partitions])


def split(stream, n=5):
    return bag(*[stream[len(stream) * i // n : len(stream) * (i + 1) // n] for i in range(n)])


def table(n=600):
    rng = np.random.default_rng(0)
    y = rng.integers(6, size=n)
    values = np.eye(6)[y] + 0.1 * rng.normal(size=(n, 6))
    return pd.DataFrame(values, columns=list("abcdef"), index=10 + np.arange(n)).assign(y=y)


def fresh(**parameters):
    return WLTLSClassifier(seed=0, **parameters)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def client():
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),  # This bounds the retries to a dead worker.
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"rerank": 0},
        {"idf": True},
        {"width": 2},
        {"rerank": 0, "paper_classes": 30},
        {"loss": lambda z: (1 - z) ** 2},
    ],
)
def test_it_learns_about_as_well_as_one_pass(parameters):
    model = learn(fresh(**parameters), split(STREAM), shards=4, rounds=2)
    assert accuracy(model, TEST) > accuracy(teach(fresh(**parameters), STREAM), TEST) - 0.03
    assert model._get_params() == fresh(**parameters)._get_params()


@pytest.mark.parametrize(("shards", "rounds"), [(1, 1), (3, 1), (7, 3)])
def test_every_example_is_learned_once(shards, rounds):
    # A row's own feature outweighs the rest, so that none is discounted as a near duplicate.
    stream = [(x | {row: 100}, y) for row, (x, y) in enumerate(STREAM[:500])]
    model = learn(fresh(), bag([], stream[:490], [], stream[490:]), shards=shards, rounds=rounds)
    saved = state(model)
    row_hashes = state(teach(fresh(), [(dict.fromkeys(range(500), 1), "y")])).array("term_hashes")
    counts = to_tables(saved).terms.values[COUNT]
    assert counts[np.isin(saved.array("term_hashes"), row_hashes)].tolist() == [1] * 500
    assert dict(zip(saved.labels, saved.array("class_examples"), strict=True)) == Counter(y for _, y in stream)
    assert model.stats()["examples"] == saved.scalar("weighted_examples") == 500


def test_the_result_knows_what_each_shard_has_seen():
    stream = topics(2000)
    model = learn(WLTLSClassifier(seed=0), dask.bag.from_sequence(stream, npartitions=4), shards=3)
    assert {y: figures["examples"] for y, figures in model.class_stats().items()} == Counter(y for _, y in stream)
    before = model.stats()["repeats"]
    assert teach(model, stream).stats()["repeats"] - before > 1950


def test_data_sorted_by_label_does_no_harm():
    model = learn(fresh(), split(sorted(STREAM, key=lambda pair: pair[1])), shards=4)
    assert accuracy(model, TEST) > accuracy(teach(fresh(), STREAM), TEST) - 0.02


@pytest.mark.parametrize("make", [fresh, trained])
def test_no_data_gives_an_equal_model(make):
    model = make()
    result = learn(model, bag([], []), shards=2)
    assert result is not model and state(result) == state(model)


def test_a_trained_model_continues_learning():
    model = trained(n_classes=10, forgetting=0.01)
    model.prune(0.05)
    model.remove_class("c3")
    with pytest.raises(ValueError, match="forgetting = 0"):
        learn(model, split(STREAM))
    model.forgetting = 0
    model.remove_class("c4")
    before = state(model)
    result = learn(model, split([pair for pair in STREAM if pair[1] != "c3"]), shards=3, rounds=2)
    assert state(model) == before and len(result.classes) == 29
    assert accuracy(teach(result, topics(300, seed=2)), TEST) > 0.95


def test_the_result_keeps_to_max_size():
    limit = 0.6 * teach(fresh(), STREAM).stats()["bytes"] / 2**20
    model = learn(fresh(max_size=limit), split(STREAM), shards=3, rounds=2)
    assert model.max_size == limit and model.stats()["bytes"] <= limit * 2**20
    assert accuracy(model, TEST) > 0.9


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match=r"^the label y would be class 11, but the paper's graph"):
        learn(WLTLSClassifier.paper(10), split(STREAM), shards=2)


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass(frozen=True)
class Code:
    number: int


def test_labels_are_compared_as_a_dict_would():
    labels = [1, "1", b"1", (1, "a"), frozenset({1}), 2.5, Colour.RED, Code(1)]
    stream = [({i: 1}, label) for i, label in enumerate(labels)] * 20
    model = learn(fresh(), bag(stream, [({0: 1}, 1.0), ({0.0: 1}, True)]), shards=2)
    assert len(model.classes) == model.stats()["features"] == len(labels)
    assert predict(model, bag(stream[:8])).compute() == labels
    with pytest.raises(TypeError, match=r"partition 0: .* does not equal its pickled copy"):
        learn(fresh(), bag([({}, object())]))


def test_a_frame_gives_the_model_that_its_rows_do():
    frame = dask.dataframe.from_pandas(table(), npartitions=3)
    parts = [part.compute().to_dict("records") for part in frame.partitions]
    pairs = bag(*[[(row, row.pop("y")) for row in rows] for rows in parts])
    assert state(learn(fresh(), frame, label="y", shards=2)) == state(learn(fresh(), pairs, shards=2))


def test_a_frame_may_have_empty_partitions():
    frame = dask.dataframe.from_pandas(table(), npartitions=3)
    model = learn(fresh(), frame[frame.index.to_series() > 309], label="y", shards=2)
    assert model.stats()["examples"] == 300


def test_any_x_that_learn_one_takes_will_do():
    odd = [
        Counter(a=2),
        VectorDict({"b": 0.5}),
        {"c": Decimal("0.25"), "d": True, (1, None): np.float32(3), "e": 0},
        {},
    ]
    plain = [{"a": 2.0}, {"b": 0.5}, {"c": 0.25, "d": 1.0, (1, None): 3.0}, {}]
    first, second = (learn(fresh(), bag(list(zip(xs, "wxyz", strict=True)) * 9), shards=2) for xs in (odd, plain))
    assert state(first) == state(second)


def test_a_column_recipe_is_applied_and_kept():
    rows = pd.DataFrame({"note": ["Card charged twice", "The app crashes"] * 50, "team": ["billing", "bugs"] * 50})
    model = fresh()
    model._recipe = Recipe(format="csv", label="team", columns={"note": "text"})
    frame = dask.dataframe.from_pandas(rows, npartitions=3)
    pairs = split([(row, row["team"]) for row in rows.to_dict("records")])
    for result in learn(model, frame, label="team", shards=2), learn(model, pairs, shards=2):
        assert result.predict_one({"note": "it CRASHES"}) == "bugs"
        assert predict(result, frame).compute().tolist() == predict(result, pairs).compute() == rows["team"].tolist()


def test_raw_records_are_learned_and_predicted():
    stream, test = tickets(2000), tickets(200, seed=1)
    stream[1234][0]["rare"] = 1.5
    frame = dask.dataframe.from_pandas(
        pd.DataFrame([x | {"y": y} for x, y in stream]).drop(columns="tags"), npartitions=3
    )
    for data, label in (split(stream), None), (frame, "y"):
        model = learn(fresh(columns="auto"), data, label=label, shards=3, rounds=2)
        assert model.stats()["examples"] == 2000 and accuracy(model, test) > 0.95
        assert internal_api.column_kinds(model)["rare"] == "number"
        assert list(predict(model, data, label=label).compute())[:50] == [model.predict_one(x) for x, _ in stream[:50]]


def test_raw_strings_are_learned_and_a_column_of_two_kinds_is_refused():
    texts = [(x["text"], y) for x, y in tickets(1000)]
    assert accuracy(learn(fresh(columns="words"), split(texts), shards=2), texts) > 0.95
    with pytest.raises(TypeError, match=r"^column 'a' has a"):
        learn(fresh(columns="auto"), bag([({"a": 1}, "y")] * 9, [({"a": "one"}, "y")] * 9), shards=2)
    with pytest.raises(TypeError, match=r"^partition 0: row 1: column 'a' has a string"):
        learn(fresh(columns="auto"), bag([({"a": 1}, "y"), ({"a": "one"}, "y")]), shards=2)


def test_predictions_are_those_of_the_model_at_the_call():
    model = fresh()
    answers = predict(model, split(TEST))
    teach(model, STREAM)
    assert answers.compute() == [None] * len(TEST)


def test_a_frame_s_predictions_keep_labels_that_are_no_text():
    model = teach(fresh(), [({name: 1}, (name, 1)) for name in "abcdef"] * 5)
    frame = dask.dataframe.from_pandas(table().drop(columns="y"), npartitions=3)
    expected = model.predict_many(table().drop(columns="y").query("index > 300")).tolist()
    assert predict(model, frame[frame.index.to_series() > 300]).compute().tolist() == expected


@pytest.mark.parametrize(
    ("item", "error", "cause"),
    [
        (({"a": float("nan")}, "c0"), ValueError, "not finite"),
        (({"a": "text"}, "c0"), TypeError, "not a number"),
        (({frozenset(): 1}, "c0"), TypeError, "key"),
        (({"a": 1}, None), ValueError, "label y is None"),
        (({"a": 1}, []), TypeError, "hashable"),
        ({"a": 1, "b": 2}, TypeError, "must be a pair"),
    ],
)
def test_a_bad_item_is_named(item, error, cause):
    with pytest.raises(error, match=f"partition 1: row 2: .*{cause}"):
        learn(fresh(), bag(STREAM[:9], [*STREAM[:2], item]), shards=2)


def test_a_bad_row_of_a_frame_is_named():
    rows = table()
    rows.iloc[403, 1] = np.inf
    frame = dask.dataframe.from_pandas(rows, npartitions=3)
    for job in learn, lambda *arguments, label: predict(*arguments, label=label).compute():
        with pytest.raises(ValueError, match="partition 2: row 3: the feature 'b'"):
            job(trained(), frame, label="y")


def test_wrong_arguments_are_refused():
    frame = dask.dataframe.from_pandas(table(), npartitions=2)
    for model, data, options, message in [
        (fresh(), STREAM, {}, "Dask Bag or a Dask DataFrame"),
        ("model", split(STREAM), {}, "must be a WLTLSClassifier"),
        (fresh(), frame, {}, "label must name"),
        (fresh(), frame, {"label": "z"}, "label must name"),
        (fresh(), split(STREAM), {"label": "y"}, "a Bag holds pairs"),
        (fresh(), split(STREAM), {"shards": 0}, "shards must be at least 1"),
        (fresh(), split(STREAM), {"rounds": 1.5}, "rounds must be a whole number"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            learn(model, data, **options)


def test_without_dask_the_error_names_the_extra():
    code = """
import sys
sys.modules["dask"] = None
from wltls_stream import WLTLSClassifier, distributed
try:
    distributed.learn(WLTLSClassifier(), [])
except ImportError as error:
    print(error)
"""
    assert "wltls_stream[distributed]" in run_python(code)


def test_with_no_client_it_runs_on_threads():
    expected = learn(fresh(), split(STREAM), shards=min(dask.system.CPU_COUNT, 16))
    with dask.config.set(scheduler=None):
        assert state(learn(fresh(), split(STREAM))) == state(expected)


def test_a_partition_that_changes_when_it_is_computed_again_is_refused():
    reader = blocks.PartitionReader(fresh(), None, 0)
    planned = plan.make_plan([plan.partition_stats(reader(STREAM, 0))], [])
    with pytest.raises(ValueError, match="partition 0 was computed again"):
        plan.split(reader(STREAM[::-1], 0), 0, planned, 2, 1)


def test_a_cluster_gives_the_same_bits_whichever_worker_finishes_first(client):
    def late(partition):
        time.sleep(random.random() / 10)
        return partition

    expected = learn(trained(), split(STREAM, 9), shards=5, rounds=2)
    with dask.config.set(scheduler=client):
        assert state(learn(trained(), split(STREAM, 9).map_partitions(late), shards=5, rounds=2)) == state(expected)


def test_a_cluster_predicts_as_one_machine_does(client):
    frame, model = dask.dataframe.from_pandas(table(), npartitions=5), trained()
    with dask.config.set(scheduler=client):
        assert predict(model, split([x for x, _ in TEST])).compute() == [model.predict_one(x) for x, _ in TEST]
        model = learn(fresh(), frame, label="y")
        answers = predict(model, frame, label="y").compute()
    pd.testing.assert_series_equal(answers, model.predict_many(table().drop(columns="y")).rename("y"))
    assert state(model) == state(learn(fresh(), frame, label="y", shards=2))


def test_a_bad_row_fails_the_job_and_leaves_the_model(client):
    model = trained()
    before = state(model)
    data = split([*STREAM[:1807], ({"price": float("nan")}, "c0"), *STREAM[1808:]])
    with dask.config.set(scheduler=client):
        for job in lambda: learn(model, data), predict(model, data).compute:
            with pytest.raises(ValueError, match="partition 3: row 7: the feature 'price' has the value nan"):
                job()
    assert state(model) == before


class KillOnce(WorkerPlugin):
    """Kills the first worker to finish a shard, along with the results that it holds."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if str(key).startswith("learn_shard") and (start, finish) == ("executing", "memory"):
            try:
                Path(self.marker).touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_changes_nothing(client, tmp_path):
    """This comes last, since it leaves the cluster a worker short."""
    expected = learn(trained(), split(STREAM), shards=4, rounds=2)
    before = set(client.nthreads())
    client.register_plugin(KillOnce(tmp_path / "killed"), name="kill")
    with dask.config.set(scheduler=client):
        model = learn(trained(), split(STREAM), shards=4, rounds=2)
    assert len(before - set(client.nthreads())) == 1
    assert state(model) == state(expected)


@pytest.mark.parametrize("cell", [["red", "big"], {"size": 1}, np.array(["red", "big"]), np.arange(3), {"a": np.nan}])
def test_lists_that_dask_has_made_strings_are_refused(cell):
    frame = dask.dataframe.from_pandas(pd.DataFrame({"tags": [cell] * 4, "y": list("abab")}), npartitions=2)
    with dask.config.set(scheduler="synchronous"):
        with pytest.raises(ValueError, match=r"'tags' has lists or dicts as text.*convert-string"):
            learn(WLTLSClassifier(columns="auto"), frame, label="y")
        model = learn(WLTLSClassifier(columns={"tags": "text"}), frame, label="y")
        with pytest.raises(ValueError, match=r"'tags' has lists or dicts as text"):
            predict(WLTLSClassifier(columns="auto"), frame, label="y").compute()
    assert model.stats()["examples"] == 4


def test_integer_labels_that_dask_has_made_strings_are_noticed():
    table = pd.DataFrame({"text": list("abcd"), "y": pd.Series([7, 8, 7, 8], dtype=object)})
    frame = dask.dataframe.from_pandas(table, npartitions=2)
    with dask.config.set(scheduler="synchronous"):
        with pytest.raises(TypeError, match=r"'y' has numbers as text.*convert-string"):
            learn(teach(WLTLSClassifier(columns="auto"), [({"text": "a"}, 7)]), frame, label="y")
        with pytest.warns(UserWarning, match="the classes will be text"):
            learn(WLTLSClassifier(columns="auto"), frame, label="y")


def test_arrays_that_dask_has_made_strings_are_refused():
    X, y = zip(*blobs(50), strict=True)
    frame = dask.dataframe.from_pandas(pd.DataFrame({"v": X, "y": y}), npartitions=2)
    model = teach(WLTLSClassifier(columns="auto"), [({"v": X[0]}, y[0])])
    with dask.config.set(scheduler="synchronous"):
        with pytest.raises(ValueError, match=r"'v' has vectors as text.*convert-string.*use learn_many"):
            learn(model.clone(), frame, label="y")
        with pytest.raises(TypeError, match=r"'v' has vectors as text.*convert-string"):
            predict(model, frame, label="y").compute()


@pytest.mark.parametrize("labels", [["tea", "bolt"], [7, 8]])
def test_predictions_can_be_written_to_parquet(labels, tmp_path):
    rows, model = pd.DataFrame({"text": ["green tea", "steel bolt"] * 3}), WLTLSClassifier(columns="auto", seed=0)
    model.learn_many(rows, labels * 3)
    table = dask.dataframe.from_pandas(rows, npartitions=2)
    table.assign(answer=predict(model, table)).to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path)["answer"].tolist() == labels * 3


@pytest.mark.parametrize("function", [learn, predict])
def test_a_pipeline_and_an_old_dask_are_refused_by_name(function, monkeypatch):
    pairs = dask.bag.from_sequence([({"a": 1}, "b")])
    with pytest.raises(TypeError, match="not a Pipeline"):
        function(preprocessing.StandardScaler() | WLTLSClassifier(), pairs)
    monkeypatch.setattr(dask, "__version__", "2025.4.1")
    with pytest.raises(ImportError, match=r"2025\.5 or newer"):
        function(WLTLSClassifier(), pairs)
