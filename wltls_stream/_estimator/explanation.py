"""`explain_one` and `debug_one`, by ablation: a part's effect is how far a class's log-odds fall without it."""

import heapq
import itertools
import math
from collections.abc import Iterator
from typing import Any

from .._core.bindings.engine import engine as core
from .._core.bindings.engine.engine import Engine, allowed_set, shortlist_scores
from .._core.bindings.values import as_numbers, as_record
from .embedded_input import VECTOR_COLUMN, EmbeddedInput, joined

SHOWN_CLASSES = 5
SHOWN_PARTS = 4
MIN_SHOWN_EFFECT = 0.005  # A smaller effect would print as 0.00.
MAX_RIVALS = 32  # With `among`, log-odds are taken against this many classes. More are slower and change little.
# Each ablation costs a prediction, so a wide example gets fewer: about FEATURE_BUDGET features are scored in all.
MAX_ABLATIONS, MIN_ABLATIONS = 500, 8
FEATURE_BUDGET = 1_000_000
# Each word's ablation embeds the text again, so the time grows with the square of the text's length.
MAX_EMBEDDED_CHARACTERS = 400

Part = dict[str, Any]  # A part names a feature, a column, a word, or a word in a column.
Ablations = Iterator[tuple[Part, Any]]  # Each item is a part and the example without that part.


def without_each_feature(x: Any, n: int) -> Ablations:
    """Ablate the `n` features of largest magnitude. One dict is reused, so score each item before taking the next."""
    x = {key: value for key, value in x.items() if value}
    for key in heapq.nlargest(n, x, key=lambda key: abs(float(x[key]))):
        value, x[key] = x[key], 0
        yield {"feature": key}, x
        x[key] = value


def without_each_word(engine: Engine, text: str) -> Ablations:
    parts = core.split_into_words(engine, text)
    for word in dict.fromkeys(parts[1::2]):
        rest = "".join(" " if part == word else part for part in parts)
        # The text has lost its HTML, and must not be read as HTML again. Full-width < and & give the same features.
        yield {"word": word}, rest.replace("<", "\uff1c").replace("&", "\uff06")


def without_each_column_and_word(engine: Engine, record: dict[Any, Any], texts: dict[Any, str]) -> Ablations:
    for name in record:
        if len(record) > 1 or not texts:
            yield {"column": name}, record | {name: None}
    for name, text in texts.items():
        for word, rest in without_each_word(engine, text):
            yield {"column": name} | word, record | {name: rest}


def ablations_of(engine: Engine, x: Any) -> Ablations:
    """Choose the parts to remove by the kind of example. A bare vector has none."""
    size = core.count_features(engine, x)[0]
    if engine.settings["columns"] is None:
        return without_each_feature(x, max_ablations(size))
    if isinstance(x, str):
        return itertools.islice(without_each_word(engine, x), max_ablations(size + len(x) // 10))
    kinds = core.column_kinds(engine)
    if not hasattr(x, "items") and "vector" in kinds.values() and as_numbers(x) is not None:
        return iter(())
    record = as_record(x)
    texts = {k: v for k, v in record.items() if isinstance(v, str) and kinds.get(k, "text") in ("text", "words")}
    n = max_ablations(size + len(record) + sum(map(len, texts.values())) // 10)
    return itertools.islice(without_each_column_and_word(engine, record, texts), n)


def embedded_ablations(convert: EmbeddedInput, x: dict[Any, Any]) -> Ablations:
    """Take each part out of the vector too. A long text keeps its vector, which is then a part by itself."""
    record = {name: value for name, value in x.items() if name != VECTOR_COLUMN}
    is_long = len(convert.text_of(record)) > MAX_EMBEDDED_CHARACTERS
    ablations = list(ablations_of(convert.engine, x if is_long else record))
    if not is_long:
        texts = [convert.text_of(rest) for _, rest in ablations]
        vectors = iter(convert.embedder.vectors(list(filter(None, texts))))
    for index, (part, rest) in enumerate(ablations):
        # A plain string is the column None, whose words are shown by themselves.
        if part := {key: value for key, value in part.items() if value is not None}:
            yield part, joined(rest, None) if is_long else joined(rest, next(vectors) if texts[index] else None)


def max_ablations(size: int) -> int:
    return max(MIN_ABLATIONS, min(MAX_ABLATIONS, FEATURE_BUDGET // max(size, 1)))


def log_odds(exp_scores: dict[Any, float], label: Any) -> float:
    """Return a class's softmax log-odds. A class that is not on the shortlist gets the shortlist's lowest score."""
    others = math.fsum(exp_scores[other] for other in exp_scores.keys() - {label})
    return math.log(exp_scores.get(label, min(exp_scores.values())) / others) if others else 0.0


def tag_log_odds(probabilities: dict[Any, float], label: Any) -> float:
    probability = min(max(probabilities.get(label, min(probabilities.values())), 1e-9), 1 - 1e-7)
    return math.log(probability / (1 - probability))


def explain(engine: Engine, convert: Any, x: Any, among: Any = None) -> list[dict[str, Any]]:
    x = x if convert is None else convert(x)
    allowed = None if among is None else allowed_set(among)

    def exp_scores_of(x: Any) -> dict[Any, float]:
        if allowed is None:
            return shortlist_scores(engine, x)
        return {label: max(probability, 1e-30) for label, probability in engine.rank_among(x, allowed, MAX_RIVALS)}

    if allowed is None:
        best = engine.predict_proba_one(x, SHOWN_CLASSES)
    else:
        best = dict(engine.rank_among(x, allowed, SHOWN_CLASSES))
    if not best:
        return []
    rests = embedded_ablations(convert, x) if isinstance(convert, EmbeddedInput) else ablations_of(engine, x)
    exp_scores, ablations = exp_scores_of(x), [(part, exp_scores_of(rest)) for part, rest in rests]
    explained, nearest = [], core.nearest_exemplar_distances(engine, x, list(best))
    score = tag_log_odds if "tags" in engine.settings else log_odds
    for label, probability in best.items():
        parts = [part | {"effect": score(exp_scores, label) - score(without, label)} for part, without in ablations]
        sides = {"for": strongest(parts, 1), "against": strongest(parts, -1)}
        explained.append({"label": label, "probability": probability, **sides})
        if label in nearest:
            explained[-1]["nearest"] = nearest[label]
    return explained


def strongest(parts: list[Part], side: int) -> list[Part]:
    """Return the parts with the largest effects for the class if `side` is 1, or against it if `side` is -1."""
    ranked = sorted(parts, key=lambda part: -side * part["effect"])[:SHOWN_PARTS]
    return [part for part in ranked if side * part["effect"] >= MIN_SHOWN_EFFECT]


def format_part(part: Part) -> str:
    if "word" in part:
        name = f"{part['word']!r} in {part['column']!r}" if "column" in part else repr(part["word"])
    else:
        name = f"column {part['column']!r}" if "column" in part else repr(part["feature"])
    return f"{name} {part['effect']:+.2f}"


def report(engine: Engine, convert: Any, x: Any) -> str:
    if not (explained := explain(engine, convert, x)):
        return "The model has no class yet."
    recipe = convert.recipe if isinstance(convert, EmbeddedInput) else convert
    x = x if recipe is None else recipe(x)
    subject = "feature" if engine.settings["columns"] is None else "word" if isinstance(x, str) else "column and word"
    lines = [f"The best classes, and each {subject}'s effect on their log-odds"]
    if "nearest" in explained[0] and not (isinstance(x, str) or hasattr(x, "items")):
        lines = ["The best classes, and how near each one's examples are"]
    for entry in explained:
        lines.append(f"{entry['probability']:6.1%}  {entry['label']!r}")
        if entry.get("nearest") is not None:
            lines.append(f"{'nearest':>15}  an exemplar at the distance {entry['nearest']:.2f}")
        lines += [
            f"{side:>15}  {', '.join(map(format_part, entry[side]))}" for side in ("for", "against") if entry[side]
        ]
    return "\n".join(lines)
