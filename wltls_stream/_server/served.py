"""A model as JSON meets it: its answers, and the changes that it takes."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._estimator import internal_api
from .._estimator.json_output import json_answer, whole_number_or_text
from .._estimator.label_matching import MAX_INTEGER_LENGTH, LabelMatcher, label_text
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from .causes import without_values
from .log import Refused

Item = dict[str, Any]
BAD_INPUT = TypeError, ValueError, KeyError, OverflowError


class HalfApplied(Refused):
    """A list passed its check, and the model still refused an item after it had learned others."""


def load_model(path: Path) -> WLTLSClassifier | WLTLSTagger:
    return internal_api.load_any_estimator(str(path), WLTLSClassifier, WLTLSTagger)


class Served:
    def __init__(self, model: WLTLSClassifier | WLTLSTagger, integer_keys: bool) -> None:
        self.model, self._integer_keys, self.has_tags = model, integer_keys, isinstance(model, WLTLSTagger)
        self._label = LabelMatcher(model).match

    def _x(self, x: Any) -> Any:
        if self._integer_keys and isinstance(x, dict):
            return {whole_number_or_text(key, MAX_INTEGER_LENGTH): value for key, value in x.items()}
        return x

    def _y(self, y: Any) -> Any:
        if not self.has_tags:
            if isinstance(y, list | dict):
                raise Refused("y must be one label, because the model is a classifier; --tags starts a tagger")
            return self._label(y)
        if not isinstance(y, list | dict):
            raise Refused("y must be a list of tags, because the model is a tagger")
        firsts: dict[Any, Any] = {}
        for given in internal_api.tags_of(y):
            tag = self._label(given)
            firsts.setdefault(tag if internal_api.has_class(self.model, tag) else label_text(tag), tag)
        return list(firsts.values())

    def _cause(self, error: Exception, is_list: bool = False) -> str:
        return without_values(error, internal_api.column_names(self.model), is_list)

    @contextlib.contextmanager
    def _refusing(self, is_list: bool = False) -> Iterator[None]:
        try:
            yield
        except BAD_INPUT as error:
            raise Refused(self._cause(error, is_list)) from None

    def answer(self, x: Any, top_k: int, among: list[Any] | None, precision: float | None, explain: bool) -> Item:
        try:
            allowed = None if among is None else set(map(self._label, among))
            return json_answer(self.model, self._x(x), top_k, precision, allowed, explain)
        except BAD_INPUT as error:
            raise Refused(self._cause(error)) from None

    def check(self, kind: str, items: list[Item]) -> None:
        if kind == "learn":
            with self._refusing(len(items) > 1):
                X, y = [self._x(item["x"]) for item in items], [self._y(item["y"]) for item in items]
                internal_api.check_examples(self.model, X, y, [item.get("w", 1.0) for item in items])
            return
        for name, label in items[0].items():
            if name != "new" and not internal_api.has_class(self.model, self._label(label)):
                raise Refused(f"{name} is no class of the model")

    def apply(self, kind: str, items: list[Item]) -> None:
        """What it does, and whether it refuses, follow from the model's saved state and the items alone."""
        if kind == "learn":
            return self._learn(items)
        labels = {name: self._label(label) for name, label in items[0].items()}
        with self._refusing():
            if kind == "remove":
                self.model.remove_class(labels["label"])
            elif kind == "merge":
                self.model.merge_classes(labels["old"], labels["into"])
            else:
                is_own = labels["new"] == labels["old"]
                self.model.rename_class(labels["old"], items[0]["new"] if is_own else labels["new"])

    def _learn(self, items: list[Item]) -> None:
        if len(items) > 1:
            self.check("learn", items)
        for n_learned, item in enumerate(items):
            try:
                self.model.learn_one(self._x(item["x"]), self._y(item["y"]), item.get("w", 1.0))
            except BAD_INPUT as error:
                raise (HalfApplied if n_learned else Refused)(self._cause(error)) from None
