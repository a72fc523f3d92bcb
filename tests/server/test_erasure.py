"""An undo leaves no trace of the example in any file, and a known id is never dropped in silence."""

import pytest
from servers import TEXTS, Server, is_on_disk, run, state_after, wait_until

from wltls_stream import WLTLSClassifier

SECRET = "s3cr3t"
PRIVATE = {"x": f"my name is {SECRET} " * 500, "y": f"class of {SECRET}", "id": "private", "subject": f"user {SECRET}"}


@pytest.mark.parametrize("by", ["ids", "subject", "time"])
def test_an_undo_erases_before_it_answers(path, by):
    with Server(path, "--snapshot-every", 10, "--retain", "forever") as server:
        server.teach(TEXTS[:12])
        time = server.post("/learn", PRIVATE)["time"]
        server.teach(TEXTS[12:30])
        wait_until(lambda: SECRET.encode() in path.read_bytes())
        undo = {"ids": {"ids": ["private"]}, "subject": {"subject": PRIVATE["subject"]}}
        assert server.post("/undo", undo.get(by, {"since": time, "until": time})) == {"undone": 1, "lapsed": []}
    assert not is_on_disk(SECRET, path.parent)
    with Server(path, "--retain", "forever") as server:
        assert server.stop() == state_after(TEXTS[:30])


def test_a_subject_covers_every_kind_of_entry_and_no_one_elses(server):
    bodies = [{"x": x, "y": y, "subject": 70} for x, y in TEXTS[:20]]
    server.post("/learn", [*bodies[:10], {"x": SECRET, "y": "c1", "subject": 7}, *bodies[10:]])
    server.post("/reject", {"x": SECRET, "subject": "7"})
    server.post("/calibrate", {"examples": [{"x": "a", "y": "c1"}] * 30 + [{"x": SECRET, "y": None, "subject": 7}]})
    for name in ("decided", "waiting"):
        server.post("/predict", {"x": SECRET, "id": name, "review": True, "subject": 7})
    server.post("/review/decide", {"id": "decided", "label": "c1"})
    server.post("/learn", {"x": {"subject": "7"}, "y": "c1", "w": 0})
    assert server.post("/undo", {"subject": 7})["undone"] == 4
    assert not is_on_disk(SECRET, server.path.parent) and server.get("/review/summary")["waiting"] == 0
    assert server.post("/undo", {"subject": 7}) == {"undone": 0, "lapsed": []}
    assert server.stop() == state_after(TEXTS[:20])


def test_what_no_undo_reaches_is_still_erased_from_the_log_and_counted(path):
    with Server(path) as server:
        server.post("/learn", {"x": SECRET, "y": "a", "subject": "her", "id": "freed"})
        server.post("/predict", {"x": SECRET, "id": 1, "review": True, "subject": "her"})
        server.stop()
    assert run("learn", "-", "--model", path, input="label,text\nb,other\n").returncode == 0
    with Server(path) as server:
        assert server.get("/review/summary")["waiting"] == 1
        later = [
            server.post("/learn", {"x": x, "y": "a", "subject": who}) for x, who in [("x", "him"), (SECRET, "her")]
        ]
        assert server.post("/undo", {"subject": "her"}) == {"undone": 1, "lapsed": [], "out_of_reach": 1}
        assert not is_on_disk(SECRET, path.parent)
        server.post("/undo", {"ids": [later[0]["id"]]})
        assert server.get("/review/summary")["waiting"] == 0 and server.examples() == 2
        assert not server.post("/learn", {"x": "new", "y": "b", "id": "freed"})["duplicate"]


@pytest.mark.parametrize(("asked_for", "decided_for"), [(None, "her"), ("her", "him")])
def test_a_question_and_its_decision_are_erased_together(server, asked_for, decided_for):
    server.post("/predict", {"x": SECRET, "id": 1, "review": True, "subject": asked_for})
    server.post("/learn", {"x": SECRET, "y": "a", "id": 1, "subject": decided_for})
    assert server.post("/undo", {"subject": "her"})["undone"] == 1 and not is_on_disk(SECRET, server.path.parent)


def test_a_start_deletes_the_draft_of_a_killed_save(path):
    (draft := path.with_name(f".model.draft-{'0' * 16}")).mkdir()
    (draft / "draft").write_text(SECRET)
    with Server(path):
        assert not draft.exists()


def test_examples_from_before_a_new_model_are_still_exported_and_erased(path):
    bodies = [{"x": f"text {n}", "y": "a", "id": n, "subject": n} for n in range(3)]
    with Server(path, "--retain", "forever") as server:
        server.post("/learn", bodies)
        text = server.client.get("/export").text
        server.stop()
    path.unlink()
    assert run("learn", "-", "--model", path.with_name("new"), input=text).returncode == 0
    path.with_name("new").rename(path)
    with Server(path, "--retain", "forever") as server:
        server.post("/learn", bodies[2])
        assert server.client.get("/export").text == text
        assert server.post("/undo", {"subject": 0}) == {"undone": 0, "lapsed": [], "out_of_reach": 1}
        assert server.client.get("/export").text == text.partition("\n")[2]


def test_a_known_id_with_other_content_is_a_conflict(server):
    first = {"x": {"text": "a", "n": 1}, "y": 7, "id": "one", "subject": "her"}
    server.post("/learn", first)
    for same in ({"y": "7"}, {"w": 1}, {"subject": None}, {"served": {"7": 0.5}}, {"replace": True}):
        assert server.post("/learn", first | same)["duplicate"]
    for other in ({"y": 8}, {"x": {"text": "b"}}, {"w": 2}, {"subject": "him"}):
        assert '"replace": true' in server.post("/learn", first | other, 409)["detail"]
    server.post("/reject", {"x": first["x"], "id": "one"}, 409)
    server.post("/classes/remove", {"label": 7, "id": "one"}, 409)
    second = first | {"id": "two"}
    assert "item 1" in server.post("/learn", [second, first | {"y": 8}], 409)["detail"]
    assert "item 1" in server.post("/learn", [second, second | {"y": 8}], 409)["detail"]
    assert server.examples() == 1


def test_a_replacement_undoes_and_erases_the_earlier_example(server):
    server.teach(TEXTS[:5])
    server.post("/learn", PRIVATE | {"subject": "her"})
    server.teach(TEXTS[5:10])
    correction = {"x": TEXTS[10][0], "y": TEXTS[10][1], "id": "private", "replace": True}
    server.post("/learn", correction | {"x": {"a": [[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]}}, 422)
    assert server.examples() == 11 and is_on_disk(SECRET, server.path.parent)
    assert [server.post("/learn", correction)["duplicate"] for _ in range(2)] == [False, True]
    assert not is_on_disk(SECRET, server.path.parent)
    server.kill()
    with Server(server.path) as again:
        assert again.stop() == state_after(TEXTS[:11])
    with Server(server.path) as again:
        assert again.post("/undo", {"subject": "her"})["undone"] == 1
        assert again.stop() == state_after(TEXTS[:10])


def test_a_replacement_that_the_model_refuses_keeps_the_earlier_example(path):
    model = WLTLSClassifier.paper(2)
    model.save(path)
    with Server(path) as server:
        server.post("/learn", [{"x": {"a": 1}, "y": y, "id": n} for n, y in enumerate("abb")])
        server.post("/learn", {"x": {"a": 1}, "y": "a third class", "id": 2, "replace": True}, 422)
        assert server.examples() == 3
        server.post("/learn", {"x": {"a": 1}, "y": "a", "id": 2}, 409)
        assert server.post("/undo", {"ids": [2]})["undone"] == 1 and server.examples() == 2
