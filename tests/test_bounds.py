"""The error bound against the explicit code matrix, and the comparison of widths."""

import numpy as np
import pytest
from river import feature_extraction, optim
from streams import accuracy, margins, paths, state, teach, topics

from wltls_stream import WLTLSClassifier, bounds
from wltls_stream.bounds import choose_width, compare_widths, error_bound

STREAM = topics(300, 27)
TEXTBOOK_LOSSES = {
    "exponential": lambda z: np.exp(-z),
    "squared": lambda z: (1 - z) ** 2,
    "log": lambda z: np.log(1 + np.exp(-z)),
    "hinge": lambda z: np.clip(1 - z, 0, None),
    "squared_hinge": lambda z: np.clip(1 - z, 0, None) ** 2,
    "hamming": lambda z: (z < 0) + 0.5 * (z == 0),
}
MODELS = {
    "default": lambda: WLTLSClassifier(seed=0),
    "grown": lambda: WLTLSClassifier(width=2, idf=True, seed=0),
    "paper": lambda: WLTLSClassifier.paper(27, width=4, seed=0),
    "one-vs-rest": lambda: WLTLSClassifier.paper(27, width=27, seed=0),
}


def code_matrix(model):
    edges = range(model.stats()["edges"])
    return {label: np.array([1.0 if edge in path else -1.0 for edge in edges]) for label, path in paths(model).items()}


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("loss", TEXTBOOK_LOSSES)
def test_the_figures_are_the_papers_equations_over_the_code_matrix(kind, loss):
    model, function = teach(MODELS[kind](), STREAM), TEXTBOOK_LOSSES[loss]
    code = code_matrix(model)
    losses = np.array([function(code[y] * margins(model, x)) for x, y in STREAM])
    assert error_bound(model, iter(STREAM), loss=loss) == pytest.approx(
        {
            "binary_loss": losses.mean(),
            "bound": losses.shape[1] * losses.mean() / (4 * function(np.float64(0))),
            "training_error": 1 - accuracy(model, STREAM),
        }
    )


@pytest.mark.parametrize("loss", TEXTBOOK_LOSSES)
def test_the_bound_holds_where_codewords_are_four_apart(loss):
    noisy = [(x, STREAM[i - 1][1] if i % 3 == 0 else y) for i, (x, y) in enumerate(STREAM)]
    model = teach(WLTLSClassifier.paper(27, width=3, seed=0, loss=loss), noisy)
    code = np.array(list(code_matrix(model).values()))
    assert (code[:, None] != code).sum(axis=2)[np.triu_indices(27, 1)].min() == 4
    figures = error_bound(model, noisy, loss=loss)
    assert 0 < figures["training_error"] <= figures["bound"]


@pytest.mark.parametrize("loss", [optim.losses.Hinge(), TEXTBOOK_LOSSES["hinge"]])
def test_a_custom_loss_gives_what_the_same_built_in_loss_does(loss):
    model = teach(MODELS["default"](), STREAM)
    assert error_bound(model, STREAM, loss=loss) == pytest.approx(error_bound(model, STREAM, loss="hinge"))


def test_the_default_is_the_squared_hinge_and_the_model_is_left_alone():
    model = teach(MODELS["grown"](), STREAM)
    before = state(model)
    assert error_bound(model, STREAM) == error_bound(model, STREAM, loss="squared_hinge")
    assert state(model) == before


def test_raw_rows_go_through_the_models_recipe():
    model = teach(MODELS["default"](), STREAM)
    expected = error_bound(model, STREAM)
    model._recipe = lambda row: row["cell"]
    assert error_bound(model, [({"cell": x}, y) for x, y in STREAM]) == expected


def test_what_has_no_bound_is_refused():
    model = teach(MODELS["default"](), STREAM)
    with pytest.raises(ValueError, match="no examples"):
        error_bound(model, [])
    with pytest.raises(ValueError, match="no class 'stranger'"):
        error_bound(model, [({"a": 1}, "stranger")])
    with pytest.raises(ValueError, match="loss must be one of"):
        error_bound(model, STREAM, loss="cubic")
    with pytest.raises(ValueError, match="must be above 0"):
        error_bound(model, STREAM, loss=lambda z: np.maximum(0, -z))
    with pytest.raises(TypeError, match="not a Pipeline"):
        error_bound(feature_extraction.BagOfWords() | model, STREAM)


@pytest.mark.parametrize("parameters", [{}, {"idf": True, "seed": 3}, {"paper_classes": 27, "rerank": 0}])
def test_a_row_describes_the_model_of_its_width(parameters):
    rows = compare_widths(STREAM, [8, 2], **parameters)
    for row, width in zip(rows, [8, 2], strict=True):
        model, correct = WLTLSClassifier(width, **{"seed": 0} | parameters), 0
        for x, y in STREAM:
            correct += model.predict_one(x) == y
            model.learn_one(x, y)
        sizes = {name: model.stats()[name] for name in ("edges", "bytes")}
        expected = {"width": width, "accuracy": correct / len(STREAM), **sizes, **error_bound(model, STREAM)}
        assert row == expected | {"seconds": row["seconds"]}


def test_labels_of_any_kind_are_compared_as_the_model_does():
    examples = [({"a": 1}, (1, 2)), ({"b": 1}, np.int64(1))] * 20
    assert compare_widths(examples, [4])[0]["training_error"] == 0


def test_examples_that_can_be_read_only_once_are_refused():
    class Pipe:
        rows = iter(STREAM)

        def __iter__(self):
            return self.rows

    with pytest.raises(TypeError, match="cannot be an iterator"):
        compare_widths(pair for pair in STREAM)
    with pytest.raises(ValueError, match="300 pairs and then 0"):
        compare_widths(Pipe())
    with pytest.raises(ValueError, match="no examples"):
        compare_widths([])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"widths": [4, 1]}, "at least 2"),
        ({"widths": [4, 1000]}, "edges"),
        ({"widths": []}, "no widths"),
        ({"width": 4}, "widths, not width"),
    ],
)
def test_bad_widths_are_refused_before_any_example_is_read(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compare_widths(["not a pair"], **arguments)


def test_the_choice_is_the_narrowest_width_that_is_about_as_accurate_as_the_best():
    accuracies = {64: 0.700, 32: 0.701, 16: 0.699, 8: 0.690}
    assert choose_width({"width": width, "accuracy": share} for width, share in accuracies.items()) == 16
    with pytest.raises(ValueError, match="no rows"):
        choose_width([])


def test_a_trellis_that_is_too_narrow_is_not_chosen():
    rows = compare_widths(topics(2000, 200), [2, 16], rerank=0, assignment="random")
    assert choose_width(rows) == 16
    assert rows[1]["bound"] < rows[0]["bound"]


def test_three_functions_are_public():
    own = [name for name, value in vars(bounds).items() if getattr(value, "__module__", None) == bounds.__name__]
    assert sorted(name for name in own if not name.startswith("_")) == bounds.__all__
