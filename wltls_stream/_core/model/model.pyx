# cython: infer_types=True
"""The whole model. It passes an example from part to part, and is the only code that knows them all."""

from libc.math cimport fabsf, sqrt
from libc.stdint cimport uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from ..base.arena cimport Arena, take
from ..base.base cimport allocate, allocate_zeroed, grow, release, return_free_pages, table_free, table_remove
from ..base.classes cimport (
    NO_CLASS, NO_PATH, Class, Classes, blank_class, canonical_class, lowest_free_id, n_ids_in_use, n_labels,
)
from ..base.decay cimport Clock, clock_advance, count_decay, decay_since
from ..base.hash_table cimport SPARE_BYTES, HashTable, home_slot, scramble
from ..base.maths cimport exponential, mix, random_below
from ..base.platform cimport line_aligned, prefetch
from ..dense cimport dense
from ..dense.dense cimport DensePlan, ExemplarRef
from ..dense.index cimport MAX_NUMBER_AXES
from ..features cimport features
from ..features.columns cimport MAIN_TEXT, Column, column_at
from ..features.features cimport DOES_NOT_FIT, FEATURISED, FeatureCounts, FeaturiseStatus
from ..features.example cimport is_word
from ..kernels.dispatch cimport Kernels, chosen_kernels
from ..rerank cimport pair_features as pair, rerank
from ..rerank.example_terms cimport (
    LOG_TIMES_IDF, NO_SCALING, TIMES_FOCUS_AND_IDF, TIMES_IDF, UNIT_LENGTH, ExampleTerms,
)
from ..rerank.inverted_index cimport *
from ..rerank.labels cimport Label, is_rival
from ..rerank.rerank cimport Probabilities, RerankPlan, add_to_shortlist, confidence_at
from ..rerank.shortlist cimport BY_BOTH, BY_RARE_TERMS, BY_TERMS, BY_VECTOR, MAX_FINALISTS, Shortlist, position_of
from ..stream cimport stream
from ..stream.holdout cimport MAX_HELD_OUT_FEATURES, HoldoutExample, HoldoutFeature
from ..stream.stream cimport NOT_MEASURED, OF_BOTH, OF_TERMS, OF_VECTOR, Observation, Plan
from ..trellis cimport trellis
from ..trellis.arow cimport EXPONENTIAL, Inputs
from ..trellis.trellis cimport CustomLoss, Decoding
from ..trellis.weights cimport Row, dense_means, row_block_size

cdef const Kernels* kernels = chosen_kernels()

include "lifecycle.pxi"
include "workspace.pxi"
include "forward.pxi"
include "shortlist.pxi"
include "familiarity.pxi"
include "top_k.pxi"
include "forgetting.pxi"
include "incremental_gc.pxi"
include "prune.pxi"
include "compact.pxi"
include "budget.pxi"
include "class_edits.pxi"
include "new_classes.pxi"
include "term_update.pxi"
include "replay.pxi"
include "vector_update.pxi"
include "term_drift.pxi"
include "update.pxi"
include "feedback.pxi"
