"""A River classifier for streams with hundreds to millions of classes that nobody lists in advance."""

from .classifier import WLTLSClassifier

__all__ = ["WLTLSClassifier"]
