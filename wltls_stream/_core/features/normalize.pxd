# Normalized text has lost the differences that people do not mean: letter case, accents and character width.

from libc.stdint cimport uint32_t


cdef enum Role:  # What a character is to the tokeniser. The order is that of `ROLES` in normalize.pxi.
    SPACE
    MARK  # Punctuation and the like, which ends a word.
    SYMBOL  # A character that is a word by itself, such as an emoji.
    LETTER
    DIGIT
    SYLLABLE  # A character of Chinese, Japanese or Korean. Spaces do not mark the words of these scripts.
    UNSPACED  # A letter of Thai, Lao, Burmese or Khmer, which have no spaces between words either.

cdef enum:  # From its lowest bit, a normalized character has its code point, the voicing of a kana, and its role.
    CODE_MASK = 0x1FFFFF
    VOICING_SHIFT = 21
    ROLE_SHIFT = 24

cdef struct NormalizedText:  # One or more strings, each with a space before and after it.
    uint32_t* characters
    size_t capacity  # In bytes.
    Py_ssize_t n
    uint32_t* visible  # Scratch memory for a text without its markup.
    size_t visible_capacity

cdef struct Span:  # A part of a normalized text. A whole string has the spaces before and after it.
    const uint32_t* text
    Py_ssize_t start
    Py_ssize_t end


cdef inline Role role_of(uint32_t character) noexcept nogil:
    return <Role>(character >> ROLE_SHIFT)
