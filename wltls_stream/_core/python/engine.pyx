"""The model's face towards Python: it reads the input, takes the lock, and turns a status into an exception."""

cimport cython
from libc.float cimport DBL_MAX
from libc.stdint cimport int32_t

from ..columns.folding cimport load_characters
from ..graph.trellis cimport MAX_EDGES, MAX_PREFIXES
from ..kernels.costs cimport CUSTOM, Loss
from ..learn.budget cimport cut_to_budget
from ..learn.learning cimport learn
from ..learn.thinning cimport prune_weights
from ..predict.answers cimport best_class, best_classes, best_listed, cut_for, unlisted_probability
from ..predict.scoring cimport measure
from ..predict.shortlist cimport make_shortlist
from ..predict.tag_judging cimport start_tagging
from ..state.model cimport (
    DONE, LOSS_RAISED, NO_FREE_PATH, NO_MEMORY, TOO_WIDE, WRONG_TYPE, Assignment, classes_needed, least_bytes,
    model_bytes, model_free, model_start, shortlist_length,
)
from ..state.tagging cimport TagCounts
from ..state.work cimport Answers
from ..store.classes cimport NO_CLASS, n_labels, numbers_in_use
from ..store.columns cimport Kind
from .among cimport allowed_set, ranked_among
from .labels cimport Seat, check_label
from .lock cimport AT_LENGTH, READING, WRITING
from .records cimport Records

import numbers

from .cells import KINDS

LOSSES = ("exponential", "squared", "log", "hinge", "squared_hinge", "hamming")
ASSIGNMENTS = ("balanced", "greedy", "random")

cdef size_t MIB = 1 << 20
cdef double HEAVIEST = 1e12


cpdef double weight_of(object w) except -1:
    if type(w) is float and 0 <= <double>w <= HEAVIEST:
        return w
    if not isinstance(w, (int, numbers.Real)):
        raise TypeError(f"the weight w must be a number, not {w!r:.80}")
    if not 0 <= w <= HEAVIEST:
        raise ValueError(f"the weight w must be between 0 and {HEAVIEST:g}, not {w!r:.80}")
    return float(w)


cdef size_t bytes_of(object max_size) except? 0:
    return max(1, int(min(max_size, 1 << 30) * MIB)) if max_size else 0


@cython.final
cdef class Engine:
    """Takes settings that were checked, and a function that makes `PythonLoss.costs_of` of a loss with no name."""

    def __cinit__(self, dict settings, unsigned long long seed, compile_loss):
        self.lock, self.labels, self.loss, self.compile_loss = Lock(), Labels(), PythonLoss(), compile_loss
        self.model.settings.width = settings["width"]
        self.model.settings.paper_classes = settings["paper_classes"] or 0
        self.model.settings.rerank = min(settings["rerank"], 1 << 30)
        self.model.settings.idf = settings["idf"]
        self.model.settings.assignment = <Assignment><int>ASSIGNMENTS.index(settings["assignment"])
        self.model.settings.budget = bytes_of(settings["max_size"])
        self.columns = settings["columns"]
        if self.columns is not None:
            load_characters()
            self.model.settings.is_raw = True
        if isinstance(self.columns, str):
            self.model.settings.string_kind = <Kind><int>KINDS.index(self.columns)
        # Without scaling, the squares of a million such values still fit in single precision.
        self.largest_value = 1e15 if settings["paper_classes"] else DBL_MAX
        if not model_start(&self.model, seed):
            with_classes = f" with n_classes={settings['paper_classes']}" if settings["paper_classes"] else ""
            raise ValueError(
                f"width={settings['width']}{with_classes} needs a trellis beyond the limits of {<int>MAX_EDGES} edges"
                f" and {<int>MAX_PREFIXES} paths of one length"
            )
        if settings.get("tags") and not start_tagging(&self.model):
            raise MemoryError("no memory for the model")
        self.settings = settings.copy()
        self.configure({"loss": settings["loss"]})

    def __dealloc__(self):
        if self.model.features.n < 100_000:
            model_free(&self.model)
        else:
            with nogil:  # It takes long enough to hold up other threads.
                model_free(&self.model)

    def __sizeof__(self):
        return model_bytes(&self.model)

    def configure(self, dict changes):
        """Change those settings that can change. A `max_size` among them is checked, and applied at once."""
        cdef size_t needed, budget = bytes_of(changes.get("max_size"))
        loss = changes.get("loss")
        costs_of = None if loss is None or isinstance(loss, str) else self.compile_loss(loss)
        with self.lock.turn(WRITING | AT_LENGTH):
            replaced = self.settings, self.loss.costs_of  # Their finalisers must not run under the lock.
            needed = least_bytes(&self.model, &self.model.paths.trellis, max(1, self.model.classes.bound))
            if 0 < budget < needed:
                raise ValueError(
                    f"max_size={changes['max_size']} MiB is too small: classes are never dropped, and the trellis"
                    f" with the most that the model has had needs {needed / <double>MIB:.3f} MiB"
                )
            self.settings = self.settings | changes
            self.model.settings.forgetting = self.settings["forgetting"]
            self.model.version += 1
            if loss is not None:
                self.model.settings.loss = CUSTOM if costs_of else <Loss><int>LOSSES.index(loss)
                self.loss.costs_of = costs_of
            if "max_size" in changes:
                self.model.settings.budget = budget
            if budget:
                with nogil:
                    cut_to_budget(&self.model)
        del replaced

    cdef Call new_call(self, int mode, Source batch=None):
        cdef Call call = Call.__new__(Call)
        call.lock, call.loss = self.lock, self.loss
        call.hold.mode = mode
        if batch is not None and isinstance(batch, Records) != self.model.settings.is_raw:
            raise TypeError("the batch is not of the kind that this model takes")
        call.records = batch if isinstance(batch, Records) else None
        return call

    cdef Call call_on(self, object x, int mode):
        """Return a call that has read x, to be entered at once."""
        cdef Call call = self.last_call
        if call is None or call.is_busy:  # In another thread, or it failed before its turn.
            call = self.last_call = self.new_call(mode)
        call.is_busy = True
        if self.model.settings.is_raw:
            call.read_raw(x, self.columns)
        else:
            call.read(x, self.largest_value)
        call.hold.mode = mode if self.loss.costs_of is None else mode | AT_LENGTH
        return call

    cdef int check(self, Status status, Call call) except -1:
        if status == DONE:
            return 0
        if status == NO_MEMORY:
            raise MemoryError("no memory for this example; the model is as it was before it")
        if status == WRONG_TYPE:
            raise call.records.refusal(call.work.featuriser.misfit)
        if status == LOSS_RAISED:
            error, call.error = call.error, None
            raise error
        raise ValueError(self.refusal(status, self.model.classes.n))

    cdef str refusal(self, Status status, Py_ssize_t n):
        """Why there can be no more than n classes, or no new vector column."""
        if status == TOO_WIDE:
            return f"max_size={self.settings['max_size']} MiB is too small to give each class a vector of this length"
        if status != NO_FREE_PATH:
            return f"max_size={self.settings['max_size']} MiB is too small for {n + 1} classes, which are never dropped"
        if self.model.settings.paper_classes:
            return f"the label y would be class {n + 1}, but the paper's graph was made for n_classes={n}"
        return f"the label y would be class {n + 1}, past the limit of {n} for width={self.settings['width']}"

    cdef int ensure_measured(self, Call call, Py_ssize_t k) except -1:
        """A loss in Python may answer differently each time, so its results are never reused."""
        if call.version != self.model.version or classes_needed(&self.model, k) > call.work.room.classes:
            call.version = 0
            self.check(measure(&self.model, &call.work, k), call)
            call.version = self.model.version if self.loss.costs_of is None else 0
        return 0

    def learn_one(self, x, y, w):
        cdef double weight = weight_of(w)
        check_label(y)
        cdef Seat seat = self.labels.find(y)
        cdef Call call = self.call_on(x, WRITING)
        call.begin()  # Here and in `predict_one`, `with` would cost two calls through Python.
        try:
            if weight:
                self.learn_seated(call, seat, y, weight)
        except BaseException:
            call.end(True)
            raise
        call.end(False)

    cdef int learn_seated(self, Call call, Seat seat, object y, double weight) except -1:
        if seat.number == NO_CLASS:
            seat = self.labels.reserve(y, numbers_in_use(&self.model.classes))
        cdef int32_t number = seat.number
        try:
            self.ensure_measured(call, 1)
            self.check(learn(&self.model, &call.work, &number, weight), call)
            self.labels.occupy(seat, number, y)
        finally:
            self.labels.cancel(seat, y)
        call.last_learned = True
        return 0

    cdef double least_chance(self, double precision) noexcept:
        """The least probability of an answer, where a precision of 0 asks for none. It needs the lock."""
        return cut_for(&self.model, precision).confidence if precision else 0

    def rank_among(self, x, among, Py_ssize_t k, double precision):
        """Return the k best allowed labels with their probabilities, less those that are not sure enough."""
        allowed = allowed_set(among)
        cdef Call call = self.call_on(x, READING | AT_LENGTH)
        with call:
            ranked = ranked_among(self, call, allowed, k) if self.model.classes.n else []
            cut = self.least_chance(precision)
        return [answer for answer in ranked if answer[1] >= cut]

    def predict_one(self, x, double precision=0):
        cdef Call call = self.call_on(x, READING)
        call.begin()
        try:
            label = self.best_label(call, precision) if self.model.classes.n else None
        except BaseException:
            call.end(True)
            raise
        call.end(False)
        return label

    cdef object best_label(self, Call call, double precision):
        self.ensure_measured(call, 1)
        if call.last_learned:  # Learning will probably follow again, and one search can serve both.
            make_shortlist(&self.model, &call.work)
        call.last_learned = False
        cdef int32_t number = best_class(&self.model, &call.work, self.least_chance(precision))
        return None if number == NO_CLASS else self.labels.objects[number]

    def predict_proba_one(self, x, top_k):
        """With no `top_k`, the classes off the shortlist, which tie, follow in their own order and need no search."""
        cdef Py_ssize_t i, k = shortlist_length(&self.model) if top_k is None else top_k
        cdef const Answers* answers
        cdef list best, others = []
        cdef Call call = self.call_on(x, READING)
        with call:
            if self.model.classes.n == 0:
                return {}
            self.ensure_measured(call, k)
            answers = &call.work.answers
            if top_k is None and call.work.sighting.is_present:
                make_shortlist(&self.model, &call.work)
                k = best_listed(&call.work, call.work.listing.shortlist.n)
            else:
                k = best_classes(&self.model, &call.work, k)
            best = [(self.labels.objects[answers.classes[i]], answers.probabilities[i]) for i in range(k)]
            if top_k is None and k < n_labels(&self.model.classes):
                others, unlisted = self.labels.objects[:], <object>unlisted_probability(&self.model, &call.work)
        cdef dict probabilities = dict(best)
        for label in others:
            if label is not None:
                probabilities.setdefault(label, unlisted)
        return probabilities

    def classes(self):
        with self.lock.turn(READING):
            return self.labels.in_use()

    def stats(self):
        with self.lock.turn(READING):
            return stats_of(&self.model)

    def prune(self, float threshold):
        """Return the statistics before and after."""
        with self.lock.turn(WRITING | AT_LENGTH):
            before = stats_of(&self.model)
            with nogil:
                prune_weights(&self.model, threshold)
            return before, stats_of(&self.model)


cdef dict tag_stats_of(const Model* model):
    cdef TagCounts counts = model.tagging.counts
    return {
        "recent_f1": 2 * counts.hits / (counts.chosen + counts.given) if counts.given > 10 else None,
        "mean_tags": round(model.tagging.mean_tags, 9) if model.counters.examples else None,
    }


cdef dict stats_of(const Model* model):
    return {
        "examples": model.counters.examples,
        "classes": n_labels(&model.classes),
        "edges": model.paths.trellis.n_edges,
        "features": model.features.n,
        "weights": model.n_weights,
        "dimensions": model.space.n_axes,
        "kept_examples": model.space.n_kept,
        "bytes": model_bytes(model),
        "evictions": model.counters.evictions,
        "shortlist_recall": model.totals.recall,
        "recent_accuracy": model.totals.accuracy if model.counters.judged else None,
        "repeat_share": model.totals.repeats if model.counters.judged else None,
        "repeats": model.counters.repeats,
    } | (tag_stats_of(model) if model.tagging else {})
