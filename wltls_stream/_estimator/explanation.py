"""`explain_one` and `debug_one`. A part's effect on a class is what the class's log-odds lose without it."""

import heapq
import itertools
import math
from collections.abc import Iterator
from typing import Any

from .._core.python.among import allowed_set
from .._core.python.engine import Engine
from .._core.python.inspection import count_features, nearest_kept, shortlist_odds
from .._core.python.naming import column_kinds, split_into_words
from .._core.python.values import as_numbers, as_record

SHOWN_CLASSES = 5
SHOWN_PARTS = 4
MOST_RIVALS = 32
# Each part that is tried costs a prediction, so the wider an example is, the fewer of them are.
MOST_TRIED, FEWEST_TRIED = 500, 8
EFFORT = 1_000_000

Part = dict[str, Any]  # A feature, a column, a word, or a word in a column.
Trials = Iterator[tuple[Part, Any]]  # A part, and the example without it.


def without_each_feature(x: Any, n: int) -> Trials:
    """The largest values are tried."""
    x = {key: value for key, value in x.items() if value}
    for key in heapq.nlargest(n, x, key=lambda key: abs(float(x[key]))):
        value, x[key] = x[key], 0
        yield {"feature": key}, x
        x[key] = value


def without_each_word(text: str) -> Trials:
    parts = split_into_words(text)
    for word in dict.fromkeys(parts[1::2]):
        yield {"word": word}, "".join(" " if part == word else part for part in parts)


def without_each_column_and_word(record: dict[Any, Any], texts: dict[Any, str]) -> Trials:
    for name in record:
        if len(record) > 1 or not texts:
            yield {"column": name}, record | {name: None}
    for name, text in texts.items():
        for word, rest in without_each_word(text):
            yield {"column": name} | word, record | {name: rest}


def trials_of(engine: Engine, x: Any) -> Trials:
    size = count_features(engine, x)[0]
    if engine.settings["columns"] is None:
        return without_each_feature(x, affordable(size))
    if isinstance(x, str):
        return itertools.islice(without_each_word(x), affordable(size + len(x) // 10))
    kinds = column_kinds(engine)
    if not hasattr(x, "items") and "vector" in kinds.values() and as_numbers(x) is not None:
        return iter(())
    record = as_record(x)
    texts = {k: v for k, v in record.items() if isinstance(v, str) and kinds.get(k, "text") in ("text", "words")}
    n = affordable(size + len(record) + sum(map(len, texts.values())) // 10)
    return itertools.islice(without_each_column_and_word(record, texts), n)


def affordable(size: int) -> int:
    return max(FEWEST_TRIED, min(MOST_TRIED, EFFORT // max(size, 1)))


def log_odds(odds: dict[Any, float], label: Any) -> float:
    """A class that is not listed counts as the last of those that are."""
    others = math.fsum(odds[other] for other in odds.keys() - {label})
    return math.log(odds.get(label, min(odds.values())) / others) if others else 0.0


def tag_log_odds(chances: dict[Any, float], label: Any) -> float:
    chance = min(max(chances.get(label, min(chances.values())), 1e-9), 1 - 1e-7)
    return math.log(chance / (1 - chance))


def explain(engine: Engine, x: Any, among: Any = None) -> list[dict[str, Any]]:
    allowed = None if among is None else allowed_set(among)

    def odds_of(x: Any) -> dict[Any, float]:
        if allowed is None:
            return shortlist_odds(engine, x)
        return {label: max(chance, 1e-30) for label, chance in engine.rank_among(x, allowed, MOST_RIVALS, 0)}

    if allowed is None:
        best = engine.predict_proba_one(x, SHOWN_CLASSES)
    else:
        best = dict(engine.rank_among(x, allowed, SHOWN_CLASSES, 0))
    if not best:
        return []
    odds, trials = odds_of(x), [(part, odds_of(rest)) for part, rest in trials_of(engine, x)]
    explained, nearest = [], nearest_kept(engine, x, list(best))
    score = tag_log_odds if "tags" in engine.settings else log_odds
    for label, probability in best.items():
        parts = [part | {"effect": score(odds, label) - score(without, label)} for part, without in trials]
        sides = {"for": strongest(parts, 1), "against": strongest(parts, -1)}
        explained.append({"label": label, "probability": probability, **sides})
        if label in nearest:
            explained[-1]["nearest"] = nearest[label]
    return explained


def strongest(parts: list[Part], side: int) -> list[Part]:
    ranked = sorted(parts, key=lambda part: -side * part["effect"])[:SHOWN_PARTS]
    return [part for part in ranked if side * part["effect"] >= 0.005]


def described(part: Part) -> str:
    if "word" in part:
        name = f"{part['word']!r} in {part['column']!r}" if "column" in part else repr(part["word"])
    else:
        name = f"column {part['column']!r}" if "column" in part else repr(part["feature"])
    return f"{name} {part['effect']:+.2f}"


def report(engine: Engine, x: Any) -> str:
    if not (explained := explain(engine, x)):
        return "The model has no class yet."
    subject = "feature" if engine.settings["columns"] is None else "word" if isinstance(x, str) else "column and word"
    lines = [f"The best classes, and each {subject}'s effect on their log-odds"]
    if "nearest" in explained[0] and not hasattr(x, "items"):
        lines = ["The best classes, and how near each one's examples are"]
    for one in explained:
        lines.append(f"{one['probability']:6.1%}  {one['label']!r}")
        if one.get("nearest") is not None:
            lines.append(f"{'nearest':>15}  a kept example at the distance {one['nearest']:.2f}")
        lines += [f"{side:>15}  {', '.join(map(described, one[side]))}" for side in ("for", "against") if one[side]]
    return "\n".join(lines)
