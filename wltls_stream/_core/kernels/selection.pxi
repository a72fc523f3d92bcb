# Selects and sorts the cheapest candidates. Comparisons are counted in SIMD lanes, because branches on them would be
# mispredicted. A cost is the bits of a float that is not negative, and the lower id wins a tie.

cdef enum:
    MAX_INT = 0x7FFFFFFF  # It sorts after every cost and every id.
    MAX_FINITE_COST = 0x7F7FFFFF  # The bits of the largest finite float.
    MAX_COUNTED = 128  # Sorting by counting is quadratic, and is the fastest up to about this many.


cdef inline Ints load_padded(const int32_t* values, Py_ssize_t n) noexcept nogil:
    """Load a chunk, with MAX_INT in the lanes after the first n."""
    return int_where_less(lane_numbers(), int_splat(n), int_load(values), int_splat(MAX_INT))


cdef int32_t kth_bound(const int32_t* values, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Return a value that at least k, and seldom many more, of the n > k values do not exceed."""
    if 3 * k > 2 * MAX_COUNTED:
        return kth_by_bisection(values, n, k)
    # The values are dealt into somewhat more than k groups. The k-th smallest of the groups' minima is such a bound.
    cdef int32_t minima[MAX_COUNTED]
    cdef Py_ssize_t i, first, groups = min(padded(k + k // 2), padded(n))
    # The stride is no multiple of 16. Paths through one cheap vertex lie 16 apart, and must not share a group.
    cdef Py_ssize_t stride = groups + 1 + groups // 24
    cdef Ints chunk, bound = int_splat(MAX_INT)
    for first in range(0, groups, 16):
        chunk = int_splat(MAX_INT)
        i = first
        while i + 16 <= n:
            chunk = int_minimum(chunk, int_load(values + i))
            i += stride
        int_store(minima + first, int_minimum(chunk, load_padded(values + i, n - i)) if i < n else chunk)
    cdef Ints even, odd, wanted = int_splat(groups - k + 1)  # The k-th smallest has fewer larger minima than this.
    for first in range(0, groups, 16):
        chunk = int_load(minima + first)
        even = odd = int_splat(0)  # Two counters halve the latency.
        for i in range(0, groups, 2):
            even = count_if_less(even, chunk, int_splat(minima[i]))
            odd = count_if_less(odd, chunk, int_splat(minima[i + 1]))
        bound = int_minimum(bound, int_where_less(int_add(even, odd), wanted, chunk, int_splat(MAX_INT)))
    return int_least(bound)


cdef int32_t kth_by_bisection(const int32_t* values, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Return the k-th smallest value, which is found one bit at a time."""
    cdef int32_t trial, bound = 0
    cdef Py_ssize_t i, below
    for bit in range(30, -1, -1):
        trial = bound | 1 << bit
        below = 0
        for i in range(n):
            below += values[i] < trial
        if below < k:
            bound = trial
    return bound


cdef inline unsigned lanes_within(Ints costs, Ints ids, int32_t cost, int32_t last_id) noexcept nogil:
    """Return a bit for each lane that sorts no later than (cost, last_id)."""
    cdef Ints beyond = int_where_less(int_splat(last_id), ids, int_splat(cost), int_splat(cost + 1))
    return int_less_bits(costs, beyond)


cdef inline Py_ssize_t append_lanes(Candidates to, Py_ssize_t n, Ints costs, Ints ids, unsigned bits) noexcept nogil:
    """Append the lanes whose bits are set to n candidates, and return the new number."""
    pack(to.costs + n, costs, bits)
    pack(to.ids + n, ids, bits)
    return n + count_bits(bits)


cdef void keep_within(Candidates* candidates, int32_t cost, int32_t last_id) noexcept nogil:
    """Drop the candidates that sort after (cost, last_id)."""
    cdef Candidates local = candidates[0]  # The compiler can keep a local copy's fields in registers.
    cdef Py_ssize_t i, n = 0
    cdef Ints costs, ids
    for i in range(0, local.n, 16):
        costs = int_load(local.costs + i)
        ids = int_load(local.ids + i)
        n = append_lanes(local, n, costs, ids, lanes_within(costs, ids, cost, last_id) & first_lanes(local.n - i))
    candidates.n = n


cdef int compare_packed(const void* a, const void* b) noexcept nogil:
    return ((<const int64_t*>a)[0] > (<const int64_t*>b)[0]) - ((<const int64_t*>a)[0] < (<const int64_t*>b)[0])


cdef inline bint rank_by_cost(const int32_t* costs, Py_ssize_t n, int32_t* ranks) noexcept nogil:
    """Write each cost's rank, which is the number of lower costs. Return False if two are equal."""
    cdef Py_ssize_t i, first, rank_sum = 0
    cdef Ints chunk, earlier, next_chunk, next_earlier, other
    for first in range(0, n - 16, 32):  # Two chunks are ranked at a time, and then any odd one.
        chunk, next_chunk = int_load(costs + first), int_load(costs + first + 16)
        earlier = next_earlier = int_splat(0)
        for i in range(n):
            other = int_splat(costs[i])
            earlier = count_if_less(earlier, other, chunk)
            next_earlier = count_if_less(next_earlier, other, next_chunk)
        int_store(ranks + first, earlier)
        int_store(ranks + first + 16, next_earlier)
    if padded(n) & 16:
        chunk, earlier = int_load(costs + padded(n) - 16), int_splat(0)
        for i in range(n):
            earlier = count_if_less(earlier, int_splat(costs[i]), chunk)
        int_store(ranks + padded(n) - 16, earlier)
    for i in range(n):
        rank_sum += ranks[i]
    return 2 * rank_sum == n * (n - 1)  # A tie lowers the sum of the ranks.


cdef void sort_candidates(Candidates* candidates, Sorter* sorter) noexcept nogil:
    """Sort by cost and then by id."""
    cdef Candidates local = candidates[0]
    cdef int64_t* packed = sorter.packed
    if local.n > MAX_COUNTED:
        for i in range(local.n):
            packed[i] = <int64_t>local.costs[i] << 32 | local.ids[i]
        qsort(packed, local.n, sizeof(int64_t), compare_packed)
        for i in range(local.n):
            local.costs[i] = packed[i] >> 32
            local.ids[i] = packed[i] & MAX_INT
        return
    cdef int32_t ranks[MAX_COUNTED]
    cdef Ints costs, ids, earlier, beyond
    if not rank_by_cost(local.costs, local.n, ranks):
        for first in range(0, local.n, 16):
            costs = int_load(local.costs + first)
            ids = int_load(local.ids + first)
            earlier = int_splat(0)
            for i in range(local.n):
                beyond = count_if_less(costs, int_splat(local.ids[i]), ids)  # Adding 1 lets a lower id win a tie.
                earlier = count_if_less(earlier, int_splat(local.costs[i]), beyond)
            int_store(ranks + first, earlier)
    cdef Candidates ordered = sorter.ordered
    for i in range(local.n):
        ordered.costs[ranks[i]] = local.costs[i]
        ordered.ids[ranks[i]] = local.ids[i]
    ordered.n = local.n
    candidates[0] = ordered
    sorter.ordered = local


cdef void keep_cheapest(Candidates* candidates, Sorter* sorter, Py_ssize_t k) noexcept nogil:
    """Keep the k cheapest, in order. Bounds first cut the candidates down to few enough to sort."""
    cdef Py_ssize_t i, before, few_enough = padded(2 * k)
    cdef int32_t pivot
    while candidates.n > few_enough:
        before = candidates.n
        pivot = kth_bound(candidates.costs, candidates.n, k)
        keep_within(candidates, pivot, MAX_INT)
        few_enough = 2 * k + 24
        if candidates.n > few_enough and 4 * candidates.n > 3 * before:  # Many tie with the pivot, so ids must decide.
            for i in range(candidates.n):
                sorter.tied_ids[i] = candidates.ids[i] if candidates.costs[i] == pivot else 0
            keep_within(candidates, pivot, kth_bound(sorter.tied_ids, candidates.n, k))
        if candidates.n == before:
            break
    sort_candidates(candidates, sorter)
    candidates.n = min(candidates.n, k)


cdef inline Py_ssize_t most_probable(const float* probs, Py_ssize_t n_chunks) noexcept nogil:
    """Return the first position of the highest probability. At least one must not be negative."""
    cdef Floats lowest = splat(0)
    cdef Py_ssize_t chunk, position = 0
    cdef unsigned lanes
    for chunk in range(n_chunks):
        lowest = minimum(lowest, negate(load(probs + 16 * chunk)))
    cdef Floats highest = splat(-least(lowest))
    for chunk in range(n_chunks - 1, -1, -1):
        lanes = less_bits(load(probs + 16 * chunk), highest) ^ ALL_LANES
        position = 16 * chunk + lowest_bit(lanes | LAST_LANE) if lanes else position
    return position
