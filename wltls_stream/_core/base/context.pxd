# The little that all parts of a model share. A part gets its own struct and this one, and never the whole model.

from libc.stdint cimport uint64_t

from .classes cimport Classes
from .decay cimport Clock


cdef struct Context:
    # These are settings.
    bint is_multilabel  # The model is a tagger: an example has any number of labels, and not exactly one.
    bint has_reranker  # Without it there is no inverted index and there are no exemplars.
    double forgetting  # The time that an example of weight 1 passes.

    Classes classes
    Clock clock
    uint64_t random_state

    uint64_t n_examples
    uint64_t n_scored  # The examples behind the recent figures. A model from an old file has had others before them.
    double effective_examples  # The examples, less the duplicates and what was forgotten.
