# The joint features of an example and a class, and what computing them needs. docs/how-it-works.md has the formulas.

from libc.stdint cimport int32_t, uint16_t

from .search cimport Candidates
from ..store.sums cimport Term


cdef enum:  # Their order is part of the file format.
    MARGIN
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

cdef enum:
    MOST_NOMINEES = 16
    RARE_TERM = 32  # A term of up to this many classes nominates them for the shortlist.
    BALLOT = 4096

cdef struct Terms:  # An example as the reranker sees it.
    Term** terms  # NULL where no class has the term.
    float* sizes  # The magnitudes of the scaled values.
    float* kept  # What forgetting has left of each term's stored numbers.
    Py_ssize_t n
    uint16_t* holders  # For each term and each vector of the shortlist, a bit for each class that has the term.

cdef struct Ballot:
    int32_t* classes  # A hash table of class numbers plus one. Between examples it is empty.
    float* votes
    int32_t* used
    Candidates nominees
    Candidates spare


cdef inline double first_weight(int feature) noexcept nogil:
    """Where the shared weights start, and what a burst of one label pulls them back to."""
    cdef double[13] weights = [1, 0.1, 8, -6, 0, 10, 10, 0.8, -2, 1.6, 7, 0.3, 0.1]
    return weights[feature]
