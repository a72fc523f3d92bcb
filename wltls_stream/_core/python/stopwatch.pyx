"""Times each kernel on its own, for the benchmark of the instruction sets."""

from .call cimport Call
from ..learn.edges cimport adjust_edges, cancel_edges, choose_edges, reserve_edges
from .engine cimport Engine
from ..state.model cimport Model, learning_depth, margin_offset
from ..kernels.rerank cimport Reranker
from ..predict.shortlist cimport describe_classes, make_shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.work cimport Work

import time

cdef const Kernels* kernels = chosen_kernels()
cdef tuple NAMES = ("margins", "costs", "Viterbi", "search", "AROW", "joint features", "softmax", "reranker step")


cdef void run_kernel(int which, Model* model, Work* work, Reranker* reranker) noexcept nogil:
    if which == 0:
        kernels.compute_margins(&work.inputs, margin_offset(model), work.edge_room, work.margins)
    elif which == 1:
        kernels.edge_costs(model.settings.loss, work.margins, &model.paths, work.costs)
    elif which == 2:
        kernels.viterbi(&work.search)
    elif which == 3:
        kernels.find_cheapest(&work.search, min(learning_depth(model), model.classes.n), False)
    elif which == 4:
        choose_edges(model, work, work.ranking[0], work.ranked_paths[0])
        adjust_edges(model, work, 1e-12)
    elif which == 5:
        describe_classes(model, work)
        kernels.joint_features(&work.terms, &work.shortlist)
    elif which == 6:
        kernels.score_shortlist(reranker, &work.shortlist)
    else:
        kernels.step_reranker(reranker, &work.shortlist, 0, 1e-3)


def time_kernels(Engine engine, x, int repeats):
    """Return nanoseconds a call. It nudges the model, which no other thread may be using."""
    cdef Call call = Call()
    cdef Reranker reranker = engine.model.reranker
    cdef int which
    if not (engine.model.classes.n and engine.model.settings.rerank) or engine.custom_costs is not None:
        raise ValueError("this needs a trained model with the reranker and a built-in loss")
    call.read(x, engine.largest_value)
    engine.ensure_measured(call, 1)
    make_shortlist(&engine.model, &call.work)
    reserved = reserve_edges(&engine.model, &call.work, 1)  # With no edge chosen, this only makes working memory.
    cancel_edges(&call.work)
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
