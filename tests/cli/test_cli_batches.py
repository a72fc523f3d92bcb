"""Batches and threads give what a loop over single rows would."""

import json
import random
import re

import pytest
from streams import state
from test_cli import folder, report, table, wltls, write  # noqa: F401

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._estimator.json_output import json_answer
from wltls_stream.cli import _batches
from wltls_stream.cli._inputs import Inputs
from wltls_stream.readers import Reader

N_ROWS = 3 * _batches.MAX_BATCH_ROWS + 7


def write_rows(has_tags):
    """Write rows whose classes keep arriving, and of which some weigh nothing."""
    rng, rows = random.Random(0), []
    for n in range(N_ROWS):
        topics = [rng.randrange(2 + n // 20) for _ in range(rng.randrange(4) if has_tags else 1)]
        words = [f"w{topic + rng.randrange(2)}" for topic in topics] + [f"noise{rng.randrange(50)}", "and"]
        rows.append(("|".join(f"c{topic}" for topic in topics), " ".join(words), rng.choice([0, 1, 1, 2.5]) * (n > 0)))
    write("rows.csv", table(rows, ("label", "text", "w")))


@pytest.mark.parametrize("rerank", [0, 32])
@pytest.mark.parametrize("has_tags", [False, True])
def test_learning_gives_the_model_and_the_figures_of_a_loop(has_tags, rerank):
    write_rows(has_tags)
    printed = report(f"learn rows.csv -m new --weight w --rerank {rerank}" + " --tag-separator |" * has_tags)
    model = (WLTLSTagger if has_tags else WLTLSClassifier)(columns="auto", seed=0, rerank=rerank)
    reader, right, total = Reader("rows.csv", weight="w", tag_separator="|" if has_tags else None), 0, 0
    for x, y in reader:
        answers, labels = (set(model.predict_one(x)), set(y)) if has_tags else ({model.predict_one(x)}, {y})
        right, total = right + len(answers & labels), total + len(answers) + len(labels)
        model.learn_one(x, y, reader.weight)
    assert printed["progressive_f1" if has_tags else "progressive_accuracy"] == 2 * right / total
    assert state(type(model).load("new")) == state(model)


@pytest.mark.parametrize("options", [{}, {"top_k": 3}, {"top_k": 70, "precision": 0.6}])
@pytest.mark.parametrize("has_tags", [False, True])
def test_threads_give_the_answers_of_a_loop(has_tags, options):
    write_rows(has_tags)
    wltls("learn rows.csv -m new --weight w" + " --tag-separator |" * has_tags)
    flags = "".join(f" --{name.replace('_', '-')} {value}" for name, value in options.items())
    lines = wltls("predict rows.csv -m new --json --threads 3" + flags).stdout.splitlines()
    model = (WLTLSTagger if has_tags else WLTLSClassifier).load("new")
    asked = options.get("top_k"), options.get("precision"), None, False
    rows = Reader("rows.csv", labels=False, weight="w")
    assert list(map(json.loads, lines)) == [json_answer(model, x, *asked) for x, _ in rows]
    assert report("evaluate rows.csv -m new --threads -1") == report("evaluate rows.csv -m new")


def test_a_bad_number_of_threads_is_refused():
    assert "-1 for all cores" in wltls("predict train.csv -m model --threads 0", status=2).stderr


def test_errors_of_the_model_and_of_the_reader_keep_the_order_of_the_rows():
    WLTLSClassifier.paper(2, width=2, seed=0).save("paper")
    lines = [f"{n % 2} {n % 2}:1" for n in range(N_ROWS)]
    lines[1100], lines[1101], lines[1103], lines[1540] = "7 1:1", "1 broken", "1 1:1e20", "8 1:1"
    write("rows.svm", "\n".join(lines))
    assert "line 1101: the label y would be class 3" in wltls("learn rows.svm -m paper", status=1).stderr
    skipped = wltls("learn rows.svm -m paper --bad-rows skip").stderr
    assert re.findall(r"line (\d+)", skipped) == ["1101", "1102", "1104", "1541"] and ": row " not in skipped
    assert WLTLSClassifier.load("paper").stats()["examples"] == N_ROWS - 4
    assert len(wltls("predict rows.svm -m paper --threads 2", status=1).stdout.splitlines()) == 1101
    answers = wltls("predict rows.svm -m paper --threads 2 --bad-rows skip").stdout.splitlines()
    assert [n for n, answer in enumerate(answers) if answer == '""'] == [1101, 1103] and len(answers) == N_ROWS


@pytest.mark.parametrize(("length", "most"), [(1, _batches.MAX_BATCH_ROWS), (_batches.MAX_BATCH_SIZE, 1)])
def test_reading_stays_a_few_batches_ahead(length, most):
    x, done = {"text": "a" * length}, []

    def pairs():
        for n in range(10 * most):
            assert n - len(done) <= 3 * most
            yield x, n

    _batches.Batches(Inputs(["train.csv"], None, None), list, lambda row, _: done.append(row[1]), 2).run(pairs())
    assert done == list(range(10 * most))
