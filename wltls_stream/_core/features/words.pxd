# Finds and hashes the words of normalized text.

from libc.stdint cimport uint32_t, uint64_t

from ..base.keys cimport MIN_ID_DIGITS
from .normalize cimport CODE_MASK, DIGIT, LETTER, MARK, SPACE, SYMBOL, Role, role_of


cdef struct Word:  # In a script that has no spaces, this is a whole run of its characters.
    Py_ssize_t start
    Py_ssize_t end
    Py_ssize_t n_digits
    Role role  # It is LETTER for any mixture of letters and digits.


cdef inline bint is_alphanumeric(uint32_t character) noexcept nogil:
    return LETTER <= role_of(character) <= DIGIT


cdef inline bint is_id_like_word(const Word* word) noexcept nogil:
    return word.n_digits >= MIN_ID_DIGITS


cdef inline bint next_word(const uint32_t* text, Py_ssize_t end, Word* word) noexcept nogil:
    """Find the first word after `word.end`, and return whether there is one. The text must end in a space."""
    cdef Py_ssize_t at = word.end, signs_end
    while at < end and role_of(text[at]) <= MARK:
        at += 1
    if at == end:
        return False
    word.start, word.n_digits, word.role = at, 0, LETTER if is_alphanumeric(text[at]) else role_of(text[at])
    if word.role == SYMBOL:
        at += 1
    elif word.role != LETTER:
        while role_of(text[at]) == word.role:
            at += 1
    else:
        while is_alphanumeric(text[at]):
            word.n_digits += role_of(text[at]) == DIGIT
            at += 1
        signs_end = at
        while text[signs_end] & CODE_MASK == ord("+") or text[signs_end] & CODE_MASK == ord("#"):
            signs_end += 1
        if not is_alphanumeric(text[signs_end]):  # The signs are part of the word in "C++" and "C#", but not in "a+b".
            at = signs_end
    word.end = at
    return True


cdef inline bint next_marks(const uint32_t* text, Py_ssize_t end, Word* marks) noexcept nogil:
    """Find the first run of marks after `marks.end`, such as "?" or ":)", and return whether there is one.

    Marks that join two words say little, and so does a lone full stop or comma. Both are passed over.
    """
    while marks.end < end:
        marks.start = marks.end
        while role_of(text[marks.end]) == MARK:
            marks.end += 1
        if marks.end == marks.start:
            marks.end += 1
        elif role_of(text[marks.start - 1]) == SPACE or role_of(text[marks.end]) == SPACE:
            if marks.end > marks.start + 1 or text[marks.start] & CODE_MASK not in (ord("."), ord(",")):
                return True
    return False


cdef inline uint64_t extend_hash(uint64_t hashed, uint64_t more) noexcept nogil:
    hashed = (hashed + more) * 0x9FB21C651E98DF25ULL
    return hashed ^ hashed >> 29


cdef inline uint64_t hash_word(const uint32_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef uint64_t hashed = 0
    cdef Py_ssize_t at
    for at in range(start, end):
        hashed = extend_hash(hashed, text[at])
    return hashed


cdef inline uint64_t hash_whole_value(const uint32_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Hash a string, ignoring spaces at its ends and taking several spaces as one. A blank string has the hash 0."""
    cdef uint64_t hashed = 0
    cdef Py_ssize_t at
    for at in range(start, end):
        if role_of(text[at]) != SPACE:
            hashed = extend_hash(hashed, text[at] | <uint64_t>(role_of(text[at - 1]) == SPACE) << 32)
    return hashed
