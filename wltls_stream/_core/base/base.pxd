# The core's one allocator, which a test can make fail, and the operations that change a hash table.

from libc.stdint cimport uint64_t

from .hash_table cimport HashTable
from .keys cimport Key


# Each returns NULL or False if there is no memory, and then leaves the block as it was.
cdef void* allocate(size_t size) noexcept nogil
cdef void* allocate_zeroed(size_t size) noexcept nogil
cdef bint resize(void** block, size_t size) noexcept nogil
cdef bint grow(void** block, size_t* capacity, size_t size) noexcept nogil
cdef void release(void* block) noexcept nogil
cdef void return_free_pages() noexcept nogil

cdef uint64_t hash_seed() noexcept nogil

cdef bint table_reserve(HashTable* table, size_t extra, size_t record_size) noexcept nogil
cdef void* table_add(HashTable* table, uint64_t hashed) noexcept nogil
cdef void table_remove(HashTable* table, size_t number) noexcept nogil
cdef void table_free(HashTable* table) noexcept nogil
cdef bint own_key(Key* key) noexcept nogil
cdef void release_key(Key* key) noexcept nogil
