"""The model's face towards Python: it reads the input, takes the lock, and turns a status into an exception."""

cimport cython
from libc.float cimport DBL_MAX

from ..store.classes cimport NO_CLASS
from .labels cimport UNDECIDED, checked_hash, settle
from ..learn.learning cimport learn
from .lock cimport AT_LENGTH, READING, WRITING, acquire, unlock
from ..kernels.losses cimport CUSTOM, Loss
from ..state.model cimport (
    DONE, LOSS_RAISED, NO_FREE_PATH, NO_MEMORY, Assignment, least_bytes, model_bytes, model_free, model_start,
)
from ..predict.scoring cimport measure
from ..predict.shortlist cimport best_class, best_classes, make_shortlist
from ..graph.trellis cimport MAX_EDGES, MAX_PREFIXES
from ..learn.upkeep cimport keep_within_budget, prune_weights, remove_class

import numbers

from wltls_stream._estimator import losses as _losses, settings as _settings

cdef size_t MIB = 1 << 20
cdef size_t MOST_KEPT_WORK = 4 * MIB
cdef double HEAVIEST = _settings.MAX_WEIGHT


cpdef double weight_of(object w) except -1:
    if type(w) is float and 0 <= <double>w <= HEAVIEST:
        return w
    if not isinstance(w, (int, numbers.Real)):
        raise TypeError(f"the weight w must be a number, not {w!r:.80}")
    if not 0 <= w <= HEAVIEST:
        raise ValueError(f"the weight w must be between 0 and {HEAVIEST:g}, not {w!r:.80}")
    return float(w)


@cython.final
cdef class Engine:
    """Takes settings that `_settings.checked` has passed."""

    def __cinit__(self, dict settings, unsigned long long seed):
        self.labels = Labels()
        self.model.settings.width = settings["width"]
        self.model.settings.paper_classes = settings["paper_classes"] or 0
        self.model.settings.rerank = min(settings["rerank"], 1 << 30)
        self.model.settings.idf = settings["idf"]
        self.model.settings.assignment = <Assignment><int>_settings.ASSIGNMENTS.index(settings["assignment"])
        # Without scaling, the squares of a million such values still fit in single precision.
        self.largest_value = 1e15 if settings["paper_classes"] else DBL_MAX
        if not model_start(&self.model, seed):
            with_classes = f" with n_classes={settings['paper_classes']}" if settings["paper_classes"] else ""
            raise ValueError(
                f"width={settings['width']}{with_classes} needs a trellis beyond the limits of {<int>MAX_EDGES} edges"
                f" and {<int>MAX_PREFIXES} paths of one length"
            )
        self.settings = {}
        self.configure(settings)

    def __dealloc__(self):
        model_free(&self.model)

    def __sizeof__(self):
        return model_bytes(&self.model)

    def configure(self, dict changes):
        """Change those settings that can change."""
        cdef Hold hold
        cdef int loss = -1
        cdef size_t needed, budget = 0
        if changes.get("max_size"):
            budget = max(1, int(min(changes["max_size"], 1 << 30) * MIB))
        custom_costs = _losses.custom_costs_of(changes["loss"]) if "loss" in changes else None
        if "loss" in changes:
            loss = CUSTOM if custom_costs else _losses.LOSSES.index(changes["loss"])
        acquire(&self.lock, &hold, WRITING | AT_LENGTH)
        replaced = self.settings, self.custom_costs  # Their finalisers must not run under the lock.
        try:
            needed = least_bytes(&self.model.paths.trellis, max(1, self.model.classes.bound))
            if 0 < budget < needed:
                raise ValueError(
                    f"max_size={changes['max_size']} MiB is too small: classes are never dropped, and the trellis"
                    f" with the most that the model has had needs {needed / <double>MIB:.3f} MiB"
                )
            self.settings = self.settings | changes
            self.model.settings.forgetting = self.settings["forgetting"]
            self.model.version += 1
            if loss >= 0:
                self.model.settings.loss = <Loss>loss
                self.custom_costs = custom_costs
            if "max_size" in changes:
                self.model.settings.budget = budget
            if budget:
                with nogil:
                    keep_within_budget(&self.model)
        finally:
            unlock(&self.lock, &hold)
        del replaced

    cdef Call take_call(self):
        cdef Call call = self.spare_call
        self.spare_call = None
        return Call.__new__(Call) if call is None else call

    cdef void give_back(self, Call call) noexcept:
        if call.work.block_size + call.work.example.text_capacity <= MOST_KEPT_WORK:
            self.spare_call = call

    cdef int lock_for(self, Call call, Hold* hold, int mode) except -1:
        call.custom_costs = None
        acquire(&self.lock, hold, mode if self.custom_costs is None else mode | AT_LENGTH)
        call.custom_costs = self.custom_costs
        return 0

    cdef int32_t lock_and_find(self, Hold* hold, int mode, object label, Py_hash_t hashed) except -3:
        """Return the label's class, or NO_CLASS, with the lock held. If this raises, the lock is not held."""
        cdef int32_t number
        verdicts = None
        while True:
            acquire(&self.lock, hold, mode if self.custom_costs is None else mode | AT_LENGTH)
            try:
                number = self.labels.find(label, hashed, verdicts)
                if number == UNDECIDED and verdicts is None:
                    verdicts = []
                    self.labels.find(label, hashed, verdicts)
            except BaseException:
                unlock(&self.lock, hold)
                raise
            if number != UNDECIDED:
                return number
            unlock(&self.lock, hold)
            settle(verdicts)

    cdef int check(self, Status status, Call call) except -1:
        if status == DONE:
            return 0
        if status == NO_MEMORY:
            raise MemoryError("no memory for this example; the model is as it was before it")
        if status == LOSS_RAISED:
            error, call.error = call.error, None
            raise error
        raise ValueError(self.refusal(status, self.model.classes.n))

    cdef str refusal(self, Status status, Py_ssize_t n):
        """Why there can be no more than n classes."""
        if status != NO_FREE_PATH:
            return f"max_size={self.settings['max_size']} MiB is too small for {n + 1} classes, which are never dropped"
        if self.model.settings.paper_classes:
            return f"the label y would be class {n + 1}, but the paper's graph was made for n_classes={n}"
        return f"the label y would be class {n + 1}, past the limit of {n} for width={self.settings['width']}"

    cdef int ensure_measured(self, Call call, Py_ssize_t k) except -1:
        """A loss in Python may answer differently each time, so its results are never reused."""
        if call.version != self.model.version or min(k, self.model.classes.n) > call.work.class_room:
            call.version = 0
            self.check(measure(&self.model, &call.work, k), call)
            call.version = self.model.version if self.custom_costs is None else 0
        return 0

    def learn_one(self, x, y, w):
        cdef Hold hold
        cdef double weight = weight_of(w)
        cdef Py_hash_t hashed = checked_hash(y)
        cdef Call call = self.take_call()
        call.read(x, self.largest_value)
        if weight == 0:
            return
        call.custom_costs = None
        cdef int32_t number = self.lock_and_find(&hold, WRITING, y, hashed)
        cdef bint is_new = number == NO_CLASS
        try:
            call.custom_costs = self.custom_costs
            if is_new:
                self.labels.reserve(self.model.classes.n + 1)
            self.ensure_measured(call, 1)
            self.check(learn(&self.model, &call.work, &number, weight), call)
            if is_new:
                self.labels.add(number, y, hashed)
            call.last_learned = True
        finally:
            unlock(&self.lock, &hold)
        self.give_back(call)

    def predict_one(self, x):
        cdef Hold hold
        cdef Call call = self.take_call()
        call.read(x, self.largest_value)
        label = None
        self.lock_for(call, &hold, READING)
        try:
            if self.model.classes.n:
                self.ensure_measured(call, 1)
                if call.last_learned:  # Learning will probably follow again, and one search can serve both.
                    make_shortlist(&self.model, &call.work)
                call.last_learned = False
                label = self.labels.objects[best_class(&self.model, &call.work)]
        finally:
            unlock(&self.lock, &hold)
        self.give_back(call)
        return label

    def predict_proba_one(self, x, Py_ssize_t k):
        cdef Hold hold
        cdef Py_ssize_t i, n = 0
        cdef list labels
        cdef Call call = self.take_call()
        call.read(x, self.largest_value)
        self.lock_for(call, &hold, READING)
        try:
            if self.model.classes.n:
                self.ensure_measured(call, k)
                n = best_classes(&self.model, &call.work, k)
            labels = [self.labels.objects[call.work.answers[i]] for i in range(n)]
        finally:
            unlock(&self.lock, &hold)
        probabilities = {labels[i]: call.work.probabilities[i] for i in range(n)}
        self.give_back(call)
        return probabilities

    def classes(self):
        cdef Hold hold
        acquire(&self.lock, &hold, READING)
        try:
            return self.labels.in_use()
        finally:
            unlock(&self.lock, &hold)

    def stats(self):
        cdef Hold hold
        acquire(&self.lock, &hold, READING)
        try:
            return stats_of(&self.model)
        finally:
            unlock(&self.lock, &hold)

    def prune(self, float threshold):
        """Return the statistics before and after."""
        cdef Hold hold
        acquire(&self.lock, &hold, WRITING | AT_LENGTH)
        try:
            before = stats_of(&self.model)
            with nogil:
                prune_weights(&self.model, threshold)
            return before, stats_of(&self.model)
        finally:
            unlock(&self.lock, &hold)

    def remove_class(self, y):
        cdef Hold hold
        cdef int32_t number = self.lock_and_find(&hold, WRITING | AT_LENGTH, y, checked_hash(y))
        try:
            if number != NO_CLASS:
                with nogil:
                    remove_class(&self.model, number)
                return self.labels.remove(number)
        finally:
            unlock(&self.lock, &hold)
        raise KeyError(f"the model has no class {y!r:.80}")

    def rename_class(self, old, new):
        cdef Hold hold
        cdef Py_hash_t old_hash = checked_hash(old), new_hash = checked_hash(new)
        cdef int32_t number, holder = UNDECIDED
        verdicts = []
        while holder == UNDECIDED:
            settle(verdicts)
            number = self.lock_and_find(&hold, WRITING, old, old_hash)
            try:
                holder = self.labels.find(new, new_hash, verdicts)
                if number != NO_CLASS and holder in (NO_CLASS, number):
                    replaced = self.labels.remove(number)
                    self.labels.add(number, new, new_hash)
                    return replaced
            finally:
                unlock(&self.lock, &hold)
        if number == NO_CLASS:
            raise KeyError(f"the model has no class {old!r:.80}")
        raise ValueError(f"the model already has a class {new!r:.80}")


cdef dict stats_of(const Model* model):
    return {
        "examples": model.counters.examples,
        "classes": model.classes.n,
        "edges": model.paths.trellis.n_edges,
        "features": model.features.n,
        "weights": model.n_weights,
        "bytes": model_bytes(model),
        "evictions": model.counters.evictions,
        "shortlist_recall": model.totals.recall,
    }
