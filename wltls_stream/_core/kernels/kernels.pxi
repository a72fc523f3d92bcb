# The SIMD loops. portable.pyx, avx2.pyx and avx512.pyx each include this file, and differ only in compiler flags.
# The loops work on chunks of sixteen lanes, and give the same bits on every instruction set.

from libc.math cimport INFINITY, copysign, fabs, fabsf, sqrtf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

cimport wltls_stream._core.tuning as tuning
from ..base.classes cimport NO_CLASS, ClassTotals
from ..base.context cimport Context
from ..base.decay cimport Clock, count_decay
from ..base.hash_table cimport HashTable, home_slot, probe, scramble
from ..base.maths cimport log_one_plus, mix
from ..base.platform cimport count_bits, lowest_bit, lowest_long_bit, padded, prefetch, prefetch_bytes
from ..base.selection cimport Candidates, Sorter
from ..dense.index cimport *
from ..features.example cimport ENDS_TEXT, STARTS_SENTENCE, Entry, Example, has_flag, is_word
from ..rerank.example_terms cimport *
from ..rerank.inverted_index cimport *
from ..rerank.labels cimport Label
from ..rerank.pair_features cimport *
from ..rerank.shortlist cimport *
from ..trellis.arow cimport *
from ..trellis.graph cimport SECOND_EDGES, THIRD_EDGES, Graph, Slice, is_default_graph, quotient, remainder
from ..trellis.paths cimport FULL_BEYOND, TAKEN, USED_BEYOND, PathList, Paths
from ..trellis.search cimport Search, batch_limit, beam_for
from ..trellis.weights cimport *
from .dispatch cimport Kernels
from .simd_f32 cimport *
from .simd_i16 cimport *

include "exp_log.pxi"
include "selection.pxi"
include "margins.pxi"
include "arow.pxi"
include "edge_losses.pxi"
include "viterbi.pxi"
include "scan.pxi"
include "search.pxi"
include "sentence_weights.pxi"
include "term_lookup.pxi"
include "postings.pxi"
include "candidate_votes.pxi"
include "pair_features.pxi"
include "softmax.pxi"
include "sigmoid.pxi"
include "term_adagrad.pxi"
include "quantize.pxi"
include "dense_scores.pxi"

cdef Kernels table = Kernels(
    sort_candidates=sort_candidates,
    keep_cheapest=keep_cheapest,
    compute_margins=compute_margins,
    plan_update=plan_update,
    apply_update=apply_update,
    edge_losses=edge_losses,
    viterbi=viterbi,
    find_cheapest=find_cheapest,
    look_up_terms=look_up_terms,
    select_inputs=select_inputs,
    find_factors=find_factors,
    vote_candidates=vote_candidates,
    sum_rare_terms=sum_rare_terms,
    term_features=term_features,
    step_terms=step_terms,
    locate_postings=locate_postings,
    store_terms=store_terms,
    add_to_postings=add_to_postings,
    softmax_scores=softmax_scores,
    softmax_step=softmax_step,
    sigmoid_scores=sigmoid_scores,
    sigmoid_residuals=sigmoid_residuals,
    sigmoid_step=sigmoid_step,
    scaled_logs=scaled_logs,
    dot_floats=dot_floats,
    normalize_quantize=normalize_quantize,
    encode_exemplar=encode_exemplar,
    decode_exemplar=decode_exemplar,
    add_mean_direction=add_mean_direction,
    linear_scores=linear_scores,
    step_class_weights=step_class_weights,
    neighbor_stats=neighbor_stats,
)


def table_address():
    """Return the address of this module's `Kernels`, for `chosen_kernels` in dispatch.pxd."""
    return <size_t>&table
