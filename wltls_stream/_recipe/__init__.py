"""How a raw row becomes features.

Saved models depend on every rule in this package. A change to what any row gives needs a new `recipe.VERSION`.
"""

from .cells import Features, column_name, fold, show, to_text
from .numbers import means_no_number, number_readings, to_number
from .recipe import FORMATS, KINDS, Recipe
from .tokens import count_tokens

__all__ = [
    "FORMATS",
    "KINDS",
    "Features",
    "Recipe",
    "column_name",
    "count_tokens",
    "fold",
    "means_no_number",
    "number_readings",
    "show",
    "to_number",
    "to_text",
]
