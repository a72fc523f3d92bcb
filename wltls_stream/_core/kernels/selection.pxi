# Choosing and ordering the cheapest candidates, by counting instead of by branching.

cdef enum:
    NEVER = 0x7FFFFFFF
    LARGEST_FINITE = 0x7F7FFFFF
    MOST_COUNTED = 128  # Counting is quadratic, and wins up to about here.


cdef inline Ints load_or_never(const int32_t* values, Py_ssize_t n) noexcept nogil:
    return int_where_less(lane_numbers(), int_splat(n), int_load(values), int_splat(NEVER))


cdef int32_t kth_bound(const int32_t* values, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Return a value that at least k, and seldom many more, of the n > k values do not exceed."""
    if 3 * k > 2 * MOST_COUNTED:
        return kth_by_bisection(values, n, k)
    # The k-th smallest of some groups' minima is such a value.
    cdef int32_t minima[MOST_COUNTED]
    cdef Py_ssize_t i, first, groups = min(padded(k + k // 2), padded(n))
    cdef Py_ssize_t skip = groups + 1 + groups // 24  # It turns the lanes, or a good vertex would fill just one.
    cdef Ints own, bound = int_splat(NEVER)
    for first in range(0, groups, 16):
        own = int_splat(NEVER)
        i = first
        while i + 16 <= n:
            own = int_minimum(own, int_load(values + i))
            i += skip
        int_store(minima + first, int_minimum(own, load_or_never(values + i, n - i)) if i < n else own)
    cdef Ints even, odd, wanted = int_splat(groups - k + 1)  # Two counts of larger minima halve the latency.
    for first in range(0, groups, 16):
        own = int_load(minima + first)
        even = odd = int_splat(0)
        for i in range(0, groups, 2):
            even = count_if_less(even, own, int_splat(minima[i]))
            odd = count_if_less(odd, own, int_splat(minima[i + 1]))
        bound = int_minimum(bound, int_where_less(int_add(even, odd), wanted, own, int_splat(NEVER)))
    return int_least(bound)


cdef int32_t kth_by_bisection(const int32_t* values, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    cdef int32_t trial, bound = 0
    cdef Py_ssize_t i, below
    cdef int bit
    for bit in range(30, -1, -1):
        trial = bound | 1 << bit
        below = 0
        for i in range(n):
            below += values[i] < trial
        if below < k:
            bound = trial
    return bound


cdef inline unsigned within(Ints costs, Ints ranks, int32_t cost, int32_t rank) noexcept nogil:
    """The lanes that come no later than (cost, rank)."""
    cdef Ints beyond = int_where_less(int_splat(rank), ranks, int_splat(cost), int_splat(cost + 1))
    return int_less_bits(costs, beyond)


cdef inline Py_ssize_t append(Candidates to, Py_ssize_t n, Ints costs, Ints ranks, unsigned bits) noexcept nogil:
    pack(to.costs + n, costs, bits)
    pack(to.ranks + n, ranks, bits)
    return n + count_bits(bits)


cdef void keep_within(Candidates* candidates, int32_t cost, int32_t rank) noexcept nogil:
    cdef Candidates own = candidates[0]
    cdef Py_ssize_t i, n = 0
    cdef Ints costs, ranks
    for i in range(0, own.n, 16):
        costs = int_load(own.costs + i)
        ranks = int_load(own.ranks + i)
        n = append(own, n, costs, ranks, within(costs, ranks, cost, rank) & first_lanes(own.n - i))
    candidates.n = n


cdef int compare_words(const void* a, const void* b) noexcept nogil:
    return ((<const int64_t*>a)[0] > (<const int64_t*>b)[0]) - ((<const int64_t*>a)[0] < (<const int64_t*>b)[0])


cdef inline bint place_by_cost(const int32_t* costs, Py_ssize_t n, int32_t* places) noexcept nogil:
    """Each one's place is the number of cheaper ones. Returns False if two tie."""
    cdef Py_ssize_t i, first, total = 0
    cdef Ints own, earlier, more, earlier_more, other
    for first in range(0, n - 16, 32):
        own, more = int_load(costs + first), int_load(costs + first + 16)
        earlier = earlier_more = int_splat(0)
        for i in range(n):
            other = int_splat(costs[i])
            earlier, earlier_more = count_if_less(earlier, other, own), count_if_less(earlier_more, other, more)
        int_store(places + first, earlier)
        int_store(places + first + 16, earlier_more)
    if padded(n) & 16:
        own, earlier = int_load(costs + padded(n) - 16), int_splat(0)
        for i in range(n):
            earlier = count_if_less(earlier, int_splat(costs[i]), own)
        int_store(places + padded(n) - 16, earlier)
    for i in range(n):
        total += places[i]
    return 2 * total == n * (n - 1)


cdef void put_in_order(Candidates* candidates, Sorter* sorter) noexcept nogil:
    """Sort by cost and then by rank."""
    cdef Candidates own = candidates[0]
    cdef Py_ssize_t i, first
    cdef int64_t* words = sorter.packed
    if own.n > MOST_COUNTED:
        for i in range(own.n):
            words[i] = <int64_t>own.costs[i] << 32 | own.ranks[i]
        qsort(words, own.n, 8, compare_words)
        for i in range(own.n):
            own.costs[i] = words[i] >> 32
            own.ranks[i] = words[i] & NEVER
        return
    cdef int32_t places[MOST_COUNTED]
    cdef Ints costs, ranks, earlier, beyond
    for first in range(0, 0 if place_by_cost(own.costs, own.n, places) else own.n, 16):
        costs = int_load(own.costs + first)
        ranks = int_load(own.ranks + first)
        earlier = int_splat(0)
        for i in range(own.n):
            beyond = count_if_less(costs, int_splat(own.ranks[i]), ranks)  # A lower rank wins a tie.
            earlier = count_if_less(earlier, int_splat(own.costs[i]), beyond)
        int_store(places + first, earlier)
    cdef Candidates ordered = sorter.ordered
    for i in range(own.n):
        ordered.costs[places[i]] = own.costs[i]
        ordered.ranks[places[i]] = own.ranks[i]
    ordered.n = own.n
    candidates[0] = ordered
    sorter.ordered = own


cdef void keep_cheapest(Candidates* candidates, Sorter* sorter, Py_ssize_t k) noexcept nogil:
    """Keep the k cheapest, in order."""
    cdef Py_ssize_t i, before, enough = padded(2 * k)
    cdef int32_t pivot
    while candidates.n > enough:
        before = candidates.n
        pivot = kth_bound(candidates.costs, candidates.n, k)
        keep_within(candidates, pivot, NEVER)
        enough = 2 * k + 24
        if candidates.n > enough and 4 * candidates.n > 3 * before:  # Many ties: choose among them by rank.
            for i in range(candidates.n):
                sorter.tied_ranks[i] = candidates.ranks[i] if candidates.costs[i] == pivot else 0
            keep_within(candidates, pivot, kth_bound(sorter.tied_ranks, candidates.n, k))
        if candidates.n == before:
            break
    put_in_order(candidates, sorter)
    candidates.n = min(candidates.n, k)
