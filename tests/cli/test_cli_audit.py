"""`wltls audit`."""

import csv
import json

import pytest
from streams import as_text, tagged, topics
from test_cli import table, wltls

from wltls_stream._estimator import internal_api
from wltls_stream.cli._audit_scores import doubts

ROWS = [(y, as_text(x)) for x, y in topics(900)]


def audit(rows, options=""):
    return list(map(json.loads, wltls(f"audit - --json {options}", table(rows)).stdout.splitlines()))


@pytest.mark.parametrize("is_sorted", [False, True])
def test_planted_mistakes_come_first_with_their_lines_and_true_labels(is_sorted):
    planted = {text: y for y, text in ROWS[::45]}
    rows = [(f"c{(int(y[1:]) + 7) % 30}" if text in planted else y, text) for y, text in ROWS]
    rows = sorted(rows) if is_sorted else rows
    found = audit(rows)
    assert {one["text"]: one["suggested"] for one in found} == planted
    assert all(rows[one["line"] - 2] == (one["label"], one["text"]) for one in found)
    assert [one["score"] for one in found] == sorted((one["score"] for one in found), reverse=True)


def test_each_row_is_judged_once_by_a_model_that_has_learned_no_copy_of_it(monkeypatch):
    learned, judged = {}, []
    learn, rank = internal_api.answer_and_learn, internal_api.answer_and_rank

    def spy_on_learning(model, X, *arguments):
        learned.setdefault(model, set()).update(x["text"].lower() for x in X)
        return learn(model, X, *arguments)

    def spy_on_ranking(model, X, *arguments):
        judged.extend(x["text"].lower() for x in X)
        assert learned[model].isdisjoint(x["text"].lower() for x in X)
        return rank(model, X, *arguments)

    monkeypatch.setattr(internal_api, "answer_and_learn", spy_on_learning)
    monkeypatch.setattr(internal_api, "answer_and_rank", spy_on_ranking)
    audit(ROWS + [(y, text.upper()) for y, text in ROWS])
    assert sorted(judged) == sorted({text for _, text in ROWS})


def test_a_copied_mistake_is_listed_and_copies_outvote_an_odd_one():
    copied, odd = [("c1", "w2x1 w2x2 w2x3")] * 8, [("c5", "acme")] * 8 + [("c6", "Acme")]
    found = [(one["label"], one["suggested"]) for one in audit(ROWS + copied + odd)]
    assert sorted(found) == [("c1", "c2")] * 8 + [("c6", "c5")]


def test_a_class_with_one_row_is_listed_only_if_the_row_fits_another():
    found = audit([*ROWS, ("cc2", "w2x1 w2x2 w2x3"), ("poems", "a sonnet about autumn")])
    assert [(one["label"], one["suggested"]) for one in found] == [("cc2", "c2")]


def test_a_wrong_tag_and_a_missing_tag_are_found():
    rows = [(sorted(y), as_text(x)) for x, y in tagged(2000, 20)]
    first, second = [n for n, (y, _) in enumerate(rows) if len(y) == 2][:2]
    truth = {first + 2: rows[first][0], second + 2: rows[second][0]}
    rows[first], rows[second] = ([rows[first][0][0], "wrong"], rows[first][1]), (rows[second][0][:1], rows[second][1])
    found = audit([("|".join(y), text) for y, text in rows], "--tag-separator |")
    assert {one["line"]: sorted(one["suggested"]) for one in found[:2]} == truth


def test_the_scores():
    probabilities, shares = {"a": 0.75, "b": 0.125}, {"a": 0.25, "b": 0.125, "c": 0.5}
    assert list(doubts({("b",): 5}, probabilities, shares, False)) == [(("b",), 0.625 / 2, ("a",))]
    scores = [one.score for one in doubts({("a",): 1, ("b",): 1}, probabilities, shares, False)]
    assert scores == pytest.approx([(0.5625 - 0.375) * 0.25 / 0.625, (0.875 - 0.0625) * 0.125 / 0.1875])
    assert list(doubts({(): 1}, probabilities, shares, True)) == [((), 0.5 * 0.75, ("a",))]
    assert list(doubts({("c",): 1}, probabilities | {"c": 1}, shares, True)) == [(("c",), 0.5 * 0.75, ("c", "a"))]


def test_users_text_stays_text():
    rows = [(n, y, text) for n, (y, text) in enumerate(ROWS)] + [("@id", "=A1", "=w2x1 w2x2\n\x1b[2J w2x3")]
    output = wltls("audit - --keep line --column line=ignore", table(rows, ("line", "label", "text"))).stdout
    header, row = csv.reader(output.splitlines())
    assert header == ["kept_line", "line", "score", "label", "suggested", "text"]
    assert row[:2] + row[3:] == ["'@id", "902", "'=A1", "c2", r"'=w2x1 w2x2\n\x1b[2J w2x3"]


def test_tiny_empty_and_bad_files():
    assert audit(ROWS[:1]) == [] and audit([("a", "")] * 3 + [("a", "tea")]) == []
    assert "no row with a label" in wltls("audit -", table([("", "tea")]), status=1).stderr
    vectors = [[n % 3 + 0.5] * 20 for n in range(1100)] + [[0.5] * 21]
    rows = "".join(json.dumps({"label": n % 3, "x": x}) + "\n" for n, x in enumerate(vectors))
    assert "line 1101" in wltls("audit -", rows, status=1).stderr
    result = wltls("audit - --bad-rows skip", rows)
    assert "1 bad row was skipped" in result.stderr and "Listed 0 of" in result.stderr  # Each class is only copies.


def test_a_row_that_the_models_refuse_is_reported_once():
    rows = table([*ROWS, ("|".join(map(str, range(1001))), "too many tags")])
    assert "line 902" in wltls("audit - --tag-separator |", rows, status=1).stderr
    assert "1 bad row was skipped" in wltls("audit - --tag-separator | --bad-rows skip", rows).stderr
