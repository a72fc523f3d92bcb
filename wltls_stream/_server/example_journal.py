"""Import the journal of the old example service, whose lines are `[example count, text, label]`."""

import json
from pathlib import Path
from typing import Any

from .._estimator import internal_api
from ..classifier import WLTLSClassifier
from .model_adapter import load_model
from .replica import Notify
from .sqlite_log import log_folder


def import_journal(path: Path, notify: Notify) -> None:
    """Learn the journal's corrections that the model's file lacks, save the file, and delete the journal."""
    journal = path.with_name("journal.jsonl")
    if path.name != "model.wltls" or not journal.is_file():
        return
    try:
        rows = list(map(json.loads, journal.read_bytes().split(b"\n")[:-1]))  # A torn last line was never answered.
    except ValueError:
        return  # The file belongs to another program.
    if rows and all(isinstance(row, list) and list(map(type, row)) == [int, str, str] for row in rows):
        from river.feature_extraction import BagOfWords

        if (model := _service_model(path, rows)) is None:
            notify(f"Warning: {journal} was not learned, since {path} is another model. Serve it in a folder by itself")
            return
        for n_examples, text, label in rows:
            if n_examples > model.stats()["examples"]:
                model.learn_one(BagOfWords().transform_one(text), label)
        internal_api.deferred_save(model, {})(path)  # `save` would refuse, because this process holds the lock.
        journal.unlink()
        notify(f"Moved the corrections in {journal} into {path}")


def _service_model(path: Path, rows: list[list[Any]]) -> WLTLSClassifier | None:
    """Return the model that the journal continues, or None if the file or its log holds another."""
    if not path.exists():  # The service made this model, and first saved it at a checkpoint.
        return None if log_folder(path).exists() else WLTLSClassifier(idf=True, max_size=512, seed=0)
    model = load_model(path)
    if not isinstance(model, WLTLSClassifier) or model.columns is not None:
        return None
    n_saved = model.stats()["examples"]
    return model if {label for n_examples, _, label in rows if n_examples <= n_saved} <= set(model.classes) else None
