# The votes of an example's rare terms for the classes that have had them. The kernel is nominees.pxi.

from libc.stdint cimport int32_t

from .selection cimport Candidates, Sorter


cdef enum:
    MOST_NOMINEES = 16
    RARE_TERM = 32
    RARE_AMONG_TAGS = 128
    BALLOT = 4096

cdef struct Ballot:
    unsigned rare  # A term of up to this many classes nominates them for the shortlist.
    int32_t* classes  # A hash table of class numbers plus one. Between examples it is empty.
    float* votes
    int32_t* used
    Candidates nominees  # Their ranks are their class numbers.
    Sorter sorter
