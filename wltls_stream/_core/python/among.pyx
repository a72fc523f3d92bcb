"""Predicting among allowed classes. A large set is asked about the likeliest classes, so it need not be read whole."""

from libc.stdint cimport int32_t

from ..kernels.softmax cimport Shortlist
from ..predict.answers cimport best_listed
from ..predict.chances cimport confine_chances
from ..predict.shortlist cimport list_these, make_shortlist, place_of, ranking_cost, ranking_of
from ..state.model cimport NO_MEMORY, Model, longest_shortlist
from ..state.work cimport Answers
from ..store.classes cimport NO_CLASS, answer_of

import heapq
import operator
from collections.abc import Iterable, Mapping, Set

cdef Py_ssize_t FEWEST_SCORED = 64
cdef Py_ssize_t MOST_REMEMBERED = 64


cpdef object allowed_set(object among):
    if isinstance(among, (set, frozenset, Set, Mapping)):
        return among
    if isinstance(among, (str, bytes)) or not isinstance(among, Iterable):
        raise TypeError(f"among must be a set or a list of labels, not {among!r:.80}")
    try:
        return frozenset(among)
    except TypeError as error:
        raise TypeError(f"among must hold labels: {error}") from None


cdef inline bint allows(Engine engine, object allowed, int32_t number) except -1:
    return engine.labels.objects[answer_of(&engine.model.classes, number)] in allowed


cdef object known_part(Engine engine, object allowed):
    remembered = engine.labels.known_parts.get(id(allowed))
    return allowed if remembered is None else remembered[1]


cdef int remember_known(Engine engine, object allowed, list numbers) except -1:
    """A frozenset that is mostly unknown would otherwise be read whole each time. Holding it keeps its id its own."""
    if type(allowed) is frozenset and len(allowed) > max(2 * len(numbers), 4 * FEWEST_SCORED):
        if len(engine.labels.known_parts) == MOST_REMEMBERED:
            engine.labels.known_parts.clear()
        labels = [engine.labels.objects[number] for number in numbers]
        engine.labels.known_parts[id(allowed)] = allowed, {label for label in labels if label is not None}
    return 0


cdef list every_allowed(Engine engine, object allowed):
    cdef list numbers = []
    for label in allowed:
        number = engine.labels.number_of(label)
        if number != NO_CLASS:
            numbers.append(number)
            numbers += engine.labels.parts.get(number, ())
    return numbers


cdef list cheapest_allowed(Engine engine, Call call, object allowed, Py_ssize_t n):
    """Up to n classes. It goes down their ranking, unless reading the set is less work."""
    cdef const Model* model = &engine.model
    cdef Py_ssize_t i, size = len(allowed), depth = 2 * n * model.classes.n // max(size, 1) + n
    cdef const int32_t* ranking
    cdef list found
    while min(depth, model.classes.n) < size:
        depth = min(depth, model.classes.n)
        engine.ensure_measured(call, depth)
        ranking = ranking_of(model, &call.work, depth)
        found = [ranking[i] for i in range(depth)]
        found = [number for number in found if allows(engine, allowed, number)]
        if len(found) >= n:
            return found[:n]
        if depth == model.classes.n:
            remember_known(engine, allowed, found)
            return found
        depth *= 4
    found = every_allowed(engine, allowed)
    remember_known(engine, allowed, found)
    if len(found) <= n:
        return found
    costs = [(ranking_cost(model, &call.work, number), number) for number in found]
    return [number for _, number in heapq.nsmallest(n, costs)]


cdef dict allowed_answers(Engine engine, Call call, object allowed):
    cdef const Answers* answers = &call.work.answers
    cdef Py_ssize_t i
    return {
        engine.labels.objects[answers.classes[i]]: answers.probabilities[i]
        for i in range(best_listed(&call.work, call.work.listing.shortlist.n))
        if allows(engine, allowed, answers.classes[i])
    }


cdef list ranked_tags_among(Engine engine, Call call, object allowed, list numbers, Py_ssize_t k):
    """A tag's probability depends on the best that are listed, so the usual shortlist stays and the others join it."""
    cdef Shortlist* shortlist = &call.work.listing.shortlist
    make_shortlist(&engine.model, &call.work)
    cdef Py_ssize_t n = shortlist.n
    cdef double unlisted = call.work.chances.unlisted
    cdef dict chances = allowed_answers(engine, call, allowed)
    try:
        for number in sorted(numbers):
            if place_of(shortlist, number) < 0:
                shortlist.classes[n] = number
                n += 1
        if n > shortlist.n:
            if not list_these(&engine.model, &call.work, n):
                engine.check(NO_MEMORY, call)
            chances = allowed_answers(engine, call, allowed) | chances
    finally:
        shortlist.n = 0  # Learning must not meet this list.
    ranked = sorted(chances.items(), key=operator.itemgetter(1), reverse=True)
    if len(chances) < min(k, len(allowed)) and len(numbers) > FEWEST_SCORED:
        rest = {answer_of(&engine.model.classes, number) for number in every_allowed(engine, allowed)}
        labels = [engine.labels.objects[number] for number in sorted(rest)]
        ranked += [(label, min(unlisted, ranked[len(ranked) - 1][1])) for label in labels if label not in chances]
    return ranked[:k] if k else ranked


cdef list ranked_among(Engine engine, Call call, object allowed, Py_ssize_t k):
    """Return up to k allowed labels and their probabilities, best first. The call must hold the lock.

    For a tagger, a k of 0 asks for those that it scores.
    """
    cdef const Model* model = &engine.model
    cdef Py_ssize_t i, most = max(FEWEST_SCORED, model.settings.rerank)
    engine.ensure_measured(call, most + 1 + longest_shortlist(model))
    cdef list numbers = cheapest_allowed(engine, call, known_part(engine, allowed), most + 1)
    allowed = known_part(engine, allowed)
    cdef double size = min(len(allowed), model.classes.n)
    cdef bint is_whole = len(numbers) <= most
    if not numbers:
        return []
    if model.tagging:
        return ranked_tags_among(engine, call, allowed, numbers, k)
    if not is_whole:  # The usual shortlist has nominees that the trellis overlooks.
        make_shortlist(model, &call.work)
        listed = [call.work.listing.shortlist.classes[i] for i in range(call.work.listing.shortlist.n)]
        numbers += [number for number in listed if allows(engine, allowed, number)]
    numbers = sorted(set(numbers))
    for i in range(len(numbers)):
        call.work.listing.shortlist.classes[i] = numbers[i]
    try:
        if not list_these(model, &call.work, len(numbers)):
            engine.check(NO_MEMORY, call)
        confine_chances(model, &call.work, 0 if is_whole else max(0.0, size - len(numbers)) / model.classes.n)
        ranked = {
            engine.labels.objects[call.work.answers.classes[i]]: call.work.answers.probabilities[i]
            for i in range(best_listed(&call.work, k))
        }
    finally:
        call.work.listing.shortlist.n = 0  # Learning must not meet this list.
    if not is_whole and len(ranked) < k:
        for number in sorted(every_allowed(engine, allowed)):
            ranked.setdefault(engine.labels.objects[answer_of(&model.classes, number)], 0.0)
    return list(ranked.items())[:k]
