# Text without the differences that people do not mean: letter case, accents and width.

from libc.stdint cimport uint32_t

from .record cimport Text


cdef enum Role:  # Of a character. In the order of `ROLES` in folding.pyx.
    SPACE
    MARK  # Punctuation and the like, which ends a word.
    SYMBOL  # A word by itself, such as an emoji.
    LETTER
    DIGIT
    SYLLABLE  # Of Chinese, Japanese and Korean, whose words no space marks.
    UNSPACED  # A letter of Thai, Lao, Burmese or Khmer, likewise.

cdef enum:  # A folded character is its code, then two bits for the voicing of kana, then its role.
    CODE_MASK = 0x1FFFFF
    VOICING_SHIFT = 21
    ROLE_SHIFT = 24

cdef struct Folded:  # The example's strings, one after another.
    uint32_t* characters
    size_t capacity
    Py_ssize_t n

cdef int load_characters() except -1
cdef bint fold(Folded* folded, const Text* text) noexcept nogil


cdef inline Role role_of(uint32_t character) noexcept nogil:
    return <Role>(character >> ROLE_SHIFT)
