"""Keys that someone has chosen for their hashes, which are no secret."""

from streams import restored, run_python, state

from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine import engine as core

WORD = 2**64
FACTORS = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
AN_INTEGER, EIGHT_BYTES = 0x28 << 56, 0x18 << 56  # The second word of such a key.


def mix(x):
    for shift, factor in zip((30, 27), FACTORS, strict=True):
        x = (x ^ x >> shift) * factor % WORD
    return x ^ x >> 31


def unmix(x):
    for shift, factor in zip((31, 27, 30), (*FACTORS[::-1], 1), strict=True):
        x = (x ^ x >> shift ^ x >> 2 * shift) * pow(factor, -1, WORD) % WORD
    return x


def bytes_with(hashed, kind=EIGHT_BYTES):
    return (unmix(hashed) ^ mix(kind)).to_bytes(8, "little")


def test_keys_with_one_hash_are_one_feature():
    first, second = bytes_with(12345), int.from_bytes(bytes_with(12345, AN_INTEGER), "little", signed=True)
    model = WLTLSClassifier(seed=0)
    model.learn_one({first: 1, second: 2}, "a")
    model.learn_one({second: 1, "other": 1}, "b")
    assert model.stats()["features"] == 2
    assert restored(state(model)).predict_proba_one({first: 1}) == model.predict_proba_one({second: 1})


def test_hashes_that_differ_only_in_the_bit_for_the_sign_are_one_feature():
    for n in (2, 100):  # Short and long examples are sorted in different ways.
        model = WLTLSClassifier(seed=0)
        model.learn_one({bytes_with(hashed): 1 for hashed in range(n)}, "a")
        assert restored(state(model)).stats()["features"] == n // 2


def test_hashes_that_share_bits_do_not_pile_up():
    for shift in (1, 16, 32, 50):
        model = WLTLSClassifier(seed=0)
        model.learn_one({bytes_with(n << shift): 1 for n in range(10_000)}, "a")
        assert model.stats()["features"] == 10_000
        assert core.longest_probe_sequence(model._engine) < 500


def test_each_process_has_its_own_layout_and_the_same_bits():
    """A held-out example finds its features by their hashes, which here all have the same top half."""
    keys = [bytes_with(2 * n) for n in range(300)]
    code = f"""
import hashlib, pickle
from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine import engine as core
keys, model, runs = {keys!r}, WLTLSClassifier(seed=0), []
for n in range(1500):
    model.learn_one({{keys[(n // 50 * 10 + n * step % 17) % 300]: 1 for step in (1, 3, 7)}}, n // 50)
    runs.append(core.longest_probe_sequence(model._engine))
    if n == 700 and len(__import__("sys").argv) > 1:
        model = pickle.loads(pickle.dumps(model))
print(hashlib.sha256(repr(model.__getstate__()).encode()).hexdigest(), hash(tuple(runs)))
"""
    (bits, layout), (other_bits, other_layout) = run_python(code).split(), run_python(code, "restart").split()
    assert bits == other_bits and layout != other_layout
