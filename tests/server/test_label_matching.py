"""How the labels of a request or a file find a model's classes."""

from decimal import Decimal

import pytest

from wltls_stream import WLTLSClassifier
from wltls_stream._estimator.label_matching import LabelMatcher, file_label_matcher


def model_with(classes):
    model = WLTLSClassifier(seed=0)
    for label in classes:
        model.learn_one({"a": 1}, label)
    return model


def number_key(text):
    return int(Decimal(text)) if text[-1].isdigit() else None


@pytest.mark.parametrize(
    ("classes", "label", "expected"),
    [
        ([7], "7", 7),
        (["7"], 7, "7"),
        (["7"], 7.0, "7"),
        ([7, "7"], "7", "7"),
        ([7, "7"], 7, 7),
        ([1.5], "1.5", 1.5),
        ([7, 1.1], "007", "007"),
        ([7, 1.1], "1.10", "1.10"),
        ([7.0], "7.0", 7.0),
        ([7.0, "7.0"], "7.0", "7.0"),
        ([8.0], "7.0", "7.0"),
        ([True], "True", True),
        ([False], "false", False),
        ([1], "True", "True"),
        ([1, "TRUE"], True, "TRUE"),
        (["a"], True, True),
        ([("a", 1)], "('a', 1)", ("a", 1)),
        ([7], "8", "8"),
    ],
)
def test_a_json_label(classes, label, expected):
    assert repr(LabelMatcher(model_with(classes)).match(label)) == repr(expected)


def test_the_matcher_follows_changes_to_the_classes():
    model = model_with([("a", 1), "b"])
    matcher = LabelMatcher(model)
    model.learn_one({"a": 1}, 7)
    model.remove_class(("a", 1))
    assert [matcher.match("7"), matcher.match("('a', 1)")] == [7, "('a', 1)"]


@pytest.mark.parametrize(
    ("classes", "key", "text", "expected"),
    [
        ([7], None, "7", 7),
        (["7", 7], None, "7", "7"),
        ([7.0], None, "7", 7.0),
        ([7.0], None, "7.0", 7.0),
        ([True], None, "True", True),
        ([("a", 1)], None, "('a', 1)", ("a", 1)),
        ([7], None, "8", 8),
        ([7], None, "08", "08"),
        ([7, "a"], None, "8", "8"),
        ([], None, "8", "8"),
        ([7], None, "+7", "+7"),
        ([7], number_key, "+7", 7),
        ([7], number_key, "+8", 8),
        (["+1", "a"], number_key, "1.0", "+1"),
        (["+1", "a"], number_key, "b", "b"),
    ],
)
def test_a_files_label(classes, key, text, expected):
    assert repr(file_label_matcher(model_with(classes), key)(text)) == repr(expected)
