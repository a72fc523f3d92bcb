"""Translate JSON requests to calls of a classifier or a tagger, and its errors to refusals."""

import base64
import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._estimator import internal_api
from .._estimator.json_output import json_answer, whole_number_or_text
from .._estimator.label_matching import MAX_INTEGER_LENGTH, LabelMatcher, label_key, label_text, none_label_of
from .._recipe import column_name
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from .items import Item
from .log import VERSION, Refused
from .tuning import MAX_EMBEDDED_CALIBRATION

Match = Callable[[Any], Any]  # It finds the class of a request's label.
Model = WLTLSClassifier | WLTLSTagger
INPUT_ERRORS = TypeError, ValueError, KeyError, OverflowError
_QUOTED = re.compile(
    # A message's own literal: an example, or a word in double quotes, which `repr` would have put in single ones.
    r'(?P<literal>such as \[[^]]*\]|"\w+")'
    # A string as `repr` writes it, or a list of numbers. Either may have been cut at 80 characters.
    r"""|(?<!\w)(?P<mark>['"])(?P<text>(?:\\.|(?!(?P=mark)).){0,79})(?P=mark)?(?:\.\.\.)?|\[[-\d][-+\d.e, ]{0,78}\]?"""
)
_WORDS_BEFORE_A_NAME = "column ", "feature "


class PartlyApplied(Refused):
    """A list passed validation, but the model refused an item after it had learned others."""


def load_model(path: Path, current: Model | None = None) -> Model:
    """Share the embedder of `current` if it is the same one, since it is open and its files may have moved."""
    model = internal_api.load_any_estimator(str(path), WLTLSClassifier, WLTLSTagger)
    if (stored := internal_api.embedder_of(model)) is None:
        return model
    from .served_embedder import ServedEmbedder

    embedder = None if current is None else internal_api.embedder_of(current)
    if embedder is None or embedder.record() != stored.record():
        embedder = ServedEmbedder.of_record(stored.record())
    return internal_api.with_embedder(model, embedder)


class ModelAdapter:
    def __init__(self, model: Model, has_integer_keys: bool) -> None:
        self.model, self._has_integer_keys = model, has_integer_keys
        self._matcher = LabelMatcher(model)
        self.has_embedder, self.has_tags = model.embedder is not None, isinstance(model, WLTLSTagger)
        recipe = internal_api.recipe_of(model)
        # A recipe leaves out any other column. A model without one learns them all.
        self._columns = {recipe.label, recipe.weight, *recipe.columns} if recipe and recipe.has_columns else None

    def has_class(self, label: Any) -> bool:
        return internal_api.has_class(self.model, self._matcher.match(label))

    @property
    def none_label(self) -> str | None:
        return none_label_of(self.model, self._matcher.match)

    def ignored_columns(self, x: Any) -> Item:
        """Return the field by which an answer names the columns that the model leaves out, if there are any."""
        if self._columns is None or not isinstance(x, dict):
            return {}
        names = [name for name in x if column_name(name) not in self._columns]
        return {"ignored_columns": names} if names else {}

    def _convert_x(self, x: Any) -> Any:
        if self._has_integer_keys and isinstance(x, dict):
            return {whole_number_or_text(key, MAX_INTEGER_LENGTH): value for key, value in x.items()}
        return x

    def _example(self, item: Item) -> Any:
        """Return a logged example with its logged vector. Embedding it again could give other bits."""
        if not self.has_embedder:
            return self._convert_x(item["x"])
        vector = np.frombuffer(base64.b64decode(item["vector"]), "<f4") if "vector" in item else None
        return internal_api.with_vector(self.model, self._convert_x(item["x"]), vector)

    def add_vectors(self, items: list[Item]) -> None:
        """Embed the items' texts, and put each vector in its item for the log."""
        with self._refusing_bad_input(len(items) > 1):
            vectors = internal_api.vectors_of(self.model, [self._convert_x(item["x"]) for item in items])
        for item, vector in zip(items, vectors, strict=True):
            if vector is not None:
                item["vector"] = base64.b64encode(vector.astype("<f4").tobytes()).decode()

    def embed_ahead(self, X: list[Any]) -> None:
        """Embed examples as one batch, which the embedder remembers. A bad one is reported when it is predicted."""
        with contextlib.suppress(*INPUT_ERRORS):
            internal_api.embedded(self.model, map(self._convert_x, X))

    def _means_none(self, y: Any) -> bool:
        """Whether this is the label of `wltls learn --none`, which must mean here what it does in the model's files."""
        return (label := self.none_label) is not None and not isinstance(y, list) and label_key(y) == label

    def drop_none_label(self, item: Item) -> None:
        """Take that label out of an example before it is logged, so that a later class of that name does not get it."""
        if (y := item.get("y")) is None or self.none_label is None:
            return
        if isinstance(y, dict):
            item["y"] = {tag: is_on for tag, is_on in y.items() if not self._means_none(tag)}
        elif isinstance(y, list):
            item["y"] = [tag for tag in y if not self._means_none(tag)]
        elif self._means_none(y) and not self.has_tags:
            del item["y"]

    def _convert_y(self, y: Any, match: Match) -> Any:
        if not self.has_tags:
            if isinstance(y, list | dict):
                raise Refused("y must be one label, because the model is a classifier; --tags starts a tagger")
            return match(y)
        if not isinstance(y, list | dict):
            raise Refused("y must be a list of tags, because the model is a tagger")
        distinct: dict[Any, Any] = {}  # The new tags 5 and "5" in one list must become one class.
        for tag in map(match, internal_api.parse_tags(y)):
            distinct.setdefault(tag if internal_api.has_class(self.model, tag) else label_text(tag), tag)
        return [tag for tag in distinct.values() if not self._means_none(tag)]

    def _label_or_tags(self, y: Any, match: Match) -> Any:
        """Return None for an example that has no label, or whose label means "none of these"."""
        return None if y is None or self._means_none(y := self._convert_y(y, match)) else y

    def _message(self, error: Exception, is_list: bool = False) -> str:
        """Return the error's message without the user's data: names of columns and features stay quoted."""
        columns = internal_api.column_names(self.model)
        message = str(error.args[0]) if isinstance(error, KeyError) else str(error)
        message = re.sub(r"^row (\d+): ", r"item \1: " if is_list else "", message)

        def redact(value: re.Match[str]) -> str:
            is_name = value["text"] in columns or message.endswith(_WORDS_BEFORE_A_NAME, 0, value.start())
            return value[0] if is_name or value["literal"] else "(the value)"

        return _QUOTED.sub(redact, message)

    @contextlib.contextmanager
    def _refusing_bad_input(self, is_list: bool = False) -> Iterator[None]:
        try:
            yield
        except INPUT_ERRORS as error:
            raise Refused(self._message(error, is_list)) from None

    def predict(self, x: Any, top_k: int, among: list[Any] | None, precision: float | None, explain: bool) -> Item:
        try:
            allowed = None if among is None else set(map(self._matcher.match, among))
            answer = json_answer(self.model, self._convert_x(x), top_k, precision, allowed, explain)
        except INPUT_ERRORS as error:
            raise Refused(self._message(error)) from None
        return answer | self.ignored_columns(x)

    def _match_of(self, version: int) -> Match:
        return self._matcher.match_as_version_1 if version == 1 else self._matcher.match

    def validate(self, kind: str, items: list[Item], version: int = VERSION) -> None:
        """Raise Refused for a change that is plainly invalid, so that it never reaches the log."""
        match = self._match_of(version)
        if kind == "calibrate":
            with self._refusing_bad_input(is_list=True):
                self._calibration(items[0], match).check()
        elif kind == "learn":
            with self._refusing_bad_input(len(items) > 1):
                X = [self._example(item) for item in items]
                y = [self._convert_y(item["y"], match) if "y" in item else 0 for item in items]  # Any label will do.
                internal_api.check_examples(self.model, X, y, [item.get("w", 1.0) for item in items])
        elif kind == "reject":
            for index, item in enumerate(items):
                if "answer" in item and not internal_api.has_class(self.model, match(item["answer"])):
                    raise Refused(f"item {index}: " * (len(items) > 1) + "answer is no class of the model")
            with self._refusing_bad_input(len(items) > 1):
                internal_api.check_inputs(self.model, [self._example(item) for item in items])
        else:
            for name, label in items[0].items():
                if name != "new" and not internal_api.has_class(self.model, match(label)):
                    raise Refused(f"{name} is no class of the model")

    def apply(self, kind: str, items: list[Item], version: int = VERSION) -> list[Item]:
        """Apply a change, and return for each item the fields that its answer gains.

        Replays rely on the outcome depending only on the model's saved state and the arguments.
        """
        match = self._match_of(version)
        if kind in ("learn", "reject"):
            if len(items) > 1:
                self.validate(kind, items, version)
            details: list[Item] = []
            try:
                for item in items:
                    details.append(self._learn_or_reject(item, match))
            except INPUT_ERRORS as error:
                raise (PartlyApplied if details else Refused)(self._message(error)) from None
            return details
        if kind == "calibrate":
            with self._refusing_bad_input(is_list=True):
                self._calibration(items[0], match).apply()
        else:
            with self._refusing_bad_input():
                self._edit_class(kind, items[0], match)
        return [{}]

    def _learn_or_reject(self, item: Item, match: Match) -> Item:
        x, w = self._example(item), item.get("w", 1.0)
        options = {"check_rate": item["check_rate"]} if "check_rate" in item else {}
        if "served" in item:
            options["served"] = {match(label): probability for label, probability in item["served"]}
        if (y := self._label_or_tags(item.get("y"), match)) is None:
            self.model.reject_one(x, match(item["answer"]) if "answer" in item else None, w, **options)
            return {}
        unknown = [label for label in (y if self.has_tags else [y]) if not internal_api.has_class(self.model, label)]
        self.model.learn_one(x, y, w, **options)
        new_classes = [label for label in unknown if internal_api.has_class(self.model, label)]
        return {"new_classes": new_classes} if new_classes else {}

    def check_calibration(self, examples: list[Any], precision: float | None) -> None:
        """Refuse bad labels, and too many or too few examples, before any is embedded.

        `precision` is the server's. It is no part of `apply`, because replicas and later starts may have another.
        """
        if self.has_embedder and len(examples) > MAX_EMBEDDED_CALIBRATION:
            limit = f"{MAX_EMBEDDED_CALIBRATION:,} examples"
            raise Refused(f"with an embedder, calibrate takes at most {limit}, and got {len(examples):,}")
        with self._refusing_bad_input(is_list=True):
            y = self._held_out_labels(examples, self._matcher.match)
        n, unit = (sum(map(len, y)), "true tags") if self.has_tags else (len(y), "rows")
        if n < (needed := internal_api.min_calibration_size(max(precision or 0, self.model.precision or 0))):
            raise Refused(f"calibrate needs at least {needed} {unit}, and got {n}")

    def _held_out_labels(self, examples: list[Item], match: Match) -> list[Any]:
        no_class: Any = [] if self.has_tags else None
        return [no_class if (y := self._label_or_tags(one["y"], match)) is None else y for one in examples]

    def _calibration(self, item: Item, match: Match) -> internal_api.Calibration:
        y = self._held_out_labels(item["examples"], match)
        calibration = internal_api.Calibration(self.model)
        calibration.add([self._example(one) for one in item["examples"]], y)
        return calibration

    def _edit_class(self, kind: str, item: Item, match: Match) -> None:
        labels = {name: match(label) for name, label in item.items()}
        if kind == "remove":
            self.model.remove_class(labels["label"])
        elif kind == "merge":
            self.model.merge_classes(labels["old"], labels["into"])
        else:
            is_respelling = labels["new"] == labels["old"]  # Renaming 7 to "7" must use the label as it was sent.
            self.model.rename_class(labels["old"], item["new"] if is_respelling else labels["new"])
