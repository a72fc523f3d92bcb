# cython: infer_types=True
"""From a string or a record to an example of hashed features, and what the columns learn from each record."""

from libc.float cimport DBL_MAX
from libc.math cimport copysign, fabs, floor, frexp, ldexp, sqrt
from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.stdlib cimport qsort
from libc.string cimport memchr, memcpy, memmove, memset

from ..base.base cimport (
    allocate, grow, hash_seed, own_key, release, release_key, resize, table_add, table_free, table_remove,
    table_reserve,
)
from ..base.keys cimport INTEGER, is_id_like, is_long, key_hash, key_kind
from ..base.maths cimport log_one_plus, mix
from ..base.platform cimport highest_bit
from ..base.sizes cimport capacity_for
from .accumulator cimport *
from .column_types cimport *
from .columns cimport *
from .example cimport ENDS_TEXT, IS_PAIR, IS_WORD, STARTS_SENTENCE, Entry, Item, identity, is_word
from .normalize cimport *
from .record cimport *
from .words cimport *

from html.entities import name2codepoint
from pathlib import Path

include "example.pxi"
include "normalize.pxi"
include "html.pxi"
include "accumulator.pxi"
include "punctuation.pxi"
include "ngrams.pxi"
include "numbers.pxi"
include "id_like.pxi"
include "column_binding.pxi"
include "featuriser.pxi"
include "column_update.pxi"
