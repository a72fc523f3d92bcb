"""Writes the present format's models and their expected answers: `PYTHONPATH=.:tests python tests/formats/write.py`.

Run it after any change to what a model learns or answers, until the format is released. After that its files are fixed.
"""

import json
import pickle
from pathlib import Path

from click.testing import CliRunner
from streams import as_text, teach, topics

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._storage.schema import VERSION
from wltls_stream.cli import main

FOLDER = Path(__file__).parent
TABLE = "label;text;price;day;w\ntea;green tea;2,5 €;25/03/2026;2\nbolt;steel bolt;0,1 €;01/04/2026;1\n"


def records(n, n_classes, seed=0):
    return [
        ({"text": as_text(x), "size": round(sum(x.values()), 2), "odd": i % 2 > 0, "place": [int(y[1:]), i % 3, 1]}, y)
        for i, (x, y) in enumerate(topics(n, n_classes, seed, noise=20))
    ]


def path_of(name, suffix):
    return FOLDER / f"version{VERSION}-{name}.{suffix}"


def write(name, model, examples, **more):
    """Write the pickle and the expected answers of a model, and its file unless the command line has made that."""
    if not more:
        model.save(path_of(name, "wltls"))
    path_of(name, "pickle").write_bytes(pickle.dumps(model, protocol=5))
    rank = getattr(model, "rank_one", model.predict_proba_one)
    expected = {"classes": repr(model.classes), "parameters": model._get_params(), "stats": model.stats()}
    expected["answers"] = repr([(x, rank(x, top_k=3)) for x in examples])
    path_of(name, "json").write_text(json.dumps(expected | more, indent=1) + "\n")


def run(*line):
    result = CliRunner().invoke(main, [*line, "--model", str(path_of("columns", "wltls"))], input=TABLE)
    assert result.exit_code == 0, result.output
    return result.stdout


def write_all():
    # With 40 classes some terms are common, so both stages of the reranker take part.
    stream = topics(506, 40, noise=20, signed=True)
    write("terms", teach(WLTLSClassifier(4, seed=0), stream[6:]), [x for x, _ in stream[:6]])
    stream = topics(156, 8, noise=20, signed=True)
    write("features", teach(WLTLSClassifier(4, seed=0, rerank=0, idf=True), stream[6:]), [x for x, _ in stream[:6]])

    columns, examples = {"text": "words", "place": "vector"}, [x for x, _ in records(6, 6, seed=1)]
    model = teach(WLTLSClassifier(4, seed=0, forgetting=0.001, columns=columns), records(160, 6))
    teach(model, sorted(records(100, 6, seed=2), key=lambda row: row[1]))  # Label runs create held-out examples.
    model.remove_class("c3")
    model.merge_classes("c4", "c5")
    write("records", model, examples)
    stream = [(x, [y, f"family {int(y[1:]) % 2}"]) for x, y in records(120, 6)]
    write("tagger", teach(WLTLSTagger(4, seed=0, columns=columns), stream), examples)

    path_of("columns", "wltls").unlink(missing_ok=True)
    run("learn", "-", "--width", "4", "--seed", "0", "--weight", "w")
    predict = {"input": TABLE, "output": run("predict", "-", "--top-k", "2", "--json")}
    model = WLTLSClassifier.load(path_of("columns", "wltls"))
    write("columns", model, [{"text": "tea", "price": "1,5", "day": "01/03/2026"}], predict=predict)


if __name__ == "__main__":
    write_all()
