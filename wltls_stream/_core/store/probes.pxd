# A sample of the examples that came in bursts. learn/review.pyx scores them later, when their burst is over.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from ..base.memory cimport BLOCK_OVERHEAD, release


cdef enum:
    MOST_PROBES = 1024
    WIDEST_PROBE = 1024

cdef struct Trace:  # Of one feature.
    uint64_t hash
    float value
    float added  # To its class's sum.

cdef struct Probe:
    Trace* traces
    double weight
    int32_t owner
    uint32_t n
    uint32_t epoch

cdef struct Probes:
    Probe* records  # Room for the most, once there has been one.
    size_t n
    size_t bytes  # Of their traces.
    uint32_t widest  # None has more features.


cdef inline size_t probe_bytes(size_t n_traces) noexcept nogil:
    return n_traces * sizeof(Trace) + BLOCK_OVERHEAD


cdef inline size_t probes_bytes(const Probes* probes) noexcept nogil:
    return probes.bytes + MOST_PROBES * sizeof(Probe) + BLOCK_OVERHEAD if probes.n else 0


cdef inline void add_probe(Probes* probes, Probe probe) noexcept nogil:
    probes.records[probes.n] = probe
    probes.n += 1
    probes.bytes += probe_bytes(probe.n)
    probes.widest = max(probes.widest, probe.n)


cdef inline void drop_probe(Probes* probes, size_t place) noexcept nogil:
    probes.bytes -= probe_bytes(probes.records[place].n)
    release(probes.records[place].traces)
    probes.n -= 1
    probes.records[place] = probes.records[probes.n]
    if probes.n == 0:
        release(probes.records)
        probes.records = NULL
