"""Reads flat arrays that come in pieces."""

from libc.stdint cimport uint8_t


cdef class Unpacker:
    cdef bint has_more(self, Array* array) except -1:
        cdef const uint8_t[::1] piece
        while array.at == array.size:
            self.present[array.number] = next(self.pieces[array.number], None)
            if self.present[array.number] is None:
                return False
            piece = self.present[array.number]
            array.data, array.at, array.size = <char*>&piece[0], 0, piece.shape[0]
        return True

    cdef int read_across(self, Array* array, void* target, size_t size) except -1:
        cdef size_t part
        while size > array.size - array.at:
            part = array.size - array.at
            if part:
                memcpy(target, array.data + array.at, part)
            target, size, array.at = <char*>target + part, size - part, array.size
            if not self.has_more(array):
                raise ValueError(f"{self.layout.names[array.number]} is too short")
        if size:
            memcpy(target, array.data + array.at, size)
        array.at += size
        return 0
