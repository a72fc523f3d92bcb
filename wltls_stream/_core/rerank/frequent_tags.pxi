# A tagger's list of its most frequent tags, which can be likely with no sign of them in the example.

cdef inline double entry_examples(const Context* context, int32_t entry) noexcept nogil:
    """Return the examples of the tag in an entry of the list, or -1 for an empty entry."""
    return current_totals(context.classes.records + entry - 1, &context.clock).examples if entry else -1


cdef inline int frequency_rank(const SigmoidHead* head, int32_t class_id) noexcept nogil:
    """Return the tag's index in the list, or MAX_FREQUENT_TAGS. The loop has no early exit, so that it vectorises."""
    cdef int i, from_end = 0
    for i in range(MAX_FREQUENT_TAGS):
        from_end |= MAX_FREQUENT_TAGS - i if head.frequent_tags[i] == class_id + 1 else 0
    return MAX_FREQUENT_TAGS - from_end


cdef void promote_frequent_tag(SigmoidHead* head, const Context* context, int32_t class_id) noexcept nogil:
    """Move a tag that has just had an example ahead of those that now have fewer."""
    cdef int32_t* tags = head.frequent_tags
    cdef int rank = frequency_rank(head, class_id)
    cdef double examples = entry_examples(context, class_id + 1)
    while rank and entry_examples(context, tags[rank - 1]) < examples:
        if rank < MAX_FREQUENT_TAGS:
            tags[rank] = tags[rank - 1]
        rank -= 1
        tags[rank] = class_id + 1


cdef void drop_frequent_tag(SigmoidHead* head, int32_t class_id) noexcept nogil:
    cdef int rank = frequency_rank(head, class_id)
    if rank < MAX_FREQUENT_TAGS:
        memmove(head.frequent_tags + rank, head.frequent_tags + rank + 1, 4 * (MAX_FREQUENT_TAGS - 1 - rank))
        head.frequent_tags[MAX_FREQUENT_TAGS - 1] = 0


cdef void add_frequent_tags(const Reranker* reranker, Shortlist* shortlist, int n, Py_ssize_t length) noexcept nogil:
    """List the n most frequent tags, as far as the shortlist is shorter than `length`."""
    for i in range(min(n, <int>MAX_FREQUENT_TAGS)):
        add_to_shortlist(shortlist, reranker.sigmoid.frequent_tags[i] - 1, length)
