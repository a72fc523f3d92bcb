# A random odd number of the process. It lays out the hash tables, so nobody can write text that piles up in them.

from libc.stdint cimport uint64_t


cdef uint64_t hash_secret() noexcept nogil
