# The garbage collector visits every term, a few at a time, to drop removed classes' postings and to decay a class.

cdef enum:  # Effort is counted in postings and not in time, so that a model's state follows from its input alone.
    EFFORT_PER_STEP = 1 << 17
    EFFORT_PER_TERM = 16
    PREFETCH_DISTANCE = 8


cdef size_t collect_term(Model* model, TermRecord* record) noexcept nogil:
    """Do this pass's work on one term, and return the effort."""
    cdef GarbageCollector* gc = &model.gc
    cdef size_t effort = EFFORT_PER_TERM
    if model.context.classes.n_tombstoned:
        effort += term_size(block_of(record)) if block_of(record) else 0
        model.term_bytes -= term_record_bytes(record)
        rerank.term_drop_tombstoned(record, &model.context)
        model.term_bytes += term_record_bytes(record)
    cdef uint32_t* value = record_find(record, gc.decaying_class - 1) if gc.decaying_class else NULL
    if value:
        apply_lazy_decay(model, block_of(record))
        rerank.term_decay_class(record, &model.context, value, gc.decay, &gc.new_totals)
    return effort


cdef void end_gc_pass(Model* model) noexcept nogil:
    """Give the decayed class its new totals, free the ids of fully removed classes, and start again for any others."""
    cdef GarbageCollector* gc = &model.gc
    cdef Classes* classes = &model.context.classes
    cdef uint64_t next_decay = gc.next_decay
    cdef ClassTotals* totals
    cdef Class* record
    if gc.decaying_class:  # What the class has learned during the pass stays.
        totals = &classes.records[gc.decaying_class - 1].totals
        totals.examples = gc.new_totals.examples + max(totals.examples - gc.old_totals.examples, 0.0)
        totals.sum = gc.new_totals.sum + max(totals.sum - gc.old_totals.sum, 0.0)
        totals.squares = gc.new_totals.squares + gc.decay * max(totals.squares - gc.old_totals.squares, 0.0)
    memset(gc, 0, sizeof(GarbageCollector))
    gc.next_decay = next_decay
    if classes.n_tombstoned == 0:
        return
    for class_id in range(classes.id_bound):
        record = classes.records + class_id
        if record.gc_passes_left == 1:
            classes.n_tombstoned -= 1
            classes.first_free = min(classes.first_free, class_id)
        record.gc_passes_left -= record.gc_passes_left > 0
    if classes.n_tombstoned:
        gc.terms_left = n_terms(model) + 1


cdef void gc_step(Model* model) noexcept nogil:
    """Go on with any pass. It runs downwards, so the last term's move into a dropped one's index hides none."""
    if model.gc.terms_left == 0:
        return
    cdef size_t effort = 0, left = min(model.gc.terms_left - 1, <uint64_t>n_terms(model))
    while left and effort < EFFORT_PER_STEP:
        left -= 1
        prefetch(term_at(model, left - min(left, <size_t>2 * PREFETCH_DISTANCE)))
        prefetch(block_of(term_at(model, left - min(left, <size_t>PREFETCH_DISTANCE))))
        effort += collect_term(model, term_at(model, left))
        if is_empty(term_at(model, left)):
            drop_term(model, left)
    model.gc.terms_left = left + 1
    model.edits += model.gc.decaying_class > 0
    if left == 0:
        end_gc_pass(model)


cdef void tombstone_class(Model* model, int32_t class_id) noexcept nogil:
    """Start dropping the postings of a class that has just been removed."""
    cdef GarbageCollector* gc = &model.gc
    if gc.decaying_class == <uint64_t>class_id + 1:
        gc.decaying_class = 0
    # A pass that is under way has missed some of the class's postings, so the class waits for the next one too.
    model.context.classes.records[class_id].gc_passes_left = 2 if gc.terms_left else 1
    model.context.classes.n_tombstoned += 1
    gc.terms_left = gc.terms_left or n_terms(model) + 1
    gc_step(model)


cdef void start_class_decay(Model* model, int32_t class_id, double decay) noexcept nogil:
    """Start multiplying the class's postings by `decay`. The collector must be at rest."""
    cdef GarbageCollector* gc = &model.gc
    gc.terms_left, gc.decaying_class, gc.decay = n_terms(model) + 1, class_id + 1, decay
    gc.old_totals = model.context.classes.records[class_id].totals
    gc.new_totals = ClassTotals(examples=decay * gc.old_totals.examples, sum=0, squares=0)
    gc_step(model)
