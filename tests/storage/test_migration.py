"""The step from format 2's features to format 3's terms, on stored models with single arrays replaced."""

from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from streams import margins, restored, state

from wltls_stream import WLTLSClassifier
from wltls_stream._storage import files, schema, schema_2

FORMATS = Path(__file__).parent.parent / "formats"
RECORDS = FORMATS / "version2-records.wltls"
CONVERTED = [
    *sorted(schema_2.TYPES.keys() - schema.TYPES.keys()),
    *("term_sizes", "posting_classes", "row_sizes", "row_epochs", "weight_means", "reranker_weights", "sweep_left"),
]


def loaded_with(path, name, change):
    tensors = safetensors.numpy.load_file(RECORDS)
    files.write(path, files.header_of(RECORDS), tensors | {f"{name}.0": change(tensors[f"{name}.0"].copy())})
    return WLTLSClassifier.load(path)


@pytest.mark.parametrize("change", [lambda array: array[:-1], lambda array: np.append(array, array[:1])], ids="-+")
@pytest.mark.parametrize("name", CONVERTED)
def test_an_old_array_of_the_wrong_length_is_refused(name, change, tmp_path):
    with pytest.raises(ValueError, match=r"damaged.*(too short|too long|is impossible)"):
        loaded_with(tmp_path / "damaged", name, change)


@pytest.mark.parametrize("value", [np.nan, np.inf, -2e30])
@pytest.mark.parametrize("name", [name for name in schema_2.RANGES if schema_2.TYPES[name].startswith("<f")])
def test_an_old_number_out_of_range_is_refused(name, value, tmp_path):
    with pytest.raises(ValueError, match=f"{name} holds the impossible"):
        loaded_with(tmp_path / "damaged", name, lambda array: np.full_like(array, value))


@pytest.mark.parametrize("n_left", [0, 1, 60, 133, 500])
def test_a_pass_of_garbage_collection_has_the_same_features_left(n_left, tmp_path):
    saved = state(loaded_with(tmp_path / "model", "sweep_left", lambda array: np.full_like(array, n_left + 1)))
    features = saved.array("term_hashes") >> 1
    left, done = map(set, np.split(features, [saved.scalar("sweep_left") - 1]))
    assert len(features) > 133 and len(left) == min(n_left, 133) and not left & done


def test_a_negative_term_has_its_features_weights_negated():
    model = WLTLSClassifier.load(FORMATS / "version1-forgetting.wltls")
    positive, negative, other = (margins(model, {"a word that means nothing 0": value}) for value in (1, -1, 0))
    assert state(model).scalar("splits_signs") and not np.allclose(positive, negative)
    # Only the constant feature's part is left in the sum, at a smaller scale than it has alone.
    assert np.corrcoef(positive + negative, other)[0, 1] == pytest.approx(1)


def test_integer_keys_are_remembered():
    names = ("version1", "version2-features")
    saved = [state(WLTLSClassifier.load(FORMATS / f"{name}.wltls")) for name in names]
    assert [each.scalar("has_integer_keys") for each in saved] == [1, 0]


def test_an_old_model_keeps_its_rules_for_text_and_a_new_one_gets_the_latest():
    old = WLTLSClassifier.load(RECORDS)
    assert [state(model).scalar("text_rules") for model in (old, restored(state(old)), old.clone())] == [1, 1, 2]
