"""Vectors: their scale, each class's prototype and exemplars, and the search among the classes."""
