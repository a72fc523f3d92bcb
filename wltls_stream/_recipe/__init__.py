"""How a file's row becomes a model's input.

Saved models depend on every rule in this package. A change to what any row gives needs a new `Recipe.version`.
"""

from .cells import Features, column_name, fold, normalize, show, to_text
from .dates import DATE_ORDERS, date_readings, doubt_about
from .numbers import is_price, may_group_by_dots, means_no_number, number_readings, to_number
from .raw import KINDS, RawRecipe
from .recipe import FORMATS, Recipe
from .tokens import count_tokens
from .vectors import is_spelled_vector, to_vector

__all__ = [
    "DATE_ORDERS",
    "FORMATS",
    "KINDS",
    "Features",
    "RawRecipe",
    "Recipe",
    "column_name",
    "count_tokens",
    "date_readings",
    "doubt_about",
    "fold",
    "is_price",
    "is_spelled_vector",
    "may_group_by_dots",
    "means_no_number",
    "normalize",
    "number_readings",
    "show",
    "to_number",
    "to_text",
    "to_vector",
]
