# Reduces HTML to the text that a browser would show. Every scan moves forward, so the time is linear in the length.

cdef enum:
    MAX_NAME_LENGTH = 8  # A name's last letters are packed into an integer, a byte to a letter.
    MAX_NAMES = 512
    MIN_BASE64_LENGTH = 60  # A mail wraps its base64 into lines of 64 to 76 characters.

cdef enum Element:
    UNKNOWN_ELEMENT
    INLINE  # Its tags may stand inside a word.
    BLOCK  # Its tags break the line.
    HIDDEN  # Its content is code.
    UNPAIRED  # It breaks the line, and is a sign of HTML without an end tag.

cdef struct Names:  # They are sorted.
    Py_ssize_t n
    uint64_t names[MAX_NAMES]
    uint32_t values[MAX_NAMES]

cdef struct TagName:
    uint64_t name
    Element element
    bint is_end_tag
    Py_ssize_t end  # It is 0 if no tag starts here.

cdef dict ELEMENTS = {
    INLINE: "a abbr b big cite code del em font i ins mark s small span strike strong sub sup tt u wbr",
    BLOCK: "article aside blockquote body button center dd div dl dt figure footer form h1 h2 h3 h4 h5 h6 head "
    "header hr img label li link main meta nav ol p pre section table tbody td th thead title tr ul",
    HIDDEN: "script style",
    UNPAIRED: "br html",
}
cdef Names elements, entities


cdef void fill_names(Names* table, dict values):
    packed = sorted([(int.from_bytes(name[-MAX_NAME_LENGTH:].encode(), "big"), values[name]) for name in values])
    table.n = len(packed)
    for i in range(table.n):
        table.names[i], table.values[i] = packed[i]


fill_names(&elements, {name: element for element, names in ELEMENTS.items() for name in names.split()})
fill_names(&entities, name2codepoint | {"apos": ord("'")})  # These are HTML 4's, which never change.


cdef uint32_t value_of_name(const Names* table, uint64_t name) noexcept nogil:
    """Return the name's value, or 0 if the table does not have it."""
    cdef Py_ssize_t low = 0, high = table.n
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if table.names[middle] <= name else (low, middle)
    return table.values[low] if table.names[low] == name else 0


cdef inline uint32_t peek(const Text* text, Py_ssize_t at) noexcept nogil:
    return code_at(text, at) if at < text.length else 0


cdef inline bint is_ascii_letter(uint32_t code) noexcept nogil:
    return ord("a") <= code | 32 <= ord("z")


cdef inline bint is_ascii_digit(uint32_t code) noexcept nogil:
    return ord("0") <= code <= ord("9")


cdef Py_ssize_t read_name(const Text* text, Py_ssize_t start, bint ignores_case, uint64_t* name) noexcept nogil:
    """Pack the last of a run of letters and digits into `name`, and return the run's end."""
    cdef Py_ssize_t at = start
    name[0] = 0
    while is_ascii_letter(peek(text, at)) or is_ascii_digit(peek(text, at)):
        name[0] = name[0] << 8 | code_at(text, at) | 32 * ignores_case
        at += 1
    return at


cdef TagName read_tag_name(const Text* text, Py_ssize_t at) noexcept nogil:
    """Read what follows a "<". A colon or a hyphen may go on with a name, as in "<o:p>", which is then unknown."""
    cdef TagName tag = TagName(name=0, element=UNKNOWN_ELEMENT, is_end_tag=peek(text, at + 1) == ord("/"), end=0)
    if not is_ascii_letter(peek(text, at + 1 + tag.is_end_tag)):
        return tag
    cdef Py_ssize_t end = read_name(text, at + 1 + tag.is_end_tag, True, &tag.name)
    cdef uint32_t after = peek(text, end)
    if after <= ord(" ") or after == ord("/") or after == ord(">"):
        tag.element, tag.end = <Element>value_of_name(&elements, tag.name), end
    elif after == ord(":") or after == ord("-"):
        tag.end = end
    return tag


cdef Py_ssize_t skip_spaces(const Text* text, Py_ssize_t at) noexcept nogil:
    while at < text.length and code_at(text, at) <= ord(" "):
        at += 1
    return at


cdef inline bint has_string(const Text* text, Py_ssize_t at, const char* string) noexcept nogil:
    while string[0] and peek(text, at) == <uint32_t>string[0]:
        string, at = string + 1, at + 1
    return string[0] == 0


cdef bint starts_like_html(const Text* text, Py_ssize_t start) noexcept nogil:
    """Return whether a doctype is there, or a known tag with an attribute that cannot hide the rest of the text."""
    cdef TagName tag = read_tag_name(text, start)
    if peek(text, start) != ord("<") or tag.element == UNKNOWN_ELEMENT or tag.element == HIDDEN:
        return has_string(text, start, b"<!DOCTYPE html") or has_string(text, start, b"<!doctype html")
    cdef Py_ssize_t end = read_name(text, skip_spaces(text, tag.end), True, &tag.name)
    return peek(text, end) == ord("=") and peek(text, find_tag_end(text, end)) == ord(">")


cdef bint is_html(const Text* text) noexcept nogil:
    """Return whether a text starts like HTML, or has two known tags, one of which ends an element or needs no end."""
    cdef Py_ssize_t n_tags = 0
    cdef bint is_complete = False
    if starts_like_html(text, skip_spaces(text, 0)):
        return True
    for at in range(text.length):
        if code_at(text, at) == ord("<"):
            tag = read_tag_name(text, at)
            if tag.element != UNKNOWN_ELEMENT:
                n_tags += 1
                is_complete |= tag.is_end_tag or tag.element == UNPAIRED
                if is_complete and n_tags > 1:
                    return True
    return False


cdef Py_ssize_t find_tag_end(const Text* text, Py_ssize_t start) noexcept nogil:
    """Return where the first "<" or ">" outside an attribute's quotes is, or else the text's length."""
    cdef uint32_t quote = 0, previous = 0
    for at in range(start, text.length):
        code = code_at(text, at)
        if quote:
            quote = 0 if code == quote else quote
        elif code == ord("<") or code == ord(">"):
            return at
        elif previous == ord("=") and (code == ord('"') or code == ord("'")):
            quote = code
        previous = code if code > ord(" ") else previous
    return text.length


cdef Py_ssize_t find_end_tag(const Text* text, Py_ssize_t start, uint64_t name) noexcept nogil:
    for at in range(start, text.length):
        if code_at(text, at) == ord("<") and peek(text, at + 1) == ord("/") and read_tag_name(text, at).name == name:
            return at
    return text.length


cdef Py_ssize_t skip_markup(const Text* text, Py_ssize_t start, Py_ssize_t* text_end, bint* breaks_line) noexcept nogil:
    """Return the end of the tag or comment at a "<". If there is none, all before `text_end` is text, and return 0."""
    cdef Py_ssize_t end = start + 4
    cdef TagName tag = read_tag_name(text, start)
    cdef uint32_t second = peek(text, start + 1)
    breaks_line[0] = tag.end and tag.element != INLINE
    if has_string(text, start, b"<![CDATA["):  # A feed puts its text or its HTML inside one.
        return start + 9
    if has_string(text, start, b"<!--"):
        while end < text.length and not has_string(text, end - 2, b"-->"):
            end += 1
        return end + 1
    if not (tag.end or second == ord("!") or second == ord("?")):
        return 0
    end = find_tag_end(text, start + 1)
    if peek(text, end) == ord("<"):  # The "<" was a sign, as in "a<b and".
        text_end[0] = end
        return 0
    if tag.element == HIDDEN and not tag.is_end_tag and peek(text, end - 1) != ord("/"):
        end = find_end_tag(text, end, tag.name)
        if end == text.length and peek(text, skip_spaces(text, 0)) != ord("<"):  # A sentence only names the tag.
            text_end[0] = end
            return 0
        return end
    return end + 1


cdef Py_ssize_t skip_base64(const Text* text, Py_ssize_t start, Py_ssize_t* text_end) noexcept nogil:
    """Return the end of a long run of base64. If there is none, all before `text_end` is text, and return 0."""
    cdef Py_ssize_t end = start
    cdef uint32_t code = peek(text, end)
    while is_ascii_letter(code) or is_ascii_digit(code) or code == ord("+") or code == ord("/") or code == ord("="):
        end += 1
        code = peek(text, end)
    text_end[0] = end
    return end if end - start >= MIN_BASE64_LENGTH else 0


cdef Py_ssize_t read_entity(const Text* text, Py_ssize_t start, uint32_t* code) noexcept nogil:
    """If an entity starts at that "&", write its character. Return the end of what `code` now stands for."""
    cdef bint is_number = peek(text, start + 1) == ord("#")
    cdef bint is_hex = is_number and peek(text, start + 2) | 32 == ord("x")
    cdef uint32_t digit, base = 16 if is_hex else 10
    cdef uint64_t name, value = 0
    cdef Py_ssize_t first = start + 1 + is_number + is_hex, end = read_name(text, first, False, &name)
    if not 0 < end - first <= MAX_NAME_LENGTH or peek(text, end) != ord(";"):
        return start + 1
    for at in range(first, end if is_number else first):
        digit = code_at(text, at) | 32
        digit = digit - ord("0") if is_ascii_digit(digit) else digit - ord("a") + 10
        if digit >= base:
            return start + 1
        value = value * base + digit
    value = value if is_number else value_of_name(&entities, name)
    if not 0 < value <= 0x10FFFF:
        return start + 1
    code[0] = value
    return end + 1


cdef inline bint may_have_markup(const Text* text) noexcept nogil:
    cdef size_t size = <size_t>text.length * text.width
    return size and (memchr(text.data, ord("<"), size) != NULL or memchr(text.data, ord("&"), size) != NULL)


cdef bint normalize_visible(NormalizedText* normalized, const Text* text) noexcept nogil:
    """Normalize a text with its entities decoded. If it is HTML, leave out its tags, comments, code and base64."""
    if not may_have_markup(text):
        return normalize(normalized, text)
    if not grow(<void**>&normalized.visible, &normalized.visible_capacity, text.length * sizeof(uint32_t)):
        return False
    cdef Text visible = Text(data=normalized.visible, length=0, width=4)
    cdef Py_ssize_t end, at = 0, text_end = 0 if is_html(text) else text.length
    cdef uint32_t code
    cdef bint breaks_line
    while at < text.length:
        code, end, breaks_line = code_at(text, at), 0, True
        if at >= text_end and code == ord("<"):
            end = skip_markup(text, at, &text_end, &breaks_line)
        elif at >= text_end and code == ord("]"):
            end = at + 3 if has_string(text, at, b"]]>") else 0
        elif at >= text_end:
            end = skip_base64(text, at, &text_end)
        if end:
            normalized.visible[visible.length], at = ord("\n"), end
            visible.length += breaks_line
        else:
            at = read_entity(text, at, &code) if code == ord("&") else at + 1
            normalized.visible[visible.length] = code
            visible.length += 1
    return normalize(normalized, &visible)
