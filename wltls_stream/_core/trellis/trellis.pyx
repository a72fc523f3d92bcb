# cython: infer_types=True
"""The trellis ranks classes by the loss of their paths, and its edges learn by AROW."""

from libc.math cimport INFINITY, fabsf, sqrtf
from libc.string cimport memcpy, memmove, memset

cimport wltls_stream._core.tuning as tuning
from ..base.arena cimport take, take_with_slack
from ..base.base cimport allocate, allocate_zeroed, grow, release, resize
from ..base.decay cimport decay_since
from ..base.maths cimport random_below
from ..base.platform cimport padded, prefetch
from ..base.selection cimport lay_out_sorter, take_candidates
from ..base.sizes cimport BLOCK_OVERHEAD
from ..kernels.dispatch cimport Kernels, chosen_kernels
from .arow cimport CUSTOM
from .graph cimport (
    MAX_EDGES, MAX_PREFIXES, MAX_SLICES, Slice, default_path_edges, exit_depth, is_default_graph, path_bound,
    path_edges, path_exists, path_of_rank, quotient,
)
from .paths cimport FULL_BEYOND, TAKEN, USED_BEYOND, PathList, is_taken
from .search cimport batch_limit
from .weights cimport (
    MAX_VARIANCE, dense_means, dense_variances, is_worth_dense, row_block_size, row_bytes, row_capacity, sparse_edges,
    sparse_means,
)

cdef const Kernels* kernels = chosen_kernels()

include "graph.pxi"
include "paths.pxi"
include "assignment.pxi"
include "weights.pxi"
include "decoding.pxi"
include "update.pxi"
include "workspace.pxi"
