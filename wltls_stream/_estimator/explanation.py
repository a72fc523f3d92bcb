"""The report of `debug_one`."""

import math
from typing import Any

from .._core.python.engine import Engine
from .._core.python.inspection import shortlist_odds

SHOWN_CLASSES = 5
SHOWN_FEATURES = 4
MOST_TRIED = 500  # Each feature costs a prediction, so a huge example has only its largest values tried.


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
    for key in sorted(x, key=lambda key: -abs(float(x[key])))[:MOST_TRIED]:
        without = shortlist_odds(engine, x | {key: 0})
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
