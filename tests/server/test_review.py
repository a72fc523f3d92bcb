"""The review queue, its decisions and its uploads, over HTTP."""

import csv
import datetime
import io
import json

import jsonschema
import openpyxl
import pytest
from servers import TEXTS, Server, is_on_disk, run, wait_until
from streams import as_text, state, teach, topics

from wltls_stream import WLTLSClassifier
from wltls_stream._server.review.class_search import find_classes
from wltls_stream._server.tuning import AUDIT_SHARE, MAX_FILE_ROWS

HELD_OUT = [(as_text(x), y) for x, y in topics(400, 12, seed=1)]


@pytest.fixture
def model(path):
    """The model that the server starts with. It is sure of most of TEXTS."""
    trained = teach(WLTLSClassifier(columns="auto", seed=0), TEXTS)
    trained.calibrate(*zip(*HELD_OUT, strict=True))
    trained.save(path)
    return trained


def ask(server, x, question_id, **fields):
    return server.post("/predict", {"x": x, "id": question_id, "review": True} | fields)


def take(server, reviewer="ann", **fields):
    return server.post("/review/next", {"reviewer": reviewer} | fields)["question"]


def decide(server, question_id, label, status=200):
    return server.post("/review/decide", {"id": question_id, "label": label, "allow_new": True}, status)


def download(server, file):
    return server.client.get("/review/download", params={"file": file["file"]}).raise_for_status()


def test_a_question_survives_a_restart_and_its_decision_is_learned_with_the_served_answer(model, server):
    answer = ask(server, "nothing known", 17)
    assert (answer["label"], answer["review"]) == (None, "queued") and ask(server, "again", 17)["review"] == "known"
    server.kill()
    with Server(server.path) as again:
        again.stop()
    with Server(server.path) as again:
        assert again.get("/review/status", id=17) == {"status": "waiting"} and take(again)["x"] == "nothing known"
        assert "allow_new" in again.post("/review/decide", {"id": 17, "label": "new"}, 422)["detail"]
        decision = decide(again, 17, "new") | {"label": "new"}
        feed = again.get("/review/decisions")
        assert feed["decisions"] == [decision] and again.get("/review/decisions", after=feed["next"])["decisions"] == []
        assert again.get("/review/status", id=17) == {"status": "decided"} | decision
        assert ask(again, "nothing else", 17, among=[])["review"] == "known" and take(again) is None
        model.learn_one("nothing known", "new", served={answer["labels"][0]: answer["probabilities"][0]})
        assert again.stop() == state(model)


def test_a_share_of_the_sure_answers_is_audited_and_stands_for_the_rest(model, server):
    bodies = [{"x": x, "id": n, "review": True} for n, (x, _) in enumerate([*TEXTS, *TEXTS, *[("unknown", "")] * 200])]
    answers = server.post("/predict", bodies)
    assert all((answer["review"] == "queued") == (answer["label"] is None) for answer in answers)
    audits = [(body, answer) for body, answer in zip(bodies, answers, strict=True) if answer["review"] == "audit"]
    n_sure = sum(answer["label"] is not None for answer in answers)
    assert n_sure > 700 and 8 < len(audits) < 90  # Each bound is five deviations from the expected 40.
    server.post("/classes/rename", {"old": audits[0][1]["label"], "new": "renamed"})
    model.rename_class(audits[0][1]["label"], "renamed")
    for n, (body, answer) in enumerate(audits[:8]):
        served = "renamed" if answer["label"] == audits[0][1]["label"] else answer["label"]
        label = "other" if n >= 6 else served
        if n % 2:
            decide(server, body["id"], label)
        else:
            server.post("/learn", {"x": body["x"], "y": label, "id": body["id"]})
        model.learn_one(body["x"], label, served={served: answer["probabilities"][0]}, check_rate=AUDIT_SHARE)
    summary = server.get("/review/summary")
    assert (summary["audits"], summary["audited_precision"], summary["automated"]) == (8, 0.75, n_sure / 1000)
    assert server.stop() == state(model)


def test_the_queue_is_bounded_and_its_questions_expire(path):
    with Server(path, "--max-queue", 2, "--retain", "2s") as server:
        answers = server.post("/predict", [{"x": "a", "id": n, "review": True} for n in range(3)])
        assert [answer["review"] for answer in answers] == ["queued", "queued", "full"]
        assert "room for 0" in server.upload("a.csv", "text\na\n", 409)["detail"]
        wait_until(lambda: server.get("/review/summary")["waiting"] == 0)
        assert server.get("/review/status", id=0) == {"status": "unknown"}
        assert ask(server, "a", 0)["review"] == "queued"
        assert "needs an id" in server.post("/predict", {"x": "a", "review": True}, 422)["detail"]


def test_reviewers_get_different_questions_and_never_overwrite_each_other(server):
    for name in ("first", "second"):
        ask(server, f"the {name} text", name)
    assert [take(server, who)["id"] for who in ("ann", "bob", "ann", "cy")] == ["first", "second", "first", "first"]
    assert take(server, "bob", skipped=["first", "second"]) is None
    mine = decide(server, "first", "a")
    decide(server, "first", "b", 409)
    assert [one["label"] for one in take(server)["suggestions"]] == ["a"]
    server.post("/review/undo", mine)
    assert server.examples() == 0 and take(server, id="first")["x"] == "the first text"
    decide(server, "first", "b")
    server.post("/review/undo", mine, 409)
    assert [one["label"] for one in server.get("/review/decisions")["decisions"]] == ["b"]


def test_a_callers_own_label_decides_a_question_and_an_undo_erases_both(server):
    for name in ("learned", "none", "waiting"):
        ask(server, f"s3cr3t {name}", name)
    server.post("/learn", {"x": "s3cr3t learned", "y": "a", "id": "learned"})
    server.post("/reject", {"x": "s3cr3t none", "answer": "a", "id": "none"}, 409)
    decide(server, "none", None)
    assert [(one["id"], one["label"]) for one in server.get("/review/decisions")["decisions"]] == [
        ("learned", "a"),
        ("none", None),
    ]
    assert server.post("/undo", {"ids": ["learned", "none", "waiting"]})["undone"] == 2
    assert take(server) is None and not is_on_disk("s3cr3t", server.path.parent)


def test_the_queue_and_the_decisions_outlast_a_new_model(path):
    with Server(path) as server:
        for name in ("decided", "waiting"):
            ask(server, name, name)
        decide(server, "decided", "a")
        server.stop()
    teach(WLTLSClassifier(columns="auto"), [("waiting", "b")]).save(path)
    with Server(path) as server:
        assert server.get("/review/status", id="decided")["label"] == "a"
        assert take(server)["suggestions"][0]["label"] == "b"
        server.post("/review/undo", decide(server, "waiting", "b"))
        assert take(server)["id"] == "waiting"


def test_a_tagger_is_reviewed_by_lists(path):
    with Server(path, "--tags") as server:
        for name in ("first", "second"):
            assert ask(server, "bread dough", name)["review"] == "queued"
        decide(server, "first", "bread", 422)
        decide(server, "first", ["bread", "dough"])
        assert {one["label"] for one in take(server)["suggestions"] if one["chosen"]} == {"bread", "dough"}
        decide(server, "second", None)
        assert [one["label"] for one in server.get("/review/decisions")["decisions"]] == [["bread", "dough"], []]


def test_the_search_puts_the_closest_labels_first():
    labels = ["Green tea, loose", "Teapots", "tea", "Steak", 2**60, "Tea", "green beans"]
    model = teach(WLTLSClassifier(columns="auto"), [("a", label) for label in [*labels, "Steak"]])

    def found(search, order="match"):
        return [one["label"] for one in find_classes(model, search, order, 0)["classes"]]

    assert found("tea") == ["tea", "Tea", "Teapots", "Steak", "Green tea, loose"]
    assert found(" TEA  green") == ["Green tea, loose"] and found("11529") == [str(2**60)]
    assert found("tea", "examples")[0] == "Steak"


def test_a_csv_file_comes_back_with_its_labels_and_stays_text(model, server):
    rows = [["007", "=1+1 s3cr3t"], ["8", 'two\nlines; "quoted"'], ["9", "left open"], ["10", ""]]
    rows += [[str(n), x] for n, (x, _) in enumerate(TEXTS[:20], 11)]
    csv.writer(text := io.StringIO(), delimiter=";").writerows([["A title"], ["Nr", "Text"], *rows])
    file = server.upload("../März.csv", text.getvalue().encode("utf-16"))
    assert (file["rows"], file["columns"]) == (24, ["text"]) and 3 <= file["waiting"] < 15
    assert take(server, file=file["file"])["cells"] == [["Nr", "007"], ["Text", "=1+1 s3cr3t"]]
    decide(server, f"{file['file']}/1", "first name")
    decide(server, f"{file['file']}/2", None)
    server.post("/classes/rename", {"old": "first name", "new": "@SUM(A1)"})
    response = download(server, file)
    header, *table = csv.reader(io.StringIO(response.content.decode("utf-8-sig")), delimiter=";")
    assert response.headers["content-disposition"].endswith("''..%2FM%C3%A4rz%20labelled.csv")
    assert header == ["Nr", "Text", "label", "labelled by", "probability"]
    assert table[0] == ["007", "'=1+1 s3cr3t", "'@SUM(A1)", "person", ""]
    assert table[1:4] == [[*rows[1], "", "person", ""], [*rows[2], "", "", ""], [*rows[3], "", "", ""]]
    automatic = [(row[2], y) for row, (_, y) in zip(table[4:], TEXTS[:20], strict=True) if row[3] == "model"]
    assert len(automatic) > 10 and all(label == y for label, y in automatic)
    assert server.get("/review/decisions")["decisions"] == []
    server.post("/review/remove", {"file": file["file"]})
    assert server.get("/review/files") == [] and take(server) is None and server.examples() == len(TEXTS) + 2
    assert not is_on_disk("left open", server.path.parent)


def test_a_workbook_comes_back_as_one_with_no_formula(path):
    assert run("learn", "-", "--model", path, "--label", "queue", input="queue,text,price\na,tea,1\n").returncode == 0
    workbook = openpyxl.Workbook()
    for row in [["Text", "Price", "Queue", "Code"], ["=A1", 2.5, None, "007"], ["tea", 3]]:
        workbook.active.append(row)
    workbook.active["A2"].data_type = "s"
    workbook.save(content := io.BytesIO())
    with Server(path) as server:
        file = server.upload("rows.xlsx", content.getvalue())
        decide(server, f"{file['file']}/1", "=cmd()")
        sheet = openpyxl.load_workbook(io.BytesIO(download(server, file).content)).active
    assert list(sheet.values) == [
        ("Text", "Price", "Queue", "Code", "queue (review)", "labelled by", "probability"),
        ("=A1", 2.5, None, "007", "=cmd()", "person", None),
        ("tea", 3, None, None, None, None, None),
    ]
    assert sheet["A2"].data_type == sheet["E2"].data_type == "s"


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("text\nhello, you\nplain\nwell, then\n", [["text", "hello, you"]]),
        ("Report, March\n\nnr;text\n1;a, b\n2;c\n", [["nr", "1"], ["text", "a, b"]]),
        ("Report,\n,\nnr,text\n1,a\n", [["nr", "1"], ["text", "a"]]),
        ("nr\ttext\n1\ta\n", [["nr", "1"], ["text", "a"]]),
    ],
)
def test_the_header_is_found_though_a_new_model_knows_no_column(server, content, cells):
    server.upload("a.csv", content, columns="0,1")
    assert take(server)["cells"] == cells


def test_a_workbooks_cells_and_blank_rows_come_back_as_they_were(model, server):
    values = ["Hello,\nmy card\n\nThanks", "12345", 100 / 3, 1e-05, True, datetime.datetime(2026, 3, 1, 14, 30)]
    values += [datetime.time(9, 15), datetime.timedelta(hours=30), "\u202bאב\u202c"]
    workbook = openpyxl.Workbook()
    for row in [["A title"], [f"c{n}" for n in range(len(values))], values, [], ["last"]]:
        workbook.active.append(row)
    workbook.active["C3"].number_format = "0.00%"
    workbook.save(content := io.BytesIO())
    sheet = openpyxl.load_workbook(
        io.BytesIO(download(server, server.upload("a.xlsx", content.getvalue())).content)
    ).active
    assert [row[: len(values)] for row in sheet.values][1:3] == [
        (*values[:2], pytest.approx(values[2]), *values[3:]),
        (None,) * len(values),
    ]
    assert (sheet["C2"].number_format, sheet["A4"].value, take(server)["row"]) == ("0.00%", "last", 3)


def test_amounts_and_a_single_column_come_back_as_they_were(server):
    cells = ["text", "-1,234.50", "-5%", "-$5", "-", "+44 20 7946 0958", "word"]
    response = download(server, server.upload("a.csv", "".join(f'"{cell}"\n' for cell in [*cells, "-1+A1"])))
    assert [row[0] for row in csv.reader(io.StringIO(response.content.decode("utf-8-sig")))] == [*cells, "'-1+A1"]


def test_the_reviewer_is_asked_what_a_file_leaves_open(path):
    with Server(path) as server:
        content = "Nr,Message,When\n1,hello,2026-03-25\n"
        choice = server.upload("a.csv", content, 422)["choice"]
        assert choice == {
            "parameter": "columns",
            "options": [["0", "Nr"], ["1", "Message"], ["2", "When"]],
            "several": True,
        }
        decide(server, server.upload("a.csv", content, columns="1")["file"] + "/1", "a")
        assert server.post("/predict", {"x": "hello"})["label"] == "a"
        assert server.upload("b.csv", "Id,Body\nx,a longer text\n")["columns"] == ["body"]
    run("learn", "-", "--model", other := path.with_name("other"), input="label,when,price\na,2026-03-25,1\n")
    with Server(other) as server:
        content, choices = "when;price\n01/02/2026;1.250\n", {}
        for value in (",", "mdy"):
            answer = server.upload("a.csv", content, 422, **choices)
            assert "--" not in answer["detail"] and value in dict(answer["choice"]["options"])
            choices[answer["choice"]["parameter"]] = value
        server.upload("a.csv", content, **choices)
        assert take(server)["x"] == {"when": "2026-01-02T00:00:00", "price": 1250}


def test_undoing_a_files_id_takes_its_rows_too(server):
    file = server.upload("a.csv", "text\ns3cr3t\n")
    server.post("/undo", {"ids": [file["file"]]})
    assert take(server) is None and not is_on_disk("s3cr3t", server.path.parent)


def test_a_bad_file_is_refused_with_its_cause(path):
    run("learn", "-", "--model", path, input="label,text,price\na,tea,1\n")
    with Server(path) as server:
        for name, content, cause in [
            ("a.csv", "", "empty"),
            ("a.csv", "text,price\n", "no rows"),
            ("a.csv", "text,cost\na,1\n", "price"),
            ("a.csv", "text,price\na,1\nb,dear\n", "line 3"),
            ("a.csv", "text,price\n" + "a,1\n" * (MAX_FILE_ROWS + 1), "10,000 rows"),
            ("a.jsonl", '{"text": "a"}', "must be a table"),
            ("a.xlsx", "text,price\na,1\n", "workbook"),
        ]:
            assert cause in server.upload(name, content, 422)["detail"]
        assert server.get("/health")["position"] == 0


def test_every_answer_fits_the_published_schemas(model, server):
    api, checked = server.get("/openapi.json"), set()

    def check(value, content):
        jsonschema.validate(value, content["application/json"]["schema"] | {"components": api["components"]})

    def on_response(response):
        request = response.request
        operation = api["paths"][request.url.path][request.method.lower()]
        content = operation["responses"][str(response.status_code)]["content"]
        assert response.headers["content-type"].partition(";")[0] in content and response.read()
        assert set(request.url.params) <= {one["name"] for one in operation.get("parameters", [])}
        if "application/json" in content:
            check(response.json(), content)
        if request.headers.get("content-type") == "application/json":
            check(json.loads(request.content), operation["requestBody"]["content"])
        checked.add(request.url.path)

    server.client.event_hooks["response"] = [on_response]
    ask(server, "unknown words", 1, explain=True)
    server.post("/learn", [{"x": "a", "y": "new", "id": "a", "subject": 7, "served": {"c1": 0.5}}])
    server.post("/learn", {"x": "a", "y": "other", "id": "a"}, 409)
    server.post("/reject", {"x": "b"})
    server.post("/calibrate", {"examples": [{"x": x, "y": y} for x, y in HELD_OUT[:40]]})
    server.post("/classes/rename", {"old": "c1", "new": 1})
    server.post("/classes/merge", {"old": 1, "into": "c2"})
    server.post("/classes/remove", {"label": "c2"})
    server.post("/review/undo", decide(server, take(server)["id"], "c3"))
    decide(server, 1, None)
    file = server.upload("a.csv", "text\nstrange\n")
    assert take(server) and download(server, file) and server.get("/review/classes", order="recall")
    for route in set(api["paths"]) - {"/review/download", "/review/status"}:
        if "get" in api["paths"][route]:
            server.client.get(route)
    server.get("/review/status", id=1)
    server.post("/review/remove", {"file": file["file"]})
    server.post("/undo", {"since": 0})
    assert checked == set(api["paths"])
