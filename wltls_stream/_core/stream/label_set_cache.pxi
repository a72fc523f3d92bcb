# A tagger's label key is a hash of the set of tags, which does not say what the tags are. So when a user keeps giving
# an example tags that the model gets wrong, the set is also stored in the fingerprint table, a tag to an entry.

cdef inline uint64_t tag_hash(int32_t class_id) noexcept nogil:
    return mix(class_id + 1)


cdef int32_t label_key_of(const LabelSet* labels, const Context* context) noexcept nogil:
    """Return a classifier's class id, or a hash of a tagger's labels that does not depend on their order."""
    cdef uint64_t total = 0
    if not context.is_multilabel:
        return labels.labels[0].class_id
    for i in range(labels.n):
        total += tag_hash(canonical_class(&context.classes, labels.labels[i].class_id))
    return total % MAX_CLASS_IDS


cdef inline uint64_t member_fingerprint(int32_t label_key, Py_ssize_t i) noexcept nogil:
    """Return the fingerprint under which a set's i-th tag is stored. The set's own key follows its last tag."""
    return mix((<uint64_t>label_key << 8 | i) + 0x7A65000000000000ULL)


cdef void store_tags(FingerprintTable* table, const Classes* classes, const LabelSet* tags, int32_t key) noexcept nogil:
    if tags.n > MAX_HINTED:
        return
    for i in range(tags.n):
        tag = canonical_class(classes, tags.labels[i].class_id)
        count_fingerprint(table, member_fingerprint(key, i), tag)
    count_fingerprint(table, member_fingerprint(key, tags.n), key)


cdef int load_tags(const FingerprintTable* table, const Classes* classes, int32_t key, int32_t* tags) noexcept nogil:
    """Write the set's tags, and return how many there are. Return -1 if the cache has lost any, or never had them."""
    cdef uint64_t* found[BUCKET]
    cdef uint64_t total = 0
    for n in range(MAX_HINTED + 1):
        if not find_entries(table, member_fingerprint(key, n), found):
            break
        if <int32_t>(total % MAX_CLASS_IDS) == key:
            return n
        tag = label_key_in(found[0][0])
        if n == MAX_HINTED or tag >= classes.id_bound or classes.records[tag].path == NO_PATH:
            break
        tags[n] = tag
        total += tag_hash(tag)
    return -1
