# Learning one example. A classifier and a tagger differ only in how `y` becomes class ids and new labels.
#
# Labels are looked up before the lock is taken, and their slots are read once it is held.

cdef list NO_NEW_LABELS = []  # It is shared and never changed, so that a known label costs no allocation.


cdef int learn_example(
    Engine engine, Call call, int32_t* class_ids, Py_ssize_t n_known, list new_labels, double weight,
    Feedback feedback,
) except -1:
    """Learn the call's example under the lock. `class_ids` has the known labels' ids, and room for the new ones'."""
    cdef Py_ssize_t i, n_new = len(new_labels), n_reserved = 0
    cdef Sample sample = sample_of(weight, feedback)
    cdef list slots = [] if n_new else None
    try:
        for i in range(n_new):
            slots.append(engine.labels.reserve(new_labels[i], n_ids_in_use(&engine.model.context.classes) + i))
            n_reserved += 1
            # This is NO_CLASS, unless another thread has added the label since it was looked up.
            class_ids[n_known + i] = (<LabelSlot>slots[i]).class_id
        call.work.n_new_labels = n_new
        if n_new > 1:  # An earlier prediction of this example made room for only one new class.
            call.version = 0
        engine.ensure_forward(call, 1)
        engine.raise_for(core.learn(&engine.model, &call.work, class_ids, n_known + n_new, sample), call)
        record_served_answers(&engine.model, feedback)
        for i in range(n_new):
            engine.labels.commit(slots[i], class_ids[n_known + i], new_labels[i])
    finally:
        for i in range(n_reserved):
            engine.labels.cancel(slots[i], new_labels[i])
    call.has_just_learned = True
    return 0


cdef int learn_with_label(Engine engine, object x, object label, double weight, Feedback feedback) except -1:
    check_label(label)
    cdef LabelSlot slot = engine.labels.find(label)
    cdef Call call = engine.call_on(x, WRITING)
    call.begin()
    cdef int32_t class_id = slot.class_id
    cdef bint is_known = class_id != NO_CLASS
    try:
        if weight:
            learn_example(engine, call, &class_id, is_known, NO_NEW_LABELS if is_known else [label], weight, feedback)
    except BaseException:
        call.end(True)
        raise
    call.end(False)
    return 0


cdef int learn_with_tags(Engine engine, object x, object y, double weight, Feedback feedback) except -1:
    cdef int32_t class_ids[MAX_TAGS]
    cdef Py_ssize_t i, n_known = 0
    cdef list tags = parse_tags(y), new_tags = []
    cdef list slots = [engine.labels.find(tag) for tag in tags]
    cdef Call call = engine.call_on(x, WRITING)
    call.begin()
    try:
        if weight:
            for i in range(len(tags)):
                class_ids[n_known] = (<LabelSlot>slots[i]).class_id
                if class_ids[n_known] == NO_CLASS:
                    new_tags.append(tags[i])
                else:
                    n_known += 1
            learn_example(engine, call, class_ids, n_known, in_fixed_order(new_tags), weight, feedback)
    except BaseException:
        call.end(True)
        raise
    call.end(False)
    return 0
