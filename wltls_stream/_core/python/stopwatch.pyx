"""Times each kernel on its own, for the benchmark of the instruction sets."""

from ..kernels.softmax cimport Reranker
from ..kernels.table cimport Kernels, chosen_kernels
from ..learn.edges cimport adjust_edges, cancel_edges, choose_edges, reserve_edges
from ..predict.shortlist cimport make_shortlist
from ..state.model cimport Model, learning_depth, margin_offset
from ..state.work cimport Work
from .call cimport Call
from .engine cimport Engine
from .lock cimport WRITING

import time

cdef const Kernels* kernels = chosen_kernels()
cdef tuple NAMES = ("margins", "costs", "Viterbi", "search", "AROW", "joint features", "softmax", "reranker step")


cdef void run_kernel(int which, Model* model, Work* work, Reranker* reranker) noexcept nogil:
    if which == 0:
        kernels.compute_margins(&work.decoding.inputs, margin_offset(model), work.room.edges, work.decoding.margins)
    elif which == 1:
        kernels.edge_costs(model.settings.loss, work.decoding.margins, &model.paths, work.decoding.costs)
    elif which == 2:
        kernels.viterbi(&work.decoding.search)
    elif which == 3:
        kernels.find_cheapest(&work.decoding.search, min(learning_depth(model), model.classes.n), False)
    elif which == 4:
        choose_edges(model, &work.learning.update, &work.decoding, work.decoding.paths[0])
        adjust_edges(model, &work.learning.update, &work.decoding.inputs, 1e-12)
    elif which == 5:
        kernels.joint_features(&work.listing.terms, &work.listing.shortlist)
    elif which == 6:
        kernels.score_shortlist(reranker, &work.listing.shortlist)
    else:
        kernels.step_reranker(reranker, &work.listing.shortlist, 0, 1e-3)


def time_kernels(Engine engine, x, int repeats):
    """Return nanoseconds a call. It nudges the model, which no other thread may be using."""
    cdef Call call = engine.call_on(x, WRITING)
    cdef Reranker reranker = engine.model.reranker
    cdef int which
    if not (engine.model.classes.n and engine.model.settings.rerank) or engine.loss.costs_of is not None:
        raise ValueError("this needs a trained model with the reranker and a built-in loss")
    engine.ensure_measured(call, 1)
    make_shortlist(&engine.model, &call.work)
    # With no edge chosen, this only makes working memory.
    reserved = reserve_edges(&engine.model, &call.work.learning, &call.work.decoding.inputs, 1)
    cancel_edges(&call.work.learning, &call.work.decoding.inputs)
    if not reserved:
        raise MemoryError
    times = {}
    for which in range(len(NAMES)):
        start = time.perf_counter_ns()
        for _ in range(repeats):
            run_kernel(which, &engine.model, &call.work, &reranker)
        times[NAMES[which]] = (time.perf_counter_ns() - start) / repeats
    engine.model.version += 1
    return times
