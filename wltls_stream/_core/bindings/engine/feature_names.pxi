# Readable names for the features and columns of raw input. The model itself knows such a feature only by its hash.

cdef tuple WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
cdef tuple VOICING_MARKS = ("", "\u3099", "\u309a")  # The combining marks of Japanese kana.


cdef str substring(const uint32_t* text, Py_ssize_t start, Py_ssize_t end):
    """Convert a part of normalized text back to a string."""
    return "".join([chr(text[i] & CODE_MASK) + VOICING_MARKS[text[i] >> VOICING_SHIFT & 3] for i in range(start, end)])


cdef str feature_name(const Origin* origin, const uint32_t* text, str column):
    """Name a feature by where it came from. `column` is empty for a string that is the whole example."""
    if origin.type == accumulator.DISTANCE or origin.type == accumulator.NESTED_NUMBER:
        return column
    if origin.type == accumulator.BIN or origin.type == accumulator.CROSS:
        return f"{column} in [{origin.low:.15g}, {origin.high:.15g})"
    if origin.type == accumulator.WEEKDAY:
        return f"{column}.weekday={WEEKDAYS[<int>origin.low - 1]}"
    if origin.type == accumulator.MONTH or origin.type == accumulator.DAY:
        return f"{column}.{'month' if origin.type == accumulator.MONTH else 'day'}={<int>origin.low}"
    if origin.type == accumulator.HOUR:
        return f"{column}.hour={<int>origin.low - 1}"
    if origin.type == accumulator.BOOLEAN_VALUE:
        return f"{column}={'true' if <int>origin.low else 'false'}"
    if origin.type == accumulator.WHOLE_VALUE:
        return f"{column}={' '.join(substring(text, origin.start, origin.end).split())}"
    if origin.type == accumulator.PAIR:
        words = f"{substring(text, origin.start, origin.first_end)} {substring(text, origin.last_start, origin.end)}"
    elif origin.type == accumulator.NGRAM:  # The signs < and > mark an n-gram at the start or the end of its word.
        inside = substring(text, max(origin.start, origin.last_start), min(origin.end, origin.first_end))
        words = f"~{'<' * (origin.start < origin.last_start)}{inside}{'>' * (origin.end > origin.first_end)}"
    else:
        words = substring(text, origin.start, origin.end)
    return f"{column}:{words}" if column else words


cdef inline str column_name(RecordParser parser, const Cell* cell):
    return f"{parser.name_objects[cell.name]!s:.80}"


cdef dict named_axes(Call call):
    """Return the example's standardised values on the dense axes. A new vector column has no scale yet, and gets 0."""
    cdef const float* z
    cdef Py_ssize_t i, j
    cdef dict features = {}
    for i in range(call.work.featuriser.n_bindings):
        binding = call.work.featuriser.bindings + i
        cell = call.work.featuriser.record.cells + binding.first_cell
        has_axes = binding.column != NULL and binding.column.n_axes > 0
        z = call.work.dense.direction.z + binding.column.first_axis if has_axes else NULL
        is_whole_input = call.work.featuriser.record.is_plain and call.work.featuriser.record.n == 1
        name = "x" if is_whole_input else column_name(call.records.parser, cell)
        if binding.kind == VECTOR:
            for j in range(cell.value.numbers.length):
                features[f"{name}[{j}]"] = z[j] if z else 0.0
        elif z:
            features[f"{name}[0]"] = z[0]
    return features


def named_features(Engine engine, x):
    """Return the features that the model makes of a raw example, as a dict from readable names to values."""
    cdef Call call = engine.new_call(READING | RELEASES_GIL)
    cdef dict features = {}
    cdef Py_ssize_t i
    call.records = RecordBatch(engine.columns)
    cdef RecordParser parser = call.records.parser
    parser.cell_paths = []
    call.read_record(x, engine.columns)
    call.work.featuriser.accumulator.keeps_origins = True
    with call:
        engine.ensure_forward(call, 1)
        order = sorted([(call.work.featuriser.accumulator.origins[i].cell, i) for i in range(call.work.example.n)])
        for _, i in order:
            origin = call.work.featuriser.accumulator.origins + i
            cell = parser.cells + origin.cell
            if cell.type >= INNER_STRING:
                column = parser.cell_paths[origin.cell]
            elif has_numbers(cell):
                column = f"{column_name(parser, cell)}.{origin.start}"
            else:
                column = "" if call.work.featuriser.record.is_plain else column_name(parser, cell)
            name = feature_name(origin, call.work.featuriser.normalized.characters, column)
            if origin.type == accumulator.CROSS:
                name += f" with {column_name(parser, parser.cells + origin.start)}"
            while name in features:  # Two features can get one name, for example when long names are cut short.
                name += f"'{i}"
            features[name] = call.work.example.entries[i].value
        return features | named_axes(call)


def split_into_words(Engine engine, str text):
    """Split a text, as the model reads it, into separators and words in turn. Marks that are features count as words.

    A script with no spaces is cut into short pieces.
    """
    cdef bint has_first_rules = engine.model.method.text_rules == FIRST_TEXT_RULES
    cdef RecordParser parser = RecordParser(None)
    cdef NormalizedText normalized = NormalizedText(characters=NULL, capacity=0, n=0, visible=NULL, visible_capacity=0)
    cdef Word word, marks
    cdef Py_ssize_t start, step, done = 0
    cdef list parts = []
    parser.start_example()
    if not parser.add_plain_string(text):
        return [text]
    try:
        if not (normalize if has_first_rules else normalize_visible)(&normalized, &parser.cells[0].value.text):
            raise MemoryError
        word.end = 0
        while True:
            marks.end = word.end
            has_word = next_word(normalized.characters, normalized.n, &word)
            gap_end = word.start if has_word else normalized.n
            while not has_first_rules and next_marks(normalized.characters, gap_end, &marks):
                parts.append(substring(normalized.characters, done, marks.start))
                parts.append(substring(normalized.characters, marks.start, marks.end))
                done = marks.end
            if not has_word:
                return [*parts, substring(normalized.characters, done, normalized.n)]
            step = 1 if word.role == SYLLABLE else 3 if word.role == UNSPACED else word.end - word.start
            for start in range(word.start, word.end, step):
                parts.append(substring(normalized.characters, done, start))
                done = min(start + step, word.end)
                parts.append(substring(normalized.characters, start, done))
    finally:
        release(normalized.characters)
        release(normalized.visible)


def column_kinds(Engine engine):
    """Return the kind of each column that a string or an integer names. None names plain strings, and () arrays."""
    cdef dict kinds = {}
    with engine.lock.guard(READING):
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
