"""Converts a model to and from flat arrays. `_storage/schema.py` says which arrays there are."""
