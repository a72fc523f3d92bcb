"""The report of `debug_one`."""

import heapq
import math
from typing import Any

from .._core.python.engine import Engine
from .._core.python.inspection import shortlist_odds

SHOWN_CLASSES = 5
SHOWN_FEATURES = 4
# Each feature that is tried costs a prediction, so the wider an example is, the fewer of its largest values are.
MOST_TRIED, FEWEST_TRIED = 500, 8
EFFORT = 1_000_000


def log_odds(odds: dict[Any, float], label: Any) -> float:
    """A class that is not listed counts as the last of those that are."""
    others = math.fsum(odds[other] for other in odds.keys() - {label})
    return math.log(odds.get(label, min(odds.values())) / others) if others else 0.0


def explain(engine: Engine, x: Any) -> str:
    """A feature's effect on a class is what the class's log-odds lose without it, through the whole model."""
    best = engine.predict_proba_one(x, SHOWN_CLASSES)
    if not best:
        return "The model has no class yet."
    x = {key: value for key, value in x.items() if value}
    effects: dict[Any, dict[Any, float]] = {label: {} for label in best}
    odds = shortlist_odds(engine, x)
    n_tried = max(FEWEST_TRIED, min(MOST_TRIED, EFFORT // max(len(x), 1)))
    for key in heapq.nlargest(n_tried, x, key=lambda key: abs(float(x[key]))):
        value, x[key] = x[key], 0
        without = shortlist_odds(engine, x)
        x[key] = value
        for label in best:
            effects[label][key] = log_odds(odds, label) - log_odds(without, label)
    lines = ["The best classes, and each feature's effect on their log-odds"]
    for label, probability in best.items():
        lines.append(f"{probability:6.1%}  {label!r}")
        for heading, side in (("for", 1), ("against", -1)):
            ranked = sorted(effects[label].items(), key=lambda item: -side * item[1])[:SHOWN_FEATURES]
            if strongest := [f"{key!r} {effect:+.2f}" for key, effect in ranked if side * effect >= 0.005]:
                lines.append(f"{heading:>15}  {', '.join(strongest)}")
    return "\n".join(lines)
