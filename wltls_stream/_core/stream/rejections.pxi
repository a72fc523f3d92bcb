# Classes that someone has rejected for one example. They are stored in the fingerprint table, and that very example
# does not get them again until it is taught to have them.

cdef inline uint64_t rejection_fingerprint(const StreamWorkspace* work) noexcept nogil:
    return mix(work.exact_fingerprint + 0x7265000000000000ULL)


cdef inline int find_rejections(const Stream* stream, const StreamWorkspace* work, uint64_t** found) noexcept nogil:
    return find_entries(&stream.fingerprints, rejection_fingerprint(work), found) if stream.n_rejections else 0


cdef bint make_room_for_rejection(Stream* stream, size_t limit) noexcept nogil:
    """Let the table grow as it does when an example is learned."""
    if not fingerprints_reserve(&stream.fingerprints, wanted_size(&stream.fingerprints, limit)):
        return False
    grow_fingerprints(&stream.fingerprints, limit)
    return True


cdef void remember_rejection(Stream* stream, const StreamWorkspace* work, int32_t class_id) noexcept nogil:
    cdef uint64_t* found[BUCKET]
    cdef int i, n = find_rejections(stream, work, found)
    stream.n_rejections += 1
    for i in range(n):
        if label_key_in(found[i][0]) == class_id:
            return
    count_fingerprint(&stream.fingerprints, rejection_fingerprint(work), class_id)
    for i in range(find_rejections(stream, work, found)):  # With the highest count, they are the last to be dropped.
        found[i][0] |= MAX_COUNT


cdef void hint_rejections(
    const Stream* stream, const StreamWorkspace* work, const Classes* classes, Hints* hints
) noexcept nogil:
    cdef uint64_t* found[BUCKET]
    hints.n_rejected = 0
    for i in range(find_rejections(stream, work, found)):
        # A tagger's keys are mostly hashes, so loading cannot check that this one is a class id.
        if label_key_in(found[i][0]) < classes.id_bound:
            hints.rejected[hints.n_rejected] = canonical_class(classes, label_key_in(found[i][0]))
            hints.n_rejected += 1


cdef void withdraw_rejections(
    Stream* stream, const StreamWorkspace* work, const Classes* classes, const LabelSet* labels
) noexcept nogil:
    """Forget that any of the labels which the example now has was rejected for it."""
    cdef uint64_t* found[BUCKET]
    cdef int32_t rejected
    for i in range(find_rejections(stream, work, found)):
        rejected = label_key_in(found[i][0])
        for j in range(labels.n if rejected < classes.id_bound else 0):
            if canonical_class(classes, labels.labels[j].class_id) == canonical_class(classes, rejected):
                stream.fingerprints.used -= found[i][0] != 0
                found[i][0] = 0
