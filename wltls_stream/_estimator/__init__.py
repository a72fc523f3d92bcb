"""The parts of the River estimators."""
