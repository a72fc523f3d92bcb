"""The first example service kept no log, but a journal of `[example count, text, label]` lines beside its model."""

import json
from pathlib import Path

from ..classifier import WLTLSClassifier
from .replica import Notify


def import_journal(path: Path, notify: Notify) -> None:
    """Learn the journal's corrections that the model's file lacks, save the file, and delete the journal."""
    journal = path.with_name("journal.jsonl")
    if path.name != "model.wltls" or not (path.is_file() and journal.is_file()):
        return
    try:
        rows = list(map(json.loads, journal.read_bytes().split(b"\n")[:-1]))  # A torn last line was never answered.
    except ValueError:
        return  # The file belongs to another program.
    if rows and all(isinstance(row, list) and list(map(type, row)) == [int, str, str] for row in rows):
        from river.feature_extraction import BagOfWords

        model = WLTLSClassifier.load(path)
        for n_examples, text, label in rows:
            if n_examples > model.stats()["examples"]:
                model.learn_one(BagOfWords().transform_one(text), label)
        model.save(path)
        journal.unlink()
        notify(f"Moved the corrections in {journal} into {path}")
