# Maps labels to class ids.
#
# Hashing a label can raise, if only by Ctrl-C, and the model must never have a class without a label. So a new label
# takes two steps: `reserve` gives it an empty slot before its class is made, and `commit`, which cannot fail, fills it.


@cython.final
cdef class LabelSlot:
    def __cinit__(self):
        self.class_id = NO_CLASS


cdef LabelSlot EMPTY_SLOT = LabelSlot()


@cython.final
cdef class LabelTable:
    def __cinit__(self):
        self.by_id, self.slots, self.merged_ids, self.known_subsets = [], {}, {}, {}

    cdef int32_t class_id_of(self, object label) except -2:
        return self.find(label).class_id

    cdef LabelSlot find(self, object label):
        """Return the label's slot, or an empty one. This needs no lock, so a label's own code can run outside it."""
        return <LabelSlot>self.slots.get(label, EMPTY_SLOT)

    cdef LabelSlot reserve(self, object label, Py_ssize_t highest_id):
        """Return the label's own slot. If that is empty, make room for it to get any id up to `highest_id`."""
        slot = self.slots.get(label)
        if slot is None or (<LabelSlot>slot).class_id == NO_CLASS:
            self.known_subsets.clear()
        if slot is None:
            slot = self.slots[label] = LabelSlot.__new__(LabelSlot)
        while (<LabelSlot>slot).class_id == NO_CLASS and len(self.by_id) <= highest_id:
            self.by_id.append(None)
        return <LabelSlot>slot

    cdef void commit(self, LabelSlot slot, int32_t class_id, object label) noexcept:
        """Give a reserved slot its class, unless it has one."""
        if slot.class_id == NO_CLASS:
            slot.class_id = class_id
            self.by_id[class_id] = label

    cdef int cancel(self, LabelSlot slot, object label) except -1:
        """Drop a reserved slot, unless it was committed."""
        if slot.class_id == NO_CLASS:
            self.slots.pop(label, None)
        return 0

    cdef object remove(self, object label):
        """Remove and return the stored label. The caller holds it, so that no finaliser runs under the lock."""
        cdef LabelSlot slot = self.slots.pop(label)
        stored = self.by_id[slot.class_id]
        self.by_id[slot.class_id], slot.class_id = None, NO_CLASS
        return stored

    cdef list in_use(self):
        """Return the labels in the order of their class ids."""
        return [label for label in self.by_id if label is not None]
