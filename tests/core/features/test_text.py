"""The tokeniser against its reference implementation, and what it makes of text as people type it."""

import hashlib
import sys
import unicodedata

import numpy as np
import pytest
import text_reference
from hypothesis import given, settings
from hypothesis import strategies as st
from streams import restored, state, teach

from wltls_stream import WLTLSClassifier
from wltls_stream._core.bindings.engine.engine import split_into_words

AUTO, WORDS = WLTLSClassifier(columns="auto"), WLTLSClassifier(columns="words")
FIRST_RULES = restored(state(AUTO).with_arrays(text_rules=1))
on_unicode_14 = pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="the reference needs Unicode 14")
PIECES = [
    *"aB1 +#_-.'\n\0\ud800\udc00",
    *"\xe9\u0301\xdf\u0130\u200d\u200b\u2122\ufdfa\U0001f44d\uff21\uff0b\u0663",
    *"\u6211\u304b\u304c\u3099\u309a\uff76\uff9e\u1100\u1161\u11a8\uac00\u0e19\u0e33\u0939\u093f",
    *["word", "x" * 40, "a b " * 40],
    *[". ", ",", "?", ":)", "\u3002", "some more words " * 5, "so! " * 9],
]
OLD_CHARACTERS = st.characters().filter(lambda character: unicodedata.ucd_3_2_0.category(character) != "Cn")
texts = st.lists(st.sampled_from(PIECES) | OLD_CHARACTERS, max_size=30).map("".join)


@settings(max_examples=1500)
@given(texts)
def test_the_features_equal_the_reference(text):
    assert AUTO.features_one(text) == pytest.approx(text_reference.features(text))
    assert WORDS.features_one(text) == pytest.approx(text_reference.features(text, words_alone=True))
    assert FIRST_RULES.features_one(text) == pytest.approx(text_reference.features(text, rules=1))


@given(texts)
def test_a_text_put_together_from_its_words_has_the_same_features(text):
    for model in (AUTO, FIRST_RULES):
        assert model.features_one("".join(split_into_words(model._engine, text))) == model.features_one(text)


def every_character():
    return ["|".join(map(chr, range(start, start + 0x8000))) for start in range(0, sys.maxunicode, 0x8000)]


@on_unicode_14
def test_every_character_follows_the_reference_rules():
    for text in every_character()[:8] + every_character()[28:29]:
        assert "".join(split_into_words(AUTO._engine, text))[1:-1] == "".join(text_reference.units(text))
        assert WORDS.features_one(text).keys() == text_reference.features(text, words_alone=True).keys()


@pytest.mark.parametrize(("rules", "digest"), [(1, "c7a25e2cdb73c205"), (2, "12958f87325333f9")])
def test_the_features_that_saved_models_depend_on(rules, digest):
    """The same on every Python, whatever its own version of Unicode."""
    model = restored(state(AUTO.clone({"rerank": 0})).with_arrays(text_rules=rules))
    teach(model, [(text, "y") for text in [*every_character()[:5], "C++ refund of caf\xe9s"]])
    hashes = np.sort(state(model).array("term_hashes"))
    assert hashlib.sha256(hashes.tobytes()).hexdigest()[:16] == digest


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("CAF\xc9 Cafe\u0301 \uff43\uff41\uff46\uff45", "cafe"),
        ("Stra\xdfe \u0141\xf3d\u017a \u0110\xe0 N\u1eb5ng \u0130stanbul", "strasse lodz da nang istanbul"),
        ("C++, C# and C; a+b snake_case", "c++ c# and c a b snake case"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("我爱你ok", "我 爱 你 我爱 爱你 ok"),
        ("good👍 Acme\u2122 \u0663", "good 👍 acme tm 3"),
        ("half \ud83d of a pair", "half of a pair"),
    ],
)
def test_words(text, words):
    assert list(WORDS.features_one(text)) == words.split()


@pytest.mark.parametrize("text", ["한국어 검색", "がぎパン", "Tiếng Việt", "น้ำแข็ง", "தமிழ் கொடி", "\uff8a\uff9f\uff9d"])
def test_every_unicode_form_of_a_text_is_the_same(text):
    for form in ("NFC", "NFD", "NFKC", "NFKD"):
        assert AUTO.features_one(unicodedata.normalize(form, text)) == AUTO.features_one(text)


@pytest.mark.parametrize(
    ("examples", "queries"),
    [
        (["café crème", "péage autoroute", "électricité"], ["CAFE CREME", "PEAGE", "ELECTRICITE"]),
        (["C++ developer", "C# developer", "C developer"], ["C++ developer", "C# developer", "C developer"]),
        (["parcel is late", "app crashes on start", "card charged twice"], ["parcell", "crashs", "charge"]),
        (["我的卡被扣款两次", "应用启动时崩溃", "我的包裹迟到了"], ["扣款错误", "应用崩溃", "包裹"]),
    ],
)
def test_one_example_is_enough(examples, queries):
    model = teach(AUTO.clone(), zip(examples, range(3), strict=True))
    assert [model.predict_one(text) for text in queries] == [0, 1, 2]


def test_huge_texts_have_few_features_or_are_refused():
    assert AUTO.features_one("e" + "\u0316\u0301" * 500_000) == {"e": 1}
    assert len(AUTO.features_one("ab" * 2_000_000)) == 4
    with pytest.raises(ValueError, match="limit of 4,000,000 characters"):
        AUTO.predict_one("a" * 4_000_001)
