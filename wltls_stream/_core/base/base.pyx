# cython: infer_types=True
"""The core's allocator, the operations that change a hash table, and what this processor can run."""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from .hash_table cimport MAX_RECORDS, PAGE_BYTES, Index, home_slot, record_at, scramble, slot_mask
from .keys cimport is_long, key_bytes, key_length
from .platform cimport cpu_has_avx2, cpu_has_avx512, cpu_likes_avx512, prefetch

import os

include "memory.pxi"
include "hash_table.pxi"

cdef uint64_t process_seed = int.from_bytes(os.urandom(8)) | 1


cdef uint64_t hash_seed() noexcept nogil:
    """Return this process's random odd number. It lays out the hash tables, so no input can be made to collide."""
    return process_seed


def supported_instruction_sets():
    """Name the instruction sets that this processor runs, fastest first."""
    names = ["avx2"] if cpu_has_avx2() else []
    if cpu_has_avx512():
        names.insert(0 if cpu_likes_avx512() else 1, "avx512")
    return [*names, "portable"]
