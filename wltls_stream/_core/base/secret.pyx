import os

cdef uint64_t secret = int.from_bytes(os.urandom(8)) | 1


cdef uint64_t hash_secret() noexcept nogil:
    return secret
