"""Raw input's features and columns by readable names. The model itself knows a feature only by its hash."""

from libc.stdint cimport uint32_t

from ..base.memory cimport release
from ..columns.featuriser cimport Use
from ..columns.folding cimport CODE_MASK, SYLLABLE, UNSPACED, VOICING_SHIFT, Folded, fold
from ..columns.record cimport INNER_STRING, Cell, has_numbers
from ..columns.tally cimport BIN, DAY, GRAM, HOUR, INNER, MONTH, PAIR, PLACE, TRUTH, WEEKDAY, WHOLE, Origin
from ..columns.words cimport Word, next_word
from ..store.columns cimport VECTOR, Column, column_at, names_plain_arrays
from ..store.keys cimport INTEGER, NOTHING, TEXT, key_bytes, key_kind, key_length
from .call cimport Call
from .cells cimport Cells
from .engine cimport Engine
from .lock cimport AT_LENGTH, READING

from .cells import KINDS

cdef tuple WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
cdef tuple VOICINGS = ("", "\u3099", "\u309a")


cdef str text_of(const uint32_t* text, Py_ssize_t start, Py_ssize_t end):
    return "".join([chr(text[i] & CODE_MASK) + VOICINGS[text[i] >> VOICING_SHIFT & 3] for i in range(start, end)])


cdef str name_of(const Origin* origin, const uint32_t* text, str column):
    """`column` is empty for a plain string."""
    cdef int part = <int>origin.low if WEEKDAY <= origin.form <= TRUTH else 0
    if origin.form == PLACE or origin.form == INNER:
        return column
    if origin.form == BIN:
        return f"{column} in [{origin.low:.15g}, {origin.high:.15g})"
    if origin.form == WEEKDAY:
        return f"{column}.weekday={WEEKDAYS[part - 1]}"
    if origin.form == MONTH or origin.form == DAY:
        return f"{column}.{'month' if origin.form == MONTH else 'day'}={part}"
    if origin.form == HOUR:
        return f"{column}.hour={part - 1}"
    if origin.form == TRUTH:
        return f"{column}={'true' if part else 'false'}"
    if origin.form == WHOLE:
        return f"{column}={' '.join(text_of(text, origin.start, origin.end).split())}"
    if origin.form == PAIR:
        words = f"{text_of(text, origin.start, origin.first_end)} {text_of(text, origin.last_start, origin.end)}"
    elif origin.form == GRAM:
        inside = text_of(text, max(origin.start, origin.last_start), min(origin.end, origin.first_end))
        words = f"~{'<' * (origin.start < origin.last_start)}{inside}{'>' * (origin.end > origin.first_end)}"
    else:
        words = text_of(text, origin.start, origin.end)
    return f"{column}:{words}" if column else words


cdef dict named_axes(Call call):
    """A vector's values as standard scores. Those of a new column have no scale yet, and are all 0."""
    cdef const Use* use
    cdef const Cell* cell
    cdef const float* standard
    cdef Py_ssize_t i, j
    cdef dict features = {}
    for i in range(call.work.featuriser.n_uses):
        use = call.work.featuriser.uses + i
        cell = call.work.featuriser.record.cells + use.first
        standard = call.work.sighting.point.standard + use.column.axis if use.column and use.column.length else NULL
        name = "x" if call.work.featuriser.record.is_plain else f"{call.records.cells.name_objects[cell.name]!s:.80}"
        if use.kind == VECTOR:
            for j in range(cell.value.numbers.length):
                features[f"{name}[{j}]"] = standard[j] if standard else 0.0
        elif standard:
            features[f"{name}[0]"] = standard[0]
    return features


def named_features(Engine engine, x):
    cdef Call call = engine.new_call(READING | AT_LENGTH)
    cdef const Origin* origin
    cdef const Cell* cell
    cdef Py_ssize_t i
    cdef dict features = {}
    call.read_raw("", engine.columns)
    cdef Cells cells = call.records.cells
    cells.paths = []
    call.read_raw(x, engine.columns)
    call.work.featuriser.tally.is_naming = True
    with call:
        engine.ensure_measured(call, 1)
        for i in range(call.work.example.n_items):
            origin = call.work.featuriser.tally.origins + i
            cell = cells.cells + origin.cell
            if cell.type >= INNER_STRING:
                column = cells.paths[origin.cell]
            elif has_numbers(cell):
                column = f"{cells.name_objects[cell.name]!s:.80}.{origin.start}"
            else:
                column = "" if isinstance(x, str) else f"{cells.name_objects[cell.name]!s:.80}"
            name = name_of(origin, call.work.featuriser.folded.characters, column)
            while name in features:  # Names that were cut short, or spelled like another.
                name += f"'{i}"
            features[name] = call.work.example.items[i].value
        return features | named_axes(call)


def split_into_words(str text):
    """Return the folded text in parts, of which every second one is a word, or a piece of a run that has no spaces."""
    cdef Cells cells = Cells(None)
    cdef Folded folded = Folded(characters=NULL, capacity=0, n=0)
    cdef Word word
    cdef Py_ssize_t start, step, done = 0
    cdef list parts = []
    cells.start_example()
    if not cells.read_plain(text):
        return [text]
    try:
        if not fold(&folded, &cells.cells[0].value.text):
            raise MemoryError
        word.end = 0
        while next_word(folded.characters, folded.n, &word):
            step = 1 if word.role == SYLLABLE else 3 if word.role == UNSPACED else word.end - word.start
            for start in range(word.start, word.end, step):
                parts.append(text_of(folded.characters, done, start))
                done = min(start + step, word.end)
                parts.append(text_of(folded.characters, start, done))
        return [*parts, text_of(folded.characters, done, folded.n)]
    finally:
        release(folded.characters)


def column_kinds(Engine engine):
    """The kind of each column that is named by a string or an integer. Plain strings have None, and arrays ()."""
    cdef const Column* column
    cdef size_t i
    cdef dict kinds = {}
    with engine.lock.turn(READING):
        for i in range(engine.model.columns.table.n):
            column = column_at(&engine.model.columns, i)
            data = (<const char*>key_bytes(&column.key))[:key_length(&column.key)]
            if key_kind(&column.key) == TEXT:
                kinds[data.decode("utf-8", "surrogatepass")] = KINDS[column.kind]
            elif key_kind(&column.key) == INTEGER:
                kinds[int.from_bytes(data, "little", signed=True)] = KINDS[column.kind]
            elif key_kind(&column.key) == NOTHING:
                kinds[None] = KINDS[column.kind]
            elif names_plain_arrays(&column.key):
                kinds[()] = KINDS[column.kind]
    return kinds
