# cython: infer_types=True
"""The whole model. It passes an example from part to part, and is the only code that knows them all."""

from libc.math cimport fabsf, sqrt
from libc.stdint cimport uint8_t, uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from ..base.arena cimport Arena, take
from ..base.base cimport (
    allocate, allocate_zeroed, grow, own_key, release, release_key, return_free_pages, table_add, table_free,
    table_remove, table_reserve,
)
from ..base.classes cimport (
    NO_CLASS, NO_PATH, Class, Classes, blank_class, lowest_free_id, n_ids_in_use, n_labels,
)
from ..base.decay cimport clock_advance, count_decay, decay_since
from ..base.hash_table cimport SPARE_BYTES, prefetch_slot, record_bytes, table_find, table_guess
from ..base.keys cimport is_long, key_bytes, key_hash, same_key
from ..base.maths cimport exponential, mix, random_below
from ..base.platform cimport line_aligned, prefetch, prefetch_bytes
from ..dense cimport dense
from ..dense.dense cimport DensePlan, ExemplarRef
from ..dense.index cimport MAX_NUMBER_AXES
from ..features cimport features
from ..features.columns cimport MAIN_TEXT, Column, column_at
from ..features.features cimport DOES_NOT_FIT, FEATURISED, FeatureCounts, FeaturiseStatus
from ..rerank cimport pair_features as pair, rerank
from ..rerank.inverted_index cimport is_dense, term_block_size, term_bytes, term_classes, term_find, term_slots
from ..rerank.labels cimport Label, is_rival
from ..rerank.rerank cimport RerankPlan, add_to_shortlist, probability_at
from ..rerank.shortlist cimport BY_BOTH, BY_TERMS, BY_VECTOR, ExampleTerms, Shortlist, position_of
from ..stream cimport stream
from ..stream.holdout cimport MAX_HELD_OUT_FEATURES, HoldoutExample, HoldoutFeature
from ..stream.stream cimport Observation, Plan
from ..trellis cimport trellis
from ..trellis.arow cimport EXPONENTIAL, Inputs
from ..trellis.trellis cimport AS_GIVEN, LOG_TIMES_IDF, TIMES_IDF, CustomLoss, Decoding
from ..trellis.weights cimport Row, dense_means, row_block_size, row_capacity
from .feature_table cimport feature_at, feature_bytes

include "lifecycle.pxi"
include "workspace.pxi"
include "forward.pxi"
include "shortlist.pxi"
include "top_k.pxi"
include "forgetting.pxi"
include "incremental_gc.pxi"
include "prune.pxi"
include "compact.pxi"
include "budget.pxi"
include "class_edits.pxi"
include "new_classes.pxi"
include "feature_update.pxi"
include "replay.pxi"
include "vector_update.pxi"
include "update.pxi"
