"""The report of `debug_one`. A part's effect on a class is what the class's log-odds lose without it."""

import heapq
import itertools
import math
from collections.abc import Iterator
from typing import Any

from .._core.python.engine import Engine
from .._core.python.inspection import count_features, shortlist_odds
from .._core.python.naming import column_kinds, split_into_words
from .._core.python.values import as_record

SHOWN_CLASSES = 5
SHOWN_PARTS = 4
# Each part that is tried costs a prediction, so the wider an example is, the fewer of them are.
MOST_TRIED, FEWEST_TRIED = 500, 8
EFFORT = 1_000_000

Trials = Iterator[tuple[str, Any]]  # The name of a part, and the example without it.


def without_each_feature(x: Any, n: int) -> Trials:
    """The largest values are tried."""
    x = {key: value for key, value in x.items() if value}
    for key in heapq.nlargest(n, x, key=lambda key: abs(float(x[key]))):
        value, x[key] = x[key], 0
        yield repr(key), x
        x[key] = value


def without_each_word(text: str) -> Trials:
    parts = split_into_words(text)
    for word in dict.fromkeys(parts[1::2]):
        yield repr(word), "".join(" " if part == word else part for part in parts)


def without_each_column_and_word(record: dict[Any, Any], texts: dict[Any, str]) -> Trials:
    for name in record:
        if len(record) > 1 or not texts:
            yield f"column {name!r}", record | {name: None}
    for name, text in texts.items():
        for word, rest in without_each_word(text):
            yield f"{word} in {name!r}", record | {name: rest}


def trials_of(engine: Engine, x: Any) -> Trials:
    size = count_features(engine, x)[0]
    if engine.settings["columns"] is None:
        return without_each_feature(x, affordable(size))
    if isinstance(x, str):
        return itertools.islice(without_each_word(x), affordable(size + len(x) // 10))
    record, kinds = as_record(x), column_kinds(engine)
    texts = {k: v for k, v in record.items() if isinstance(v, str) and kinds.get(k, "text") in ("text", "words")}
    n = affordable(size + len(record) + sum(map(len, texts.values())) // 10)
    return itertools.islice(without_each_column_and_word(record, texts), n)


def affordable(size: int) -> int:
    return max(FEWEST_TRIED, min(MOST_TRIED, EFFORT // max(size, 1)))


def log_odds(odds: dict[Any, float], label: Any) -> float:
    """A class that is not listed counts as the last of those that are."""
    others = math.fsum(odds[other] for other in odds.keys() - {label})
    return math.log(odds.get(label, min(odds.values())) / others) if others else 0.0


def explain(engine: Engine, x: Any) -> str:
    best = engine.predict_proba_one(x, SHOWN_CLASSES)
    if not best:
        return "The model has no class yet."
    effects: dict[Any, dict[str, float]] = {label: {} for label in best}
    odds = shortlist_odds(engine, x)
    for part, rest in trials_of(engine, x):
        without = shortlist_odds(engine, rest)
        for label in best:
            effects[label][part] = log_odds(odds, label) - log_odds(without, label)
    subject = "feature" if engine.settings["columns"] is None else "word" if isinstance(x, str) else "column and word"
    lines = [f"The best classes, and each {subject}'s effect on their log-odds"]
    for label, probability in best.items():
        lines.append(f"{probability:6.1%}  {label!r}")
        for heading, side in (("for", 1), ("against", -1)):
            ranked = sorted(effects[label].items(), key=lambda item: -side * item[1])[:SHOWN_PARTS]
            if strongest := [f"{part} {effect:+.2f}" for part, effect in ranked if side * effect >= 0.005]:
                lines.append(f"{heading:>15}  {', '.join(strongest)}")
    return "\n".join(lines)
