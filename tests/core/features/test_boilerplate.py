"""Text as it comes in a mail: inside HTML, among greetings and signatures, and with marks that mean something."""

import html
import html.entities
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import accuracy, restored, state, teach

from wltls_stream import WLTLSClassifier

AUTO = WLTLSClassifier(columns="auto", seed=0)
TICKETS = [
    ("change my contact details", "account"),
    ("close my account", "account"),
    ("my parcel is late", "shipping"),
    ("an error message appears", "bugs"),
    ("where is my delivery", "shipping"),
    ("send me a receipt", "billing"),
    ("it shows a strange message", "bugs"),
    ("update my contact address", "account"),
    ("I forgot my password", "account"),
    ("I was charged twice", "billing"),
    ("tracking has not moved", "shipping"),
    ("please refund the second charge", "billing"),
    ("the screen freezes", "bugs"),
    ("my invoice is wrong", "billing"),
    ("the courier never came", "shipping"),
    ("the app crashes on start", "bugs"),
]
REQUESTS = [
    ("wrong invoices and charges", "billing"),
    ("both parcels are late", "shipping"),
    ("I want refunds", "billing"),
    ("no couriers came", "shipping"),
]
GREETING = "Dear Sir or Madam, good morning, I hope this message finds you well."
MAIL = '<html><head><meta http-equiv="Content-Type" content="text/html"></head><body><p>{}</p></body></html>'


@pytest.mark.parametrize("form", ["{}", GREETING + " {}", "{}. " + GREETING, MAIL])
@pytest.mark.parametrize("as_example", [str, lambda text: {"text": text}], ids=["string", "record"])
def test_a_request_is_found_among_boilerplate(form, as_example):
    model = teach(AUTO.clone(), [(as_example(text), label) for text, label in TICKETS])
    assert accuracy(model, [(as_example(form.format(text)), label) for text, label in REQUESTS]) == 1


@pytest.mark.parametrize("stop", [". ", "\n", "<br>", "\u0964 ", "\u061f "])
@pytest.mark.parametrize("form", ["{request}. {other}", "{other}. {request}"])
def test_sentences_that_match_a_class_by_chance_do_not_decide(form, stop):
    rng = random.Random(0)

    def word(number):
        return "".join(random.Random(number).choices("abcdefghijklmnopqrstuvwxyz", k=6))

    def request(label):
        return " ".join(word(10 * label + i) for i in [*sorted(rng.sample(range(4), 3)), rng.randrange(1000, 1600)])

    model = teach(AUTO.clone(), [(request(label), label) for label in rng.choices(range(40), k=600)])
    # Besides words that are rare or unknown, these sentences have three of class 0, though never as a request has them.
    other = ". ".join(" ".join(word(rng.randrange(1400, 1800) if j != 5 else i) for j in range(12)) for i in range(3))
    texts = [(form.format(request=request(label), other=other).replace(". ", stop), label) for label in range(40)]
    assert accuracy(model, texts) == 1


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("lines", "sentences"),
    [
        ("Hi team|my parcel is late|Ann", "Hi team. my parcel is late. Ann"),
        ("my parcel is late||Regards|Ann Lee|Account manager", "my parcel is late. Regards Ann Lee Account manager"),
        ("Hi||I hope this message finds you well|close it", "Hi. I hope this message finds you well. close it"),
        ("Hi||my parcel is late.|Ann||my invoice", "Hi. my parcel is late. Ann. my invoice"),
        ("||Hi team|my parcel is late", "Hi team. my parcel is late"),
    ],
)
def test_a_line_is_a_sentence_but_short_lines_after_a_blank_one_are_joined(lines, sentences, line_break):
    model = teach(AUTO.clone(), TICKETS)
    assert model.predict_proba_one(lines.replace("|", line_break)) == model.predict_proba_one(sentences)
    assert model.predict_proba_one(sentences) != model.predict_proba_one(sentences.replace(".", ""))


@pytest.mark.parametrize("stop", ["\uff01", "\uff1f", "\u3002"])
def test_a_chinese_stop_needs_no_space(stop):
    greeting = "\u4f60\u597d" * 13
    assert "~<par" in AUTO.features_one(f"{greeting}{stop}parcel")
    assert "~<par" not in AUTO.features_one(f"{greeting} parcel")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<!DOCTYPE html><?xml x?><HTML><Body>late parcel", "late parcel"),
        ("late<br>parcel<BR/>again", "late parcel again"),
        ("<p>my <b>par</b>cel<o:p></o:p> is<td>late</p>", "my parcel is late"),
        ("<style>p > a {color: red}</style><script>if (a<b) c('</p>')</SCRIPT >late", "late"),
        ("<p>late <!-- <b>not</b> this -- or -> this -->parcel</p>", "late parcel"),
        ("<a title = 'a > b' href=\"<x>\" alt=it's>late</a> parcel", "late parcel"),
        ("<p>late</p>" + "aGVsbG8+/w" * 7 + "==\nparcel", "late. parcel"),
        ("<p>a < b, a<b and c</p>", "a < b, a<b and c"),
        ("<p>&lt;b&gt;caf&Eacute;&nbsp;&#x41;&#66;&amp;lt;</p>", "\uff1cb>cafe ab\uff06lt;"),
        ("<p>late</p><img src='data:image/png;base64,cut", "late"),
        ("<p>late</p><!-- cut", "late"),
        ("<p>\u6211\U0001f44d</p>", "\u6211\U0001f44d"),
        (' <p class="main">late parcel', "late parcel"),
        ('<img src="logo.png"/>late<img src="open.gif"/>', "late"),
        ('<!DOCTYPE html><meta charset="utf-8"><p>late', "late"),
        ("<section><blockquote>late</blockquote></section>", "late"),
        ("<p><![CDATA[late <b>parcel</b>]]></p>", "late parcel"),
        ("<p>late</p><style>p {cut", "late"),
        ("my <b>bold</b> and <script> tags fail", "my bold and \uff1cscript> tags fail"),
        ("Tom &amp; Jerry don&#39;t", "Tom & Jerry don't"),
    ],
)
@pytest.mark.parametrize("kind", ["auto", "words"])
def test_html_has_the_features_of_its_visible_text(markup, text, kind):
    model = WLTLSClassifier(columns=kind)
    assert model.features_one(markup) == model.features_one(text)


@pytest.mark.parametrize(
    "text",
    [
        *["a < b and c > d", "a<b and i<p>q", "List<int> and Map<a, b>", "use <b> or <i>", "the <br> tag"],
        *['<script src="a.js"> fails', 'why is <div id="a"> empty', "<a b=c", "&xthetasym;"],
        *["<id>5</id>", "Ann <a@b.c> and <p@q.r>", "R&D; AT&T &nonsense; &#; &#0; &#x110000; &#12a; &#123456789;"],
    ],
)
def test_other_text_is_not_taken_for_html(text):
    assert AUTO.features_one(text) == AUTO.features_one(text.replace("<", "\uff1c").replace("&", "\uff06"))


def test_every_named_entity_is_decoded():
    for name, code in html.entities.name2codepoint.items():
        assert AUTO.features_one(f"a &{name}; b") == AUTO.features_one(f"a {chr(code)} b")


@given(st.text("ab <>&;#/!-\"'=\n\xe9\u6211", max_size=50))
def test_escaped_text_in_a_mail_is_that_text(text):
    plain = text.replace("<", "\uff1c").replace("&", "\uff06")
    assert AUTO.features_one(MAIL.format(html.escape(text))) == AUTO.features_one(plain)


@pytest.mark.parametrize("piece", ["<", "<a ", '<a " x="', "<!--", "<style>", "<style></", "&a", "&#1", "a", "</p"])
def test_a_huge_text_of_broken_markup_is_read(piece):
    assert "late" in AUTO.features_one("<p>late</p> " + piece * (2_000_000 // len(piece)) + "<")


def test_a_category_keeps_its_markup():
    model = WLTLSClassifier(columns={"style": "category"})
    assert model.features_one({"style": "<b>a</b>"}) == {"style=<b>a</b>": 1}


def test_a_model_with_the_first_rules_reads_markup_as_words():
    model = restored(state(WLTLSClassifier(columns="words")).with_arrays(text_rules=1))
    assert list(model.features_one("<p>a &amp; b</p>")) == ["p", "a", "amp", "b"]


def test_an_explanation_names_the_visible_words():
    model, text = teach(AUTO.clone(), TICKETS), "my parcel &lt;b&gt;is&lt;/b&gt; late"
    explained = model.explain_one(MAIL.format(text))
    assert explained == model.explain_one("my parcel \uff1cb>is\uff1c/b> late")
    assert {part["word"] for part in explained[0]["for"][:2]} == {"parcel", "late"}


def test_marks_tell_texts_apart():
    examples = [(":)", "smile"), (":(", "frown"), ("?", "puzzled"), ("+1", "agree"), ("-1", "disagree")]
    model = teach(AUTO.clone(), examples)
    assert accuracy(model, [*examples, ("thanks :)", "smile"), ("oh :(", "frown"), ("what?", "puzzled")]) == 1
    assert [part["word"] for part in model.explain_one("oh :(")[0]["for"]] == [":("]
