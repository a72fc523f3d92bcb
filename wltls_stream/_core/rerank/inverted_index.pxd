# The inverted index. A term is a feature with a sign, and has a posting for each class that has had it. Everything
# that the model knows of a term, its edge weights included, hangs from its record in one hash table.
#
# No key is kept but its hash. Keys with the same hash count as one feature, which does not happen by chance.

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..base.hash_table cimport INDEX_BYTES_PER_RECORD, HashTable, record_at, table_find
from ..base.platform cimport line_aligned
from ..base.sizes cimport capacity_for
from ..trellis.weights cimport Row, row_bytes


cdef extern from *:
    float MIN_SUM "1e-12f"  # This keeps a posting present, and slow subnormal numbers away.
    int32_t NO_BLOCK "INT32_MIN"  # No address of a block has this bit, the top one of a record's second half.


cdef enum:
    MAX_RARE_CLASSES = 31  # A term of more classes is common. This is part of the file format.
    BUCKET_SLOTS = 8
    BUCKET_ALIGNMENT_BYTES = 56  # The most that is skipped to start the buckets on a cache line.
    VACANT = -1
    CLASS_BITS = 0x7FFFFFFF
    TERM_RECORD_BYTES = 16 + INDEX_BYTES_PER_RECORD


# A posting's value packs two bfloat16, which are the top halves of floats. The high one is the sum of the term's
# scaled values in the class's examples. The low one is the term-class weight, which learns from the reranker's
# mistakes. The value of a posting that is absent is 0.
cdef struct Posting:
    uint32_t value
    int32_t class_id


# The header of a term's block. Its postings follow in one of three forms:
#   rare    a list of up to MAX_RARE_CLASSES postings
#   hashed  a `CommonTerm`, and then buckets, each of which is filled from its start
#   dense   a `CommonTerm`, and then a value for each class id
# The row, the header and the postings have decayed up to `row.epoch`.
cdef struct Term:
    Row row
    float count  # The examples that have had it, whatever their weights.
    float labels  # Their labels, which for a tagger can be more or fewer.
    float sum  # Of its scaled values in those examples, times their weights.
    float weight  # It counts for every class that has the term.
    float weight_squares  # AdaGrad's sum of squared gradients for `weight`.
    float posting_squares  # AdaGrad's sum for the weights of all its postings.
    uint32_t last_seen  # The low bits of the number of its latest example.
    uint32_t shape  # Twice the number of postings, plus one for the two common forms.


cdef struct CommonTerm:
    Term term
    uint32_t n_slots
    uint32_t is_dense


cdef struct Bucket:  # It fills one cache line.
    int32_t classes[BUCKET_SLOTS]
    uint32_t values[BUCKET_SLOTS]


# The class id lies over the high half of the address, which needs a little-endian machine.
cdef union TermContents:
    Term* block
    Posting only_posting  # Its class id has the bit NO_BLOCK set.


# About two terms in three come only once. Such a singleton has no block: it had one label, and its only
# posting says the rest. A record with no block and an absent posting is as good as none.
cdef struct TermRecord:
    uint64_t hash
    TermContents contents


cdef inline uint64_t term_hash(uint64_t feature_hash, bint is_negative) noexcept nogil:
    return feature_hash & ~<uint64_t>1 | is_negative


cdef inline TermRecord* term_record_at(const HashTable* table, size_t number) noexcept nogil:
    return <TermRecord*>record_at(table, number, sizeof(TermRecord))


cdef inline TermRecord* find_term_record(const HashTable* table, uint64_t hashed) noexcept nogil:
    return <TermRecord*>table_find(table, hashed, sizeof(TermRecord))


cdef inline Term* block_of(const TermRecord* record) noexcept nogil:
    return NULL if record.contents.only_posting.class_id < 0 else record.contents.block


cdef inline void set_block(TermRecord* record, Term* block) noexcept nogil:
    record.contents.only_posting.class_id = 0  # A 32-bit address would leave the flag as it was.
    record.contents.block = block


cdef inline void set_only_posting(TermRecord* record, int32_t class_id, uint32_t value) noexcept nogil:
    record.contents.only_posting = Posting(value=value, class_id=class_id | NO_BLOCK)


cdef inline bint is_empty(const TermRecord* record) noexcept nogil:
    return block_of(record) == NULL and record.contents.only_posting.value == 0


cdef inline float count_of_record(const TermRecord* record) noexcept nogil:
    return block_of(record).count if block_of(record) else record.contents.only_posting.value != 0


cdef inline float float_of(uint32_t bits) noexcept nogil:
    cdef float number
    memcpy(&number, &bits, 4)
    return number


cdef inline uint32_t bits_of_float(float number) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &number, 4)
    return bits


cdef inline float sum_in(uint32_t value) noexcept nogil:
    return float_of(value & 0xFFFF0000U)


cdef inline float weight_in(uint32_t value) noexcept nogil:
    return float_of(value << 16)


cdef inline uint32_t pack_value(float sum, float weight, uint32_t rounding) noexcept nogil:
    """Pack a posting. The sum gains `rounding` / 65536 of its last place, is rounded down, and stays present."""
    return (bits_of_float(max(sum, MIN_SUM)) + rounding) & 0xFFFF0000U | (bits_of_float(weight) + 0x8000) >> 16


cdef inline unsigned term_size(const Term* term) noexcept nogil:
    return term.shape >> 1


cdef inline bint is_common(const Term* term) noexcept nogil:
    return term.shape & 1


cdef inline bint is_dense(const Term* term) noexcept nogil:
    return is_common(term) and (<const CommonTerm*>term).is_dense


cdef inline unsigned term_slots(const Term* term) noexcept nogil:
    return (<const CommonTerm*>term).n_slots if is_common(term) else term_size(term)


cdef inline Posting* rare_postings(const Term* term) noexcept nogil:
    return <Posting*>(term + 1)


cdef inline uint32_t* dense_values(const Term* term) noexcept nogil:
    return <uint32_t*>(<const CommonTerm*>term + 1)


cdef inline Bucket* buckets_of(const Term* term) noexcept nogil:
    return <Bucket*>line_aligned(<const CommonTerm*>term + 1)


cdef inline uint32_t* value_at(const Term* term, unsigned slot) noexcept nogil:
    if not is_common(term):
        return &rare_postings(term)[slot].value
    if is_dense(term):
        return dense_values(term) + slot
    return &buckets_of(term)[slot // BUCKET_SLOTS].values[slot % BUCKET_SLOTS]


cdef inline int32_t class_at(const Term* term, unsigned slot) noexcept nogil:
    """Return the class in a slot, or VACANT."""
    if not is_common(term):
        return rare_postings(term)[slot].class_id
    if is_dense(term):
        return <int32_t>slot if dense_values(term)[slot] else VACANT
    return buckets_of(term)[slot // BUCKET_SLOTS].classes[slot % BUCKET_SLOTS]


cdef inline unsigned slots_for(unsigned n) noexcept nogil:
    """Return the slots of a rare or hashed term of n classes.

    A rare term's are odd, which fills what malloc gives. A bucket has at most six and a half classes on average.
    """
    return (capacity_for(n + 1) - 1) | 1 if n <= MAX_RARE_CLASSES else BUCKET_SLOTS * capacity_for((2 * n + 12) // 13)


cdef inline size_t term_block_size(unsigned n, unsigned dense_slots) noexcept nogil:
    """Return the size of a block for n classes."""
    if dense_slots:  # It must be able to become rare in place, because shrinking cannot rely on new memory.
        return max(sizeof(CommonTerm) + 4 * <size_t>dense_slots, sizeof(Term) + sizeof(Posting) * MAX_RARE_CLASSES)
    cdef size_t header = sizeof(Term) if n <= MAX_RARE_CLASSES else sizeof(CommonTerm) + BUCKET_ALIGNMENT_BYTES
    return header + 8 * <size_t>slots_for(n)


cdef inline size_t term_block_bytes(unsigned n, unsigned dense_slots) noexcept nogil:
    """Return what the budget counts for a block: malloc adds eight bytes, and rounds up to sixteen."""
    return (term_block_size(n, dense_slots) + 23) & ~<size_t>15


cdef inline unsigned dense_slots_of(const Term* term) noexcept nogil:
    return term_slots(term) if is_dense(term) else 0


cdef inline size_t term_record_bytes(const TermRecord* record) noexcept nogil:
    cdef const Term* term = block_of(record)
    if term == NULL:
        return TERM_RECORD_BYTES
    return TERM_RECORD_BYTES + term_block_bytes(term_size(term), dense_slots_of(term)) + row_bytes(&term.row)


cdef inline unsigned home_bucket(int32_t class_id, unsigned n_buckets) noexcept nogil:
    return <uint64_t>(<uint32_t>class_id * 0x9E3779B1U) * n_buckets >> 32


cdef inline unsigned next_bucket(unsigned bucket, unsigned n_buckets) noexcept nogil:
    return bucket + 1 if bucket + 1 < n_buckets else 0


cdef inline uint32_t* term_find(const Term* term, int32_t class_id) noexcept nogil:
    """Return the address of the class's value, or NULL if it has no posting."""
    cdef unsigned bucket, n_slots = term_slots(term)
    cdef int i, found = -1
    cdef Bucket* buckets
    if not is_common(term):
        for i in range(<int>n_slots):
            found = i if rare_postings(term)[i].class_id == class_id else found
        return &rare_postings(term)[found].value if found >= 0 else NULL
    if is_dense(term):
        return dense_values(term) + class_id if <unsigned>class_id < n_slots and dense_values(term)[class_id] else NULL
    buckets, bucket = buckets_of(term), home_bucket(class_id, n_slots // BUCKET_SLOTS)
    while True:
        for i in range(BUCKET_SLOTS):
            found += (i + 1) * (buckets[bucket].classes[i] == class_id)
        if found >= 0:
            return &buckets[bucket].values[found]
        if buckets[bucket].classes[BUCKET_SLOTS - 1] == VACANT:
            return NULL
        bucket = next_bucket(bucket, n_slots // BUCKET_SLOTS)


cdef inline uint32_t* record_find(TermRecord* record, int32_t class_id) noexcept nogil:
    """Return the address of the class's value in a term with or without a block, or NULL."""
    cdef Posting* only = &record.contents.only_posting
    if block_of(record):
        return term_find(block_of(record), class_id)
    return &only.value if only.value and only.class_id & CLASS_BITS == class_id else NULL


cdef inline uint32_t* term_add(Term* term, int32_t class_id) noexcept nogil:
    """Add a class that the term lacks and has room for. Return the address of its value, which the caller must set."""
    cdef unsigned bucket, n_buckets, used = 0, n = term_size(term)
    cdef int i
    cdef Bucket* buckets
    term.shape += 2
    if not is_common(term):
        rare_postings(term)[n] = Posting(value=0, class_id=class_id)
        return &rare_postings(term)[n].value
    if is_dense(term):
        return dense_values(term) + class_id
    buckets, n_buckets = buckets_of(term), term_slots(term) // BUCKET_SLOTS
    bucket = home_bucket(class_id, n_buckets)
    while buckets[bucket].classes[BUCKET_SLOTS - 1] != VACANT:
        bucket = next_bucket(bucket, n_buckets)
    for i in range(BUCKET_SLOTS):
        used += buckets[bucket].classes[i] != VACANT
    buckets[bucket].classes[used] = class_id
    return &buckets[bucket].values[used]
