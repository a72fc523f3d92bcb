# The labels of the example that is being learned, set beside its shortlist. A classifier's example has exactly one.

from libc.stdint cimport int32_t

from ..base.classes cimport canonical_class
from ..base.context cimport Context


cdef enum:
    MAX_TAGS = 1000  # Of one example.


cdef struct Label:
    int32_t class_id  # The class that learns the example. It is NO_CLASS until a new label's class has been added.
    int32_t position  # On the shortlist, or -1.
    bint is_new
    float error  # The weights of its postings rise by this. The head writes it.


cdef struct LabelSet:
    Label* labels  # Once all have classes, they are in the order of their ids.
    Py_ssize_t n
    # For each position of the shortlist: 1 for a class that learns the example, and 0 for a wrong class. A class that
    # answers under a right label, while another that was merged with it learns the example, has -1.
    float* targets


cdef inline bint is_rival(const LabelSet* labels, const Context* context, int32_t class_id) noexcept nogil:
    """Return whether the example teaches against this class. Merged classes compete, and merged tags do not."""
    if not context.is_multilabel:
        return class_id != labels.labels[0].class_id
    cdef int32_t canonical = canonical_class(&context.classes, class_id)
    cdef Py_ssize_t i
    cdef bint is_right = False
    for i in range(labels.n):
        is_right |= canonical_class(&context.classes, labels.labels[i].class_id) == canonical
    return not is_right
