"""A River classifier and tagger for streams with hundreds to millions of labels that nobody lists in advance."""

from .classifier import WLTLSClassifier
from .tagger import WLTLSTagger

__all__ = ["WLTLSClassifier", "WLTLSTagger"]
