"""`GET /export`, and `wltls learn --server`."""

import datetime
import json

import pytest
from servers import TEXTS, Server, run, saved_state, state_after
from streams import state, teach

from wltls_stream import WLTLSClassifier


def exported(server, **query):
    return list(map(json.loads, server.client.get("/export", params=query).raise_for_status().iter_lines()))


def send(server, text, *options, status=0, env=None):
    done = run("learn", "-", "--server", server.url, "--json", *options, input=text, env=env)
    assert done.returncode == status, done.stderr
    return done.stderr if status else json.loads(done.stdout)


def test_the_export_has_the_live_examples_under_their_present_labels(server):
    server.post("/learn", [{"x": f"text {n}", "y": y, "id": n} for n, y in enumerate(["a", "b", "c", "gone", "a"])])
    server.post("/classes/rename", {"old": "a", "new": "first"})
    server.post("/classes/merge", {"old": "b", "into": "first"})
    server.post("/classes/rename", {"old": "first", "new": "final"})
    server.post("/classes/rename", {"old": "c", "new": "undone", "id": "rename"})
    server.post("/classes/remove", {"label": "gone"})
    server.post("/learn", {"x": "text 5", "y": "a", "id": 5, "subject": "her"})
    server.post("/reject", [{"x": "text 6", "id": 6}, {"x": "wrong", "answer": "a"}])
    server.post("/predict", {"x": "a question", "id": "q", "review": True})
    server.post("/undo", {"ids": [4, "rename"]})
    assert exported(server) == [
        {"text": f"text {n}", "label": label, "wltls_id": str(n), "wltls_subject": "her" if n == 5 else None}
        for n, label in [(0, "final"), (1, "final"), (2, "c"), (5, "a"), (6, None)]
    ]
    assert exported(server, none="other")[-1]["label"] == "other"


def test_the_export_teaches_a_new_model_or_server_the_same(server, tmp_path):
    bodies = [
        {"x": {"text": x, "price": n % 7}, "y": y, "w": 1 + n % 2, "subject": n % 3}
        for n, (x, y) in enumerate(TEXTS * 3)
    ]
    server.post("/learn", bodies[:1000])
    server.post("/learn", bodies[1000:])
    text = server.client.get("/export").text
    done = run("learn", "-", "--model", tmp_path / "copy", input=text)
    assert done.returncode == 0 and "Note" not in done.stderr
    original = WLTLSClassifier(columns="auto", seed=0)
    for body in bodies:
        original.learn_one(dict(sorted(body["x"].items())), body["y"], body["w"])
    assert saved_state(tmp_path / "copy") == state(original)
    with Server(tmp_path / "other") as other:
        assert send(other, text)["rows_learned"] == 1200
        assert exported(other) == exported(server) and other.post("/undo", {"subject": 0})["undone"] == 400


def test_a_file_that_is_sent_counts_once_and_can_be_undone(path):
    teach(WLTLSClassifier(columns="auto", seed=0), TEXTS[:5]).save(path)
    rows = ["Queue;Text;Customer\n", *(f"{y};{x};c{n % 2}\n" for n, (x, y) in enumerate(TEXTS[5:45]))]
    options = "--label", "queue", "--subject", "customer"
    with Server(path, env={"WLTLS_TOKEN": "key"}) as server:
        assert "set WLTLS_TOKEN" in send(server, "".join(rows), *options, status=1)
        assert send(server, "".join(rows[:31]), *options, env={"WLTLS_TOKEN": "key"})["rows_learned"] == 30
        report = send(server, "".join(rows), *options, env={"WLTLS_TOKEN": "key"})
        assert (report["rows_learned"], report["rows_sent_before"]) == (10, 30)
        server.client.headers["authorization"] = "Bearer key"
        assert server.post("/undo", {"subject": "c1"})["undone"] == 20
        assert send(server, "".join(rows[:1] + rows[1::2]), *options, env={"WLTLS_TOKEN": "key"})["rows_learned"] == 0
        assert server.stop() == state_after(TEXTS[:5] + TEXTS[5:45:2])


@pytest.mark.parametrize("origin", ["a server", "the command line", "Python"])
def test_sending_a_table_teaches_what_learning_it_does(path, origin):
    rows = [f'{y if n % 9 else "other"};{x};"{n},5";{n % 28 + 1}.03.2026\n' for n, (x, y) in enumerate(TEXTS[:60])]
    table = "label;Text;Price;When\n" + "".join(rows)
    if origin == "the command line":
        run("learn", "-", "--model", path, "--none", "other", input=table)
    elif origin == "Python":
        teach(
            WLTLSClassifier(columns="auto", seed=0),
            [({"Price": 1.5, "Text": "a", "When": datetime.date(2026, 1, 1)}, "c1")],
        ).save(path)
    direct = path.with_name("direct")
    if path.exists():
        direct.write_bytes(path.read_bytes())
    assert run("learn", "-", "--model", direct, "--none", "other", input=table).returncode == 0
    with Server(path, "--max-body", 0.002) as server:
        assert send(server, table, "--none", "other")["rows_learned"] == 60
        assert send(server, table, "--none", "other")["rows_sent_before"] == 60
        sent, learned = server.stop(), saved_state(direct)
    if origin == "a server":  # It knows the dates as text in ISO 8601, which has the same features.
        assert sent.arrays.pop("column_kinds") != learned.arrays.pop("column_kinds")
    assert sent == learned


def test_tags_go_there_and_back(path):
    with Server(path, "--tags") as server:
        send(server, "label,text\na|b,first\n,second\n", "--tag-separator", "|")
        server.post("/classes/merge", {"old": "a", "into": "b"})
        assert [(row["text"], row["label"]) for row in exported(server)] == [("first", ["b"]), ("second", [])]


def test_a_refused_row_is_named_by_its_line(server):
    table = "key,label,text\n1,a,first\n2,a,second\n1,b,first\n3,b,third\n"
    assert "line 4: the id is that of a different change" in send(server, table, "--id", "key", status=1)
    assert server.examples() == 2
    assert send(server, table, "--id", "key", "--bad-rows", "skip")["bad_rows"] == 1
    assert [(row["wltls_id"], "key" in row) for row in exported(server)] == [("1", False), ("2", False), ("3", False)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "either --model or --server"),
        (["--server", "http://localhost", "--model", "m"], "either --model or --server"),
        (["--server", "http://localhost", "--max-size", 5], "--max-size is for --model"),
        (["--model", "m", "--subject", "who"], "are for --server"),
        (["--server", "localhost:8000"], "must be a URL"),
    ],
)
def test_options_that_do_not_fit(options, cause, tmp_path):
    done = run("learn", "-", *options, input="label,text\na,b\n", cwd=tmp_path)
    assert done.returncode and cause in done.stderr and not list(tmp_path.iterdir())
