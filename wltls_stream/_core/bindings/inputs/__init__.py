"""Checks Python values, and converts them to examples, batches and class ids."""
