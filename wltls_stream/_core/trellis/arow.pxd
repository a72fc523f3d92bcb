# What the kernels need for the edges' margins and for one AROW update. Each edge is a linear learner with the margin f,
# and learns towards the target y, which is 1 if the edge is on the right path and -1 if it is not.

from libc.stdint cimport int32_t, uint8_t, uint16_t

from .weights cimport Row


cdef extern from *:
    float MAX_MARGIN "60.0f"  # Margins are clamped to this, so that the exponential costs of a path stay finite.


cdef enum Loss:  # The order is that of the bindings' `LOSSES`.
    EXPONENTIAL
    SQUARED
    LOG
    HINGE
    SQUARED_HINGE
    HAMMING
    CUSTOM


# An example as the edges see it: each feature's row and scaled value, with any constant feature last.
cdef struct Inputs:
    Row** rows
    float* values
    float* counts  # The examples that have had each feature, whatever their weights.
    int32_t* terms  # Each one's index among the example's terms.
    Py_ssize_t n
    const Row** dense_rows  # `compute_margins` lists the dense rows here, and `plan_update` prefetches by the list.
    float* dense_values


cdef struct Update:
    # These list the edges that learn, each once.
    int32_t* edges
    float* residuals  # y - f.
    double* new_variances  # The part of the margin's variance that comes from sparse rows, if all had new weights.
    Py_ssize_t n_edges
    int32_t highest_edge

    # These list the chunks of sixteen edges in which an edge learns, each by its first edge.
    int32_t* chunks
    Py_ssize_t n_chunks
    uint8_t* is_chunk_listed  # For each chunk of the graph. Between updates, all are 0.

    # These have an item for each edge of the graph. Between updates, all but `errors` are 0.
    float* errors  # |y - f|.
    uint8_t* is_learning
    float* steps  # AROW's alpha, times y.
    float* rates  # AROW's beta.
    float* dense_variances  # The part of the margin's variance that comes from dense rows.
    double* variance_changes  # What the weights that sparse rows already have change in `new_variances`.
    int32_t* last_input  # The last sparse row that had a weight on the edge, counting from 1.

    # These have an item for each input.
    float* min_errors  # The caller gives them. A sparse row gets a new weight only on edges with at least this error.
    int32_t* n_hits  # The weights that the row has on edges that learn.
    int32_t* n_new  # The weights that the row will gain.

    uint16_t* hits  # Row after row, the indices of those weights in the sparse rows.
    size_t hits_capacity
