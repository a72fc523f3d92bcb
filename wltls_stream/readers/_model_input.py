"""What a trained model takes as an example, and so how a file must be read for it."""

import dataclasses
import datetime
import json
from typing import Any, Self

from .._estimator import internal_api
from .._recipe import Recipe, column_name, quote

USE_PYTHON = "use the model from Python, or learn a new one with wltls learn"


class ServedRecipe(Recipe):
    """A served model has learned dates as text in ISO 8601, so the reader must detect the columns of dates again."""


@dataclasses.dataclass(frozen=True)
class ModelInput:
    """Only a model that `wltls learn` made has a `recipe`. The other fields describe any other model."""

    recipe: Recipe | None
    form: str  # It is "records", "strings", "arrays" or "features". A model that has learned nothing takes records.
    columns: list[tuple[str, str]]  # The names of the columns, as the model spells them, with their kinds.

    @classmethod
    def of(cls, model: Any) -> Self:
        learned = internal_api.column_kinds(model)
        given = model.columns if isinstance(model.columns, dict) else {}
        # The model names the column of plain strings None, and that of plain arrays ().
        form = "strings" if learned.keys() == {None} else "arrays" if learned.keys() == {()} else "records"
        kinds = learned | {str(name): kind for name, kind in given.items() if kind == "ignore"}
        columns = [(name, kind) for name, kind in kinds.items() if isinstance(name, str)]
        return cls(internal_api.recipe_of(model), "features" if model.columns is None else form, columns)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        recipe = data["recipe"] and Recipe.from_json(data["recipe"])
        return cls(recipe, data["form"], list(map(tuple, data["columns"])))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"recipe": self.recipe and self.recipe.to_json()}

    def file_recipe(self, label: str | None) -> Recipe | None:
        """Return the recipe to read a file with, or None if the model knows no column by name."""
        if self.recipe:
            return self.recipe
        if self.form == "features":
            raise ValueError(
                f"the model was trained in Python on finished features, so it reads no table; {USE_PYTHON}"
            )
        label = "label" if label is None else column_name(label)
        kinds = {
            column_name(name): kind for name, kind in self.columns if (column_name(name), kind) != (label, "ignore")
        }
        if set(kinds.values()) <= {"ignore"}:
            return None
        # If the model learned from a column of the label's name, a placeholder stands in until --label names one.
        return Recipe("(no label)" if label in kinds else label, kinds, version=2)

    def served_recipe(self, label: str | None) -> Recipe | None:
        """Return the recipe for a file whose rows will be sent to the model's server."""
        recipe = self.file_recipe(label)
        if recipe is None or recipe is self.recipe:
            return recipe
        return ServedRecipe(recipe.label, recipe.columns, version=2)

    def check_fits(self, recipe: Recipe) -> None:
        """Refuse a file whose columns do not make one plain string or array, if the model takes those."""
        needed = {"strings": ("text", [["text"], ["words"]]), "arrays": ("vectors", [["vector"]])}.get(self.form)
        if needed and not self.recipe and list(recipe.used.values()) not in needed[1]:
            cause = f"the model learned plain {self.form}, and the file has the columns {quote(list(recipe.used))}"
            raise ValueError(f"{cause}; give it a label and one column of {needed[0]}")

    def as_json(self, record: dict[Any, Any], recipe: Recipe) -> Any:
        """Return a row that was read with `recipe` as the `x` of a request to the model's server."""
        self.check_fits(recipe)
        if self.form == "strings" and not self.recipe:
            return record.get(next(iter(recipe.used)), "")
        names = {} if self.recipe else {column_name(name): name for name, _ in self.columns}
        return json.loads(json.dumps({names.get(name, name): value for name, value in record.items()}, default=_plain))


def _plain(value: Any) -> Any:
    if isinstance(value, datetime.date):
        return value.isoformat()
    return (
        value.tolist() if hasattr(value, "tolist") else sorted(value, key=str) if isinstance(value, set) else str(value)
    )
