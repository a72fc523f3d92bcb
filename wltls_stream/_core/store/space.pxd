# What the model knows of vectors: the scale of each axis, and each class's vector, mean and kept examples.

from libc.stdint cimport int8_t, int16_t, int32_t, uint32_t, uint64_t

from ..base.lines cimport Lines
from ..base.memory cimport BLOCK_OVERHEAD, capacity_for


cdef enum:
    MOST_VECTOR_AXES = 32768  # Of all vector columns together.
    MOST_NUMBER_AXES = 8192  # Further number columns stay sparse features.
    NARROW = 32  # With fewer axes than this, a linear score cannot tell many classes apart.
    KEPT_RIVALS = 16
    MOST_KEPT = 2048  # Of one class.
    LINKS = 32
    WEIGHT_UNITS = 1024  # A class's vector is in whole numbers of 1 / WEIGHT_UNITS.

cdef struct Moments:
    double mean
    double variance
    double count

cdef struct Axis:
    double centre  # The scale in use: z = (x - centre) * inverse.
    double inverse  # 0 while the axis has had one value.
    Moments running  # They become the scale now and then.
    Moments late  # Of the latest window of values, while the running ones are open to challenge.

cdef struct Kept:  # An example's direction. One byte for each axis follows.
    float unit  # Of the bytes.
    float lift
    uint32_t epoch
    uint32_t is_probe  # It came in a burst, and has taught nothing yet.

cdef struct Profile:  # Of one class.
    char* kept
    int32_t* rivals  # KEPT_RIVALS for each kept example. The class's own number fills a spare place.
    double examples  # 0 if it has had no vector.
    float mean_unit  # What takes its mean, with the lift, to unit length.
    uint32_t n_kept
    uint32_t offered  # How many examples its reservoir was drawn from.
    uint32_t epoch

cdef struct Space:
    size_t n_axes  # With 0, the rest is empty.
    size_t stride  # The axes and their padding, which is all zeros.
    int32_t n_rows  # One for each class number.
    Lines axes
    Lines profiles
    Lines weights
    Lines biases  # The weight of the lift.
    Lines means  # Of z.
    Lines links  # To classes that its examples are near. Its own number fills a spare place.
    uint64_t examples
    uint64_t age  # Examples since the last new axis.
    uint64_t next_check  # The age at which the scale is next compared with the moments.
    float blur  # It is added to squared distances, so that a copy is not far nearer than anything else can be.
    size_t n_kept
    size_t kept_bytes

cdef size_t space_bytes(size_t n_axes, size_t n_rows) noexcept nogil
cdef bint space_reserve(Space* space, size_t n_axes, int32_t n_rows) noexcept nogil
cdef void space_extend(Space* space, size_t n_axes, int32_t n_rows) noexcept nogil
cdef void space_free(Space* space) noexcept nogil
cdef void clear_profile(Space* space, int32_t owner, float bias) noexcept nogil
cdef bint kept_reserve(Profile* profile, size_t n, size_t stride) noexcept nogil
cdef void count_kept(Space* space, Profile* profile, uint32_t n) noexcept nogil
cdef void drop_kept(Space* space, Profile* profile, uint32_t place) noexcept nogil
cdef void drop_all_kept(Space* space, Profile* profile) noexcept nogil


cdef inline float lift_height() noexcept nogil:
    """Every z gets one more axis of this value, so that its length still shows in its direction."""
    return 2


cdef inline float farthest() noexcept nogil:
    """In standard deviations."""
    return 8


cdef inline float unseen_bias() noexcept nogil:
    """These two put a class that has had no vector after all that have, and a removed one after those."""
    return -1e4


cdef inline float removed_bias() noexcept nogil:
    return -1e8


cdef inline size_t stride_for(size_t n_axes) noexcept nogil:
    return (n_axes + 31) & ~<size_t>31


cdef inline Axis* axes_of(const Space* space) noexcept nogil:
    return <Axis*>space.axes.start


cdef inline Profile* profile_of(const Space* space, int32_t owner) noexcept nogil:
    return <Profile*>space.profiles.start + owner


cdef inline int16_t* weights_of(const Space* space, int32_t owner) noexcept nogil:
    return <int16_t*>space.weights.start + space.stride * owner


cdef inline float* bias_of(const Space* space, int32_t owner) noexcept nogil:
    return <float*>space.biases.start + owner


cdef inline float* mean_of(const Space* space, int32_t owner) noexcept nogil:
    return <float*>space.means.start + space.stride * owner


cdef inline int32_t* links_of(const Space* space, int32_t owner) noexcept nogil:
    return <int32_t*>space.links.start + <size_t>LINKS * owner


cdef inline Kept* kept_at(const Space* space, const Profile* profile, size_t place) noexcept nogil:
    return <Kept*>(profile.kept + place * (sizeof(Kept) + space.stride))


cdef inline int8_t* bytes_of(const Kept* kept) noexcept nogil:
    return <int8_t*>(kept + 1)


cdef inline size_t kept_size(size_t n, size_t stride) noexcept nogil:
    return capacity_for(n) * (sizeof(Kept) + stride + 4 * KEPT_RIVALS) + 2 * BLOCK_OVERHEAD if n else 0
