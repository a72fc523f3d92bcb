"""From a string or a record to an example.

Saved models depend on every rule and constant here: a change to the features of any input needs a migration.
"""
