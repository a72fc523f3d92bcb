# The joint features of an example and a class, and what computing them needs. docs/how-it-works.md has the formulas.

from libc.stdint cimport uint16_t

from ..store.sums cimport Posting, Term


cdef enum:  # Their order is part of the file format.
    PATH_SCORE  # The mean margin along the path. Without the reranker it is minus the path's cost, and the only one.
    LOG_EXAMPLES
    INVERSE_EXAMPLES
    TIGHTNESS
    ROOT_COSINE
    COSINE  # From here on they are sums over the terms.
    HELLINGER
    LOG_SHARE
    ROOT_SHARE
    REPEATED_SHARE
    REPEATED_MATCH
    BONUS
    CORRECTION
    N_JOINT

cdef struct Terms:  # An example as the reranker sees it.
    Term** terms  # NULL where no class has the term.
    float* sizes  # The magnitudes of the scaled values.
    float* kept  # What forgetting has left of each term's stored numbers.
    Py_ssize_t n
    Posting** learned  # After `add_to_sums`, the class's posting in each term.
    uint16_t* holders  # For each term and each vector of the shortlist, a bit for each class that has the term.


cdef inline bint holds(const Terms* example, Py_ssize_t i, Py_ssize_t vectors, Py_ssize_t place) noexcept nogil:
    """Whether the class at that place of a shortlist of so many vectors has the term."""
    return example.holders[i * vectors + (place >> 4)] >> (place & 15) & 1


cdef inline double first_weight(int feature) noexcept nogil:
    """Where the shared weights start."""
    cdef double[13] weights = [1, 0.1, 8, -6, 0, 10, 10, 0.8, -2, 1.6, 7, 0.3, 0.1]
    return weights[feature]
