# The Engine class: it makes and configures a model, hands out calls, and turns the core's statuses into exceptions.

# The orders are those of `Loss` and `Assignment`.
LOSSES = ("exponential", "squared", "log", "hinge", "squared_hinge", "hamming")
ASSIGNMENTS = ("balanced", "greedy", "random")

cdef enum:
    MIB = 1 << 20
    MIN_TERMS_TO_RELEASE_GIL = 100_000  # Freeing a larger model takes long enough to hold up other threads.

# The paper's recipe does not scale its values. The squares of a million of these still fit in single precision.
cdef double MAX_UNSCALED_VALUE = 1e15


cdef size_t budget_bytes(object max_size) except? 0:
    """Convert `max_size` from MiB to bytes, where 0 means no budget."""
    return max(1, int(min(max_size, 1 << 30) * <size_t>MIB)) if max_size else 0


cdef Settings core_settings(dict settings) except *:
    columns = settings["columns"]
    return Settings(
        width=settings["width"],
        paper_classes=settings["paper_classes"] or 0,
        rerank=min(settings["rerank"], 1 << 30),
        idf=settings["idf"],
        is_multilabel=settings.get("tags"),
        is_raw=columns is not None,
        string_kind=<ColumnKind><int>KINDS.index(columns) if isinstance(columns, str) else AUTO,
        assignment=<Assignment><int>ASSIGNMENTS.index(settings["assignment"]),
    )


@cython.final
cdef class Engine:
    """Holds one model. The caller has checked `settings`, and `compile_loss` adapts a loss that is not built in."""

    def __cinit__(self, dict settings, unsigned long long seed, compile_loss):
        self.lock, self.labels, self.loss, self.compile_loss = Lock(), LabelTable(), PythonLoss(), compile_loss
        self.columns = settings["columns"]
        self.max_value = MAX_UNSCALED_VALUE if settings["paper_classes"] else DBL_MAX
        if self.columns is not None:
            load_characters()
        cdef Status status = core.model_init(&self.model, core_settings(settings), seed)
        if status == NO_FREE_PATH:
            with_classes = f" with n_classes={settings['paper_classes']}" if settings["paper_classes"] else ""
            raise ValueError(
                f"width={settings['width']}{with_classes} needs a trellis beyond the limits of {<int>MAX_EDGES} edges"
                f" and {<int>MAX_PREFIXES} paths of one length"
            )
        if status != DONE:
            raise MemoryError("no memory for the model")
        self.model.budget.max_bytes = budget_bytes(settings["max_size"])
        self.settings = settings.copy()
        self.configure({"loss": settings["loss"]})

    def __dealloc__(self):
        if self.model.reranker.terms.n < MIN_TERMS_TO_RELEASE_GIL:
            core.model_free(&self.model)
        else:
            with nogil:
                core.model_free(&self.model)

    def __sizeof__(self):
        return core.model_bytes(&self.model)

    def configure(self, dict changes):
        """Change any of the settings that can change. A new `max_size` is checked, and applied at once."""
        cdef Model* model = &self.model
        cdef size_t needed, max_bytes = budget_bytes(changes.get("max_size"))
        loss = changes.get("loss")
        costs_of = None if loss is None or isinstance(loss, str) else self.compile_loss(loss)
        with self.lock.guard(WRITING | RELEASES_GIL):
            replaced = self.settings, self.loss.costs_of  # Their finalisers must not run under the lock.
            n_classes = max(1, model.context.classes.id_bound)
            needed = core.min_bytes(model, &model.trellis.paths.graph, n_classes, Growth(0, 0))
            if 0 < max_bytes < needed:
                raise ValueError(
                    f"max_size={changes['max_size']} MiB is too small: classes are never dropped, and the trellis"
                    f" with the most that the model has had needs {needed / <double>MIB:.3f} MiB"
                )
            self.settings = self.settings | changes
            model.context.forgetting = self.settings["forgetting"]
            self.precision = self.settings["precision"] or 0
            model.version += 1
            if loss is not None:
                model.trellis.loss = CUSTOM if costs_of else <Loss><int>LOSSES.index(loss)
                self.loss.costs_of = costs_of
            if "max_size" in changes:
                model.budget.max_bytes = max_bytes
            if max_bytes:
                with nogil:
                    core.cut_to_budget(model)
        del replaced

    def learn_one(self, x, y, w, Feedback feedback=None):
        """Learn an example. `y` is its label, or for a tagger its tags."""
        if self.model.settings.is_multilabel:
            learn_with_tags(self, x, y, parse_weight(w), feedback)
        else:
            learn_with_label(self, x, y, parse_weight(w), feedback)

    def predict_one(self, x, precision=None):
        """Return the best label, or None if none is sure enough. `precision` defaults to the model's own."""
        return predict_label(self, x, self.precision if precision is None else precision)

    def predict_proba_one(self, x, top_k):
        """Return the probabilities of the `top_k` best labels, or of all labels if that is None."""
        return predict_probabilities(self, x, top_k)

    def predict_among(self, x, among, double precision):
        """Return the best allowed label, or None as `predict_one` would."""
        allowed = allowed_set(among)
        cdef Call call = self.call_on(x, READING | RELEASES_GIL)
        with call:
            return choose_allowed_label(self, call, allowed, precision)

    def rank_among(self, x, among, Py_ssize_t k):
        """Return the k best allowed labels with their probabilities."""
        allowed = allowed_set(among)
        cdef Call call = self.call_on(x, READING | RELEASES_GIL)
        with call:
            return rank_allowed(self, call, allowed, k, 0)

    def classes(self):
        with self.lock.guard(READING):
            return self.labels.in_use()

    def stats(self):
        with self.lock.guard(READING):
            return model_stats(&self.model)

    def prune(self, float threshold):
        """Drop the weights below the threshold, and return the statistics from before and after."""
        with self.lock.guard(WRITING | RELEASES_GIL):
            before = model_stats(&self.model)
            with nogil:
                core.prune_weights(&self.model, threshold)
            return before, model_stats(&self.model)

    cdef Call new_call(self, int mode, BatchSource batch=None):
        """Return a call with an empty workspace, which may be for the rows of a batch."""
        cdef Call call = Call.__new__(Call)
        call.lock, call.loss = self.lock, self.loss
        call.node.mode = mode
        if batch is not None and isinstance(batch, RecordBatch) != self.model.settings.is_raw:
            raise TypeError("the batch is not of the kind that this model takes")
        call.records = batch if isinstance(batch, RecordBatch) else None
        return call

    cdef Call call_on(self, object x, int mode):
        """Return a call that has read x and has not yet taken the lock. The caller must begin it at once."""
        cdef Call call = self.last_call
        if call is None or call.is_busy:  # Another thread is using it, or it failed before it took the lock.
            call = self.last_call = self.new_call(mode)
        call.is_busy = True
        if self.model.settings.is_raw:
            call.read_record(x, self.columns)
        else:
            call.read_features(x, self.max_value)
        call.node.mode = mode if self.loss.costs_of is None else mode | RELEASES_GIL
        return call

    cdef int ensure_forward(self, Call call, Py_ssize_t k) except -1:
        """Run `forward` with room for k answers, unless the call still has valid results from doing so."""
        if call.version != self.model.version or core.classes_needed(&self.model, k) > call.work.capacity.classes:
            call.version = 0
            self.raise_for(core.forward(&self.model, &call.work, k), call)
            # A loss in Python may answer differently each time, so its results are never reused.
            call.version = self.model.version if self.loss.costs_of is None else 0
        return 0

    cdef int raise_for(self, Status status, Call call) except -1:
        """Raise the exception for any status but DONE."""
        if status == DONE:
            return 0
        if status == NO_MEMORY:
            raise MemoryError("no memory for this example; the model is as it was before it")
        if status == WRONG_TYPE:
            raise call.records.exception_for(call.work.featuriser.schema_error)
        if status == LOSS_RAISED:
            error, call.error = call.error, None
            raise error
        raise ValueError(self.limit_message(status, self.model.context.classes.n))

    cdef str limit_message(self, Status status, Py_ssize_t n_classes):
        """Say why a model of so many classes cannot have another class, or a new vector column."""
        max_size, width, one_more = self.settings["max_size"], self.settings["width"], n_classes + 1
        if status == VECTOR_OVER_BUDGET:
            return f"max_size={max_size} MiB is too small to give each class a vector of this length"
        if status != NO_FREE_PATH:
            return f"max_size={max_size} MiB is too small for {one_more} classes, which are never dropped"
        if self.model.settings.paper_classes:
            return f"the label y would be class {one_more}, but the paper's graph was made for n_classes={n_classes}"
        return f"the label y would be class {one_more}, past the limit of {n_classes} for width={width}"
