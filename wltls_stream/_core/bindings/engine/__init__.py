"""The model as a Python object, and the calls that the estimators make on it."""
