from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from ..base.clock cimport evidence_kept
from ..base.maths cimport exponential, natural_log
from ..base.platform cimport padded, prefetch, prefetch_bytes
from ..kernels.joint cimport LOG_EXAMPLES, LOG_SHARE, N_JOINT, PATH_SCORE, ROOT_COSINE
from ..kernels.softmax cimport N_SIGNS, Reranker, Shortlist
from ..kernels.table cimport Kernels, chosen_kernels
from ..kernels.vectors cimport (
    HAS_NONE_KEPT, LIKENESS, LINEAR_SCORE, LOG_KEPT, LOOSE_CROWD, MEAN_COSINE, MEAN_NEARNESS, N_VECTOR_JOINT, NEAREST,
    TIGHT_CROWD, VECTOR_INVERSE_EXAMPLES, VECTOR_LOG_EXAMPLES, WIDE_CROWD, Nearness, least_distance, mean_share,
    wide_blur,
)
from ..state.model cimport (
    BOTH_INVERSE_EXAMPLES, BOTH_LOG_EXAMPLES, BY_BOTH, BY_VECTOR, HAS_NO_VECTOR, N_BOTH_JOINT, TERMS_VERDICT,
    VECTOR_VERDICT,
)
from ..state.work cimport is_vector_alone
from ..store.classes cimport NO_CLASS, Class, ClassTotals
from ..store.space cimport Profile, mean_of, profile_of
from .decoding cimport mean_margin, path_cost
from .neighbours cimport mean_cosine
from .tag_judging cimport judge_tags_by_both, judge_tags_by_paths, judge_tags_by_sums, judge_tags_by_vector

cdef const Kernels* kernels = chosen_kernels()
cdef float YOUTH_PENALTY = 1.3  # For each factor of e by which a class is smaller than is usual.
cdef float TAKEN_BACK = 0.3  # And this much of what the shared weights would give it for being so small.
cdef float SETTLING = 2000  # Examples. The shared weights learn in that time what such a class is worth.
cdef double GROWN_UP = 4.2  # The logarithm of a size that is never held against a class.


cdef void penalise_youth(const Model* model, Shortlist* shortlist, const float* sizes, double weight) noexcept nogil:
    """Write the priors. `sizes` are the logarithms of the classes' examples, which the judge gives that weight."""
    cdef float settling = SETTLING, usual = min(model.totals.usual_size, GROWN_UP)
    cdef float absence, penalty = YOUTH_PENALTY + TAKEN_BACK * max(0.0, -weight)
    cdef Py_ssize_t i
    penalty *= settling
    for i in range(padded(shortlist.n)):
        absence = <int64_t>(model.counters.examples - model.classes.records[shortlist.classes[i]].last_seen)
        shortlist.priors[i] = penalty / (settling + absence) * min(<float>0, sizes[i] - usual)


cdef void find_listed(const Reranker* reranker, Shortlist* shortlist, double a, double b, double c) noexcept nogil:
    """The chance that the right class is listed, from how far the best leads, and the judge's own three signs."""
    cdef double* signs = shortlist.signs
    cdef double logit = 0
    cdef int i
    signs[0], signs[1], signs[2], signs[3], signs[4] = 1, -natural_log(shortlist.total_odds), a, b, c
    for i in range(N_SIGNS):
        logit += signs[i] * reranker.listed_weights[i]
    shortlist.listed = 1 / (1 + exponential(-max(logit, -20.0)))


cdef void describe_classes(const Model* model, Shortlist* shortlist, const float* margins) noexcept nogil:
    """Write what `joint_features` expects of its caller."""
    cdef const Class* record
    cdef ClassTotals totals
    cdef Py_ssize_t i
    cdef double kept
    for i in range(padded(shortlist.n)):
        record = &model.classes.records[shortlist.classes[i]]
        totals = record.totals
        if record.epoch != model.clock.epoch:
            kept = evidence_kept(&model.clock, record.epoch, totals.examples)
            totals = ClassTotals(totals.examples * kept, totals.total * kept, totals.squares * kept * kept)
        shortlist.joint[PATH_SCORE][i] = mean_margin(&model.paths.trellis, record.path, margins)
        shortlist.examples[i] = min(totals.examples, 1e30)
        shortlist.totals[i] = min(totals.total, 1e30)
        shortlist.squares[i] = min(totals.squares, 1e38)


cdef void judge_by_sums(const Model* model, Work* work) noexcept nogil:
    cdef Shortlist* shortlist = &work.listing.shortlist
    cdef float** joint = shortlist.joint
    describe_classes(model, shortlist, work.decoding.margins)
    shortlist.n_joint = N_JOINT
    kernels.joint_features(&work.listing.terms, shortlist)
    if model.tagging:
        judge_tags_by_sums(model, shortlist)
        return
    penalise_youth(model, shortlist, joint[LOG_EXAMPLES], model.reranker.weights[LOG_EXAMPLES])
    kernels.score_shortlist(&model.reranker, shortlist)
    cdef Py_ssize_t best = shortlist.best
    cdef double share = 0.5 * (joint[LOG_SHARE][best] + 3)
    find_listed(&model.reranker, shortlist, 2 * joint[ROOT_COSINE][best], joint[PATH_SCORE][best], share)


cdef void judge_by_paths(const Model* model, Work* work, bint is_ranked) noexcept nogil:
    """Without the reranker, the one feature is the path's cost."""
    cdef Shortlist* shortlist = &work.listing.shortlist
    cdef float* scores = shortlist.joint[PATH_SCORE]
    cdef double cheapest = 1e300
    cdef float excess
    cdef Py_ssize_t i
    if is_ranked:
        for i in range(shortlist.n):
            memcpy(&excess, work.decoding.search.found.costs + i, 4)
            scores[i] = -min(excess, <float>1e4)
    else:
        for i in range(shortlist.n):
            cheapest = min(cheapest, path_cost(model, &work.decoding, shortlist.classes[i]))
        for i in range(shortlist.n):
            scores[i] = -min(path_cost(model, &work.decoding, shortlist.classes[i]) - cheapest, 1e4)
    shortlist.n_joint = 1
    kernels.score_shortlist(&model.reranker, shortlist)
    find_listed(&model.reranker, shortlist, 0, 0, 0)


cdef void measure_one(const Model* model, Listing* listing, Py_ssize_t i, const Point* point, int skip) noexcept nogil:
    """Write a class's features, before their logarithms are taken. Its mean stands in if it has no kept example."""
    cdef Shortlist* shortlist = &listing.by_vector
    cdef const Profile* profile = profile_of(&model.space, shortlist.classes[i])
    cdef float** joint = shortlist.joint
    cdef int n_kept = profile.n_kept - (skip >= 0)
    cdef float cosine = mean_cosine(&model.space, point, shortlist.classes[i])
    cdef float distance = max(2 - 2 * cosine, 0) + least_distance(), blur = model.space.blur
    cdef float loose = 1 / ((distance + blur) * (distance + blur)), wide = 1 / (1 + distance / wide_blur(blur))
    cdef Nearness near = Nearness(
        least=distance, second=distance, loose=loose, tight=loose * loose * loose, wide=wide * wide * wide, place=-1
    )
    if n_kept:
        near = kernels.find_nearness(&model.space, point, profile, skip)
    shortlist.examples[i] = min(profile.examples * evidence_kept(&model.clock, profile.epoch, profile.examples), 1e30)
    joint[LINEAR_SCORE][i] = joint[LINEAR_SCORE][i] if profile.examples else 0
    joint[VECTOR_LOG_EXAMPLES][i] = max(shortlist.examples[i], 1)
    joint[VECTOR_INVERSE_EXAMPLES][i] = 1 / joint[VECTOR_LOG_EXAMPLES][i]
    joint[MEAN_COSINE][i], joint[MEAN_NEARNESS][i] = mean_share() * cosine, distance + blur
    joint[NEAREST][i], joint[LOOSE_CROWD][i], joint[TIGHT_CROWD][i] = near.least + blur, near.loose, near.tight
    joint[WIDE_CROWD][i], joint[LOG_KEPT][i], joint[HAS_NONE_KEPT][i] = near.wide, max(n_kept, 1), n_kept == 0
    joint[LIKENESS][i], listing.nearness[i] = 1 - near.least / blur if n_kept and near.least < blur else 0, near


cdef void judge_by_vector(const Model* model, Listing* listing, const Point* point, LeftOut left_out) noexcept nogil:
    cdef Shortlist* shortlist = &listing.by_vector
    cdef const Reranker* reranker = model.judges + <int>BY_VECTOR
    cdef const int32_t* classes = shortlist.classes
    cdef float** joint = shortlist.joint
    cdef Py_ssize_t i, n = listing.shortlist.n
    shortlist.n, shortlist.n_joint = n, N_VECTOR_JOINT
    for i in range(n):
        prefetch(profile_of(&model.space, classes[i]))
    for i in range(N_VECTOR_JOINT):
        memset(joint[i] + n, 0, 4 * (padded(n) - n))
    kernels.score_classes(&model.space, point, classes, n, joint[LINEAR_SCORE])
    for i in range(n):
        if i + 1 < n:
            prefetch_bytes(mean_of(&model.space, classes[i + 1]), min(4 * model.space.stride, <size_t>1536))
            prefetch_bytes(profile_of(&model.space, classes[i + 1]).kept, 1024)
        measure_one(model, listing, i, point, left_out.place if classes[i] == left_out.owner else -1)
    kernels.take_logs(joint[VECTOR_LOG_EXAMPLES], n, 1)
    kernels.take_logs(joint[MEAN_NEARNESS], n, -1)
    kernels.take_logs(joint[NEAREST], n, -1)
    kernels.take_logs(joint[LOOSE_CROWD], n, 1 / 2.0)
    kernels.take_logs(joint[TIGHT_CROWD], n, 1 / 6.0)
    kernels.take_logs(joint[WIDE_CROWD], n, 1)
    kernels.take_logs(joint[LOG_KEPT], n, 1)
    if model.tagging:
        judge_tags_by_vector(model, shortlist)
        return
    penalise_youth(model, shortlist, joint[VECTOR_LOG_EXAMPLES], reranker.weights[VECTOR_LOG_EXAMPLES])
    for i in range(n):  # A few vectors describe a class far better than a few texts do.
        shortlist.priors[i] *= sqrtf(joint[VECTOR_INVERSE_EXAMPLES][i])
    kernels.score_shortlist(reranker, shortlist)
    i = shortlist.best
    find_listed(reranker, shortlist, 0.2 * joint[MEAN_COSINE][i], 0.2 * joint[LINEAR_SCORE][i], 0.5 * joint[NEAREST][i])


cdef inline double logit_of(double chance) noexcept nogil:
    return natural_log(max(chance, 1e-3) / max(1 - chance, 1e-3))


cdef void judge_by_both(const Model* model, Listing* listing) noexcept nogil:
    cdef Shortlist* shortlist = &listing.by_both
    cdef const Shortlist* by_vector = &listing.by_vector
    cdef const Reranker* reranker = model.judges + <int>BY_BOTH
    cdef float** joint = shortlist.joint
    cdef Py_ssize_t i
    shortlist.n, shortlist.n_joint = by_vector.n, N_BOTH_JOINT
    for i in range(padded(shortlist.n)):
        joint[TERMS_VERDICT][i], joint[VECTOR_VERDICT][i] = listing.shortlist.odds[i], by_vector.odds[i]
        joint[BOTH_LOG_EXAMPLES][i] = by_vector.joint[VECTOR_LOG_EXAMPLES][i]
        joint[BOTH_INVERSE_EXAMPLES][i] = by_vector.joint[VECTOR_INVERSE_EXAMPLES][i]
        shortlist.examples[i] = by_vector.examples[i] if i < shortlist.n else 0
        joint[HAS_NO_VECTOR][i] = shortlist.examples[i] == 0
        if shortlist.examples[i] == 0:  # The vector says nothing against it.
            joint[VECTOR_VERDICT][i] = listing.shortlist.odds[i]
    kernels.take_logs(joint[TERMS_VERDICT], shortlist.n, 1)
    kernels.take_logs(joint[VECTOR_VERDICT], shortlist.n, 1)
    kernels.score_shortlist(reranker, shortlist)
    find_listed(reranker, shortlist, 0.5 * logit_of(listing.shortlist.listed), 0.5 * logit_of(by_vector.listed), 0)


cdef void judge_listed(const Model* model, Work* work, bint is_ranked) noexcept nogil:
    """`is_ranked` says that the shortlist is just the trellis's best."""
    cdef Listing* listing = &work.listing
    cdef Py_ssize_t i
    for i in range(listing.shortlist.n, padded(listing.shortlist.n)):
        listing.shortlist.classes[i] = listing.shortlist.classes[0]
    if not is_vector_alone(work):
        listing.verdict = &listing.shortlist
        if model.settings.rerank:
            judge_by_sums(model, work)
        elif model.tagging:
            judge_tags_by_paths(model, &listing.shortlist, &work.decoding)
        else:
            judge_by_paths(model, work, is_ranked)
    if work.sighting.is_present:
        listing.verdict = &listing.by_vector
        judge_by_vector(model, listing, &work.sighting.point, LeftOut(owner=NO_CLASS, place=-1))
        if work.lookup.n_unknown < work.example.n:
            listing.verdict = &listing.by_both
            if model.tagging:
                judge_tags_by_both(model, listing)
            else:
                judge_by_both(model, listing)
