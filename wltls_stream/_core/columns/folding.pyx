"""The rules are frozen in characters.txt, because the tables of `unicodedata` differ between Pythons."""

from libc.stdint cimport uint8_t, uint16_t

from ..base.memory cimport grow

from pathlib import Path


cdef enum:
    TABLED = 0x30000  # The planes beyond it need no table.
    LONGEST_FOLD = 8
    MOST_FOLDS = 8192
    SEVERAL = 0x40000000  # An entry with this bit has a number of characters, and their place in `pool`.

cdef tuple ROLES = ("space", "mark", "symbol", "letter", "digit", "syllable", "unspaced")
cdef uint32_t table[TABLED]
cdef uint32_t pool[MOST_FOLDS]
cdef bint is_loaded = False


cdef int load_characters() except -1:
    """Call this before the first `fold`."""
    global is_loaded
    cdef uint32_t code, first, last, entry, used = 0
    if is_loaded:
        return 0
    lines = Path(__file__).with_name("characters.txt").read_text(encoding="ascii").splitlines()
    for line in () if is_loaded else lines:  # Another thread may have run while the file was read.
        if line.startswith("#"):
            continue
        start, end, rule, *targets = line.split()
        first, last = int(start, 16), int(end, 16)
        if rule == "shift":
            entry = int(targets[0], 16)
            for code in range(first, last + 1):
                table[code] = table[entry + code - first]
        elif rule == "to":
            entry = SEVERAL | len(targets) << 16 | used
            for target in targets:
                pool[used] = table[int(target, 16)]
                used += 1
            for code in range(first, last + 1):
                table[code] = entry
        else:
            entry = ROLES.index(rule) << ROLE_SHIFT
            for code in range(first, last + 1):
                table[code] = entry | code
    is_loaded = True
    return 0


cdef inline uint32_t entry_of(uint32_t code) noexcept nogil:
    if code < TABLED:
        return table[code]
    if 0xE0000 <= code < 0xE1000:  # Tags and variation selectors.
        return SEVERAL
    return code | <uint32_t>(SYLLABLE if code < 0x40000 else LETTER) << ROLE_SHIFT


cdef inline bint join(uint32_t* previous, uint32_t character) noexcept nogil:
    """Make one syllable of a kana and its voicing, or of Korean letters, however they were typed."""
    cdef uint32_t before = previous[0] & CODE_MASK, code = character & CODE_MASK
    if code == 0x3099 or code == 0x309A:
        if role_of(previous[0]) == SYLLABLE:
            previous[0] = previous[0] & ~<uint32_t>(3 << VOICING_SHIFT) | (code - 0x3098) << VOICING_SHIFT
        return True
    if 0x1100 <= before < 0x1113 and 0x1161 <= code < 0x1176:
        previous[0] += 0xAC00 + ((before - 0x1100) * 21 + code - 0x1161) * 28 - before
        return True
    if 0xAC00 <= before < 0xD7A4 and (before - 0xAC00) % 28 == 0 and 0x11A8 <= code < 0x11C3:
        previous[0] += code - 0x11A7
        return True
    return False


cdef inline Py_ssize_t append(uint32_t* characters, Py_ssize_t n, uint32_t character) noexcept nogil:
    if role_of(character) == SYLLABLE and join(characters + n - 1, character):
        return n
    characters[n] = character
    return n + 1


cdef bint fold(Folded* folded, const Text* text) noexcept nogil:
    """Append the text with a space before and after it, so that a reader may always look one character on."""
    cdef Py_ssize_t i, n = folded.n
    cdef uint32_t code, entry, j
    if not grow(<void**>&folded.characters, &folded.capacity, 4 * (n + text.length + 2)):
        return False
    folded.characters[n] = 32
    n += 1
    for i in range(text.length):
        if text.width == 1:
            code = (<const uint8_t*>text.data)[i]
        else:
            code = (<const uint16_t*>text.data)[i] if text.width == 2 else (<const uint32_t*>text.data)[i]
        entry = entry_of(code)
        if not entry & SEVERAL:
            n = append(folded.characters, n, entry)
            continue
        if not grow(<void**>&folded.characters, &folded.capacity, 4 * (n + LONGEST_FOLD + text.length - i)):
            return False
        for j in range(entry >> 16 & 0xFF):
            n = append(folded.characters, n, pool[(entry & 0xFFFF) + j])
    folded.characters[n] = 32
    folded.n = n + 1
    return True
