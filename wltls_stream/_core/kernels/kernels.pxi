# One set of loops. portable.pyx, avx2.pyx and avx512.pyx each include it, and differ only in compiler flags.

from libc.math cimport INFINITY, fabs, fabsf, sqrtf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from ..base.platform cimport count_bits, lowest_bit, lowest_long_bit, padded, prefetch, prefetch_bytes
from ..graph.paths cimport FULL_BEYOND, TAKEN, USED_BEYOND, Paths, Roster
from ..graph.trellis cimport SECOND_EDGES, THIRD_EDGES, Slice, Trellis, is_first_size, quotient, remainder
from ..store.classes cimport ClassTotals
from ..store.rows cimport (
    Row, dense_means, dense_variances, largest_variance, row_capacity, smallest_variance, sparse_edges, sparse_means,
)
from ..store.space cimport (
    WEIGHT_UNITS, Kept, Profile, Space, bias_of, bytes_of, kept_at, lift_height, mean_of, profile_of, weights_of,
)
from ..store.sums cimport *
from .arow cimport Inputs, Update
from .costs cimport EXPONENTIAL, HAMMING, HINGE, LOG, SQUARED, Loss, margin_limit
from .joint cimport *
from .lanes cimport *
from .nominees cimport BALLOT, Ballot
from .search cimport Search, batch_limit, beam_for
from .selection cimport Candidates, Sorter
from .shorts cimport *
from .sigmoids cimport Marks, TagJudge
from .softmax cimport MAX_JOINT, Reranker, Shortlist
from .table cimport Kernels
from .vectors cimport Nearness, Point, least_distance, mean_share, wide_blur

include "functions.pxi"
include "arow.pxi"
include "costs.pxi"
include "viterbi.pxi"
include "selection.pxi"
include "scan.pxi"
include "search.pxi"
include "nominees.pxi"
include "joint.pxi"
include "softmax.pxi"
include "corrections.pxi"
include "sigmoids.pxi"
include "directions.pxi"
include "vectors.pxi"

cdef Kernels table = Kernels(
    compute_margins=compute_margins,
    plan_update=plan_update,
    apply_update=apply_update,
    edge_costs=edge_costs,
    viterbi=viterbi,
    find_cheapest=find_cheapest,
    put_in_order=put_in_order,
    keep_cheapest=keep_cheapest,
    score_shortlist=score_shortlist,
    step_reranker=step_reranker,
    nominate=nominate,
    joint_features=joint_features,
    add_to_sums=add_to_sums,
    find_held=find_held,
    step_bonuses=step_bonuses,
    step_corrections=step_corrections,
    score_tags=score_tags,
    find_errors=find_errors,
    step_tag_judge=step_tag_judge,
    step_tag_bonuses=step_tag_bonuses,
    step_tag_corrections=step_tag_corrections,
    dot_floats=dot_floats,
    aim=aim,
    encode=encode,
    decode=decode,
    lean=lean,
    score_classes=score_classes,
    step_classes=step_classes,
    find_nearness=find_nearness,
    take_logs=take_logs,
)


def table_address():
    return <size_t>&table
