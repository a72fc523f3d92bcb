# Learning a batch. It takes the lock for one chunk of rows at a time, and learns them without the GIL.


cdef list tags_by_row(list y):
    cdef list rows = []
    for row, tags in enumerate(y):
        try:
            rows.append(in_fixed_order(parse_tags(tags)))
        except (TypeError, ValueError) as error:
            raise in_row(error, row) from None
    return rows


# How the answers that a row got just before it was learned compare with its labels.
cdef struct RowScore:
    int32_t n_answers
    int32_t n_right


cdef RowScore score_answers(const Model* model, Workspace* work, const int32_t* class_ids, Py_ssize_t n) noexcept nogil:
    """Answer an example that has been through `forward` as `predict_one` would. The model must have a class."""
    cdef RowScore score = RowScore(n_answers=1, n_right=0)
    cdef Py_ssize_t i, j
    core.make_shortlist(model, work)  # Learning needs the shortlist, so one search serves both.
    if not model.settings.is_multilabel:
        score.n_right = core.best_class(model, work, 0) == class_ids[0] != NO_CLASS
        return score
    score.n_answers = top_listed(&work.rerank, ALL_LISTED, tag_threshold(&model.stream))
    for i in range(score.n_answers):
        for j in range(n):
            score.n_right += work.rerank.top.classes[i] == class_ids[j]
    return score


@cython.final
cdef class BatchLearner:
    """Learns the rows of one batch. After an error, `rows_learned` says how many the model has learned."""

    cdef Engine engine
    cdef Call call
    cdef BatchSource source
    cdef list keep_alive
    cdef const double* weights
    cdef readonly Py_ssize_t rows_learned
    cdef RowScore* scores  # It is NULL unless the rows are answered before they are learned.

    # These have an item for each distinct label of the batch. A label index is an index into them.
    cdef list labels
    cdef list first_rows
    cdef list slots
    cdef int32_t* class_ids  # They are valid only for the current chunk, because other threads can edit the classes.

    # Row r has the labels label_indices[starts[r]:starts[r + 1]]. A row of weight 0 has none, unless it is scored.
    cdef int32_t* label_indices
    cdef Py_ssize_t* starts

    def __cinit__(self, Engine engine, BatchSource source, list y, weights, bint scores_rows=False):
        self.engine, self.source, self.keep_alive = engine, source, []
        self.weights = <const double*>borrow_array(self.keep_alive, weights, "d", 8)
        if not len(y) == len(weights) == source.n_rows:
            other = f"y has {len(y)}" if len(y) != source.n_rows else f"w has {len(weights)}"
            raise ValueError(f"X has {source.n_rows} rows, but {other}")
        y = y[:source.n_rows]  # Another thread could change the caller's list.
        if engine.model.settings.is_multilabel:
            y = tags_by_row(y)
        else:
            check_labels(y)
        self.call = engine.new_call(WRITING | RELEASES_GIL, source)
        if scores_rows:
            self.scores = <RowScore*>zeroed_array(self.keep_alive, len(y), sizeof(RowScore))
        self.index_labels(y, engine.model.settings.is_multilabel)
        self.slots = [engine.labels.find(label) for label in self.labels]
        self.class_ids = <int32_t*>zeroed_array(self.keep_alive, len(self.labels), 4)

    cdef void index_labels(self, list y, bint has_tags):
        """Replace the rows' labels by label indices, which can be read without the GIL."""
        cdef Py_ssize_t row, n = 0
        cdef dict indices = {}
        self.labels, self.first_rows = [], []
        self.label_indices = <int32_t*>zeroed_array(self.keep_alive, sum(map(len, y)) if has_tags else len(y), 4)
        self.starts = <Py_ssize_t*>zeroed_array(self.keep_alive, len(y) + 1, sizeof(Py_ssize_t))
        for row, given in enumerate(y):
            if self.weights[row] or self.scores:
                for label in given if has_tags else (given,):
                    index = indices.get(label)
                    if index is None:
                        index = indices[label] = len(self.labels)
                        self.labels.append(label)
                        self.first_rows.append(row)
                    self.label_indices[n] = index
                    n += 1
            self.starts[row + 1] = n

    cpdef check(self):
        """Refuse the whole batch if a value does not fit its column, or the model has no room for what is new."""
        cdef const Model* model = &self.engine.model
        cdef Graph graph
        cdef int32_t n
        cdef Growth growth = Growth(axes=0, column_bytes=0)
        with self.engine.lock.guard(READING | RELEASES_GIL):
            if self.call.records is not None:
                growth = check_schema(self.call.records, model, self.weights)
            graph, n = model.trellis.paths.graph, model.context.classes.n  # `admit_class` may grow this copy.
            for slot, row in zip(self.slots, self.first_rows):
                if (<LabelSlot>slot).class_id == NO_CLASS:
                    status = core.admit_class(model, &graph, n)
                    if status != DONE:
                        raise in_row(ValueError(self.engine.limit_message(status, n)), row)
                    n += 1
            n = max(n + model.context.classes.n_tombstoned, model.context.classes.id_bound)
            if growth.axes and 0 < model.budget.max_bytes < core.min_bytes(model, &graph, n, growth):
                raise ValueError(self.engine.limit_message(VECTOR_OVER_BUDGET, n))

    def learn(self):
        """Check the batch, and then learn its rows in order."""
        self.check()
        self.learn_rest()

    def answer_and_learn(self):
        """Return, for each row, its numbers of answers and of right ones, or the error for which it was left out."""
        cdef dict errors = {}
        if not self.scores:
            raise ValueError("the learner was not made to score its rows")
        while self.rows_learned < self.source.n_rows:
            try:
                self.learn_rest()
            except (TypeError, ValueError) as error:
                errors[self.rows_learned] = error
                self.rows_learned += 1
        return [errors.get(i) or (self.scores[i].n_answers, self.scores[i].n_right) for i in range(self.source.n_rows)]

    cdef void learn_rest(self):
        while self.rows_learned < self.source.n_rows:
            with self.call:
                self.learn_chunk(self.source.chunk_end(self.rows_learned))
            PyErr_CheckSignals()

    cdef int learn_chunk(self, Py_ssize_t end) except -1:
        cdef Status status = DONE
        cdef int32_t index
        cdef dict new_slots = {}
        try:
            self.find_class_ids(end, new_slots)
            with nogil:
                while self.rows_learned < end and status == DONE:
                    if self.weights[self.rows_learned] or self.scores and self.engine.model.context.classes.n:
                        status = self.learn_row(self.rows_learned)
                    self.rows_learned += status == DONE
            for index, slot in new_slots.items():
                if self.class_ids[index] != NO_CLASS:
                    self.engine.labels.commit(slot, self.class_ids[index], self.labels[index])
            return self.engine.raise_for(status, self.call)
        finally:
            for index, slot in new_slots.items():
                self.engine.labels.cancel(slot, self.labels[index])

    cdef void find_class_ids(self, Py_ssize_t end, dict new_slots):
        """Look up the labels of the rows up to `end`. Reserve a slot for each new one, by its label index."""
        cdef int32_t index, n_in_use = n_ids_in_use(&self.engine.model.context.classes)
        cdef LabelSlot slot
        for at in range(self.starts[self.rows_learned], self.starts[end]):
            index = self.label_indices[at]
            slot = self.slots[index]
            if slot.class_id == NO_CLASS and index not in new_slots:
                slot = self.engine.labels.reserve(self.labels[index], n_in_use + len(new_slots))
                self.slots[index] = slot
            self.class_ids[index] = slot.class_id
            if slot.class_id == NO_CLASS:
                new_slots[index] = slot

    cdef Status learn_row(self, Py_ssize_t row) noexcept nogil:
        """Learn one row, and note the ids that its new labels got, for the rows after it."""
        cdef Workspace* work = &self.call.work
        cdef const int32_t* indices = self.label_indices + self.starts[row]
        cdef int32_t class_ids[MAX_TAGS]
        cdef Py_ssize_t i, n = self.starts[row + 1] - self.starts[row]
        work.n_new_labels = 0
        for i in range(n):
            class_ids[i] = self.class_ids[indices[i]]
            work.n_new_labels += class_ids[i] == NO_CLASS
        cdef Status status = forward_row(&self.engine.model, work, self.source, row, 1)
        if status == DONE and self.scores and self.engine.model.context.classes.n:
            self.scores[row] = score_answers(&self.engine.model, work, class_ids, n)
        if status == DONE and self.weights[row]:
            sample = Sample(self.weights[row], result_weight=1, was_served=False, is_guess=False)
            status = core.learn(&self.engine.model, work, class_ids, n, sample)
        if status == DONE:
            for i in range(n):
                self.class_ids[indices[i]] = class_ids[i]
        return status
