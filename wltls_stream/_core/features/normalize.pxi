# Normalizes text by a table. Its rules are frozen in characters.txt, because `unicodedata` differs between Pythons.

cdef enum:
    TABLE_SIZE = 0x30000  # Higher code points follow a few simple rules.
    MAX_REPLACEMENT_LENGTH = 8
    MAX_REPLACEMENT_CHARACTERS = 8192  # Of all replacements together.

cdef enum:  # An entry of the table is a normalized character, or has this flag and a slice of `replacements`.
    IS_REPLACED = 0x40000000
    LENGTH_SHIFT = 16
    LENGTH_MASK = 0xFF
    START_MASK = 0xFFFF

cdef enum:  # These follow the Unicode Standard. Its section 3.12 composes Korean syllables from letters.
    VOICED_MARK = 0x3099
    SEMI_VOICED_MARK = 0x309A
    FIRST_LEAD = 0x1100
    FIRST_VOWEL = 0x1161
    FIRST_TAIL = 0x11A8
    FIRST_HANGUL = 0xAC00
    N_LEADS = 19
    N_VOWELS = 21
    N_TAILS = 28  # It counts the absent tail too.

cdef tuple ROLES = ("space", "mark", "symbol", "letter", "digit", "syllable", "unspaced")
cdef uint32_t character_table[TABLE_SIZE]
cdef uint32_t replacements[MAX_REPLACEMENT_CHARACTERS]
cdef bint is_loaded = False


cdef int load_characters() except -1:
    """Fill the table from characters.txt, if that has not been done. Call this before `normalize`."""
    global is_loaded
    cdef uint32_t code, first, last, entry, used = 0
    if is_loaded:
        return 0
    lines = Path(__file__).with_name("characters.txt").read_text(encoding="ascii").splitlines()
    if is_loaded:  # Another thread may have filled the table while the file was being read.
        return 0
    for line in lines:
        if line.startswith("#"):
            continue
        start, end, rule, *targets = line.split()
        first, last = int(start, 16), int(end, 16)
        if rule == "shift":
            entry = int(targets[0], 16)
            for code in range(first, last + 1):
                character_table[code] = character_table[entry + code - first]
        elif rule == "to":
            entry = IS_REPLACED | len(targets) << LENGTH_SHIFT | used
            for target in targets:
                replacements[used] = character_table[int(target, 16)]
                used += 1
            for code in range(first, last + 1):
                character_table[code] = entry
        else:
            entry = ROLES.index(rule) << ROLE_SHIFT
            for code in range(first, last + 1):
                character_table[code] = entry | code
    is_loaded = True
    return 0


cdef inline uint32_t table_entry(uint32_t code) noexcept nogil:
    if code < TABLE_SIZE:
        return character_table[code]
    if 0xE0000 <= code < 0xE1000:  # Tags and variation selectors are replaced with nothing.
        return IS_REPLACED
    return code | <uint32_t>(SYLLABLE if code < 0x40000 else LETTER) << ROLE_SHIFT  # Plane 3 has Chinese characters.


cdef inline bint compose(uint32_t* previous, uint32_t character) noexcept nogil:
    """Merge a kana's voicing mark or a Korean letter into the previous character, and return whether it was used up."""
    cdef uint32_t before = previous[0] & CODE_MASK, code = character & CODE_MASK
    if code == VOICED_MARK or code == SEMI_VOICED_MARK:
        if role_of(previous[0]) == SYLLABLE:
            previous[0] = previous[0] & ~<uint32_t>(3 << VOICING_SHIFT) | (code - VOICED_MARK + 1) << VOICING_SHIFT
        return True
    if FIRST_LEAD <= before < FIRST_LEAD + N_LEADS and FIRST_VOWEL <= code < FIRST_VOWEL + N_VOWELS:
        previous[0] += FIRST_HANGUL + ((before - FIRST_LEAD) * N_VOWELS + code - FIRST_VOWEL) * N_TAILS - before
        return True
    if FIRST_HANGUL <= before < FIRST_HANGUL + N_LEADS * N_VOWELS * N_TAILS and (before - FIRST_HANGUL) % N_TAILS == 0:
        if FIRST_TAIL <= code < FIRST_TAIL + N_TAILS - 1:
            previous[0] += code - FIRST_TAIL + 1
            return True
    return False


cdef inline Py_ssize_t append_character(uint32_t* characters, Py_ssize_t n, uint32_t character) noexcept nogil:
    """Append to a text of n characters, and return its new length."""
    if role_of(character) == SYLLABLE and compose(characters + n - 1, character):
        return n
    characters[n] = character
    return n + 1


cdef inline bint reserve_characters(NormalizedText* normalized, size_t n) noexcept nogil:
    return grow(<void**>&normalized.characters, &normalized.capacity, n * sizeof(uint32_t))


cdef inline uint32_t code_at(const Text* text, Py_ssize_t i) noexcept nogil:
    if text.width == 1:
        return (<const uint8_t*>text.data)[i]
    return (<const uint16_t*>text.data)[i] if text.width == 2 else (<const uint32_t*>text.data)[i]


cdef bint normalize(NormalizedText* normalized, const Text* text) noexcept nogil:
    """Append the normalized text between two spaces, so that a reader may always look one character to either side."""
    cdef Py_ssize_t i, n = normalized.n
    if not reserve_characters(normalized, n + text.length + 2):
        return False
    normalized.characters[n] = ord(" ")
    n += 1
    for i in range(text.length):
        entry = table_entry(code_at(text, i))
        if not entry & IS_REPLACED:
            n = append_character(normalized.characters, n, entry)
            continue
        if not reserve_characters(normalized, n + MAX_REPLACEMENT_LENGTH + text.length - i):
            return False
        for j in range(entry >> LENGTH_SHIFT & LENGTH_MASK):
            n = append_character(normalized.characters, n, replacements[(entry & START_MASK) + j])
    normalized.characters[n] = ord(" ")
    normalized.n = n + 1
    return True
