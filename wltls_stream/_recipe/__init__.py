"""How a file's row becomes a model's input.

Saved models depend on every rule in this package. A change to what any row gives needs a new `Recipe.version`.
"""

# ruff: noqa: F401
from .._core.bindings.values import ReaderRecord
from .cells import Features, clean_label, column_name, fold, normalize, quote, to_text
from .dates import DATE_ORDERS, date_candidates, describe_ambiguity, is_date_serial
from .features_v1 import word_counts
from .numbers import EXCEL_ERRORS, is_missing_marker, is_price, may_group_by_dots, number_candidates, to_number
from .parsing import KINDS
from .recipe import Recipe
from .vectors import is_spelled_vector, to_vector
