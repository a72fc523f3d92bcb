# What the model knows of vectors. A vector is standardised to z, and gets one more constant coordinate, the bias.
# Its direction is that at unit length. Vectors are compared by their directions.

from libc.stdint cimport int8_t, int16_t, int32_t, uint32_t, uint64_t

cimport wltls_stream._core.tuning as tuning
from ..base.aligned_buffer cimport AlignedBuffer


cdef enum:  # These are part of the file format.
    MAX_NUMBER_AXES = 8192  # Further number columns stay sparse features.
    MAX_EXEMPLARS = 2048  # Of one class.
    N_EXEMPLAR_RIVALS = 16
    N_LINKS = 32
    MAX_MARKERS = 2  # On each side of an axis.
    N_EXTREMES = 2 * (MAX_MARKERS + 1)
    WEIGHT_UNITS = 1024  # A class's weights are whole numbers of 1 / WEIGHT_UNITS.


cdef extern from *:
    # These biases rank a class that has had no vector after all that have, and a removed class after those.
    float UNSEEN_BIAS "(-1e4f)"
    float REMOVED_BIAS "(-1e8f)"
    float MIN_DISTANCE "2e-5f"  # It is added to every squared distance, because bytes cannot tell smaller ones apart.


cdef struct Moments:
    double mean
    double variance
    double count


# An axis's lowest and highest distinct values, half of each, from which markers.pxi tells markers from measurements.
cdef struct Extremes:
    uint64_t n_values
    uint64_t n_lone_markers  # The markers since the other values last varied.
    double latest  # These two skip the values that lie between the extremes.
    double latest_measured  # The latest value that was not a marker.
    double values[N_EXTREMES]  # In rising order.
    double counts[N_EXTREMES]  # How often each has come. Unused slots are at the end, and have 0.


cdef struct Axis:
    double centre  # The scale in use is z = (x - centre) * inverse.
    double inverse  # It is 0 until the axis has had two different values.
    double middle  # A value further than `reach` from this is a marker, and stays out of the moments.
    double reach  # It is 0 while the axis's range is unknown, and then nothing is a marker.
    Moments running  # They follow every value, and become the scale now and then.
    Moments window  # Of the latest few values. They replace the running moments if those prove far too wide.
    float ratio  # During a conversion, z of the old scale becomes z * ratio + shift. Both are 0 if there is no change.
    float shift
    Extremes extremes


# A stored example's direction, which is (scale * bytes, bias). One byte for each axis follows this header.
cdef struct Exemplar:
    float scale
    float bias
    uint32_t epoch  # When it came.
    uint32_t is_held_out  # It has taught nothing yet, so it can test the ranker.


cdef struct Prototype:
    char* exemplars
    int32_t* rivals  # For each exemplar, the N_EXEMPLAR_RIVALS classes near it. The class's own id fills spare slots.
    double examples  # The weight behind its mean. It is 0 if the class has had no vector.
    float mean_scale  # This factor takes its mean, with the bias coordinate, to unit length.
    uint32_t n_exemplars
    uint32_t n_offered  # The examples from which its reservoir of exemplars was drawn.
    uint32_t epoch  # The class's weights and `examples` have decayed up to this epoch.


cdef struct DenseIndex:
    size_t n_axes  # With 0, everything else is empty.
    size_t stride  # The axes and their padding, which is all zeros.
    AlignedBuffer axes

    # Each of these buffers has a row for each class id.
    int32_t n_rows
    AlignedBuffer prototypes
    AlignedBuffer weights  # What the class has learned, plus MEAN_WEIGHT times the direction of its mean.
    AlignedBuffer biases  # The weight of the bias coordinate.
    AlignedBuffer means  # Of z.
    AlignedBuffer links  # The classes that its examples are near. The class's own id fills spare slots.

    uint64_t n_examples
    uint64_t age  # The examples since the last new axis.
    uint64_t next_scale_check  # The age at which the scale is next compared with the moments.
    uint32_t n_unconverted  # The classes with ids below this are still in the old scale.
    float bandwidth  # It is added to squared distances, so that an exact match cannot outweigh everything else.
    size_t n_exemplars
    size_t exemplar_bytes


# A vector that is being scored. Its direction is (scale * quantized, bias). Each array has `stride` items.
cdef struct Direction:
    float* z
    int16_t* quantized
    float scale
    float bias
    const Direction* old  # The same vector in the old scale. It is valid only during a conversion.


# The squared distances D from a direction to one class's exemplars.
cdef struct NeighborStats:
    float nearest
    float second  # It is huge if there is only one exemplar.
    float pow2  # The sum of (D + bandwidth) ** -2.
    float pow6  # The sum of (D + bandwidth) ** -6.
    float cauchy  # The sum of (1 + D / cauchy_width) ** -3.
    int slot  # The nearest exemplar's, or -1 if the class has none.


cdef inline float cauchy_width(float bandwidth) noexcept nogil:
    return tuning.CAUCHY_WIDTH * bandwidth + MIN_DISTANCE


cdef inline size_t stride_for(size_t n_axes) noexcept nogil:
    return (n_axes + 31) & ~<size_t>31


cdef inline bint is_unconverted(const DenseIndex* index, int32_t class_id) noexcept nogil:
    return <uint32_t>class_id < index.n_unconverted


cdef inline const Direction* in_scale_of(
    const DenseIndex* index, const Direction* direction, int32_t class_id
) noexcept nogil:
    return direction.old if is_unconverted(index, class_id) else direction


cdef inline Axis* axes_of(const DenseIndex* index) noexcept nogil:
    return <Axis*>index.axes.start


cdef inline Prototype* prototype_of(const DenseIndex* index, int32_t class_id) noexcept nogil:
    return <Prototype*>index.prototypes.start + class_id


cdef inline int16_t* weights_of(const DenseIndex* index, int32_t class_id) noexcept nogil:
    return <int16_t*>index.weights.start + index.stride * class_id


cdef inline float* bias_of(const DenseIndex* index, int32_t class_id) noexcept nogil:
    return <float*>index.biases.start + class_id


cdef inline float* mean_of(const DenseIndex* index, int32_t class_id) noexcept nogil:
    return <float*>index.means.start + index.stride * class_id


cdef inline int32_t* links_of(const DenseIndex* index, int32_t class_id) noexcept nogil:
    return <int32_t*>index.links.start + <size_t>N_LINKS * class_id


cdef inline Exemplar* exemplar_at(const DenseIndex* index, const Prototype* prototype, size_t slot) noexcept nogil:
    return <Exemplar*>(prototype.exemplars + slot * (sizeof(Exemplar) + index.stride))


cdef inline int32_t* rivals_at(const Prototype* prototype, size_t slot) noexcept nogil:
    return prototype.rivals + N_EXEMPLAR_RIVALS * slot


cdef inline int8_t* bytes_of(const Exemplar* exemplar) noexcept nogil:
    return <int8_t*>(exemplar + 1)
