# The core's tuned constants, each with what it trades. Limits of the file format and sizes that affect only speed stay
# beside the code that needs them.
#
# The quoted text is the constant's value in C, so that the compiler sees a literal. Write a double as "2.0" and a float
# as "2.0f": the type decides how a sum is rounded, and so which bits a model gets.
#
# Cimport this file by its full name. Cython's dependency scan misses the relative form, and would not rebuild.


# Features of text and records. A saved model depends on these, so a change to one needs a migration.
cdef extern from *:
    # Pairs and character 4-grams come from a text's first words. Later ones cost time, and on long texts accuracy.
    # Each sentence that starts early enough gets 4-grams for its own first words, so a greeting does not use them up.
    Py_ssize_t MAX_PAIRED_WORDS "64"
    Py_ssize_t MAX_NGRAM_WORDS "12"
    Py_ssize_t LAST_NGRAM_WORD "32"
    Py_ssize_t MAX_NGRAM_LETTERS "32"
    # After this word, a word gets only its first few 4-grams, which still match another ending. All of them would cost
    # time, and give long words too much weight.
    Py_ssize_t LAST_FULL_NGRAM_WORD "6"
    Py_ssize_t MAX_LATE_NGRAMS "3"
    # A feature's value is the root of its mass, and a word has the mass 1. More mass makes word order, or tolerance
    # of typos, count for more against the words themselves.
    double PAIR_MASS "0.4"
    double NGRAM_MASS "0.35"
    # A sentence's focus is a mean over its words and pairs, and over so many more words of the prior focus. A stronger
    # prior keeps more weight on a sentence that is new to the model, and on a greeting too.
    float PRIOR_FOCUS "0.3f"
    float PRIOR_FOCUS_WORDS "4.0f"
    # A pair counts for this many words in that mean, because it matches by chance less often.
    float PAIR_FOCUS_WEIGHT "2.0f"
    # After a blank line, a line of up to this many words is joined to the next, so that a signature is one sentence.
    # A higher limit joins more of a signature, and also joins a greeting to the request below it.
    Py_ssize_t MAX_JOINED_LINE_WORDS "6"
    # A short text in a record is also a category. A larger share favours exact matches over shared words.
    Py_ssize_t MAX_WHOLE_VALUE_WORDS "8"
    double WHOLE_VALUE_SHARE "0.2"
    # Numbers and dates give several common features each. These factors keep them from outweighing a category.
    double NUMBER_MASS "0.5"
    double DATE_MASS "0.25"
    # A number's distance from its column's median generalises better than its bins, which share a mass of 1.
    double DISTANCE_MASS "2.0"
    # A number column that under this share of the records have counts less by its value, and more by being there. A
    # higher share suits dicts of word counts, and a lower one suits measurements that are seldom taken. Being there
    # has the mass 1, and more for a number above the column's median, up to the limit.
    double USUAL_COLUMN_SHARE "0.33"
    double MAX_PRESENT_MASS "4.0"
    # Up to so many numbers are crossed with a record's short strings, and all the crosses share this mass. More mass
    # learns sooner that a string's class depends on a number, and generalises less to other numbers.
    Py_ssize_t MAX_CROSSED_NUMBERS "4"
    double CROSS_MASS "4.0"
    # A record with a longer text has no crosses. Such a text says most of the class, and they would take its weight.
    Py_ssize_t MAX_WORDS_BESIDE_CROSSES "16"
    # Until a model's only text column has had this many values, a longer string in a new column casts doubt on it.
    unsigned MIN_MAIN_TEXT_VALUES "16"
    # Past this many columns a number gets one bin and not three, or no feature if the dense index has it.
    Py_ssize_t MANY_COLUMNS "32"
    # A column's budget falls by 1 for each new id-like value, and rises when one comes again. A larger one learns real
    # codes sooner, and stores more ids that never return. The refill lets a column that has run out try again.
    double INITIAL_ID_BUDGET "32.0"
    double ID_BUDGET_REWARD "16.0"
    double ID_BUDGET_REFILL "(1.0 / 256)"
    double MAX_ID_BUDGET "1024.0"


# The trellis.
cdef extern from *:
    # Every example gets this feature before it is scaled to unit length. It keeps the magnitude of a few numeric
    # features visible; a larger one leaves less weight to the real features.
    double CONSTANT_FEATURE "0.3"
    # A replayed class is scaled in the same way. These are 1 and CONSTANT_FEATURE at unit length, rounded.
    double REPLAYED_FEATURE_SCALE "0.958"
    double REPLAYED_CONSTANT_FEATURE "0.287"
    # With two stages, about this many of a text's words reach the edges: those with the largest values. More cost
    # time and memory. A longer example has no limit unless one term in this many is rare.
    int MAX_TRELLIS_TERMS "48"
    Py_ssize_t MIN_RARE_TERM_RATIO "8"
    # With -1 an edge's margin is negative for features that it has never seen, so most negative updates are spared.
    float MARGIN_OFFSET "(-1.0f)"
    # The edges learn against this many of the best wrong paths, or half of a narrow search. More are slightly
    # more accurate, and slower.
    int N_RIVALS "10"
    # The smallest update that creates a weight, for a feature of typical size that has come once before. A higher
    # value saves memory, and leaves more of the work on rare features to the reranker.
    float MIN_NEW_WEIGHT_UPDATE "2.4f"
    float MIN_NEW_WEIGHT_UPDATE_WITHOUT_VOTES "0.4f"
    # That minimum falls in proportion to a feature's count once it has come about this often.
    double COMMON_FEATURE_COUNT "256.0"


# The shortlist.
cdef extern from *:
    # In a tagger, a common term of up to this many tags votes too. A higher limit finds more, and reads more postings.
    unsigned MAX_VOTING_TERM_TAGS "128"
    # A shortlist of at least this length is scored in two stages. A shorter one has too few votes to rely on.
    Py_ssize_t MIN_TWO_STAGE_LENGTH "16"
    # With two stages the trellis fills this share of the shortlist, and half of it is open to votes. Each path costs
    # search time, and finds fewer right classes than a vote does.
    double TRELLIS_SHARE "0.375"
    # While the shortlist's recall is lower, an example that lacks rare terms gets a full search and one stage. That is
    # slower, and worth several points where all classes share a few features.
    double GOOD_RECALL "0.95"
    # A class with this first-stage probability is a finalist, and as many as fit are until the model has had so
    # many examples. Each finalist costs a look-up in every common term.
    double MIN_FINALIST_PROBABILITY "0.003"
    unsigned MIN_FIRST_STAGE_EXAMPLES "200"
    # A class that is no finalist keeps this share of its odds. With all of them, the best answer is underconfident.
    double NON_FINALIST_SHARE "0.5"
    # With one stage, one position in this many is open to votes. More help rare classes, and push out paths.
    Py_ssize_t POSITIONS_PER_VOTED_CLASS "4"
    Py_ssize_t MAX_VOTED_CLASSES "16"
    # With fewer open positions, votes cannot be relied on to find a class by a feature that has no weight.
    Py_ssize_t MIN_RELIABLE_VOTED_CLASSES "4"
    # A tagger's shortlist grows by this much for each tag of the mean example, which trades time for recall.
    double POSITIONS_PER_MEAN_TAG "4.0"
    # A tagger keeps one position in so many for the trellis's best, and for the most frequent tags. Votes get the rest.
    Py_ssize_t POSITIONS_PER_TRELLIS_TAG "3"
    Py_ssize_t POSITIONS_PER_FREQUENT_TAG "8"


# What terms learn from the reranker's mistakes.
cdef extern from *:
    # So many wrong classes are lowered on each term. Each costs a look-up in every term.
    int N_CORRECTED_RIVALS "3"
    # AdaGrad's starting sums of squares. A larger one makes a term's first steps smaller.
    float TERM_WEIGHT_DAMPING "0.03f"
    float TERM_CLASS_WEIGHT_DAMPING "0.3f"
    # A class's smaller errors are not worth a look-up in every term.
    float MIN_POSTING_ERROR "0.03f"
    # An example whose class had this probability does not teach the edges, or the terms. Lower bounds save more time,
    # and leave smaller margins.
    double SURE_FOR_EDGES "0.9"
    double SURE_FOR_TERMS "0.95"
    # A term's estimate of a class is shrunk as if it had this many more examples of no class.
    float ESTIMATE_PRIOR_COUNT "2.0f"
    # This is added before the logarithm of a class's share is taken. A smaller floor punishes no match more harshly.
    float SHARE_FLOOR "0.005f"


# The softmax head.
cdef extern from *:
    # The starting weights, in the order of the pair features in rerank/pair_features.pxd. They decide the answers
    # until a few hundred examples have come.
    double* SOFTMAX_TERM_WEIGHTS "((double[16]){1, 0.1, 8, -6, 0, 10, 10, 0.8, -2, 1.6, 7, 0.3, 0.1, 2})"
    double* SOFTMAX_RARE_TERM_WEIGHTS "((double[16]){5.6,-0.4,3.1,-5.4,6.7,-8.4,15.8,0.8,-5.9,4.5,8.7,1.1,-0.1})"
    double* SOFTMAX_VECTOR_WEIGHTS "((double[16]){0.5, 0, 0, 0.2, 1, 2, -1, 2})"
    double* SOFTMAX_COMBINED_WEIGHTS "((double[16]){0.35, 0, 0, 0.5, 0})"
    # A longer vector resembles another less by chance, so its starting weight there is multiplied by its length over
    # this many axes, from 1 up to a limit. More trust suits an embedding, and less suits a vector that says little.
    double AXES_PER_VECTOR_TRUST "96.0"
    double MAX_VECTOR_TRUST "4.0"
    # The second-order step is multiplied by this. A larger one adapts sooner, and is noisier.
    double SOFTMAX_STEP "5.0"
    # One step raises the right class's lead by at most this much times the number of classes. A higher limit learns
    # sooner, and lets one early mistake reverse all the answers of a model that has few classes.
    double MAX_SCORE_CHANGE_PER_CLASS "0.1"
    # A vector's pair features are large, so its ranker learns at this rate. A higher one is noisier on sorted streams.
    double VECTOR_LR "0.02"
    # The learning rate of the one weight for a vector that matches an exemplar. It must follow each stream quickly.
    double EXEMPLAR_MATCH_LR "0.3"
    # The shortlist's recall starts with this weight for the best class's log probability. It decides the probabilities
    # of a model that has one example of each class. A higher one makes close calls less sure.
    double INITIAL_RECALL_SLOPE "1.0"
    # The process noise and the least curvature of the filter that learns the shortlist's recall. Larger values follow
    # a changing stream sooner, and give noisier probabilities.
    double RECALL_DRIFT "1e-4"
    double MIN_RECALL_CURVATURE "0.01"
    # A class loses this much score for each factor of e by which it is smaller than usual, and this share of what a
    # negative weight of its log count would give it. More protects old classes, and makes new ones slower to win.
    float RARE_CLASS_PENALTY "1.3f"
    float RARE_CLASS_WEIGHT_SHARE "0.3f"
    # The penalty is halved this many examples after the class last came, when the ranker has had time to judge it.
    float PRIOR_HALF_LIFE "2000.0f"
    # A class with this log count, about 67 examples, has no penalty however large the others are.
    double MAX_LOG_COUNT "4.2"


# The sigmoid head.
cdef extern from *:
    # The starting weights, in the order of the pair features. They trust similarity, so one example is a start.
    double* SIGMOID_TERM_WEIGHTS "((double[16]){0.7, 0.1, 1.5, -1.2, 2, 1, 0, 0.7, 0, 0, 0.6, 0.1, 1, -1.6, 3, 0.4})"
    double* SIGMOID_PATH_WEIGHTS "((double[16]){1.5, 1, -1, 0.3, 1.2})"
    double* SIGMOID_VECTOR_WEIGHTS "((double[16]){0, 0.3, 0, 0.5, 0, 0, 0, 0, 0, 0, 0, 1, -1.5, 0.3, 1, 0.5})"
    double* SIGMOID_COMBINED_WEIGHTS "((double[16]){0.6, 0.6, 0, 0, 0})"
    # A term's association with a tag, whose weight starts at 0, is shrunk as if the term had this many more examples
    # without the tag. A lower count trusts a phrase sooner, and a coincidence too.
    float ASSOCIATION_PRIOR_COUNT "3.0f"
    # Newton's method takes the starting weights to have this curvature, gives a sure mistake this much slope for
    # each unit of error, and shortens a step to this L1 length. All three trade speed of learning for no overshoot.
    double NEWTON_DAMPING "3.0"
    float MIN_SLOPE_PER_ERROR "0.125f"
    double MAX_NEWTON_STEP "2.0"
    # The curvature remembers this share of the stream, within these numbers of examples. A longer memory is steadier,
    # but what the pair features are worth changes as the model learns.
    double CURVATURE_MEMORY_SHARE "0.25"
    double MIN_CURVATURE_MEMORY "20.0"
    double MAX_CURVATURE_MEMORY "4000.0"
    # The first examples' tags are mostly new, which would teach that no listed tag is right. So steps start small.
    double SIGMOID_WARM_UP "100.0"
    # AdaGrad's rate and starting sum of squares for a tag's bias. Faster biases follow bursts, and overfit rare tags.
    float TAG_BIAS_LR "0.3f"
    double TAG_BIAS_DAMPING "3.0"
    # With forgetting, the sum of squares stays below 1 / (this * forgetting), so that a bias can still move.
    double TAG_BIAS_FORGETTING "64.0"
    # In a run of labels, a right tag is raised by this share of its error, to balance the damped lowering of others.
    double DAMPED_RAISE "0.5"


# Vectors.
cdef enum:
    N_REPLAYED_EXEMPLARS = 8  # After each example. More fit the classes' weights better, and cost time in proportion.

cdef extern from *:
    # A standardised vector gets one more coordinate of this value, so that its length still shows in its direction.
    # That matters in few dimensions. A larger value makes all directions more alike.
    float BIAS_COORDINATE "2.0f"
    # Standardised values are clipped to this, so that one outlier cannot dominate a direction.
    float MAX_Z_SCORE "8.0f"
    # A class's weights are what it has learned, plus this many times the direction of its mean. A larger factor suits
    # few examples, and a smaller one leaves more to learning.
    float MEAN_WEIGHT "10.0f"
    # The rate of the softmax step on the classes' weights, and the error below which a step is not worth its time.
    float PROTOTYPE_LR "1.5f"
    double MIN_PROTOTYPE_ERROR "0.02"
    # The bandwidth is this share of the usual squared distance to the nearest exemplar. A smaller one trusts the
    # nearest exemplar more, and with it noise. The Cauchy kernel is wider, so that many exemplars count.
    double BANDWIDTH_SHARE "0.05"
    double BANDWIDTH_WINDOW "1000.0"
    double CAUCHY_WIDTH "600.0"
    # With fewer axes a linear score cannot tell many classes apart, so half of the shortlist is chosen by means.
    size_t MIN_LINEAR_AXES "32"
    # An example becomes an exemplar if its class had a lower probability, or has fewer exemplars. The reservoir of a
    # class has a limit. All three trade memory and time for accuracy.
    double MAX_EXEMPLAR_PROBABILITY "0.99"
    unsigned MIN_EXEMPLARS "8"
    unsigned EXEMPLAR_RESERVOIR "256"
    # With forgetting, an exemplar goes after this many epochs. A lower age follows drift sooner, with fewer exemplars.
    unsigned MAX_EXEMPLAR_AGE "24"
    # The graph search expands at least this many classes, and then stops at those that score this far below the best.
    # Larger values find more of the true neighbours, and take longer.
    Py_ssize_t MIN_EXPANDED_CLASSES "24"
    float MAX_EXPANDED_SCORE_GAP "3.0f"
    Py_ssize_t MIN_BEAM "64"
    # A class that the search missed is linked with up to this many of those that it found: more on its first example.
    Py_ssize_t FIRST_LINKS "16"
    Py_ssize_t LATER_LINKS "4"
    # A replay with a fresh search is slower than a plain one, so there are fewer. Each takes this many Metropolis
    # steps to find a class: with none, small classes would be replayed as often as large ones.
    int N_SEARCHED_REPLAYS "2"
    int N_METROPOLIS_STEPS "4"
    # The vectors' ranker remembers about this many held-out exemplars. Dropping exemplars makes it less certain, as a
    # change to no fewer examples than this. Larger values are steadier, and slower to adapt.
    double VECTOR_RANKER_MEMORY "4096.0"
    # The first example's number columns get axes on trial for this many examples, so that a few are enough to learn.
    unsigned NUMBER_TRIAL_EXAMPLES "16"
    # Any other number column gets an axis at this presence, which gains 1 for a record that has the column and loses
    # the penalty for one that has not. A higher one wastes fewer axes, and leaves numbers sparse for longer.
    float MIN_PRESENCE "32.0f"
    double ABSENCE_PENALTY "1.5"
    double MAX_PRESENCE "64.0"
    # A value counts as at most this many standard deviations from the mean. A tighter limit resists outliers better,
    # but follows a larger unit more slowly, and misjudges an axis that is mostly zero.
    double MAX_DEVIATIONS "16.0"
    # A value is a marker if it lies this many times the range of the axis's other values from their middle. A lower
    # factor finds nearer markers, and takes more of a heavy tail for them.
    double MARKER_DISTANCE "8.0"
    # This is a marker's z-score if only one axis has markers. A higher one separates a real constant better, and costs
    # more in a row whose value is only missing.
    double MARKER_SCORE "4.0"
    # A marker loses this share of its count to each value that would widen the reach past it. A higher share follows
    # a new unit sooner, and loses a marker to fewer outliers.
    double CONTESTED_MARKER_LOSS "0.125"
    # A repeated extreme stays out of the window if it is so many of the window's deviations away. This is about the
    # marker distance, for a range of eight deviations.
    double HIDDEN_MARKER_DEVIATIONS "64.0"
    # An axis has no markers before it has had so many values, and half as many others. It must be a power of two.
    unsigned MIN_RANGE_VALUES "16"
    # Markers become measurements if so many, and this share of them all, have come since the other values last varied.
    # Lower limits follow a new unit of a binary axis sooner, and lose the markers of a sparse axis more often.
    double MIN_LONE_MARKERS "8.0"
    double MAX_LONE_MARKER_SHARE "0.75"
    # An axis's latest values form a window. It is full at this share of all the axis's values, and at least so many.
    double WINDOW_SHARE "0.25"
    double MIN_WINDOW_VALUES "16.0"
    # If the axis's standard deviation is more than this many times a full window's, the axis takes the window's mean
    # and variance. A lower ratio undoes a wrong unit sooner. Keep it well above 1 / WINDOW_SHARE, which is the ratio
    # that a steadily growing value, such as a timestamp, has in every window.
    double MAX_SPREAD_RATIO "8.0"
    # For so many examples, an axis's variance gets the typical one added, with the weight of as many values. That needs
    # this share of the axes to be within this ratio of it. Looser limits would squash axes that have smaller units.
    unsigned MAX_POOLED_EXAMPLES "16"
    double MIN_ALIKE_SHARE "0.9"
    double ALIKE_VARIANCE_RATIO "100.0"
    # The scale is compared with the moments each time that the stream has grown by this share. All that is stored is
    # converted if z would change by this mean square. Smaller values keep the scale truer, and convert more often.
    double SCALE_CHECK_GROWTH "0.125"
    double MIN_SCALE_CHANGE "0.01"
    # An example converts about this many stored values. More end a conversion sooner, and make its calls longer.
    size_t CONVERTED_VALUES "131072"
    # However fast the forgetting, the moments remember this many values. Fewer would make the scale jitter.
    double MIN_SCALER_MEMORY "1000.0"


# Duplicates.
cdef extern from *:
    # A sure duplicate counts this much in the edges and sums. More would let a file that is learned twice overfit.
    double DUPLICATE_WEIGHT "0.01"
    # Between these rates of conflicting labels, repeated inputs go from being copies to being how the stream is, as in
    # next-word prediction. Lower bounds count more of them in full.
    double LOW_LABEL_CONFLICT_RATE "0.2"
    double HIGH_LABEL_CONFLICT_RATE "0.4"
    double LABEL_CONFLICT_WINDOW "100.0"
    # An example is answered from its earlier labels once it has had the latest this often, or has come twice as often.
    # With fewer, a file that was learned twice would decide the answer for inputs that also come with other labels.
    int MIN_FREQUENT_COUNT "4"
    # Once is enough while fewer than this share of the examples give a known input a new label. A higher share repeats
    # more labels that a later example would have changed.
    double MAX_CONFLICT_SHARE "0.02"
    # The concentrations learn at this rate. Their logarithms stay within the limit, so that they can soon come back.
    double CONCENTRATION_LR "0.3"
    double MAX_LOG_CONCENTRATION "6.0"
    # The stream is a second pass while a usual rate exceeds the recent one times the ratio, plus the margin. Lower
    # values notice copies sooner, and take more new examples for them.
    double SECOND_PASS_RATIO "3.0"
    double SECOND_PASS_MARGIN "0.15"
    double SECOND_PASS_WINDOW "30.0"
    # In a second pass, an example whose class has all its terms counts this much. Less would lose more of a stream
    # that was wrongly taken for one.
    double PROBABLE_COPY_NOVELTY "0.1"


# The examples' weights.
cdef extern from *:
    # Example n changes the usual weight by a factor of at most 1 + USUAL_WEIGHT_STEP / n + (FIRST_WEIGHTS / n) ** 3.
    # Higher values recover sooner from unusual first weights, and sooner even out weights that were meant to differ.
    double USUAL_WEIGHT_STEP "2.0"
    double FIRST_WEIGHTS "8.0"
    # A gradient step is scaled by an example's relative weight up to this, so that one heavy example does no harm.
    double MAX_LR "3.0"


# Runs of one label, and bursts of new classes.
cdef extern from *:
    # A label is early if it returns within this many examples, and this many times as soon as its frequency predicts.
    double MAX_EARLY_GAP "64.0"
    double EARLY_RATIO "2.0"
    # The stream is in a run while the running share of early labels is above the threshold. A shorter window or a
    # lower threshold notices a sorted file sooner, and takes more chance clusters for one.
    double EARLY_SHARE_WINDOW "10.0"
    double RUN_THRESHOLD "0.7"
    # A stream is assumed to start in a run, so fewer examples in runs than this are no sign of a sorted file.
    unsigned MIN_RUN_EXAMPLES "16"
    # The weight at which the edges replay another class. More keeps old classes, and slows the present one.
    double REPLAY_WEIGHT "4.0"
    # At most one example of a run in this many is held out. It never teaches the edges, which is what it costs.
    unsigned HOLDOUT_SPACING "4"
    unsigned VECTOR_HOLDOUT_SPACING "16"
    # A stream that is all runs scores this many held-out examples for each example, and fewer until it holds this
    # many. More teach the ranker sooner, and cost a prediction each.
    double HOLDOUT_SCORING_RATE "0.75"
    double FULL_HOLDOUT "256.0"
    # The ranker remembers about this many scorings of each held-out example. More would make it too sure of them.
    double HOLDOUT_MEMORY "4.0"
    # The usual size of a class is this quantile over the examples. A higher one counts more classes as rare.
    double USUAL_SIZE_QUANTILE "0.1"
    # The quantile moves at this numerator over the number of examples, within these rates: young classes grow faster.
    double USUAL_SIZE_RATE_EXAMPLES "30.0"
    double MIN_USUAL_SIZE_RATE "0.005"
    double MAX_USUAL_SIZE_RATE "0.05"
    # While more than this share of recent examples are of rare classes, the ranker does not learn, and the quantile
    # moves this much more slowly. A burst that lasts still becomes what is usual.
    double MAX_RARE_SHARE "0.5"
    double RARE_SHARE_WINDOW "64.0"
    double RARE_BURST_SLOWDOWN "0.1"


# Drift, and the record of recent results.
cdef extern from *:
    # The CUSUM test asks whether a class is right this many times less often than predicted, and fires at this many
    # nats, which takes eight confident mistakes. A lower threshold reacts sooner, and to more noise.
    double CUSUM_RATIO "8.0"
    double CUSUM_THRESHOLD "18.0"
    double MAX_CUSUM_CONFIDENCE "0.9"
    # A class that has drifted keeps this many examples' worth of its past, if that is at most this share of it.
    # Fewer let new examples win sooner, and lose more after a false alarm.
    double EXAMPLES_AFTER_DRIFT "32.0"
    double MAX_DRIFT_DECAY "0.25"
    # Decaying a class visits every term, so two decays are one example apart for each so many terms.
    unsigned DECAY_TERMS_PER_EXAMPLE "1024"
    # A term can be taken to have moved once it has had more examples than this, and one class has this share of its
    # sum. The term then adds this score to its new class, for each unit of its value. Lower bounds and a higher score
    # follow a correction sooner, and wrong labels too.
    float MIN_MOVED_COUNT "4.0f"
    float MIN_OUTDATED_SHARE "0.75f"
    float MOVED_TERM_SCORE "2.5f"
    # The windows of the recent figures, in examples. Longer ones are steadier, and slower to show a change.
    int CLASS_STATS_WINDOW "50"
    double STATS_WINDOW "1000.0"
    double HISTOGRAM_WINDOW "3000.0"
    # A threshold needs this many answers, and their precision must exceed the wanted one by this many standard errors.
    # That margin is a one-sided confidence of 90%. More evidence makes it safer, and answers less.
    double MIN_THRESHOLD_ANSWERS "30.0"
    double PRECISION_MARGIN "1.28"
    # An example is answered at a precision only if this share of its words is known. A higher one declines more junk,
    # and more of a young model's real traffic.
    double MIN_KNOWN_SHARE "0.33"
    # An example is off-topic if its similarity to its best class is under this share of the mean of the recent
    # examples, and also this many standard deviations below that mean. A higher share, or fewer deviations, declines
    # more off-topic input and more real traffic.
    double OFF_TOPIC_SHARE "0.45"
    double OFF_TOPIC_DEVIATIONS "1.5"
    # A class that was rejected for an example gets this share of the lowest listed probability there.
    float REJECTED_SHARE "0.01f"
    # After a rejection, the next best class learns the example if it has this share of the remaining probability.
    # A lower share learns from more rejections, and from more wrong guesses.
    double MIN_RUNNER_UP_SHARE "0.05"
    # A less likely tag is no answer at any precision, so it is not recorded.
    double MIN_RECORDED_TAG_PROBABILITY "0.02"
    # A tagger's threshold starts here, with the weight of so many tags or examples, whichever is more. It never falls
    # below the minimum, or a weak model would answer with most of its shortlist.
    double INITIAL_TAG_THRESHOLD "0.4"
    double TAG_THRESHOLD_PRIOR_TAGS "30.0"
    double TAG_THRESHOLD_PRIOR_EXAMPLES "10.0"
    double MIN_TAG_THRESHOLD "0.05"


# The budget.
cdef extern from *:
    # The fingerprints, and the held-out examples, may each take one part in this many of the room beside the classes.
    size_t STREAM_BUDGET_PARTS "16"
    # Terms that came once may hold this share of the terms' bytes. More gives new terms longer to return,
    # and takes weights from the established ones.
    double MAX_SINGLETON_SHARE "0.15"
    # The pruning level adapts until a visit frees this share of a term's bytes. A smaller share prunes more
    # evenly, and takes more visits.
    double FREED_SHARE "0.15"
    # A posting is pruned at this share of the threshold for weights. More favours the trellis over the reranker.
    double POSTING_THRESHOLD_SHARE "0.06"
    # The logarithm of the first threshold. It is low, so that the first visits drop nothing that matters.
    double INITIAL_PRUNING_LEVEL "(-5.0)"
