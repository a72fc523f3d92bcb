"""The saved form of a model: its schema, its migrations and its files."""
