"""What the command line, the bounds and the cluster may ask of an estimator besides its public methods.

Nothing else outside the estimators touches their private attributes or the core.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from .._core import kernels
from .._core.python import inspection, naming
from .._core.python.errors import in_row, located
from .._core.python.tag_sets import tags_of
from . import engines

if TYPE_CHECKING:
    from .._recipe import Recipe
    from .._storage.state import State
    from .packing import FeatureRows, RawRows

__all__ = ["in_row", "located", "tags_of"]

Model = TypeVar("Model", bound=Any)
INSTRUCTION_SET = kernels.NAME


def parameters_of(model: Any) -> dict[str, Any]:
    return model._get_params()


def recipe_of(model: Any) -> Recipe | None:
    return model._recipe


def with_recipe(model: Model, recipe: Recipe | None) -> Model:
    """The same model, and no copy of it, behind another recipe."""
    return _like(model, _recipe=recipe)


def load_either(path: str, classifier: Any, tagger: Any) -> Any:
    """Open a file as whichever of those two types it holds."""
    from .._storage import files

    with files.opened(path) as stored:
        model = object.__new__(tagger if stored.settings.get("tags") else classifier)
        model._restore(stored)
    return model


def state_of(model: Any) -> State:
    return engines.state_of(model._engine)


def with_state(model: Model, state: State) -> Model:
    """A model of the same type, recipe and attributes that has this state."""
    return _like(model, _engine=engines.restored(state.stored()))


def column_kinds(model: Any) -> dict[Any, str]:
    """The kind of each column that the model has learned from. That of plain strings has the name None."""
    return naming.column_kinds(model._engine)


def knows_a_feature(model: Any, x: Any) -> bool:
    return inspection.count_features(model._engine, model._features(x))[1] > 0


def edges_by_class(model: Any) -> dict[Any, list[int]]:
    return dict(inspection.codewords(model._engine))


def edge_margins(model: Any, x: Any) -> memoryview[float]:
    return memoryview(inspection.margins(model._engine, model._features(x))).cast("f")


def packed(model: Any, X: Any, y: list[Any]) -> FeatureRows | RawRows:
    """Check a frame or a list of examples as `learn_many` would, and return them in a form that it takes."""
    from .._core.python.lesson import check_labels
    from .packing import pack

    rows = pack(model._engine, model._recipe, X)
    check_labels(y)
    return rows


def _like(model: Model, **replaced: Any) -> Model:
    other = object.__new__(type(model))
    vars(other).update(vars(model), **replaced)
    return other
