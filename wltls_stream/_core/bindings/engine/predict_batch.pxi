# Predicting a batch. It takes the lock for one chunk of rows at a time, and scores them without the GIL.


cdef enum AnswerKind:
    BEST_CLASS
    TOP_CLASSES
    CHOSEN_TAGS


# What is asked of each row of a chunk, and where the answers go. A row has `width` items in the last two arrays.
cdef struct ChunkAnswers:
    AnswerKind kind
    double min_probability
    bint has_precision
    Py_ssize_t width
    int32_t* counts  # How many answers each row got.
    int32_t* classes
    double* probabilities  # It is NULL if they are not wanted.


cdef inline Status forward_row(
    const Model* model, Workspace* work, BatchSource source, Py_ssize_t row, Py_ssize_t k
) noexcept nogil:
    return core.forward(model, work, k) if source.read_row(row, work) else NO_MEMORY


cdef void answer_row(const Model* model, Workspace* work, const ChunkAnswers* answers, Py_ssize_t i) noexcept nogil:
    """Write the answers of a chunk's row i, which has been through `forward`."""
    cdef Py_ssize_t n, first = i * answers.width
    cdef double min_probability = if_known(model, work, answers.min_probability, answers.has_precision)
    if answers.kind == BEST_CLASS:
        answers.classes[first] = core.best_class(model, work, min_probability)
        answers.counts[i] = answers.classes[first] != NO_CLASS
        return
    if answers.kind == TOP_CLASSES:
        n = core.top_classes(model, work, answers.width)
    else:
        core.make_shortlist(model, work)
        n = top_listed(&work.rerank, ALL_LISTED, min_probability)
    if answers.probabilities:
        memcpy(answers.probabilities + first, work.rerank.top.probabilities, 8 * n)
    memcpy(answers.classes + first, work.rerank.top.classes, 4 * n)
    answers.counts[i] = n


cdef Status answer_rows(
    const Model* model, Workspace* work, BatchSource source, Py_ssize_t first, Py_ssize_t n_rows,
    const ChunkAnswers* answers, const ChunkAnswers* ranking,
) noexcept nogil:
    """Answer a chunk. Unless `ranking` is NULL, it is filled in too, from the same forward pass."""
    cdef const ChunkAnswers* deepest = ranking if ranking else answers
    cdef Py_ssize_t i
    # A tagger can have columns before it has tags, so its rows are checked against them even then.
    if n_labels(&model.context.classes) == 0 and answers.kind != CHOSEN_TAGS:
        return DONE
    for i in range(n_rows):
        status = forward_row(model, work, source, first + i, deepest.width if deepest.kind == TOP_CLASSES else 1)
        if status != DONE:
            return status
        if n_labels(&model.context.classes):
            answer_row(model, work, answers, i)
            if ranking:
                answer_row(model, work, ranking, i)
    return DONE


cdef ChunkAnswers new_answers(
    list keep_alive, const Model* model, AnswerKind kind, Py_ssize_t n_rows, Py_ssize_t k, double min_probability
) except *:
    """Make room for k answers for each row, or for CHOSEN_TAGS, a whole shortlist."""
    if kind == CHOSEN_TAGS:
        k = min(core.longest_shortlist(model), model.context.classes.n)
    counts = <int32_t*>zeroed_array(keep_alive, n_rows, 4)
    classes = <int32_t*>zeroed_array(keep_alive, n_rows * k, 4)
    return ChunkAnswers(kind, min_probability, False, k, counts, classes, NULL)


cdef void append_labels(list results, LabelTable labels, const ChunkAnswers* answers, Py_ssize_t n_rows):
    """Append a list of tags for each row, or for a classifier `width` labels, padded with None."""
    for i in range(n_rows):
        classes = answers.classes + i * answers.width
        if answers.kind == CHOSEN_TAGS:
            results.append([labels.by_id[classes[j]] for j in range(answers.counts[i])])
        else:
            for j in range(answers.width):
                results.append(labels.by_id[classes[j]] if j < answers.counts[i] else None)


cdef list predict_chunks(
    Engine engine, BatchSource source, object rows, AnswerKind kind, Py_ssize_t k, double* table, double precision
):
    """Answer a range of rows. For TOP_CLASSES, `table` gets the probabilities, and has k for each row of the batch."""
    cdef const Model* model = &engine.model
    cdef Call call = engine.new_call(READING | RELEASES_GIL, source)
    cdef Py_ssize_t n_rows, first = max(rows.start, 0), stop = min(rows.stop, source.n_rows)
    cdef ChunkAnswers answers
    cdef list keep_alive, results = []
    if k == 0:
        return results
    while first < stop:
        n_rows = min(source.chunk_end(first), stop) - first
        with call:
            keep_alive = []
            min_probability = min_probability_for(model, precision, kind == CHOSEN_TAGS)
            answers = new_answers(keep_alive, model, kind, n_rows, k, min_probability)
            answers.probabilities, answers.has_precision = table + first * k if table else NULL, precision > 0
            with nogil:
                status = answer_rows(model, &call.work, source, first, n_rows, &answers, NULL)
            engine.raise_for(status, call)
            append_labels(results, engine.labels, &answers, n_rows)
        first += n_rows
        PyErr_CheckSignals()
    return results


def answer_and_rank_batch(Engine engine, BatchSource source, Py_ssize_t k, double precision):
    """Return each row's label or list of tags, and the probabilities of its k best labels, under one hold of the lock.

    With a k of 0, a tagger ranks its shortlist and a classifier nothing.
    """
    cdef const Model* model = &engine.model
    cdef Call call = engine.new_call(READING | RELEASES_GIL, source)
    cdef Py_ssize_t i, j, n_rows = source.n_rows
    cdef bint has_tags = model.settings.is_multilabel
    cdef list keep_alive = [], labels = [], rankings = []
    cdef ChunkAnswers answers, ranking
    with call:
        min_probability = min_probability_for(model, precision, has_tags)
        answers = new_answers(keep_alive, model, CHOSEN_TAGS if has_tags else BEST_CLASS, n_rows, 1, min_probability)
        answers.has_precision, k = precision > 0, min(k, n_labels(&model.context.classes))
        ranking = new_answers(keep_alive, model, CHOSEN_TAGS if has_tags and not k else TOP_CLASSES, n_rows, k, 0)
        ranking.probabilities = <double*>zeroed_array(keep_alive, n_rows * ranking.width, 8)
        with nogil:
            status = answer_rows(model, &call.work, source, 0, n_rows, &answers, &ranking if ranking.width else NULL)
        engine.raise_for(status, call)
        append_labels(labels, engine.labels, &answers, n_rows)
        by_id = engine.labels.by_id
        for i in range(n_rows):
            first = i * ranking.width
            rankings.append(
                {by_id[ranking.classes[j]]: ranking.probabilities[j] for j in range(first, first + ranking.counts[i])}
            )
    return list(zip(labels, rankings))


cdef list answer_rows_among(
    Engine engine, BatchSource source, object rows, object among, AnswerKind kind, Py_ssize_t k, double precision
):
    """Return each row's answer among the allowed labels. That needs the GIL, so it takes the lock for each row."""
    cdef Call call = engine.new_call(READING | RELEASES_GIL, source)
    cdef Py_ssize_t row, first = max(rows.start, 0), stop = min(rows.stop, source.n_rows)
    cdef list answers = []
    allowed = allowed_set(among)
    for row in range(first, stop):
        with call:
            call.version = 0
            engine.raise_for(DONE if source.read_row(row, &call.work) else NO_MEMORY, call)
            if kind == BEST_CLASS:
                answer = choose_allowed_label(engine, call, allowed, precision)
            elif kind == TOP_CLASSES:
                answer = rank_allowed(engine, call, allowed, k, 0)
            else:
                answer = choose_tags(engine, call, allowed, precision) if engine.model.context.classes.n else []
        answers.append(answer)
        PyErr_CheckSignals()
    return answers


def predict_batch_labels(Engine engine, BatchSource source, rows, Py_ssize_t k, probabilities=None, double precision=0):
    """Return the k best labels of each row in a range as one flat list, with None where there is no answer.

    If k is above 1, `probabilities` must be an array with k columns and a row for each row of the batch, to be filled.
    """
    cdef list keep_alive = []
    cdef double* table = NULL
    if probabilities is not None:
        if probabilities.shape != (source.n_rows, k) or not probabilities.flags.writeable:
            raise ValueError("the probabilities do not have a row for each row and a column for each answer")
        table = <double*>borrow_array(keep_alive, probabilities, "d", 8, 2)
    return predict_chunks(engine, source, rows, TOP_CLASSES if table else BEST_CLASS, k, table, precision)


def predict_batch_tags(Engine engine, BatchSource source, rows, double precision, among):
    """Return, for each row in a range, a list of the tags that are sure enough."""
    if among is None:
        return predict_chunks(engine, source, rows, CHOSEN_TAGS, ALL_LISTED, NULL, precision)
    return answer_rows_among(engine, source, rows, among, CHOSEN_TAGS, 0, precision)


def rank_batch_among(Engine engine, BatchSource source, among, Py_ssize_t k):
    """Return, for each row, what `Engine.rank_among` would."""
    return answer_rows_among(engine, source, range(source.n_rows), among, TOP_CLASSES, k, 0)


def predict_batch_among(Engine engine, BatchSource source, among, double precision):
    """Return, for each row, what `Engine.predict_among` would."""
    return answer_rows_among(engine, source, range(source.n_rows), among, BEST_CLASS, 1, precision)


cdef Status fill_probabilities(
    const Model* model, Workspace* work, BatchSource source, Py_ssize_t first, Py_ssize_t stop, int32_t* columns,
    double* table,
) noexcept nogil:
    """Fill rows of a table with a column for each label. `columns` is scratch, with an item for each class id."""
    cdef const Class* records = model.context.classes.records
    cdef Py_ssize_t row, j, n_columns = 0
    for j in range(model.context.classes.id_bound):
        columns[j] = n_columns
        n_columns += records[j].path != NO_PATH and not records[j].merged_into
    if n_columns == 0:
        return DONE
    table += first * n_columns
    for row in range(first, stop):
        status = forward_row(model, work, source, row, 1)
        if status != DONE:
            return status
        core.make_shortlist(model, work)
        unlisted = work.rerank.probabilities.unlisted
        for j in range(n_columns):
            table[j] = unlisted
        for j in range(top_listed(&work.rerank, ALL_LISTED)):
            table[columns[work.rerank.top.classes[j]]] = work.rerank.top.probabilities[j]
        table += n_columns
    return DONE


def predict_batch_probabilities(Engine engine, BatchSource source, rows, probabilities=None):
    """Return the labels, and an array with a column for each. The lock is held throughout, so that they agree.

    Only a range of the rows is filled in. The array is `probabilities` if that has the right shape, or else a new one.
    """
    import numpy as np

    cdef Call call = engine.new_call(READING | RELEASES_GIL, source)
    cdef Py_ssize_t first = max(rows.start, 0), stop = min(rows.stop, source.n_rows)
    cdef list keep_alive = []
    cdef double* table
    with call:
        shape = source.n_rows, n_labels(&engine.model.context.classes)
        if probabilities is None or probabilities.shape != shape:
            probabilities = np.empty(shape)
        table = <double*>borrow_array(keep_alive, probabilities, "d", 8, 2)
        columns = <int32_t*>zeroed_array(keep_alive, engine.model.context.classes.id_bound, 4)
        with nogil:
            status = fill_probabilities(&engine.model, &call.work, source, first, stop, columns, table)
        engine.raise_for(status, call)
        return engine.labels.in_use(), probabilities
