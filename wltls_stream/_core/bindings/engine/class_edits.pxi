# Removing, merging and renaming classes.
#
# A label that goes is held until the lock is free, because its finaliser could call the model.


cdef int32_t existing_class_id(LabelTable labels, object label) except -1:
    cdef int32_t class_id = labels.class_id_of(label)
    if class_id == NO_CLASS:
        raise KeyError(f"the model has no class {label!r:.80}")
    return class_id


def remove_class(Engine engine, y):
    """Remove a class, and the classes that were merged into it."""
    cdef int32_t class_id
    check_label(y)
    with engine.lock.guard(WRITING | RELEASES_GIL):
        class_id = existing_class_id(engine.labels, y)
        class_ids = [*engine.labels.merged_ids.get(class_id, ()), class_id]
        removed = engine.labels.remove(y)
        engine.labels.merged_ids.pop(class_id, None)
        for class_id in class_ids:
            with nogil:
                core.remove_class(&engine.model, class_id)
    del removed


def merge_classes(Engine engine, old, into):
    """Make the class `old`, and the classes that were merged into it, answer under the label `into`."""
    cdef int32_t class_id, target_id
    check_label(old)
    check_label(into)
    with engine.lock.guard(WRITING):
        class_id, target_id = existing_class_id(engine.labels, old), existing_class_id(engine.labels, into)
        if class_id == target_id:
            raise ValueError(f"cannot merge the class {old!r:.80} into itself")
        moved = [class_id, *engine.labels.merged_ids.get(class_id, ())]
        merged = sorted([*engine.labels.merged_ids.get(target_id, ()), *moved])
        removed = engine.labels.remove(old)
        engine.labels.merged_ids[target_id] = merged
        engine.labels.merged_ids.pop(class_id, None)
        for class_id in moved:
            core.merge_class(&engine.model, class_id, target_id)
    del removed


def rename_class(Engine engine, old, new):
    """Give a class a new label, which may equal the old one, as 1.0 equals 1."""
    cdef LabelSlot slot
    check_label(old)
    check_label(new)
    with engine.lock.guard(WRITING):
        class_id = existing_class_id(engine.labels, old)
        slot = engine.labels.reserve(new, 0)
        if slot.class_id not in (NO_CLASS, class_id):
            raise ValueError(f"the model already has a class {new!r:.80}")
        replaced = engine.labels.by_id[class_id] if slot.class_id == class_id else engine.labels.remove(old)
        slot.class_id = NO_CLASS
        engine.labels.commit(slot, class_id, new)
    del replaced
