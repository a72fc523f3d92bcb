from libc.float cimport DBL_MAX
from libc.math cimport copysign, fabs, sqrt
from libc.stdint cimport uint8_t, uint64_t

from ..base.maths cimport log_one_plus, mix
from ..base.memory cimport release
from ..store.columns cimport AUTO, BOOLEAN, CATEGORY, DATE, MAIN_TEXT, NESTED, NUMBER, TEXT_COLUMN, VECTOR
from ..store.example cimport example_seal
from ..store.features cimport Feature
from ..store.keys cimport key_hash
from ..store.table cimport table_find
from .folding cimport fold
from .numbers cimport count_number
from .record cimport A_STRING, INNER_NUMBER, Cell, Date, Name, has_date, has_numbers, number_at
from .tally cimport INCIDENTAL, INNER, TRUTH, WEEKDAY, WHOLE, WORD, close_column, count, feature_key, open_column
from .texts cimport EVERYTHING, WORDS_ALONE, WORDS_WITHOUT_DIGITS, Span, count_text, has_serial, is_code
from .uses cimport find_uses
from .words cimport Word, hash_of, hash_of_whole, is_serial, next_word

# A category has the mass 1, and a text the root of its number of words, so that a long one does not drown the rest.
cdef double WHOLE_SHARE = 0.2  # Of the mass of a short text's other features.
cdef double NUMBER_SCALE = 0.5
cdef double DATE_SCALE = 0.25
cdef Py_ssize_t SHORT_VALUE = 8  # Words.
cdef Py_ssize_t MANY_COLUMNS = 32

cdef struct Context:
    const Table* features
    Kind string_kind


cdef inline Span folded_span(Featuriser* work, const Cell* cell) noexcept nogil:
    """Unless the features are to be named, a string takes the place of the one before."""
    cdef Py_ssize_t start = work.folded.n if work.tally.is_naming else 0
    work.folded.n = start
    work.tally.has_failed |= not fold(&work.folded, &cell.value.text)
    return Span(text=work.folded.characters, start=start, end=work.folded.n)


cdef inline bint has_returned(
    const Featuriser* work, const Context* context, int form, uint64_t hashed, double* fewest
) noexcept nogil:
    """Whether the model has the feature. If so, `fewest` falls to its number of examples."""
    cdef Key key = feature_key(&work.tally, form, hashed)
    cdef const Feature* known = NULL
    if context.features.n:
        known = <Feature*>table_find(context.features, &key, key_hash(&key))
    if known:
        fewest[0] = min(fewest[0], known.examples) if fewest[0] else known.examples
    return known != NULL


cdef bint admits_code(Featuriser* work, const Context* context, Use* use, uint64_t whole) noexcept nogil:
    """A column pays for each new code, and earns when one comes again. So ids that never do soon stop counting."""
    if has_returned(work, context, WHOLE, whole, &use.returned):
        return True
    use.new_codes += use.credit >= 1
    return use.credit >= 1


cdef inline bint may_hold_ids(const Featuriser* work, const Cell* cell) noexcept nogil:
    """A column that was given a kind, or that is all there is, is meant to be learned."""
    return work.n_uses > 1 and work.record.names[cell.name].declared == AUTO


cdef inline void count_whole(Tally* tally, Span span, int form, uint64_t whole, double mass) noexcept nogil:
    tally.origin.start, tally.origin.end = span.start, span.end
    count(tally, form, whole, mass)


cdef double count_code(Featuriser* work, const Context* context, Use* use, Span span) noexcept nogil:
    """These functions return the mass that the column is to have."""
    cdef Tally* tally = &work.tally
    cdef uint64_t hashed, whole = hash_of_whole(span.text, span.start, span.end)
    cdef bint is_admitted = admits_code(work, context, use, whole)
    cdef Py_ssize_t n_words = 0, n_numbered = 0
    cdef Word word
    cdef int form
    if use.kind != CATEGORY:
        n_words = count_text(tally, span, WORDS_WITHOUT_DIGITS)
    word.end = span.start
    while use.kind != CATEGORY and next_word(span.text, span.end, &word):
        hashed, form = hash_of(span.text, word.start, word.end), WORD + INCIDENTAL * is_serial(&word)
        if word.n_digits and (has_returned(work, context, form, hashed, &use.word_returned) or is_admitted):
            tally.origin.start, tally.origin.end = word.start, word.end
            count(tally, form, hashed, 1)
            n_numbered += 1
    if is_admitted:
        count_whole(tally, span, WHOLE, whole, WHOLE_SHARE * tally.mass or 1)
    return sqrt(max(n_words + n_numbered, 1)) if is_admitted or n_numbered else min(tally.mass, 0.25)


cdef double count_string(Featuriser* work, const Context* context, Use* use, const Cell* cell) noexcept nogil:
    cdef Tally* tally = &work.tally
    cdef Span span = folded_span(work, cell)
    cdef Py_ssize_t n_words = 0
    cdef int form
    if may_hold_ids(work, cell) and is_code(span):
        return count_code(work, context, use, span)
    if use.kind != CATEGORY:
        n_words = count_text(tally, span, EVERYTHING if use.kind == TEXT_COLUMN else WORDS_ALONE)
    if use.kind == CATEGORY or use.kind == TEXT_COLUMN and not work.record.is_plain and n_words <= SHORT_VALUE:
        form = WHOLE + INCIDENTAL * (use.kind != CATEGORY and has_serial(span))
        count_whole(tally, span, form, hash_of_whole(span.text, span.start, span.end), WHOLE_SHARE * tally.mass or 1)
    return tally.mass if work.record.is_plain else sqrt(max(n_words, 1))


cdef double count_date(Tally* tally, Date date) noexcept nogil:
    cdef uint8_t[4] parts = [date.weekday, date.month, date.day, date.hour]
    cdef int i
    for i in range(4):
        if parts[i]:
            tally.origin.low = parts[i]
            count(tally, WEEKDAY + i + INCIDENTAL, parts[i], 1)
    return DATE_SCALE * tally.mass


cdef inline void count_inner(Tally* tally, uint64_t path, double number) noexcept nogil:
    cdef double size = log_one_plus(min(fabs(number), DBL_MAX)) if number == number else 0
    if size > 1e-12:
        count(tally, INNER, path, copysign(size * size, number))


cdef double count_nested(Featuriser* work, const Context* context, Use* use) noexcept nogil:
    cdef Tally* tally = &work.tally
    cdef const Cell* cell
    cdef Py_ssize_t i, place
    cdef Span span
    cdef uint64_t whole
    for i in range(use.first, use.end):
        cell, tally.origin.cell = work.record.cells + i, i
        if has_numbers(cell):
            for place in range(cell.value.numbers.length):
                tally.origin.start = place
                count_inner(tally, mix(place + 1), number_at(&cell.value.numbers, place))
            continue
        if cell.type == INNER_NUMBER:
            count_inner(tally, cell.path, cell.value.number)
            continue
        span = folded_span(work, cell)
        whole = hash_of_whole(span.text, span.start, span.end) ^ cell.path
        if not (may_hold_ids(work, cell) and is_code(span)) or admits_code(work, context, use, whole):
            count_whole(tally, span, WHOLE, whole, 1)
    return min(tally.mass, sqrt(tally.mass))


cdef double count_column(Featuriser* work, const Context* context, Use* use) noexcept nogil:
    cdef Tally* tally = &work.tally
    cdef const Cell* cell = work.record.cells + use.first
    cdef const Name* name = work.record.names + cell.name
    cdef uint64_t seed = 0 if use.standing == MAIN_TEXT or work.record.is_plain else mix(name.hash)
    open_column(tally, seed, cell.value.text.length if cell.type == A_STRING else use.end - use.first)
    tally.origin.cell = use.first
    if use.kind == NUMBER:
        count_number(tally, use.column, cell.value.number, work.n_uses > MANY_COLUMNS)
        return NUMBER_SCALE * tally.mass
    if use.kind == BOOLEAN:
        tally.origin.low = cell.value.number
        count(tally, TRUTH, cell.value.number != 0, 1)
        return 1
    if use.kind == NESTED:
        return count_nested(work, context, use)
    if use.kind == DATE or has_date(cell) and name.declared == AUTO and context.string_kind == AUTO:
        return count_date(tally, cell.date)
    return count_string(work, context, use, cell)


cdef Outcome featurise(
    Featuriser* work, const Columns* columns, const Table* features, Kind string_kind, bint trusts_space,
    Example* example,
) noexcept nogil:
    """Make a sealed example of `work.record`. Many numbers have no features, if the space is trusted with them."""
    cdef Context context = Context(features=features, string_kind=string_kind)
    cdef Outcome outcome = find_uses(work, columns, string_kind)
    cdef Use* use
    cdef Py_ssize_t i
    if outcome != FEATURISED:
        return outcome
    trusts_space = trusts_space and work.n_placed > MANY_COLUMNS
    work.tally.example, work.tally.has_failed = example, False
    example.n_items = work.folded.n = 0
    for i in range(work.n_uses):
        use = work.uses + i
        if not (use.kind == VECTOR or trusts_space and use.column and use.column.length):
            close_column(&work.tally, count_column(work, &context, use))
    if work.tally.has_failed:
        return OUT_OF_MEMORY
    example_seal(example, NULL)
    return FEATURISED


cdef void featuriser_free(Featuriser* work) noexcept nogil:
    release(work.uses)
    release(work.folded.characters)
    release(work.tally.slots)
    release(work.tally.origins)
